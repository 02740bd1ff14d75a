/** Cancels all of a session's work at once, and each piece by its caller's own signal. */

export class Cancellation {
  /** One for each piece of work. On one shared signal, Node would warn of the many listeners. */
  readonly #running = new Set<AbortController>();
  isCancelled = false;

  async run<T>(signal: AbortSignal | undefined, work: (signal: AbortSignal) => Promise<T>) {
    const controller = new AbortController();
    const abort = () => controller.abort(signal?.reason);
    if (this.isCancelled || signal?.aborted) abort();
    signal?.addEventListener("abort", abort);
    this.#running.add(controller);
    try {
      return await work(controller.signal);
    } finally {
      this.#running.delete(controller);
      signal?.removeEventListener("abort", abort);
    }
  }

  cancelAll(): void {
    this.isCancelled = true;
    for (const controller of this.#running) controller.abort();
  }
}
