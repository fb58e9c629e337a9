import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { obtain } from "../../core/index.js";

export interface Pace {
  /** The minimum time between the starts of two requests. */
  readonly intervalMs: number;
  readonly concurrency: number;
}

/** Spaces out the requests to one host. */
class Limiter {
  readonly #slots = pLimit(Infinity);
  #intervalMs = 0;
  #nextStart = 0;

  /** The strictest pace that is asked for holds, since a service's host may be fetched from as a plain site too. */
  keepTo({ intervalMs, concurrency }: Pace): this {
    this.#slots.concurrency = Math.min(this.#slots.concurrency, concurrency);
    this.#intervalMs = Math.max(this.#intervalMs, intervalMs);
    return this;
  }

  run<T>(request: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    return this.#slots(async () => {
      while (performance.now() < this.#nextStart)
        await sleep(this.#nextStart - performance.now(), undefined, { signal });
      this.holdFor(this.#intervalMs);
      return request();
    });
  }

  /** Delays every waiting request, as after a rate-limit response. */
  holdFor(ms: number): void {
    this.#nextStart = Math.max(this.#nextStart, performance.now() + ms);
  }
}

const limiters = new Map<string, Limiter>();

/** The host's one limiter, which all branches and runs of the process share. */
export function limiterOf({ host }: URL, pace: Pace): Limiter {
  return obtain(limiters, host, () => new Limiter()).keepTo(pace);
}
