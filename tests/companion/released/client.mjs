// A partner's program, on the last release's TypeScript SDK.
import { pathToFileURL } from "node:url";

const [sdk, baseUrl, token] = process.argv.slice(2);
const { Client } = await import(pathToFileURL(sdk));
const client = new Client({ baseUrl, token });
const { session } = await client.sessions.create();
const seen = { reply: (await client.turns.send(session, { text: "Hello" })).text, events: [] };
for (const websocket of [false, true]) {
  const events = await client.events.list(session, { cursor: 0, stream: true }, { websocket });
  for await (const { data } of events) {
    if (data.type !== "companion.message") continue;
    seen.events.push([events.transport, data.payload.text]);
    break;
  }
}
await client.memory.remember({ text: "Likes tea" });
const { facts } = await client.memory.search();
seen.facts = facts.map((fact) => fact.text);
await client.memory.forget(facts[0].id);
seen.refusal = await client.memory.forget(facts[0].id).catch(({ status, code }) => [status, code]);
console.log(JSON.stringify(seen));
