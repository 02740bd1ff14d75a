/** Event streams that outlast their connections. */

import type { Call } from "./calls.js";
import { cancelled, type Connection } from "./connection.js";
import { parseAs } from "./conversions.js";
import type { Streaming } from "./declarations.js";
import { warnIfDeprecated } from "./deprecation.js";
import { ApiError, invalidResponse, ownError } from "./errors.js";
import type { Head } from "./exchange.js";
import { type Frame, FrameReader } from "./frames.js";
import { asBytes } from "./requests.js";
import { concealed } from "./secrets.js";
import { resolved } from "./shapes.js";
import type { EventSocket } from "./sockets.js";
import type { Transport } from "./transport.js";
import { isObject, jsonOrText, own, type UnknownTag } from "./values.js";
import { sleep } from "./waiting.js";

/** A connection that lasts this long has worked, even if it brought no event. */
const STEADY_MS = 5000;
/** Many APIs end a stream with this, and do not say so. */
const DONE = "[DONE]";

export interface StreamEvent<Name extends string, Data> {
  event: Name;
  data: Data;
  id: string | undefined;
}

/** An event that is newer than the SDK. Its data is JSON, or else text. */
export type UnknownEvent = StreamEvent<UnknownTag, unknown>;

export class Subscription {
  cursor: string | undefined;
  socket: EventSocket | undefined;
  #connection: Connection | undefined;
  /** Fires when the stream ends, for whatever reason. */
  readonly #ending = new AbortController();
  readonly #onAbort = () => this.close();
  #reader = new FrameReader();
  #frames: Frame[] = [];
  #openedAt = 0;
  #failures = 0;
  #leastDelayMs = 0;
  #hasDelivered = false;

  constructor(
    private readonly transport: Transport,
    private readonly call: Call,
    private readonly rules: Streaming,
  ) {
    this.cursor = call.headers.get("last-event-id");
  }

  /** A WebSocket shows nothing of its handshake. */
  get response(): Head {
    return this.#connection?.response ?? new Response();
  }

  async open(): Promise<void> {
    const { signal } = this.call.options;
    signal?.addEventListener("abort", this.#onAbort);
    if (signal?.aborted) this.close();
    try {
      if (!(await this.#openSocket())) await this.#connect();
    } catch (error) {
      this.close();
      throw error;
    }
  }

  close(): void {
    this.call.options.signal?.removeEventListener("abort", this.#onAbort);
    this.#ending.abort(this.call.options.signal?.reason);
    this.#connection?.close();
    this.socket?.close();
  }

  /** Undefined at the end. */
  async next(): Promise<StreamEvent<string, unknown> | undefined> {
    const ending = this.#ending.signal;
    try {
      while (!ending.aborted) {
        const frame = this.#frames.pop();
        const event = await (frame ? this.#handle(frame) : this.#receive());
        if (event) return event;
      }
    } catch (error) {
      const wasClosed = ending.aborted;
      this.close();
      if (!wasClosed) throw error;
    }
    const { signal } = this.call.options;
    if (signal?.aborted) throw cancelled(this.transport.api, signal);
    return undefined;
  }

  async #openSocket(): Promise<boolean> {
    const { call, rules } = this;
    if (!rules.socket || !call.options.websocket || this.#ending.signal.aborted) return false;
    const socket = await this.transport.socket(call, rules.socket, this.#ending.signal);
    if (this.#ending.signal.aborted) return false;
    this.socket = socket;
    if (await this.socket.open()) warnIfDeprecated(call.operation, new Headers());
    else this.socket = undefined;
    this.#openedAt = performance.now();
    return Boolean(this.socket);
  }

  async #connect(maxRetries?: number): Promise<void> {
    const { api } = this.transport;
    const accept = async (connection: Connection) => {
      const { status, headers } = connection.response;
      if (status !== 204 && !/^text\/event-stream/i.test(headers.get("content-type") ?? "")) {
        const text = await connection.text();
        throw invalidResponse(api, connection.response, "it is not a stream.", text);
      }
      return connection;
    };
    try {
      this.#connection = await this.transport.send(
        this.call,
        this.#ending.signal,
        accept,
        maxRetries,
      );
    } catch (error) {
      if (error instanceof ApiError && (error.status === 401 || error.status === 403)) {
        error.code = api.ownCodes.stream_unauthorized ?? error.code;
      }
      throw error;
    }
    this.#reader = new FrameReader();
    this.#openedAt = performance.now();
    if (this.response.status === 204 || this.#ending.signal.aborted) this.close();
  }

  async #receive(): Promise<void> {
    if (this.socket) {
      this.#frames = (await this.socket.frames()).reverse();
      return this.#frames.length ? undefined : this.#reconnect();
    }
    let chunk;
    try {
      chunk = await this.#connection?.chunk();
    } catch (error) {
      return this.#reconnect(error);
    }
    if (!chunk) {
      const { endless, endEvents, endData } = this.rules;
      const isCut = this.#reader.isInsideFrame || endless || endEvents || endData;
      return isCut ? this.#reconnect() : this.close();
    }
    try {
      this.#frames = this.#reader.feed(chunk).reverse();
    } catch (error) {
      throw invalidResponse(this.transport.api, this.response, error);
    }
  }

  async #handle({ event, data, id, retryMs }: Frame): Promise<StreamEvent<string, unknown> | void> {
    const { endData, endEvents, reconnectEvent, cursorField } = this.rules;
    const name = event || "message";
    this.#leastDelayMs = Math.min(retryMs ?? this.#leastDelayMs, this.transport.maxRetryDelayMs);
    if (id !== undefined) this.cursor = id || undefined;
    if (data === undefined) return;
    if (data === endData || (data === DONE && this.#kindOf(name) !== "text")) return this.close();
    if (name === reconnectEvent) {
      const value = jsonOrText(data);
      const cursor = cursorField && isObject(value) ? value[cursorField] : undefined;
      if (cursor != null) this.cursor = String(cursor);
      this.#failures = Math.min(this.#failures, 1);
      return this.#reconnect(undefined, true);
    }
    const delivered = { event: name, data: this.#dataOf(name, data), id };
    this.#hasDelivered = true;
    this.#failures = 0;
    if (endEvents?.includes(name)) this.close();
    return delivered;
  }

  #kindOf(name: string) {
    return own(this.rules.events, name) ?? own(this.rules.events, "");
  }

  #dataOf(name: string, text: string): unknown {
    const { api, validates } = this.transport;
    const kind = this.#kindOf(name);
    if (typeof kind !== "object") return kind ? text : jsonOrText(text);
    try {
      return parseAs(text, kind.json, api, validates);
    } catch (error) {
      const [value, shape] = [jsonOrText(text), resolved(kind.json)];
      const isVariant = typeof shape === "object" && "tag" in shape && isObject(value);
      const isKnown = own(this.rules.events, name) || name === "message" || isVariant;
      if (!isKnown || !validates) return concealed(value, kind.json);
      throw invalidResponse(api, this.response, error, text);
    }
  }

  async #reconnect(cause?: unknown, isAsked = false): Promise<void> {
    const { transport, call, rules } = this;
    this.#connection?.close();
    this.socket?.close();
    this.socket = undefined;
    this.#frames = [];
    if (performance.now() - this.#openedAt > STEADY_MS) this.#failures = 0;
    const isSafe = call.isRepeatable && (rules.resume || !this.#hasDelivered);
    if (rules.resume && this.cursor !== undefined) {
      call.headers.set("last-event-id", asBytes(this.cursor));
      if (rules.cursorParameter) call.setQuery(rules.cursorParameter, this.cursor);
    }
    let askedDelayMs = 0;
    while (isSafe && this.#failures < transport.maxReconnects + Number(isAsked)) {
      const backoff = this.#failures && transport.backoff(this.#failures - 1);
      this.#failures++;
      await sleep(Math.max(backoff, askedDelayMs, this.#leastDelayMs), this.#ending.signal);
      try {
        return await this.#connect(0);
      } catch (error) {
        if (!(error instanceof ApiError && transport.isTransient(error))) throw error;
        [cause, askedDelayMs] = [error, (error.retryAfter ?? 0) * 1000];
      }
    }
    throw ownError(
      transport.api,
      "stream_interrupted",
      "The stream was cut before its end.",
      cause,
    );
  }
}

/** Leaving a `for await` loop closes it. */
export class Stream<E> implements AsyncIterable<E> {
  readonly #subscription: Subscription;

  constructor(subscription: Subscription) {
    this.#subscription = subscription;
  }

  /** The last event id, from which another stream can go on. */
  get cursor(): string | undefined {
    return this.#subscription.cursor;
  }

  get transport(): "websocket" | "sse" {
    return this.#subscription.socket ? "websocket" : "sse";
  }

  close(): void {
    this.#subscription.close();
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<E, void> {
    try {
      for (let event; (event = await this.#subscription.next());) yield event as E;
    } finally {
      this.close();
    }
  }
}
