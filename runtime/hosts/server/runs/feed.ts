import { EventEmitter, once } from "node:events";

/** A follower that falls further behind misses the oldest. The run's status is always sent again at the end. */
const KEPT_EVENTS = 4000;
/** How long a run's events stay after it stops, for a caller that starts it and then follows it. */
const LINGER_MS = 60_000;
/** Of more runs than this that stop within that time, the first lose their events early. */
const LINGERING_RUNS = 2000;

export interface FeedEvent {
  readonly id: number;
  readonly kind: string;
  readonly json: string;
}

/** The latest events of each run. Followers read at their own pace, so a slow one blocks nothing and needs no buffer. */
export class Feeds {
  private readonly events = new Map<string, FeedEvent[]>();
  private readonly expiries = new Map<string, NodeJS.Timeout>();
  private readonly changes = new EventEmitter().setMaxListeners(0);
  private readonly followers = new EventEmitter().setMaxListeners(0);
  /** Starting from the time keeps ids rising across a restart. */
  private lastId = Date.now() * 1000;

  add(run: string, kind: string, json: string): void {
    const events = this.events.get(run) ?? [];
    this.events.set(run, events);
    if (events.push({ id: ++this.lastId, kind, json }) > 2 * KEPT_EVENTS) events.splice(0, KEPT_EVENTS);
    clearTimeout(this.expiries.get(run));
    this.expiries.delete(run);
    this.changes.emit(run);
  }

  /** Drops a stopped run's events after a delay, unless another event arrives. */
  expire(run: string): void {
    this.expiries.set(run, setTimeout(() => this.forget(run), LINGER_MS).unref());
    const [oldest] = this.expiries.keys();
    if (oldest !== undefined && this.expiries.size > LINGERING_RUNS) this.forget(oldest);
  }

  forget(run: string): void {
    clearTimeout(this.expiries.get(run));
    this.events.delete(run);
    this.expiries.delete(run);
    this.changes.emit(run);
  }

  /** Counts a follower of the run until the returned function is called. */
  follow(run: string): () => void {
    const listener = (): void => {};
    this.followers.on(run, listener);
    return () => void this.followers.off(run, listener);
  }

  isFollowed(run: string): boolean {
    return this.followers.listenerCount(run) > 0;
  }

  after(run: string, id: number): FeedEvent[] {
    const events = this.events.get(run) ?? [];
    return events.slice(events.findLastIndex((event) => event.id <= id) + 1);
  }

  /** Waits for the run's next event, or for the signal. */
  async change(run: string, signal: AbortSignal): Promise<void> {
    await once(this.changes, run, { signal }).catch(() => {});
  }
}
