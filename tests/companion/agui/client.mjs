// Run by tests/companion/test_agui.py. The client itself checks each event, and their order.
import { HttpAgent } from "@ag-ui/client";

const [url, token] = process.argv.slice(2);
const agent = new HttpAgent({ url, headers: { Authorization: `Bearer ${token}` } });
const tools = [{ name: "game.highlight", description: "Point.", parameters: { type: "object" } }];
const errors = [];
agent.subscribe({ onRunErrorEvent: ({ event }) => void errors.push(event.code) });

async function send(message) {
  agent.addMessage({ id: crypto.randomUUID(), ...message });
  return (await agent.runAgent({ tools })).newMessages;
}

const [asked] = await send({ role: "user", content: "Where is the potion?" });
const [call] = asked.toolCalls;
await send({ role: "tool", toolCallId: call.id, content: "lit" });

await send({ role: "user", content: "Ask a friend to lunch." });
const [{ id }] = agent.pendingInterrupts;
const resume = [{ interruptId: id, status: "resolved", payload: { approved: true } }];
await agent.runAgent({ tools, resume });

await send({ role: "user", content: "This one fails." });

const said = agent.messages.filter(({ role }) => role === "assistant").map((each) => each.content);
console.log(JSON.stringify({ called: call.function, said, errors }));
