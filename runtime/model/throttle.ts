import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";

/** One model's requests in flight. A rate limit halves their number, and it grows by one each time that many requests succeed. */
export class Throttle {
  /** How many requests have succeeded. */
  successes = 0;
  private readonly limit = pLimit(Infinity);
  private width = Infinity;
  private cuts = 0;
  private resumesAt = 0;

  /** `waitAfter` returns how long all requests must wait after a failure, if it is a rate limit. */
  run<T>(
    request: () => Promise<T>,
    waitAfter: (failure: unknown) => number | undefined,
    signal: AbortSignal | undefined,
  ): Promise<T> {
    return new Promise((resolve, reject) => {
      const leaveQueue = (): void => reject(signal?.reason);
      signal?.addEventListener("abort", leaveQueue);
      this.limit(async () => {
        signal?.removeEventListener("abort", leaveQueue);
        while (now() < this.resumesAt) await pause(this.resumesAt - now(), signal);
        const { cuts } = this;
        try {
          const result = await request();
          this.successes += 1;
          this.resize(this.width + 1 / this.width);
          return result;
        } catch (failure) {
          this.slowDown(waitAfter(failure), cuts);
          throw failure;
        }
      }).then(resolve, reject);
    });
  }

  private slowDown(waitMs: number | undefined, cutsAtStart: number): void {
    if (waitMs === undefined) return;
    this.resumesAt = Math.max(this.resumesAt, now() + waitMs);
    // Requests that were in flight together halve the limit only once, however many of them fail.
    if (cutsAtStart !== this.cuts) return;
    this.cuts += 1;
    this.resize(Math.max(1, Math.min(this.width, this.limit.activeCount) / 2));
  }

  private resize(width: number): void {
    if (Math.floor(width) !== Math.floor(this.width)) this.limit.concurrency = Math.floor(width);
    this.width = width;
  }
}

/** Waits, or throws the signal's own reason. */
export async function pause(milliseconds: number, signal: AbortSignal | undefined): Promise<void> {
  await sleep(milliseconds, undefined, { signal }).catch(() => signal?.throwIfAborted());
}

/** `performance.now()` would load `node:perf_hooks` at startup. */
function now(): number {
  return process.uptime() * 1000;
}
