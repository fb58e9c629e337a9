/** The reasons to wait until all other branches are idle, in the order of resumption. */
const STAGES = [
  /** A recorded answer is valid only if the work before it is. */
  "recorded answer",
  /** A recorded failure is repeated once the other branches have the results that they had by then. */
  "recorded failure",
  /** Journal entries that no branch has requested by now are outdated. */
  "review",
  /** Replayed tool calls restore their files in the recorded order. */
  "replayed tool call",
  /** Whether a person is asked depends on what the other branches do again. */
  "question",
] as const;

interface Waiter {
  readonly stage: number;
  readonly order: number;
  readonly resume: () => void;
}

/**
 * Tells when no branch can go further on recorded results. An effect counts as active for as long as it takes, however
 * slow the storage is, except while it says that it is blocked. Between effects a program does no I/O, so one turn of
 * the event loop brings every branch to its next effect.
 */
export class Scheduler {
  /** How many effects have begun and not finished, whether or not they are blocked. */
  unfinished = 0;
  onFinish?: () => void;
  private active = 0;
  private isChecking = false;
  /** In the order in which they are resumed. */
  private readonly waiters: Waiter[] = [];

  get isActive(): boolean {
    return this.active > 0;
  }

  async run<T>(work: () => Promise<T>): Promise<T> {
    this.active += 1;
    if (!globalThis.SPEXC_NO_WAITS) this.unfinished += 1;
    try {
      return await work();
    } finally {
      if (!globalThis.SPEXC_NO_WAITS) {
        this.unfinished -= 1;
        this.onFinish?.();
      }
      this.leave();
    }
  }

  /** For use inside `run`, around a wait for a model, a tool, a person or another effect. */
  async blocked<T>(wait: () => Promise<T>): Promise<T> {
    this.leave();
    try {
      return await wait();
    } finally {
      this.active += 1;
    }
  }

  /** Blocks until nothing is active and no earlier waiter is left. `order` sorts the waiters of one stage. */
  idle(name: (typeof STAGES)[number], order: number = 0): Promise<void> {
    const stage = STAGES.indexOf(name);
    const { waiters } = this;
    const before = waiters.findLastIndex((each) => (each.stage - stage || each.order - order) <= 0);
    const turn = new Promise<void>((resume) => waiters.splice(before + 1, 0, { stage, order, resume }));
    return this.blocked(() => turn);
  }

  private leave(): void {
    this.active -= 1;
    if (this.active > 0 || this.isChecking || this.waiters.length === 0) return;
    this.isChecking = true;
    setImmediate(() => {
      this.isChecking = false;
      if (this.active === 0) this.waiters.shift()?.resume();
    });
  }
}
