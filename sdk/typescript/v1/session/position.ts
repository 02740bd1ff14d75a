/** How far a session's events have been delivered. */

import type { Slot } from "./stores.js";

const MOST_IDS = 1000;

export interface SavedPosition {
  session: string;
  cursor: number;
  delivered: [id: string, seq: number][];
}

export class Position {
  /** Empty until the server has named it. */
  session: string;
  cursor: number;
  /** The latest of what comes both in an answer and in the log, with its number if that is known. */
  readonly #delivered: Map<string, number>;

  constructor(private readonly slot: Slot<SavedPosition>) {
    const saved = slot.read();
    this.session = saved?.session ?? "";
    this.cursor = saved?.cursor ?? 0;
    this.#delivered = new Map(saved?.delivered);
  }

  reset(session: string, cursor: number): void {
    [this.session, this.cursor] = [session, cursor];
    this.#delivered.clear();
  }

  has(id: string): boolean {
    return this.#delivered.has(id);
  }

  /** Whether it is new. */
  claim(id: string, seq = 0): boolean {
    if (this.has(id)) return false;
    this.#delivered.set(id, seq);
    for (const [oldest, oldestSeq] of this.#delivered) {
      if (this.#delivered.size <= MOST_IDS) break;
      this.#delivered.delete(oldest);
      // A session that starts to listen late must not be sent what it can no longer recognise.
      this.advance(oldestSeq);
    }
    return true;
  }

  advance(seq: number): void {
    this.cursor = Math.max(this.cursor, seq);
  }

  save(): void {
    const { session, cursor } = this;
    this.slot.write(() => JSON.stringify({ session, cursor, delivered: [...this.#delivered] }));
  }
}
