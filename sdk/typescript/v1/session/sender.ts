/** Sends a request through the generated client, and delivers what its answer brings. */

import type { Client } from "../client.js";
import type { RequestOptions } from "../core/declarations.js";
import { ApiError } from "../core/errors.js";
import { newId } from "../core/ids.js";
import { unlessAborted } from "../core/waiting.js";
import { signedHeaders } from "../core/webhooks.js";
import type * as models from "../models.js";
import { HttpCode, SdkCode } from "../registries.js";
import type { Callbacks } from "./callbacks.js";
import type { Delivery } from "./delivery.js";
import { codeOf, failure } from "./errors.js";
import type { Replies } from "./replies.js";
import type { Request, TurnRequest } from "./requests.js";

export class Sender {
  /** Turns start in the order that they were asked for. */
  #starting: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly client: Client,
    private readonly delivery: Delivery,
    private readonly callbacks: Callbacks,
    private readonly replies: Replies,
    private readonly signingSecret: string | undefined,
  ) {}

  async send(request: Request, options: RequestOptions): Promise<models.Answer | models.Accepted> {
    const { client, delivery } = this;
    const { session } = delivery.position;
    this.callbacks.emit("request", request);
    if (request.type === "context.event") return this.#report(request.payload, options);
    let answer;
    if (request.type === "tool.result") {
      answer = await client.turns.sendToolResult(session, request.payload, options);
      if (answer.kind === "paused") this.replies.turnWentOn();
    } else {
      answer = await this.#startTurn(request, options);
      if (answer.kind === "paused") this.replies.turnPaused(request.payload.id);
    }
    delivery.fromAnswer(answer);
    return answer;
  }

  /** Each attempt is signed as it is sent, so a request may wait in the queue for long. */
  async #report(update: models.WorldUpdate, options: RequestOptions): Promise<models.Accepted> {
    const { signingSecret: secret } = this;
    const { session } = this.delivery.position;
    const headersFromBody = secret
      ? (body: Uint8Array) => signedHeaders(newId(), body, secret)
      : undefined;
    try {
      return await this.client.world.send(session, update, { ...options, headersFromBody });
    } catch (error) {
      if (secret || codeOf(error) !== HttpCode.INVALID_SIGNATURE) throw error;
      const message = "This key signs its world state. Give the session `signingSecret`.";
      throw failure(SdkCode.MISSING_OPTION, message, error);
    }
  }

  async #startTurn(request: TurnRequest, options: RequestOptions): Promise<models.Answer> {
    const { id: replyTo } = request.payload;
    // The log may bring the message before this request has brought its last deltas.
    return this.replies.awaiting(replyTo, async (waiter) => {
      const earlier = this.#starting;
      const starting = unlessAborted(earlier, options.signal).then(() =>
        this.#start(request, options),
      );
      this.#starting = Promise.allSettled([earlier, starting]).then(() => {});
      const frames = await starting;
      if ("kind" in frames) return frames;
      for await (const frame of frames) {
        if (frame.event === "done") return answerOf(frame.data);
        if (frame.event === "delta" && !waiter.isSettled) {
          this.callbacks.emit("delta", { ...frame.data, replyTo });
        }
      }
      throw failure(SdkCode.INVALID_RESPONSE, "The turn's stream had no `done`.");
    });
  }

  async #start(request: TurnRequest, options: RequestOptions) {
    const { turns } = this.client;
    const { session } = this.delivery.position;
    const stream = this.callbacks.has("delta");
    try {
      return await (request.type === "input.text"
        ? turns.send(session, { ...request.payload, stream }, options)
        : turns.sendUiAction(session, { ...request.payload, stream }, options));
    } catch (error) {
      // A refusal keeps the server's code, whether or not the app has asked for deltas.
      if (error instanceof ApiError && error.code === SdkCode.STREAM_UNAUTHORIZED) {
        error.code = (error.body as Partial<models.Error> | undefined)?.code ?? error.code;
      }
      throw error;
    }
  }
}

/** A failure that comes after the response's status is in the last frame. */
function answerOf(outcome: models.TurnOutcome): models.Answer {
  if ("kind" in outcome) return outcome;
  const { error, code, retryAfterSec: retryAfter } = outcome;
  throw new ApiError(error, { code, retryAfter, body: outcome, data: outcome });
}
