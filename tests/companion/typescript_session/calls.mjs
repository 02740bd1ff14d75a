// Each scenario's name starts with the provider that its server has.
import assert from "node:assert/strict";
import {
  client,
  elevenLabs,
  opened,
  pluck,
  until,
  webRtc,
} from "../support/typescript_session.mjs";

const boss = { type: "game.event.boss", salience: 0.9, voiceRelevant: true, data: "Dragon" };

/** A session, and the `callGen` of each `/end` that it sends. */
async function watched() {
  const ends = [];
  const watching = (url, init) => {
    if (url.endsWith("/end")) ends.push(JSON.parse(init.body).callGen);
    return fetch(url, init);
  };
  return { ...(await opened({ modalities: ["text", "call"] }, { fetch: watching })), ends };
}

export async function elevenlabsIsToldTheNewsAndHungUpOnce() {
  const [{ session, ends }, agent] = [await watched(), elevenLabs()];
  const call = await session.call(agent);
  await session.report([boss]);
  await until(() => agent.told.length);
  await Promise.all([call.hangUp(), call.hangUp()]);
  await session.end();

  assert.match(agent.options.conversationToken, /^ephemeral-/);
  assert.match(agent.options.overrides.agent.prompt.prompt, /companion/);
  assert.match(agent.told[0], /Dragon/);
  assert.deepEqual([agent.isOver, ends], [true, [call.callGen, null]]);
}

export async function elevenlabsGoesOnAfterAStaleHangUpOrATextClientsEnd() {
  const { session, ends } = await watched();
  const [earlier, later] = [elevenLabs(), elevenLabs()];
  const stale = await session.call(earlier);
  const other = await opened({ session: session.id });
  await other.session.call(later);
  await stale.ended;
  await stale.hangUp();
  await session.end();
  await other.session.report([boss]);
  await until(() => later.told.length);

  assert.deepEqual([earlier.isOver, earlier.told, later.isOver, ends], [true, [], false, [null]]);
}

export async function elevenlabsThatFailsOrHangsUpClosesTheWindow() {
  const { session, seen, ends } = await watched();
  await assert.rejects(session.call(elevenLabs({ fails: true })), /No microphone/);
  const agent = elevenLabs();
  const call = await session.call(agent);
  agent.options.onDisconnect();
  await call.ended;
  await until(() => seen.envelope.filter(({ type }) => type === "control.call_ready").length === 2);
  const minted = seen.envelope.flatMap(({ payload }) => payload.callGen ?? []);
  assert.deepEqual(ends, minted);
}

export async function elevenlabsThatDropsTheCallStillGetsItsTranscriptRemembered() {
  const [{ session, ends }, agent] = [await watched(), elevenLabs()];
  const call = await session.call(agent);
  agent.options.onDisconnect();
  await call.ended;
  const transcript = [{ role: "user", text: "I keep bees" }];
  await Promise.all([call.hangUp({ transcript }), call.hangUp({ transcript })]);
  const { facts } = await client().memory.search();
  assert.deepEqual([pluck(facts, "text"), ends.length], [["Echo: user: I keep bees"], 2]);
}

export async function realtimeConnectsThroughTheServerAndClosesWithTheSession() {
  const [{ session, ends }, rtc] = [await watched(), webRtc()];
  const call = await session.call(rtc);
  assert.deepEqual([call.provider, rtc.peer.answer], ["openai-realtime", "v=0\r\ns=answer\r\n"]);
  await session.close();
  assert.deepEqual([rtc.peer.isClosed, ends], [true, [call.callGen]]);
}

export async function realtimeThatDoesNotConnectIsTornDown() {
  const { session, ends } = await watched();
  const attempts = [
    [webRtc({ sdp: "not an offer" }), {}, "call_connect_failed"],
    [webRtc({ opens: false }), { timeout: 300 }, "call_connect_failed"],
  ];
  for (const [rtc, options, code] of attempts) {
    await assert.rejects(session.call({ ...rtc, ...options }), { code });
    await until(() => rtc.peer.isClosed);
  }
  const [rtc, controller] = [webRtc({ opens: false }), new AbortController()];
  void until(() => rtc.peer.answer).then(() => controller.abort());
  await assert.rejects(session.call({ ...rtc, signal: controller.signal }), { code: "aborted" });
  await until(() => rtc.peer.isClosed);
  assert.equal(new Set(ends).size, 3);
}

export async function realtimeWithNoSidebandIsRelayedToBetweenResponses() {
  const [{ session }, rtc] = [await watched(), webRtc()];
  const hear = (type) => rtc.channel.onmessage({ data: JSON.stringify({ type }) });
  await session.call(rtc);
  hear("response.created");
  await client().world.send(session.id, { events: [boss] });
  await until(() => rtc.channel.sent.length);
  assert.deepEqual(pluck(rtc.channel.sent, "type"), ["conversation.item.create"]);
  hear("response.done");
  assert.deepEqual(rtc.channel.sent.slice(1), [{ type: "response.create" }]);
}
