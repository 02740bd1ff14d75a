// Provokes each `sdk` code in the TypeScript session layer, and prints the code that each one got.
import { Session } from "companion-client/session";
import { client, elevenLabs, network, opened, run } from "./support/typescript_session.mjs";

const session = async (...options) => (await opened(...options)).session;

const scenarios = {
  reply_timeout: async () => (await session()).ask("slow", { timeout: 20 }),
  needs_event_stream: async () => (await session()).ask("call {}"),
  not_connected: () => new Session(client()).say("Hello"),
  missing_option: () => session({}, { token: "" }),
  not_representative: async () => (await session()).pair("proof"),
  aborted: async () => (await session()).ask("slow", { signal: AbortSignal.timeout(20) }),
  async queued_offline() {
    const way = await network();
    const cutOff = await session({}, way);
    way.cut();
    await cutOff.say("Hello");
  },
  async request_timeout() {
    // A busy machine may take as long over the hello, which gives the same code.
    await (await session({ maxQueued: 0 }, { timeoutMs: 250 })).say("slow");
  },
  async stream_unauthorized() {
    const { token, key } = await client().keys.create({ name: "game" });
    const revoked = await session({}, { token });
    await client().keys.revoke(key.id);
    await revoked.listen();
  },
  call_unsupported: async () => (await session()).call(),
  call_connect_failed: async () => (await session()).call(elevenLabs({ fails: true })),
  call_dependency_missing: async () => (await session()).call({ RTCPeerConnection: class {} }),
};

const seen = {};
for (const [name, scenario] of Object.entries(scenarios)) {
  seen[name] = await run(scenario).then(
    () => null,
    (error) => error.code ?? error.stack,
  );
}
console.log(JSON.stringify(seen));
