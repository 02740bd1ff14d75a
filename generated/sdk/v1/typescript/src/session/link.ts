/** A session's tie to the server: the hello, the queue, and what the store keeps of them. */

import type { Client } from "../client.js";
import { ApiError } from "../core/errors.js";
import type * as models from "../models.js";
import { HttpCode, SdkCode } from "../registries.js";
import type { Callbacks } from "./callbacks.js";
import { Cancellation } from "./cancellation.js";
import { Delivery } from "./delivery.js";
import { codeOf, failure, isGone, isOffline } from "./errors.js";
import type { SessionOptions } from "./options.js";
import { Position, type SavedPosition } from "./position.js";
import { Queue } from "./queue.js";
import { Replies } from "./replies.js";
import type { Request } from "./requests.js";
import { Sender } from "./sender.js";
import { Slot } from "./stores.js";

const MAX_QUEUED = 1000;
const RETRY_MS = 2000;

export class Link {
  readonly cancellation = new Cancellation();
  readonly replies = new Replies(() => this.queue.hasUnsentResult);
  readonly retryMs: number;
  readonly queue: Queue;
  readonly delivery: Delivery;
  hello: models.HelloAck | undefined;
  readonly #declared: models.Hello;
  readonly #replays: boolean;
  #greeting: Promise<void> | undefined;

  constructor(
    private readonly client: Client,
    private readonly callbacks: Callbacks,
    options: SessionOptions,
  ) {
    const {
      store,
      storeKey = "companion",
      signingSecret,
      maxQueued = MAX_QUEUED,
      retryMs = RETRY_MS,
      replayToolCalls = true,
      ...declared
    } = options;
    [this.#declared, this.#replays, this.retryMs] = [declared, replayToolCalls, retryMs];
    // One visitor must never resume another's session, or the owner's.
    const suffix = declared.visitor ? `:${declared.visitor.id}` : "";
    const key = (name: string) => `${storeKey}:${name}${suffix}`;
    const position = new Position(new Slot<SavedPosition>(store, key("position")));
    if (position.session && declared.session && declared.session !== position.session) {
      throw new TypeError("The store holds another session. Give each one its own storeKey.");
    }
    this.delivery = new Delivery(position, callbacks, this.replies);
    const sender = new Sender(client, this.delivery, callbacks, this.replies, signingSecret);
    this.queue = new Queue(new Slot<Request[]>(store, key("queue")), {
      limit: maxQueued,
      retryMs,
      send: (request, { signal, ...retries }) =>
        this.cancellation.run(signal, async (signal) => {
          const { session } = this;
          if (!this.hello) await this.greet();
          if (session !== this.session) {
            const code = HttpCode.SESSION_NOT_FOUND;
            throw new ApiError("The server no longer has the session.", { code });
          }
          try {
            return await sender.send(request, { ...retries, signal });
          } catch (error) {
            if (isGone(error)) await this.replace(session).catch(() => {});
            throw error;
          }
        }),
      report: callbacks.report,
      onDone: () => this.replies.rejectFailed(),
    });
  }

  get session(): string {
    return this.delivery.position.session;
  }

  /** A stored session opens offline too, and says its hello when the server is back. */
  async open(): Promise<void> {
    try {
      await this.greet();
    } catch (error) {
      if (codeOf(error) === HttpCode.MISSING_TOKEN) {
        throw failure(SdkCode.MISSING_OPTION, "The client has no token. Give it `token`.", error);
      }
      if (!(isOffline(error) && this.session)) throw error;
    }
    this.delivery.position.save();
    void this.queue.flush();
  }

  /** Says hello, unless that has been done. */
  greet(): Promise<void> {
    return (this.#greeting ??= this.#sayHello().catch((error: unknown) => {
      this.#greeting = undefined;
      throw error;
    }));
  }

  /** Starts a new session for one that the server no longer has, unless that has been done. */
  replace(session: string): Promise<void> {
    if (this.hello?.session === session) this.hello = this.#greeting = undefined;
    return this.greet();
  }

  replay(calls: readonly models.ToolCall[]): void {
    const answered = this.queue.requests.map(
      (request) => request.type === "tool.result" && request.payload.callId,
    );
    if (this.#replays) this.delivery.replay(calls.filter(({ id }) => !answered.includes(id)));
    for (const { id } of calls) this.delivery.position.claim(id);
  }

  close(): void {
    this.queue.close();
    this.delivery.close();
    this.replies.rejectAll(failure(SdkCode.ABORTED, "The session was closed."));
    this.cancellation.cancelAll();
  }

  async #sayHello(): Promise<void> {
    const { position } = this.delivery;
    const create = (session: string) =>
      this.cancellation.run(undefined, (signal) =>
        this.client.sessions.create({ ...this.#declared, ...(session && { session }) }, { signal }),
      );
    let hello;
    try {
      hello = await create(position.session);
    } catch (error) {
      if (!isGone(error) || this.#declared.session) throw error;
      hello = await create("");
      this.#startAfresh(hello, error);
    }
    if (!position.session) position.reset(hello.session, Number(hello.resumeCursor));
    this.hello = hello;
    this.delivery.resume(hello);
    this.replay(hello.pendingToolCalls);
  }

  /** The queue is not carried over, since the store may have been another user's. */
  #startAfresh(hello: models.HelloAck, refusal: unknown): void {
    this.delivery.position.reset(hello.session, Number(hello.resumeCursor));
    this.queue.dropAll(refusal);
    this.replies.rejectPaused(refusal);
    this.delivery.save();
  }
}
