/** The turns whose replies are awaited. */

import type { Message } from "./callbacks.js";

export class Waiter {
  readonly reply: Promise<Message>;
  resolve!: (message: Message) => void;
  reject!: (error: unknown) => void;
  isSettled = false;
  /** Its own request has been answered, so the rest of the turn hangs on tool results. */
  isPaused = false;
  failure: unknown;

  constructor(readonly inputId: string) {
    this.reply = new Promise((resolve, reject) => {
      this.resolve = (message) => ((this.isSettled = true), resolve(message));
      this.reject = (error) => ((this.isSettled = true), reject(error));
    });
    // One that only tells when deltas are late is never awaited.
    this.reply.catch(() => {});
  }
}

export class Replies {
  readonly #waiters = new Set<Waiter>();

  /** A tool result that is sent again carries a failed turn on, so a failure is not yet final. */
  constructor(private readonly hasUnsentResult: () => boolean) {}

  async awaiting<T>(inputId: string, work: (waiter: Waiter) => Promise<T>): Promise<T> {
    const waiter = new Waiter(inputId);
    this.#waiters.add(waiter);
    try {
      return await work(waiter);
    } finally {
      this.#waiters.delete(waiter);
    }
  }

  arrived(message: Message): void {
    for (const waiter of this.#waiters) {
      if (waiter.inputId === message.replyTo) waiter.resolve(message);
    }
  }

  turnPaused(inputId: string): void {
    for (const waiter of this.#waiters) if (waiter.inputId === inputId) waiter.isPaused = true;
  }

  turnFailed(inputId: string | undefined, error: unknown): void {
    for (const waiter of this.#paused()) if (waiter.inputId === inputId) waiter.failure = error;
    this.rejectFailed();
  }

  turnWentOn(): void {
    for (const waiter of this.#paused()) waiter.failure = undefined;
  }

  rejectFailed(): void {
    if (this.hasUnsentResult()) return;
    for (const waiter of this.#paused()) if (waiter.failure) waiter.reject(waiter.failure);
  }

  rejectPaused(error: unknown): void {
    for (const waiter of this.#paused()) waiter.reject(error);
  }

  rejectAll(error: unknown): void {
    for (const waiter of this.#waiters) waiter.reject(error);
  }

  #paused(): Waiter[] {
    return [...this.#waiters].filter((waiter) => waiter.isPaused);
  }
}
