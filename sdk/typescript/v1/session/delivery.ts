/** Gives the app each event once, whether an answer, the log or a hello brings it first. */

import { ApiError } from "../core/errors.js";
import { isObject, jsonOrText } from "../core/values.js";
import type * as models from "../models.js";
import { HttpCode } from "../registries.js";
import type { Callbacks, Message, ToolCall } from "./callbacks.js";
import type { Position } from "./position.js";
import type { Replies } from "./replies.js";

export class Delivery {
  #replays: models.ToolCall[] = [];
  /** A tool call up to this number was pending at the hello, or else needs no answer. */
  #resumedAt = 0;

  constructor(
    readonly position: Position,
    private readonly callbacks: Callbacks,
    private readonly replies: Replies,
  ) {}

  resume(hello: models.HelloAck): void {
    this.#resumedAt = Number(hello.resumeCursor);
    if (this.position.cursor > this.#resumedAt) {
      this.position.reset(hello.session, this.#resumedAt);
      const message = "The stored cursor is past the end of the log, and has been moved back.";
      this.callbacks.report(new ApiError(message, { code: HttpCode.INVALID_REQUEST }));
    }
  }

  /** They wait for a callback, which may well be added after `open()`. */
  replay(calls: readonly models.ToolCall[] = []): void {
    this.#replays.push(...calls);
    if (!this.#replays.length) return;
    setTimeout(() => {
      if (!this.callbacks.has("tool_call")) return;
      for (const call of this.#replays.splice(0)) {
        this.callbacks.emit("tool_call", parsed(call, true));
      }
    });
  }

  /** A call that has been answered is not replayed. */
  forget(callId: string): void {
    this.#replays = this.#replays.filter(({ id }) => id !== callId);
  }

  close(): void {
    this.#replays.length = 0;
  }

  fromAnswer(answer: models.Answer): void {
    if (answer.kind !== "message" && answer.kind !== "paused") return;
    for (const view of answer.views ?? []) this.#view(view);
    if (answer.kind === "paused") {
      for (const call of answer.calls) this.#toolCall(call);
    } else {
      for (const confirmation of answer.confirmations ?? []) this.#confirmation(confirmation);
      this.#message(answer.envelope);
    }
    this.save();
  }

  fromLog(envelope: models.OutboundMessage): void {
    const seq = Number(envelope.seq ?? 0);
    this.callbacks.emit("envelope", envelope);
    switch (envelope.type) {
      case "companion.message":
        this.#message(envelope);
        break;
      case "companion.tool_call":
        if (seq > this.#resumedAt) this.#toolCall(envelope.payload, seq);
        break;
      case "companion.confirm_request":
        this.#confirmation(envelope.payload, seq);
        break;
      case "companion.ui":
        this.#view(envelope.payload, seq);
        break;
      case "data.activity":
        this.callbacks.emit("activity", envelope.payload);
        break;
      case "companion.confirm_result":
      case "control.call_ready":
      case "control.call_context":
        this.callbacks.emit("event", envelope);
        break;
      case "control.error": {
        const { code, message, replyTo, retryAfterSec: retryAfter } = envelope.payload;
        const error = new ApiError(message, { code, retryAfter, body: envelope.payload });
        this.callbacks.report(error);
        this.replies.turnFailed(replyTo, error);
      }
    }
    this.position.advance(seq);
    this.save();
  }

  /** It follows the callbacks, so a process that dies in one is sent that event again. */
  save(): void {
    try {
      this.position.save();
    } catch (error) {
      this.callbacks.report(error);
    }
  }

  #message({ id, seq, payload }: models.CompanionMessageMessage): void {
    const message: Message = { ...payload, id, seq };
    if (this.position.claim(id, seq)) this.callbacks.emit("message", message);
    this.replies.arrived(message);
  }

  #toolCall(call: models.ToolCall, seq?: number): void {
    if (this.position.claim(call.id, seq)) this.callbacks.emit("tool_call", parsed(call, false));
  }

  #confirmation(confirmation: models.Confirmation, seq?: number): void {
    if (this.position.claim(confirmation.id, seq))
      this.callbacks.emit("confirmation", confirmation);
  }

  #view(view: models.UiView, seq?: number): void {
    if (this.position.claim(view.id, seq)) this.callbacks.emit("ui", view);
  }
}

function parsed({ id, name, args: rawArgs }: models.ToolCall, replayed: boolean): ToolCall {
  const value = rawArgs.trim() ? jsonOrText(rawArgs) : {};
  return { id, name, args: isObject(value) ? value : undefined, rawArgs, replayed };
}
