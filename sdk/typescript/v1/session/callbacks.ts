/** What a session tells its app, and how. */

import type * as models from "../models.js";
import { asError } from "./errors.js";
import type { Request } from "./requests.js";

export interface Message extends models.CompanionMessagePayload {
  /** Its envelope's, as `seq` is. */
  id: string;
  seq: number | undefined;
}

export interface Delta extends models.Delta {
  /** The input that is being answered. */
  replyTo: string;
}

export interface ToolCall {
  id: string;
  name: string;
  /** Undefined if the model did not write a JSON object. Nothing has checked its properties. */
  args: Record<string, unknown> | undefined;
  /** As the model wrote it. */
  rawArgs: string;
  /** It was pending when the session was resumed, so it may have been begun before. */
  replayed: boolean;
}

export interface Events {
  message: Message;
  delta: Delta;
  tool_call: ToolCall;
  confirmation: models.Confirmation;
  ui: models.UiView;
  activity: models.DataActivity;
  /** An `ApiError`, or what a callback or the store threw. */
  error: Error;
  /** An envelope of any other type that the SDK knows. */
  event: models.OutboundMessage;
  /** Every envelope of the log as the stream brings it, for a trace. */
  envelope: models.OutboundMessage;
  /** Each request as it leaves, and again if it is sent from the queue. */
  request: Request;
}

export type Callback<Kind extends keyof Events> = (event: Events[Kind]) => unknown;

export class Callbacks {
  readonly #byKind: { [Kind in keyof Events]: Set<Callback<Kind>> } = {
    message: new Set(),
    delta: new Set(),
    tool_call: new Set(),
    confirmation: new Set(),
    ui: new Set(),
    activity: new Set(),
    error: new Set(),
    event: new Set(),
    envelope: new Set(),
    request: new Set(),
  };

  add<Kind extends keyof Events>(kind: Kind, callback: Callback<Kind>): () => void {
    if (!Object.hasOwn(this.#byKind, kind)) {
      throw new TypeError(`${kind} is not one of: ${Object.keys(this.#byKind).join(", ")}.`);
    }
    this.#byKind[kind].add(callback);
    return () => void this.#byKind[kind].delete(callback);
  }

  has(kind: keyof Events): boolean {
    return this.#byKind[kind].size > 0;
  }

  /** No callback is waited for, so one that answers a tool call does not hold up the stream. */
  emit<Kind extends keyof Events>(kind: Kind, event: Events[Kind]): void {
    for (const callback of [...this.#byKind[kind]]) {
      (async () => callback(event))().catch(kind === "error" ? console.error : this.report);
    }
  }

  readonly report = (thrown: unknown): void => {
    if (this.has("error")) this.emit("error", asError(thrown));
    else console.error(thrown);
  };
}
