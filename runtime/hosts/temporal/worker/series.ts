import { setTimeout as sleep } from "node:timers/promises";

/** Roughly the minimum overhead of an activity. */
const QUICK_MS = 100;
/** A short run keeps an activity for each call, however quick. */
const WARM_UP_CALLS = 50;
/** The weight of the latest time in the moving averages. */
const WEIGHT = 0.1;
const SERIES_MS = 3000;
const GAP_MS = 250;

/** Lets a long chain of calls share activities, when the calls take less time than an activity does. */
export class Series {
  private calls = 0;
  private callMs = 0;
  private activityMs = 0;
  private waiter: ((call: () => Promise<void>) => void) | undefined;

  get isWorthwhile(): boolean {
    return this.calls >= WARM_UP_CALLS && this.callMs < Math.max(QUICK_MS, this.activityMs);
  }

  noteCall(ms: number): void {
    this.calls += 1;
    this.callMs += (ms - this.callMs) * WEIGHT;
  }

  /** Notes an activity's overhead. */
  noteActivity(ms: number): void {
    this.activityMs += (ms - this.activityMs) * WEIGHT;
  }

  /** Returns false unless an activity is waiting for its next call. */
  offer(call: () => Promise<void>): boolean {
    const { waiter } = this;
    this.waiter = undefined;
    waiter?.(call);
    return waiter !== undefined;
  }

  /** The body of the activity. */
  async run(first: () => Promise<void>): Promise<void> {
    const until = performance.now() + SERIES_MS;
    let call: (() => Promise<void>) | undefined = first;
    while (call) {
      await call();
      call = performance.now() < until ? await this.next() : undefined;
    }
  }

  private next(): Promise<(() => Promise<void>) | undefined> {
    return new Promise((resolve) => {
      this.waiter = resolve;
      void sleep(GAP_MS).then(() => {
        if (this.waiter === resolve) this.waiter = undefined;
        resolve(undefined);
      });
    });
  }
}
