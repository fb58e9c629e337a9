/** A run's events on their way from its worker to the replicas: in chunks beside its journal, each named by its last id. */

import { join } from "node:path";
import type { Store } from "../../../storage/store.js";
import type { FeedEvent } from "../runs/feed.js";

export const FLUSH_MS = 200;
const KEPT_CHUNKS = 300;
/** How long a run's events stay after it stops, for a caller that starts it and then follows it. */
export const LINGER_MS = 60_000;

export class StoredFeed {
  private readonly chunks: string;
  private readonly followed: string;
  private names: string[] = [];
  private lastId = 0;
  private pending: FeedEvent[] = [];
  private hasFollower = false;

  constructor(
    private readonly store: Store,
    runDir: string,
  ) {
    this.chunks = join(runDir, "feed");
    this.followed = join(runDir, "followed");
  }

  async after(id: number): Promise<FeedEvent[]> {
    const names = (await this.store.list(this.chunks)).filter((name) => Number(name) > id);
    const chunks = await Promise.all(names.map((name) => this.store.load(join(this.chunks, name))));
    return chunks
      .flatMap((chunk): FeedEvent[] => JSON.parse(chunk?.toString() ?? "[]"))
      .filter((event) => event.id > id);
  }

  /** Asks the worker for the events that it works out only for a follower. */
  noteFollower(): Promise<void> {
    return this.store.put(this.followed, "");
  }

  /** Called before the first `add`. */
  async open(): Promise<void> {
    this.names = await this.store.list(this.chunks);
    this.lastId = Math.max(Date.now() * 1000, Number(this.names.at(-1) ?? 0));
  }

  isFollowed(): boolean {
    return this.hasFollower;
  }

  add(_run: string, kind: string, json: string): void {
    this.pending.push({ id: ++this.lastId, kind, json });
  }

  async remove(): Promise<void> {
    for (const key of [this.chunks, this.followed]) await this.store.remove(key);
  }

  /** One call at a time. */
  async flush(): Promise<void> {
    const { store, pending } = this;
    if (pending.length === 0) return;
    this.pending = [];
    const name = String(this.lastId);
    await store.put(join(this.chunks, name), JSON.stringify(pending));
    this.names.push(name);
    for (const old of this.names.splice(0, this.names.length - KEPT_CHUNKS))
      await store.remove(join(this.chunks, old));
    this.hasFollower ||= (await store.stat(this.followed)) !== undefined;
  }
}
