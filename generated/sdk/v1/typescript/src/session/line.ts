/** What a call needs of either provider. */

import type * as models from "../models.js";

export interface Line {
  relay(context: models.CallContext): void;
  close(): void | Promise<void>;
}

export interface LineEvents {
  /** Fires when the call is over, which may be before it has connected. */
  signal: AbortSignal;
  /** The provider has hung up, or the connection has failed for good. */
  onLost(): void;
}
