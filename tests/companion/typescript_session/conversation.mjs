import assert from "node:assert/strict";
import { client, given, opened, pluck, until } from "../support/typescript_session.mjs";

const logged = (seen, type) => seen.envelope.filter((envelope) => envelope.type === type);

export async function aMessageComesOnceFromTheAnswerAndTheLog() {
  const { session, seen } = await opened();
  await session.listen();
  const order = [];
  await session.say("one");
  session.on("delta", ({ replyTo }) => order.push(replyTo));
  session.on("message", () => order.push("message"));
  const reply = await session.ask("two three", { id: "second" });
  await until(() => logged(seen, "companion.message").length === 2);

  assert.deepEqual(pluck(seen.message, "text"), ["Echo: one", "Echo: two three"]);
  assert.deepEqual(reply, seen.message[1]);
  assert.deepEqual(order, [...Array(order.length - 1).fill("second"), "message"]);
}

export async function deltasMakeUpTheReply() {
  const { session } = await opened();
  let text = "";
  session.on("delta", (delta) => (text += delta.text));
  assert.equal((await session.say("a b c")).text, text);
}

export async function askWaitsAcrossToolCallsThatComeOnceAndParsed() {
  const { session, seen } = await opened();
  session.on("tool_call", ({ id }) => session.answer(id, "ok"));
  await session.listen();
  const reply = await session.ask('call {"target":"potion"} and {"target": and [1]');
  await until(() => logged(seen, "companion.message").length);

  assert.equal(reply.text, "Done.");
  assert.deepEqual(pluck(seen.tool_call, "args"), [{ target: "potion" }, undefined, undefined]);
  assert.deepEqual(seen.tool_call[1].rawArgs, '{"target":');
  assert.deepEqual(pluck(seen.tool_call, "replayed"), [false, false, false]);
  assert.deepEqual(seen.error, []);
}

export async function askWaitsThroughASecondPause() {
  const { session, seen } = await opened();
  const results = ["again", "ok"];
  session.on("tool_call", ({ id }) => session.answer(id, results.shift()));
  await session.listen();
  assert.equal((await session.ask("call {}")).text, "Done.");
  assert.equal(seen.tool_call.length, 2);
}

export async function askFailsWithItsTurn() {
  const { session } = await opened();
  await session.listen();
  await assert.rejects(session.ask("fail"), { code: "unavailable" });
  session.on("delta", () => {});
  await assert.rejects(session.ask("fail"), { code: "unavailable" });
  session.on("tool_call", ({ id }) => session.answer(id, "fail"));
  await assert.rejects(session.ask("call {}"), { code: "agent_error" });
}

export async function aReplyStillComesAfterItsTimeout() {
  const { session, seen } = await opened();
  await assert.rejects(session.ask("slow", { timeout: 1 }), { code: "reply_timeout" });
  await until(() => seen.message.length);
}

export async function aCallbackThatThrowsEndsNothing() {
  const { session, seen } = await opened();
  session.on("message", () => assert.fail("plain"));
  session.on("message", async () => assert.fail("async"));
  await session.listen();
  const other = client().turns;
  for (const text of ["one", "two"]) await other.send(session.id, { text });
  await until(() => seen.error.length === 4);

  assert.deepEqual(pluck(seen.message, "text"), ["Echo: one", "Echo: two"]);
  assert.deepEqual(pluck(seen.error, "message"), ["plain", "async", "plain", "async"]);
  assert.throws(() => session.on("toolcall", () => {}), /not one of: message/);
}

export async function anUnknownEventIsIgnoredAndAMalformedOneReported() {
  const frame = (seq, type, payload) =>
    `id: ${seq}\ndata: ${JSON.stringify({ v: 1, id: `e${seq}`, seq, ts: 0, type, payload })}\n\n`;
  const log = [
    frame(1, "companion.dance", { step: 1 }),
    frame(2, "companion.message", { text: 5 }),
    frame(3, "companion.message", { text: "Still here" }),
  ];
  const newer = async (url, init) => {
    if (!url.includes("/events")) return fetch(url, init);
    const bytes = Buffer.from(log.slice(new URL(url).searchParams.get("cursor")).join(""));
    const start = (controller) => {
      controller.enqueue(bytes);
      init.signal.onabort = () => controller.error(init.signal.reason);
    };
    const body = new ReadableStream({ start });
    return new Response(body, { headers: { "content-type": "text/event-stream" } });
  };
  const { session, seen } = await opened({}, { fetch: newer });
  await session.listen();
  await until(() => seen.message.length);

  assert.deepEqual(pluck(seen.message, "text"), ["Still here"]);
  assert.deepEqual(pluck(seen.error, "code"), ["invalid_response"]);
}

export async function aViewComesOnceAndIsActedOn() {
  const { session, seen } = await opened();
  await session.listen();
  await session.ask("draw");
  await until(() => logged(seen, "companion.message").length);
  assert.equal(seen.ui.length, 1);
  assert.match((await session.act(seen.ui[0].id, "buy")).text, /Buy/);
}

export async function dataActivityIsDelivered() {
  const { session, seen } = await opened();
  await session.listen();
  await session.say("Hello");
  await until(() => pluck(seen.activity, "capability").includes("memory.search"));
}

export async function aConfirmationComesOnceAndIsDecided() {
  const { session, seen } = await opened();
  await session.listen();
  await session.ask(`message ${given.friend.name}`);
  await until(() => logged(seen, "companion.message").length);

  assert.deepEqual(await session.confirmations(), seen.confirmation);
  assert.equal((await session.decide(seen.confirmation[0].id, "deny")).status, "denied");
  assert.deepEqual(await session.confirmations(), []);
}

export async function aVisitorIsPaired() {
  const { session } = await opened({ visitor: { id: "v1" } });
  const visitor = client({ token: given.friend.token });
  const { proof } = await visitor.friends.prove({ owner: session.hello.owner });
  assert.equal((await session.pair(proof)).friend.name, given.friend.name);
}

export async function worldStateIsSigned() {
  const { token, signingSecret } = await client().keys.create({ name: "game", signed: true });
  const events = [{ type: "game.won", data: { who: "Zoë 🐉", score: 2n ** 60n } }];
  const signed = await opened({ signingSecret }, { token });
  const unsigned = await opened({}, { token });

  for (const _ of [1, 2]) {
    assert.deepEqual(await signed.session.report(events), { ok: true, accepted: 1, duplicates: 0 });
  }
  await assert.rejects(unsigned.session.report(events), { code: "missing_option" });
}

export async function aTokenIsRenewedForRequestsAndTheStream() {
  const { keys } = client();
  let made = await keys.create({ name: "game" });
  const renewToken = async () =>
    (made = await keys.create({ name: "game", app: made.key.app })).token;
  const { session, seen } = await opened({}, { token: made.token, renewToken });
  await keys.revoke(made.key.id);
  await session.say("one");
  await session.listen();
  const { id } = made.key;
  await keys.revoke(id);
  await until(() => made.key.id !== id);
  await client({ token: made.token }).turns.send(session.id, { text: "two" });
  await until(() => seen.message.length === 2);
  assert.deepEqual(seen.error, []);
}

export async function endingGivesUpThePausedTurn() {
  const { session, seen } = await opened();
  await session.listen();
  const asked = assert.rejects(session.ask("call {}"), { code: "aborted" });
  await until(() => seen.tool_call.length);
  assert.equal((await session.end()).abandoned, true);
  await asked;
  await assert.rejects(session.say("Hello"), { code: "not_connected" });
}
