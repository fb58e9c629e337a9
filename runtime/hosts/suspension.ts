/** The one model of waiting, for a run's questions and approvals and for a conversation's timers. */

import { LONGEST_TIMER_MS } from "../core/index.js";
import type { Question } from "../journal/entries.js";

/** Something that cannot continue until a message comes for `id`, or until a time, whichever is first. */
export interface Suspension {
  readonly id: string;
  /** What a person is asked, if the message is an answer. */
  readonly question?: Question;
  /** In milliseconds since 1970. */
  readonly until?: number;
}

export type Wakeup = { readonly by: "message"; readonly text: string } | { readonly by: "time" };

/** How a host waits. It returns nothing if this process cannot wait any longer, and the run then pauses. */
export type Wait = (suspension: Suspension, signal?: AbortSignal) => Promise<Wakeup | undefined>;

export function message(text: string | undefined): Wakeup | undefined {
  return text === undefined ? undefined : { by: "message", text };
}

/** For a host that can only ask a person. */
export function byAsking(
  ask: (question: Question, signal?: AbortSignal) => string | undefined | Promise<string | undefined>,
): Wait {
  return async ({ question }, signal) => question && message(await ask(question, signal));
}

/** The suspensions that wait in this process. Whoever adds one has stored it first, so a crash loses none. */
export class WaitList {
  private readonly waiting = new Map<string, (wakeup: Wakeup | undefined) => void>();

  constructor(private readonly now: () => number = Date.now) {}

  /** Replaces an earlier wait with the same id. Its timer does not keep the process alive. */
  readonly wait: Wait = ({ id, until }, signal) =>
    new Promise((resolve) => {
      this.wake(id);
      if (signal?.aborted) return resolve(undefined);
      let timer: NodeJS.Timeout | undefined;
      const cancel = (): void => void this.wake(id);
      // A timer has a maximum delay, and may fire a moment early.
      const sleepUntil = (time: number): void => {
        const check = (): void => void (this.now() < time ? sleepUntil(time) : this.wake(id, { by: "time" }));
        timer = setTimeout(check, Math.max(0, Math.min(time - this.now(), LONGEST_TIMER_MS))).unref();
      };
      this.waiting.set(id, (wakeup) => {
        clearTimeout(timer);
        signal?.removeEventListener("abort", cancel);
        resolve(wakeup);
      });
      signal?.addEventListener("abort", cancel);
      if (until !== undefined) sleepUntil(until);
    });

  /** With no `wakeup`, the wait is cancelled. Returns whether anything was waiting under this id. */
  wake(id: string, wakeup?: Wakeup): boolean {
    this.waiting.get(id)?.(wakeup);
    return this.waiting.delete(id);
  }

  close(): void {
    for (const id of this.waiting.keys()) this.wake(id);
  }
}
