/** Follows a session's log for as long as the server will have it. */

import type { Client } from "../client.js";
import { ApiError, ApiResponseValidationError } from "../core/errors.js";
import { sleep } from "../core/waiting.js";
import { HttpCode } from "../registries.js";
import { isGone, isOffline } from "./errors.js";
import type { Link } from "./link.js";

export class Listener {
  /** Settles once the first connection is made, is found to be offline, or is refused. */
  readonly started: Promise<void>;
  isStopped = false;
  #onStarted: (() => void) | undefined;
  #isInterrupted = false;

  constructor(
    private readonly client: Client,
    private readonly link: Link,
    private readonly websocket: boolean,
    private readonly report: (error: unknown) => void,
  ) {
    this.started = new Promise((resolve, reject) => {
      this.#onStarted = resolve;
      link.cancellation
        .run(undefined, (signal) => this.#run(signal))
        .catch((error: unknown) => {
          this.isStopped = true;
          if (this.#onStarted) return reject(error);
          link.replies.rejectPaused(error);
          if (!link.cancellation.isCancelled) report(error);
        });
    });
  }

  /** The client reconnects a stream by itself. This takes over when it has given up. */
  async #run(signal: AbortSignal): Promise<never> {
    for (let isCursorLost = false, gone = ""; ;) {
      let session = "";
      try {
        await (gone ? this.link.replace(gone) : this.link.greet());
        [session, gone] = [this.link.session, ""];
        if (isCursorLost) await this.#catchUp(signal);
        isCursorLost = false;
        await this.#follow(signal);
      } catch (error) {
        if (isAboutCursor(error)) {
          this.report(missedEvents(error));
          isCursorLost = true;
          continue;
        }
        if (session && isGone(error)) {
          [isCursorLost, gone] = [false, session];
          continue;
        }
        if (!isOutage(error)) throw error;
        if (!this.#isInterrupted) this.report(error);
        this.#isInterrupted = true;
        this.#start();
      }
      await sleep(this.link.retryMs, signal);
    }
  }

  #start(): void {
    this.#onStarted?.();
    this.#onStarted = undefined;
  }

  async #follow(signal: AbortSignal): Promise<void> {
    const { delivery, queue, session } = this.link;
    const { position } = delivery;
    const stream = await this.client.events.list(
      session,
      { cursor: position.cursor, stream: true },
      { signal, websocket: this.websocket },
    );
    this.#isInterrupted = false;
    this.#start();
    void queue.flush();
    try {
      for await (const event of stream) if (event.event === "message") delivery.fromLog(event.data);
    } catch (error) {
      // A malformed event would otherwise be met again on every connection.
      const seq = Number(stream.cursor);
      if (!(error instanceof ApiResponseValidationError && seq > position.cursor)) throw error;
      this.report(error);
      position.advance(seq);
    }
  }

  /** Goes on from the oldest event that is kept, or from the end of a log that has shrunk. */
  async #catchUp(signal: AbortSignal): Promise<void> {
    const { delivery, session } = this.link;
    const { position } = delivery;
    const hello = await this.client.sessions.create({ session }, { signal });
    const page = await this.client.events.list(session, { wait: 0 }, { signal });
    delivery.resume(hello);
    this.link.replay(hello.pendingToolCalls.filter(({ id }) => !position.has(id)));
    for (const envelope of page.events) {
      if (Number(envelope.seq) > position.cursor) delivery.fromLog(envelope);
    }
    position.advance(Number(page.cursor));
    delivery.save();
  }
}

function isOutage(error: unknown): boolean {
  const status = (error instanceof ApiError && error.status) || 0;
  return isOffline(error) || status === 429 || status >= 500;
}

function isAboutCursor(error: unknown): error is ApiError {
  if (!(error instanceof ApiError) || error.code !== HttpCode.INVALID_REQUEST) return false;
  return (error.body as { field?: string }).field === "cursor";
}

function missedEvents(cause: ApiError): ApiError {
  const { code, status, body } = cause;
  const message = `Some events were missed, and the session goes on without them. ${cause.message}`;
  return new ApiError(message, { code, status, body, cause });
}
