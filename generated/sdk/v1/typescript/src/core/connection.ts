/** One request and its response, under a timeout and the caller's signal. */

import type { Api, ClientOptions } from "./declarations.js";
import { type ApiError, ownError } from "./errors.js";
import { type Exchange, FetchExchange, type Head, type Outgoing } from "./exchange.js";
import { StreamedBody } from "./files.js";
import { mayUseNodeHttp, NodeExchange } from "./node.js";
import { isServer } from "./platform.js";
import { LONGEST_TIMER_MS } from "./waiting.js";

export const TIMEOUT_SECONDS = 60;
const UTF8 = new TextDecoder();

export function cancelled(api: Api, signal: AbortSignal): ApiError {
  return ownError(api, "aborted", "The call was cancelled.", signal.reason);
}

export class Connection {
  response!: Head;
  readonly #exchange: Exchange;
  #body: Outgoing["body"] = null;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #activeAt = 0;
  #isLate = false;

  constructor(
    private readonly api: Api,
    send: ClientOptions["fetch"],
    private readonly timeoutMs: number,
    private readonly signal?: AbortSignal,
  ) {
    this.#exchange =
      !send && mayUseNodeHttp() ? new NodeExchange() : new FetchExchange(send ?? fetch);
  }

  async open(request: Outgoing): Promise<void> {
    // In a browser, it would make every request to another origin need that server's leave.
    if (isServer && !request.headers.has("user-agent")) {
      request.headers.set("user-agent", this.api.userAgent);
    }
    this.#body = request.body;
    this.response = await this.#guarded(() => this.#exchange.open(request, this.#progress));
  }

  /** Undefined at the end. */
  chunk(): Promise<Uint8Array | undefined> {
    return this.#guarded(() => this.#exchange.chunk());
  }

  async bytes(): Promise<Uint8Array> {
    return concatenated(await this.#chunks());
  }

  async text(): Promise<string> {
    const chunks = await this.#chunks();
    const bytes = chunks.length === 1 ? chunks[0] : concatenated(chunks);
    const charset = this.response.headers
      .get("content-type")
      ?.match(/charset="?(?!utf-8)([\w-]+)/i);
    try {
      return (charset ? new TextDecoder(charset[1]) : UTF8).decode(bytes);
    } catch {
      return UTF8.decode(bytes);
    }
  }

  /** It reads no further than its own reader has. */
  stream(): ReadableStream<Uint8Array> {
    const pull = async (controller: ReadableStreamDefaultController<Uint8Array>) => {
      const chunk = await this.chunk();
      if (chunk) controller.enqueue(new Uint8Array(chunk.buffer, chunk.byteOffset, chunk.length));
      else controller.close();
    };
    return new ReadableStream({ pull, cancel: this.close }, { highWaterMark: 0 });
  }

  readonly close = (): void => this.#exchange.close();

  #chunks(): Promise<Uint8Array[]> {
    return this.#guarded(async () => {
      const chunks = [];
      for (let chunk; (chunk = await this.#exchange.chunk()); this.#progress()) chunks.push(chunk);
      return chunks;
    });
  }

  readonly #progress = (): void => {
    this.#activeAt = performance.now();
  };

  /** Sets its timer anew only when it fires, since a chunk is cheaper than a timer. */
  readonly #watch = (): void => {
    const left = this.#activeAt + this.timeoutMs - performance.now();
    if (left > 0) {
      this.#timer = setTimeout(this.#watch, Math.min(left, LONGEST_TIMER_MS));
    } else {
      this.#isLate = true;
      this.close();
    }
  };

  async #guarded<T>(work: () => Promise<T>): Promise<T> {
    const { api, signal } = this;
    this.#progress();
    this.#timer = setTimeout(this.#watch, Math.min(this.timeoutMs, LONGEST_TIMER_MS));
    signal?.addEventListener("abort", this.close);
    try {
      signal?.throwIfAborted();
      return await work();
    } catch (cause) {
      this.close();
      if (signal?.aborted) throw cancelled(api, signal);
      if (this.#isLate) throw ownError(api, "request_timeout", "The server took too long.");
      if (this.#body instanceof StreamedBody && this.#body.failure) throw this.#body.failure;
      throw ownError(api, "connection_failed", "The connection failed.", cause);
    } finally {
      signal?.removeEventListener("abort", this.close);
      clearTimeout(this.#timer);
    }
  }
}

function concatenated(chunks: Uint8Array[]): Uint8Array {
  const bytes = new Uint8Array(chunks.reduce((size, chunk) => size + chunk.length, 0));
  let offset = 0;
  for (const chunk of chunks) {
    bytes.set(chunk, offset);
    offset += chunk.length;
  }
  return bytes;
}
