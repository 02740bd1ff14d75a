/** Sends requests, and keeps in order those that cannot reach the server. */

import type { RequestOptions } from "../core/declarations.js";
import { ApiConnectionError, ApiError } from "../core/errors.js";
import { jsonText, plain } from "../core/values.js";
import { unlessAborted } from "../core/waiting.js";
import { HttpCode, SdkCode } from "../registries.js";
import { asError, cancelled, codeOf, isOffline, NotDelivered, QueuedOffline } from "./errors.js";
import { aged, mayOvertake, type Request, startsTurn } from "./requests.js";
import type { Slot } from "./stores.js";

/** Well within what a browser lets a site store. */
const MOST_CHARACTERS = 2_000_000;
/** How often a queued request may be answered with `unavailable` before it is given up. */
const MOST_FAILURES = 5;
/** A longer `Retry-After` means a spent budget, which must not hold up the other requests. */
const LONGEST_WAIT_SECONDS = 60;

type SendOptions = Pick<RequestOptions, "signal" | "maxRetries">;
type Outcome = { result: unknown } | { error: unknown };

interface Entry {
  request: Request;
  json: string;
  /** When it was first sent. Requests that are under way together fail in any order. */
  order: number;
  failures: number;
  notBefore: number;
  /** Set while its caller is still there to be told. */
  settle?: ((outcome: Outcome) => void) | undefined;
}

export interface QueueOptions {
  limit: number;
  retryMs: number;
  send(request: Request, options: SendOptions): Promise<unknown>;
  report(error: unknown): void;
  /** A request has been sent, refused or dropped. */
  onDone(): void;
}

export class Queue {
  readonly #entries: Entry[];
  /** Those that are being sent without having been queued. */
  readonly #direct = new Set<Request>();
  #isClosed = false;
  /** Whether the flush that is under way has reached the server. */
  #isMoving = false;
  #count = 0;
  #flushing: Promise<void> | undefined;
  #timer: ReturnType<typeof setTimeout> | undefined;
  #notBefore = 0;
  /** Why the last attempt stopped short. */
  #obstacle: unknown;

  constructor(
    private readonly slot: Slot<Request[]>,
    private readonly options: QueueOptions,
  ) {
    this.#entries = (slot.read() ?? []).map((request) => this.#entry(request, this.#count++));
  }

  get requests(): Request[] {
    return this.#entries.map((entry) => entry.request);
  }

  get hasUnsentResult(): boolean {
    return [...this.#direct, ...this.requests].some(({ type }) => type === "tool.result");
  }

  async submit(request: Request, signal?: AbortSignal): Promise<unknown> {
    const order = this.#count++;
    // The caller may change its objects while the request waits.
    const copy = plain(request) as Request;
    // A tool's result never waits, since what is queued may be waiting for it.
    const goesAhead =
      copy.type === "tool.result" || (this.#isMoving && mayOvertake(copy, this.requests));
    if (this.#entries.length && !goesAhead) {
      return this.#sendInTurn(this.#enqueue(copy, order), signal);
    }
    this.#direct.add(copy);
    try {
      const result = await this.#send(copy, { signal });
      void this.flush();
      return result;
    } catch (error) {
      if (!isOffline(error) || !this.options.limit || this.#isClosed) throw error;
      this.#obstacle = error;
      const entry = this.#enqueue(copy, order);
      this.#flushLater();
      throw new QueuedOffline(entry.request, this.#obstacle);
    } finally {
      this.#direct.delete(copy);
      this.options.onDone();
    }
  }

  /** Sends what can be sent now. It never throws. */
  flush(): Promise<void> {
    if (!this.#entries.length) return Promise.resolve();
    // It starts a moment later, so that a callback which flushes finds it under way.
    return (this.#flushing ??= Promise.resolve()
      .then(() => this.#drain())
      .finally(() => {
        [this.#flushing, this.#isMoving] = [undefined, false];
        this.#flushLater();
      }));
  }

  dropAll(cause: unknown): void {
    const entries = [...this.#entries];
    this.options.report(cause);
    for (const entry of entries) this.#finish(entry, { error: cause });
  }

  close(): void {
    this.#isClosed = true;
    clearTimeout(this.#timer);
  }

  async #sendInTurn(entry: Entry, signal?: AbortSignal): Promise<unknown> {
    const settled = new Promise<Outcome>((resolve) => (entry.settle = resolve));
    const outcome = await unlessAborted(Promise.race([settled, this.flush()]), signal);
    entry.settle = undefined;
    if (outcome && "result" in outcome) return outcome.result;
    if (outcome) throw outcome.error;
    if (!signal?.aborted) throw new QueuedOffline(entry.request, this.#obstacle);
    this.#remove(entry);
    throw cancelled(signal);
  }

  async #drain(): Promise<void> {
    if (performance.now() < this.#notBefore) return;
    // The lines whose first request has been put off. Other lines go past them.
    const held = new Set<string>();
    const next = () => this.#entries.find(({ request }) => !held.has(lineOf(request)));
    for (let entry; !this.#isClosed && (entry = next());) {
      if (performance.now() < entry.notBefore) {
        held.add(lineOf(entry.request));
        continue;
      }
      try {
        this.#finish(entry, { result: await this.#send(aged(entry.request), { maxRetries: 0 }) });
        this.#isMoving = true;
      } catch (error) {
        if (this.#isClosed || this.#holdsUpAll(error)) return;
        if (this.#putOff(entry, error)) held.add(lineOf(entry.request));
        else this.#finish(entry, { error });
      }
    }
  }

  async #send(request: Request, options: SendOptions): Promise<unknown> {
    const result = await this.options.send(request, options);
    if (request.type === "tool.result") {
      // The paused turn may be over.
      for (const entry of this.#entries) if (!entry.failures) entry.notBefore = 0;
    }
    return result;
  }

  /** Whether it is no fault of this request, and the next would fare no better. */
  #holdsUpAll(error: unknown): boolean {
    const last = this.#obstacle;
    this.#obstacle = error;
    // What is no ApiError comes from the app's own `renewToken` or signing secret.
    if (!(error instanceof ApiError) || error.code === HttpCode.INVALID_TOKEN) {
      if (String(error) !== String(last)) this.options.report(error);
      return true;
    }
    const { code, retryAfter = 0 } = error;
    const isBurst = code === HttpCode.RATE_LIMITED && retryAfter <= LONGEST_WAIT_SECONDS;
    if (isBurst) this.#notBefore = performance.now() + retryAfter * 1000;
    return isBurst || isOffline(error);
  }

  /** Whether it gets another try. A game flushes with every event, so the clock spaces them. */
  #putOff(entry: Entry, error: unknown): boolean {
    const code = codeOf(error);
    const mayRecover = code === HttpCode.UNAVAILABLE && ++entry.failures < MOST_FAILURES;
    entry.notBefore = performance.now() + this.options.retryMs * 2 ** entry.failures;
    return mayRecover || code === HttpCode.TURN_PENDING;
  }

  #flushLater(): void {
    clearTimeout(this.#timer);
    if (!this.#entries.length || this.#isClosed) return;
    this.#timer = setTimeout(() => void this.flush(), this.options.retryMs);
  }

  #entry(request: Request, order: number): Entry {
    return { request, json: jsonText(request), order, failures: 0, notBefore: 0 };
  }

  #enqueue(request: Request, order: number): Entry {
    const [entry, entries] = [this.#entry(request, order), this.#entries];
    const characters = entries.reduce((sum, { json }) => sum + json.length, entry.json.length);
    if (entries.length >= this.options.limit || characters > MOST_CHARACTERS) {
      const limits = `${this.options.limit} requests or ${MOST_CHARACTERS} characters`;
      throw notQueued(`the queue holds at most ${limits}.`, this.#obstacle);
    }
    const later = entries.findIndex((other) => other.order > order);
    entries.splice(later < 0 ? entries.length : later, 0, entry);
    try {
      this.#save();
    } catch (error) {
      entries.splice(entries.indexOf(entry), 1);
      throw notQueued(asError(error).message, error);
    }
    return entry;
  }

  #finish(entry: Entry, outcome: Outcome): void {
    if (!this.#remove(entry)) return;
    if (entry.settle) {
      entry.settle(outcome);
    } else if ("error" in outcome) {
      this.options.report(new NotDelivered(entry.request, outcome.error));
    }
    this.options.onDone();
  }

  /** Whether it was there. If the store fails, the worst is a repeat, which the server ignores. */
  #remove(entry: Entry): boolean {
    const index = this.#entries.indexOf(entry);
    if (index < 0) return false;
    this.#entries.splice(index, 1);
    try {
      this.#save();
    } catch (error) {
      this.options.report(error);
    }
    return true;
  }

  #save(): void {
    if (!this.#entries.length) return this.slot.clear();
    this.slot.write(() => `[${this.#entries.map(({ json }) => json).join(",")}]`);
  }
}

function notQueued(reason: string, cause: unknown): ApiError {
  const message = `The request was not queued: ${reason}`;
  return new ApiConnectionError(message, { code: SdkCode.CONNECTION_FAILED, cause });
}

/** Requests in one line never pass each other. */
function lineOf(request: Request): string {
  return startsTurn(request) ? "turn" : request.type;
}
