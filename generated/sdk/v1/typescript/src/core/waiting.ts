/** Waiting that the caller's signal can end. */

/** A timer that is set any longer fires at once. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Stops waiting, but not the work, if the signal fires. */
export function unlessAborted<T>(work: Promise<T>, signal?: AbortSignal): Promise<T | undefined> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    const stop = () => resolve(undefined);
    signal.addEventListener("abort", stop, { once: true });
    if (signal.aborted) stop();
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", stop));
  });
}

/** Ends early if the signal fires. */
export async function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  const wait = Math.min(ms, LONGEST_TIMER_MS);
  let timer;
  await unlessAborted(new Promise((resolve) => (timer = setTimeout(resolve, wait))), signal);
  clearTimeout(timer);
}
