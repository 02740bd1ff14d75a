import type * as models from "../models.js";
import type { Store } from "./stores.js";

/** The hello's own fields, such as `tools` and `visitor`, and these. */
export interface SessionOptions extends models.Hello {
  /** Keeps the session's id, its cursor and its queue. Without one, they last as long as it does. */
  store?: Store | undefined;
  /** What its keys in the store start with. Give each session that is open at once its own. */
  storeKey?: string;
  /** Signs `report`, for a key that was made with `signed`. Keep it out of a browser. */
  signingSecret?: string | undefined;
  /** The offline queue's size, 1,000 by default. With 0, nothing is queued. */
  maxQueued?: number;
  /** The wait between tries to reach a server that is away: 2 s by default. */
  retryMs?: number;
  /** If false, the calls that a resume finds pending are only listed, in `hello`. */
  replayToolCalls?: boolean;
}

export interface Cancellable {
  signal?: AbortSignal | undefined;
}

export type SayOptions = Cancellable & Omit<models.Input, "text" | "stream">;

export interface AskOptions extends SayOptions {
  /** In milliseconds, and five minutes by default. The turn goes on after it. */
  timeout?: number;
}
