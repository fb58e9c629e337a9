import type { Inbox } from "../../../runtime/hosts/waits/inbox.js";
import type { Time } from "../../../runtime/hosts/waits/time.js";
import type { TestEvent } from "../workflow/events.js";

/** A test gives the same result on any day. */
const DEFAULT_START = "2030-01-01T00:00:00Z";

/** A clock that stands still while a step works. When all branches wait, it moves to the next deadline or event. */
export class TestTime implements Time {
  readonly utcOffset: () => number;
  /** In milliseconds. */
  waited = 0;
  private readonly start: number;
  private readonly unsent: TestEvent[];

  constructor(
    start: string = DEFAULT_START,
    events: readonly TestEvent[],
    private readonly inbox: Inbox,
    private readonly onSend: (event: TestEvent) => void,
  ) {
    this.start = Date.parse(start);
    const offset = (Date.parse(start.replace(/[+-]\d\d:\d\d$/, "Z")) - this.start) / 60_000;
    this.utcOffset = () => offset;
    this.unsent = events.toSorted((a, b) => a.after - b.after);
  }

  now(): number {
    return this.start + this.waited;
  }

  async sleep(until: number = Infinity): Promise<boolean> {
    const next = Math.min(until - this.start, this.nextEventAt);
    if (next === Infinity) return false;
    this.waited = Math.max(this.waited, next);
    await this.sendDue();
    return true;
  }

  async sendDue(): Promise<void> {
    while (this.nextEventAt <= this.waited)
      for (const event of this.unsent.splice(0, 1)) {
        await this.inbox.add(event, () => this.now());
        this.onSend(event);
      }
  }

  private get nextEventAt(): number {
    return Math.ceil((this.unsent[0]?.after ?? Infinity) * 1000);
  }
}
