import { Interruption } from "./errors.js";

/** A timer that is set for longer than this fires at once. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;

export function timerMs(seconds: number): number {
  return Math.min(seconds * 1000, LONGEST_TIMER_MS);
}

/** Passes the action a signal that also fires when its time is up, and then throws `timeoutError()` in place of its failure. */
export async function withinTime<T>(
  seconds: number,
  timeoutError: () => Error,
  outer: AbortSignal | undefined,
  action: (signal: AbortSignal | undefined) => Promise<T>,
): Promise<T> {
  if (seconds * 1000 > LONGEST_TIMER_MS) return await action(outer);
  const deadline = new AbortController();
  const timer = setTimeout(() => deadline.abort(timeoutError()), seconds * 1000);
  try {
    return await action(outer ? AbortSignal.any([outer, deadline.signal]) : deadline.signal);
  } catch (error) {
    throw deadline.signal.aborted && !(error instanceof Interruption) ? deadline.signal.reason : error;
  } finally {
    clearTimeout(timer);
  }
}
