import assert from "node:assert/strict";
import { mkdtempSync, readdirSync, writeFileSync } from "node:fs";
import { FileStore, NotDelivered } from "companion-client/session";
import {
  client,
  given,
  memoryStore,
  network,
  opened,
  pluck,
  until,
} from "../support/typescript_session.mjs";

const queued = (sending) => assert.rejects(sending, { code: "queued_offline" });
const payloads = (session) => pluck(session.queued, "payload");

export async function theQueueKeepsItsOrderAndGoesPastARefusal() {
  const way = await network();
  const { session, seen } = await opened({}, way);
  await session.listen();
  way.cut();
  await Promise.all([queued(session.say("one")), queued(session.say("two"))]);
  await queued(session.say(""));
  await queued(session.answer("tc_unknown"));
  await queued(session.say("fail"));
  await queued(session.say("three"));
  assert.equal(await session.flush(), 6);
  way.mend();
  await until(() => seen.message.length === 3 && !session.queued.length);

  assert.deepEqual(pluck(seen.message, "text"), ["Echo: one", "Echo: two", "Echo: three"]);
  const dropped = seen.error.filter((error) => error instanceof NotDelivered);
  assert.deepEqual(pluck(dropped, "code"), ["invalid_request", "no_pending_tools", "unavailable"]);
  assert.equal(dropped[2].request.payload.text, "fail");
}

export async function aRequestWhoseAnswerWasLostIsNotRunTwice() {
  const way = await network();
  const { session, seen } = await opened({ retryMs: 60_000 }, way);
  way.losesAnswers = true;
  await queued(session.report([{ type: "game.won" }]));
  const [{ events }] = payloads(session);
  assert.equal((await client().world.send(session.id, { events })).duplicates, 1);
  way.mend();
  assert.equal((await session.say("goes in turn")).text, "Echo: goes in turn");
  way.losesAnswers = true;
  await queued(session.say("once"));
  way.mend();
  assert.equal(await session.flush(), 0);

  assert.equal(seen.message.length, 2);
  const { events: log } = await client().events.list(session.id, { wait: 0 });
  assert.equal(log.filter(({ type }) => type === "companion.message").length, 2);
}

export async function aQueuedInputWaitsForTheToolCallBeforeIt() {
  const way = await network();
  const { session, seen } = await opened({}, way);
  way.cut();
  await queued(session.say("call {}"));
  await queued(session.say("next"));
  way.mend();
  await until(() => seen.tool_call.length);
  assert.equal((await session.report([{ type: "game.won" }])).accepted, 1);
  assert.equal((await session.answer(seen.tool_call[0].id)).text, "Done.");
  await until(() => seen.message.length === 2);
  assert.deepEqual(seen.error, []);
}

export async function aFullQueueRefusesAndKeepsWhatItHas() {
  const [way, store] = [await network(), memoryStore()];
  const { session } = await opened({ maxQueued: 2, store }, way);
  const refused = (sending, message) =>
    assert.rejects(sending, { code: "connection_failed", message });
  way.cut();
  await queued(session.say("one"));
  await refused(session.report([{ type: "big", data: "x".repeat(2e6) }]), /2000000 characters/);
  const { setItem } = store;
  store.setItem = () => assert.fail("The quota is spent.");
  await refused(session.say("lost"), /not queued: The quota is spent/);
  store.setItem = setItem;
  await queued(session.say("two"));
  await refused(session.say("three"), /at most 2 requests/);
  assert.deepEqual(pluck(payloads(session), "text"), ["one", "two"]);
}

export async function aRefusedTokenLosesNothingInTheQueue() {
  const [way, { keys }] = [await network(), client()];
  const { token, key } = await keys.create({ name: "game" });
  const { session, seen } = await opened({}, { ...way, token });
  session.on("delta", () => {});
  way.cut();
  await queued(session.say("one"));
  await keys.revoke(key.id);
  way.mend();
  for (const _ of [1, 2, 3]) await session.flush();
  await until(() => seen.error.length);
  assert.deepEqual([session.queued.length, pluck(seen.error, "code")], [1, ["invalid_token"]]);
}

export async function aRenewalThatFailsLosesNothingInTheQueue() {
  const [way, { keys }] = [await network(), client()];
  const { token, key } = await keys.create({ name: "game" });
  let renew = () => assert.fail("The app's own server is away.");
  const { session, seen } = await opened({}, { ...way, token, renewToken: () => renew() });
  way.cut();
  await queued(session.say("one"));
  await keys.revoke(key.id);
  way.mend();
  await until(() => seen.error.length);
  renew = async () => (await keys.create({ name: "game", app: key.app })).token;
  await until(() => seen.message.length);
  assert.deepEqual(pluck(seen.error, "message"), ["The app's own server is away."]);
}

export async function worldEventsGoPastAFailingInputAndDoNotSpendItsTries() {
  const way = await network();
  const { session, seen } = await opened({ retryMs: 60_000 }, way);
  way.cut();
  await queued(session.say("fail"));
  way.mend();
  for (let frame = 0; frame < 10; frame++) await session.report([{ type: "game.tick" }]);
  assert.deepEqual([session.queued.length, seen.error], [1, []]);
}

export async function aStoredSessionOpensOfflineAndCatchesUp() {
  const [way, store] = [await network(), memoryStore()];
  const first = await opened({ store }, way);
  await first.session.say("seen");
  await client().turns.send(first.session.id, { text: "missed" });
  way.cut();
  await queued(first.session.say("kept"));
  await first.session.close();

  const { session, seen } = await opened({ store }, way);
  await session.listen();
  assert.deepEqual([session.hello, session.queued], [undefined, first.session.queued]);
  way.mend();
  await until(() => seen.envelope.filter(({ type }) => type === "companion.message").length === 3);
  assert.deepEqual(pluck(seen.message, "text").sort(), ["Echo: kept", "Echo: missed"]);
}

export async function onlyCallsThatStillWaitAreReplayedAndOnlyOnce() {
  const [way, store] = [await network(), memoryStore()];
  const first = await opened({ store }, way);
  const { calls } = await first.session.say("call {} and {} and {}");
  await first.session.answer(calls[0].id);
  way.cut();
  await queued(first.session.answer(calls[1].id));
  await first.session.close();
  way.mend();

  const { session, seen } = await opened({ store }, way);
  await session.open();
  await session.listen();
  await until(() => seen.tool_call.length && !session.queued.length);
  await session.answer(calls[2].id);
  await until(() => seen.envelope.some(({ type }) => type === "companion.message"));
  assert.deepEqual(
    seen.tool_call.map(({ id, replayed }) => [id, replayed]),
    [[calls[2].id, true]],
  );
}

export async function anotherTokensQueueIsReportedAndNotSent() {
  const [way, store] = [await network(), memoryStore()];
  const first = await opened({ store }, way);
  way.cut();
  await queued(first.session.say("private"));
  await first.session.close();

  const { session, seen } = await opened({ store }, { token: given.friend.token });
  assert.notEqual(session.id, first.session.id);
  assert.deepEqual(pluck(seen.error, "name"), ["NotFoundError", "NotDelivered"]);
  assert.deepEqual([await session.flush(), seen.message], [0, []]);
}

export async function aSessionThatOpenedOfflineAndIsGoneIsReplaced() {
  const [way, store] = [await network(), memoryStore()];
  const first = await opened({ store }, way);
  await first.session.say("one");
  way.cut();
  await queued(first.session.say("private"));
  await first.session.close();

  const { session, seen } = await opened({ store }, { ...way, token: given.friend.token });
  way.mend();
  await until(() => !session.queued.length);
  await session.say("two");
  assert.deepEqual(pluck(seen.error, "name"), ["NotFoundError", "NotDelivered"]);
  assert.deepEqual(pluck(seen.message, "text"), ["Echo: two"]);
  assert.equal(JSON.parse(store.getItem("companion:position")).session, session.id);
}

export async function aSessionThatGoesWhileOpenIsReplaced() {
  for (const listens of [false, true]) {
    let gone;
    const forgetful = (url, init) =>
      fetch(url.replace(gone, "sess_gone"), {
        ...init,
        body: init.body?.replace(gone, "sess_gone"),
      });
    const { session, seen } = await opened({}, { fetch: forgetful });
    await session.say("one");
    gone = session.id;
    if (listens) await session.listen();
    else await assert.rejects(session.say("lost"), { code: "session_not_found" });
    await session.say("two");
    assert.notEqual(session.id, gone);
    assert.deepEqual(pluck(seen.message, "text"), ["Echo: one", "Echo: two"]);
    assert.deepEqual(pluck(seen.error, "code"), ["session_not_found"]);
  }
}

export async function twoSessionsOnOneStoreDoNotOverwriteEachOther() {
  const [way, store] = [await network(), memoryStore()];
  const [first, second] = [await opened({ store }, way), await opened({ store }, way)];
  way.cut();
  await queued(first.session.say("kept"));
  await assert.rejects(second.session.say("refused"), /not queued: Another session is using/);
  assert.match(store.getItem("companion:queue"), /kept/);
}

export async function aSaveBetweenAnothersCheckAndItsWriteIsNotLost() {
  const [way, folder] = [await network(), mkdtempSync("store-")];
  const store = new FileStore(folder);
  writeFileSync(`${folder}/companion%3Aqueue.json@left-by-a-crash`, "[");
  const { session } = await opened({ store }, way);
  way.cut();
  store.getItem = (key) => {
    delete store.getItem;
    const checked = store.getItem(key);
    new FileStore(folder).setItem(key, "theirs");
    return checked;
  };
  await assert.rejects(session.say("refused"), /not queued: Another session is using/);
  assert.equal(store.getItem("companion:queue"), "theirs");
  assert.equal(readdirSync(folder).length, 2);
}

export async function reportsSayTheirOrderAndHowLongTheyWaited() {
  const [way, sent] = [await network(), []];
  const { session } = await opened({ retryMs: 60_000 }, way);
  session.on("request", ({ payload }) => sent.push(payload));
  await session.report([{ type: "game.hp" }]);
  way.cut();
  await queued(session.report([{ type: "game.hp" }]));
  session.queued[0].madeAt -= 60_000;
  way.mend();
  assert.equal(await session.flush(), 0);
  assert.deepEqual(pluck(pluck(sent, "order"), "number"), [0, 1, 1]);
  assert.deepEqual([sent[0].age, sent[2].age >= 60_000], [undefined, true]);
}

export async function aNewReportGoesPastABacklog() {
  const way = await network();
  const { session } = await opened({}, way);
  way.cut();
  await queued(session.report([{ type: "game.hp" }]));
  await queued(session.say("slow"));
  way.mend();
  await until(() => session.queued.length === 1);
  await session.report([{ type: "game.hp" }]);
  assert.deepEqual(pluck(session.queued, "type"), ["input.text"]);
}

export async function inputsKeepTheirOrderOnASlowWay() {
  const uneven = async (url, init) => {
    if (init.body?.includes("first")) await new Promise((resolve) => setTimeout(resolve, 100));
    return fetch(url, init);
  };
  const { session, seen } = await opened({}, { fetch: uneven });
  await Promise.all([session.ask("first"), session.ask("second")]);
  assert.deepEqual(pluck(seen.message, "text"), ["Echo: first", "Echo: second"]);
}

export async function theSocketBringsWhatWasMissedInAnOutage() {
  const way = await network();
  const requested = [];
  const watching = (url, init) => (requested.push(url), fetch(url, init));
  const { session, seen } = await opened({}, { ...way, fetch: watching });
  await session.listen({ websocket: true });
  await client().turns.send(session.id, { text: "one" });
  await until(() => seen.message.length);
  assert.ok(!requested.some((url) => url.includes("/events")));
  way.cut();
  await client().turns.send(session.id, { text: "two" });
  way.mend();
  await until(() => seen.message.length === 2);
  assert.deepEqual(pluck(seen.message, "text"), ["Echo: one", "Echo: two"]);
}

export async function visitorsWhoShareAStoreShareNoSession() {
  const store = memoryStore();
  const ids = [];
  for (const visitor of [undefined, { id: "a" }, { id: "b" }, { id: "a" }]) {
    ids.push((await opened({ store, visitor })).session.id);
  }
  assert.deepEqual([new Set(ids).size, ids[1]], [3, ids[3]]);
}

export async function anAgedOutCursorIsReportedAndRecoveredFrom() {
  const store = memoryStore();
  store.setItem("companion:position", JSON.stringify({ session: given.aged.session, cursor: 0 }));
  const resume = () => opened({ store }, { token: given.aged.token });
  const { session, seen } = await resume();
  await session.listen();
  await session.say("new");
  await until(() => seen.envelope.length === 2);
  assert.deepEqual(pluck(seen.message, "text"), ["Echo: kept", "Echo: new"]);
  assert.deepEqual(pluck(seen.error, "code"), ["invalid_request"]);
  assert.match(seen.error[0].message, /Some events were missed/);
  await session.close();

  const later = await resume();
  await later.session.listen();
  assert.deepEqual(later.seen.error, []);
}

export async function aCursorPastTheEndIsMovedBack() {
  const [{ session: id }, store] = [await client().sessions.create(), memoryStore()];
  store.setItem("companion:position", JSON.stringify({ session: id, cursor: 99 }));
  const { session, seen } = await opened({ store });
  await session.listen();
  await client().turns.send(id, { text: "one" });
  await until(() => seen.message.length);
  assert.match(seen.error[0].message, /past the end/);
}

export async function whatIsRememberedStaysBounded() {
  const store = memoryStore();
  let seq = 0;
  const tireless = async (url, init) => {
    if (!url.endsWith("/input")) return fetch(url, init);
    const payload = { text: "Hi" };
    const envelope = { v: 1, id: `m${++seq}`, seq, ts: 0, type: "companion.message", payload };
    return Response.json({ ok: true, kind: "message", seq, ...payload, envelope });
  };
  const { session, seen } = await opened({ store }, { fetch: tireless });
  for (let count = 0; count < 1100; count++) await session.say("Hello");
  const { cursor, delivered } = JSON.parse(store.getItem("companion:position"));
  assert.deepEqual([seen.message.length, delivered.length, cursor], [1100, 1000, 100]);
}
