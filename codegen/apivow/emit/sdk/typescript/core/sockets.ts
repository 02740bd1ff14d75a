/** A stream's events over WebSocket. Whatever goes wrong here, SSE carries on from the cursor. */

import type { Call } from "./calls.js";
import type { ClientOptions, SocketLike, SocketLink } from "./declarations.js";
import type { Frame } from "./frames.js";
import { newId } from "./ids.js";
import { isObject, type Json, jsonOrText, jsonText, own } from "./values.js";

const OPENING_MS = 10_000;
const SILENCE_MS = 60_000;
/** A WebSocket cannot be paused, so a reader that is this far behind goes over to SSE. */
const MAX_UNREAD_LENGTH = 16 * 1024 * 1024;

export class EventSocket {
  #socket: SocketLike | undefined;
  #frames: Frame[] = [];
  #unread = 0;
  #isReady = false;
  #isOver = false;
  #wake = () => {};

  constructor(
    private readonly client: ClientOptions,
    private readonly call: Call,
    private readonly link: SocketLink,
    private readonly secret: string | undefined,
  ) {}

  /** Whether the server has taken the opening message. */
  async open(): Promise<boolean> {
    const { call, client, link } = this;
    const Socket = client.WebSocket ?? globalThis.WebSocket;
    const { extraHeaders, extraQuery } = call.options;
    const isPlain = [...call.values.keys()].every((name) => own(link.parameters, name));
    if (!Socket || !isPlain || call.content || extraHeaders || extraQuery) return false;
    const opening = this.#opening();
    try {
      const socket: SocketLike = new Socket(
        `${client.baseUrl}${link.path}`.replace(/^http/i, "ws"),
      );
      socket.addEventListener("open", () => socket.send(opening));
      socket.addEventListener("message", ({ data }) => this.#take(String(data)));
      socket.addEventListener("error", () => this.close());
      socket.addEventListener("close", () => this.close());
      this.#socket = socket;
    } catch {
      return false;
    }
    while (!this.#isReady && !this.#isOver) await this.#nextActivity(OPENING_MS);
    return this.#isReady;
  }

  /** Empty once the socket has ended. */
  async frames(): Promise<Frame[]> {
    while (!this.#frames.length && !this.#isOver) await this.#nextActivity(SILENCE_MS);
    this.#unread = 0;
    return this.#frames.splice(0);
  }

  close(): void {
    if (this.#isOver) return;
    this.#isOver = true;
    this.#socket?.close();
    this.#wake();
  }

  async #nextActivity(usualMs: number): Promise<void> {
    const ms = Math.min(this.call.options.timeoutMs ?? this.client.timeoutMs ?? usualMs, usualMs);
    const timer = setTimeout(() => this.close(), ms);
    await new Promise<void>((resolve) => (this.#wake = resolve));
    clearTimeout(timer);
  }

  #opening(): string {
    const { call, link, secret } = this;
    const payload: Json = { ...link.constants };
    call.values.forEach((value, name) => (payload[link.parameters[name]!] = value));
    const cursor = call.headers.get("last-event-id");
    if (cursor) {
      const isNumber = link.hasNumericCursor && /^\d+$/.test(cursor);
      payload[link.cursorField] = isNumber ? BigInt(cursor) : cursor;
    }
    if (link.tokenField && secret) payload[link.tokenField] = secret;
    const values = { id: newId(), ms: Date.now(), time: new Date().toISOString() };
    const stamps = Object.entries(link.stamps).map(([name, kind]) => [name, values[kind]]);
    const envelope = { ...link.envelope, ...Object.fromEntries(stamps) };
    return jsonText({ ...envelope, [link.payloadField]: payload });
  }

  #take(data: string): void {
    const { link } = this;
    const envelope = jsonOrText(data);
    if (this.#isOver || !isObject(envelope)) return this.close();
    this.#isReady ||= envelope[link.typeField] === link.ready;
    // A message without a place in the stream is the socket's own.
    const position = envelope[link.positionField];
    if (position != null) {
      this.#frames.push({ event: link.event, data, id: String(position) });
      if ((this.#unread += data.length) > MAX_UNREAD_LENGTH) this.close();
    }
    this.#wake();
  }
}
