import { setTimeout as sleep } from "node:timers/promises";
import pLimit, { type LimitFunction } from "p-limit";

export interface Pace {
  /** The least time between the starts of two requests. */
  readonly intervalMs: number;
  readonly concurrency: number;
}

/** Spaces out the requests to one host. */
export class Limiter {
  readonly #slots: LimitFunction;
  readonly #intervalMs: number;
  #nextStart = 0;

  constructor({ intervalMs, concurrency }: Pace) {
    this.#slots = pLimit(concurrency);
    this.#intervalMs = intervalMs;
  }

  run<T>(request: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    return this.#slots(async () => {
      while (performance.now() < this.#nextStart)
        await sleep(this.#nextStart - performance.now(), undefined, { signal });
      this.holdFor(this.#intervalMs);
      return request();
    });
  }

  /** Keeps every waiting request back, as when the host has said that it is asked too often. */
  holdFor(ms: number): void {
    this.#nextStart = Math.max(this.#nextStart, performance.now() + ms);
  }
}

const limiters = new Map<string, Limiter>();

/** The host's one limiter, which all branches and runs of the process share. */
export function limiterOf({ host }: URL, pace: Pace): Limiter {
  const limiter = limiters.get(host) ?? new Limiter(pace);
  limiters.set(host, limiter);
  return limiter;
}
