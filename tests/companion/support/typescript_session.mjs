// What the scenarios of the TypeScript session layer share. typescript_session.py runs them.
import assert from "node:assert/strict";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { Client } from "companion-client";
import { Session } from "companion-client/session";

/** `url` and `token`, and whatever else the test made. */
export const given = JSON.parse(process.env.SCENARIO ?? "{}");
export const tools = [{ name: "game.highlight" }];
const KINDS = ["message", "tool_call", "confirmation", "ui", "activity", "envelope", "error"];
const closers = [];

export function client(options = {}) {
  const quick = { maxRetries: 0, maxReconnects: 1, maxRetryDelayMs: 50 };
  return new Client({ baseUrl: given.url, token: given.token, ...quick, ...options });
}

/** An open session, with what each kind of callback was given in `seen`. */
export async function opened(options = {}, clientOptions = {}) {
  const session = new Session(client(clientOptions), { tools, retryMs: 30, ...options });
  const seen = {};
  for (const kind of KINDS) {
    seen[kind] = [];
    session.on(kind, (value) => seen[kind].push(value));
  }
  closers.push(() => session.close());
  return { session: await session.open(), seen };
}

export function memoryStore() {
  const items = new Map();
  return {
    items,
    getItem: (key) => items.get(key) ?? null,
    setItem: (key, value) => void items.set(key, value),
    removeItem: (key) => void items.delete(key),
  };
}

/** A way to the server that can be cut, or made to lose only the answers. */
export async function network() {
  const sockets = new Set();
  const way = {
    isUp: true,
    losesAnswers: false,
    cut() {
      way.isUp = false;
      for (const socket of sockets) socket.destroy();
    },
    mend: () => Object.assign(way, { isUp: true, losesAnswers: false }),
  };
  const relay = createServer((near) => {
    if (!way.isUp) return near.destroy();
    const far = connect(new URL(given.url).port, "127.0.0.1");
    for (const socket of [near, far]) {
      sockets.add(socket.setNoDelay().on("error", () => {}));
      socket.on("close", () => [near, far].forEach((end) => end.destroy()));
    }
    near.pipe(far).on("data", (data) => (way.losesAnswers ? near.destroy() : near.write(data)));
  });
  await once(relay.listen(0, "127.0.0.1"), "listening");
  closers.push(() => (way.cut(), relay.close()));
  return Object.assign(way, { baseUrl: `http://127.0.0.1:${relay.address().port}` });
}

export async function until(condition) {
  for (const deadline = Date.now() + 30_000; !(await condition()); await sleep(10)) {
    assert.ok(Date.now() < deadline, `It never held that ${condition}`);
  }
}

export const pluck = (values, key) => values.map((value) => value[key]);

/** Stands in for `@elevenlabs/client`. */
export function elevenLabs({ fails = false } = {}) {
  const agent = { told: [], isOver: false };
  const startSession = async (options) => {
    if (fails) throw new Error("No microphone.");
    agent.options = options;
    return {
      sendContextualUpdate: (text) => agent.told.push(text),
      endSession: async () => ((agent.isOver = true), options.onDisconnect()),
    };
  };
  return Object.assign(agent, { elevenLabs: () => ({ Conversation: { startSession } }) });
}

/** Stands in for WebRTC. Its `channel` keeps what was sent. */
export function webRtc({ sdp = "v=0\r\ns=offer\r\n", opens = true } = {}) {
  const channel = { sent: [], send: (text) => channel.sent.push(JSON.parse(text)) };
  const peer = {
    addTrack() {},
    createDataChannel: () => channel,
    createOffer: async () => ({ type: "offer", sdp }),
    setLocalDescription: async () => {},
    async setRemoteDescription(answer) {
      peer.answer = answer.sdp;
      if (opens) channel.onopen();
    },
    close: () => ((peer.isClosed = true), channel.onclose?.()),
  };
  function RTCPeerConnection() {
    return peer;
  }
  return { peer, channel, RTCPeerConnection, microphone: { getAudioTracks: () => [{}] } };
}

/** The process must then end by itself, which shows that `close` leaves nothing running. */
export async function run(scenario) {
  try {
    return await scenario();
  } finally {
    for (const close of closers.splice(0).reverse()) await close();
  }
}
