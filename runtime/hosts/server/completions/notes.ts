import { join } from "node:path";
import type { Store } from "../../../storage/store.js";

/**
 * Notes about earlier requests, by digest. They are in the store, so a request may come to any replica. Each is kept
 * for one to two periods.
 */
export class Notes {
  private period = 0;

  constructor(
    readonly store: Store,
    private readonly folder: string,
    private readonly periodMs: number,
  ) {}

  /** Where a new note belongs. */
  keyOf(digest: string, name: string): string {
    return join(this.folder, String(this.periodNow()), digest, name);
  }

  async list(digest: string): Promise<string[]> {
    const { store, folder } = this;
    const now = this.periodNow();
    if (now !== this.period) {
      this.period = now;
      // No request waits for this. What it leaves is removed in the next period.
      this.removeBefore(now - 1).catch(() => {});
    }
    const folders = [now - 1, now].map((period) => join(folder, String(period), digest));
    const lists = folders.map(async (each) => (await store.list(each)).map((name) => join(each, name)));
    return (await Promise.all(lists)).flat();
  }

  private async removeBefore(period: number): Promise<void> {
    const { store, folder } = this;
    for (const name of await store.list(folder))
      if (Number(name) < period) await store.remove(join(folder, name));
  }

  private periodNow(): number {
    return Math.floor(Date.now() / this.periodMs);
  }
}
