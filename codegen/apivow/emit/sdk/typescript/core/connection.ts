/** One request and its response, under a timeout and the caller's signals. */

import type { Api, ClientOptions } from "./declarations.js";
import { type ApiError, ownError } from "./errors.js";

/** A timer that is set any longer fires at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export function cancelled(api: Api, signal: AbortSignal): ApiError {
  return ownError(api, "aborted", "The call was cancelled.", signal.reason);
}

/** Runs `stop` if the signal fires before the work is done. */
async function watching<T>(signal: AbortSignal, stop: () => void, work: Promise<T>): Promise<T> {
  signal.addEventListener("abort", stop);
  if (signal.aborted) stop();
  return work.finally(() => signal.removeEventListener("abort", stop));
}

/** Ends early if the signal fires. */
export function sleep(ms: number, signal: AbortSignal): Promise<void> {
  let wake = () => {};
  const rest = new Promise<void>((resolve) => {
    const timer = setTimeout(resolve, ms);
    wake = () => resolve(clearTimeout(timer));
  });
  return watching(signal, wake, rest);
}

export class Connection {
  response!: Response;
  readonly #controller = new AbortController();
  #reader: ReadableStreamDefaultReader<Uint8Array> | undefined;

  constructor(
    private readonly api: Api,
    private readonly timeoutMs: number,
    private readonly signal: AbortSignal,
  ) {}

  async open(send: NonNullable<ClientOptions["fetch"]>, url: string, init: RequestInit) {
    const { signal } = this.#controller;
    this.response = await this.#guarded(() => send(url, { ...init, signal }));
    this.#reader = this.response.body?.getReader();
  }

  /** Undefined at the end. */
  async chunk(): Promise<Uint8Array | undefined> {
    return (await this.#guarded(async () => this.#reader?.read()))?.value;
  }

  async bytes(): Promise<Uint8Array> {
    const chunks: BlobPart[] = [];
    for (let chunk; (chunk = await this.chunk());) chunks.push(chunk as BlobPart);
    return new Uint8Array(await new Blob(chunks).arrayBuffer());
  }

  async text(): Promise<string> {
    const bytes = await this.bytes();
    const charset = this.response.headers.get("content-type")?.match(/charset="?([\w-]+)/i);
    try {
      return new TextDecoder(charset?.[1]).decode(bytes);
    } catch {
      return new TextDecoder().decode(bytes);
    }
  }

  close(): void {
    this.#controller.abort();
  }

  async #guarded<T>(work: () => Promise<T>): Promise<T> {
    let isLate = false;
    const giveUp = () => {
      isLate = true;
      this.close();
    };
    const timer = setTimeout(giveUp, Math.min(this.timeoutMs, LONGEST_TIMER_MS));
    try {
      this.signal.throwIfAborted();
      return await watching(this.signal, () => this.close(), work());
    } catch (cause) {
      this.close();
      if (this.signal.aborted) throw cancelled(this.api, this.signal);
      if (isLate) throw ownError(this.api, "request_timeout", "The server took too long.");
      throw ownError(this.api, "connection_failed", "The connection failed.", cause);
    } finally {
      clearTimeout(timer);
    }
  }
}
