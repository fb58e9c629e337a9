import { join } from "node:path";
import type { Store } from "../../../storage/store.js";
import { STATUSES } from "../runs/record.js";
import type { Summary } from "../runs/stopped.js";

/** A change is kept for twice as long as a reader relies on it, since clocks differ. */
const RECENT_MS = 300_000;
/** The whole index is read again after this long, which frees the memory of removed runs. */
const WHOLE_MS = 3_600_000;

/**
 * An empty key for each run, whose name is its summary, so listing reads no record. Recent changes are listed apart too,
 * so a process that has read the index reads only those. Of a run's names, the one that sorts last counts.
 */
export class RunIndex {
  private readonly recent: string;
  private known = new Map<string, string>();
  private readAt = { whole: 0, recent: 0 };

  constructor(
    private readonly store: Store,
    private readonly folder: string,
  ) {
    this.recent = `${folder}-changes`;
  }

  /** Idempotent. `former` is the name that this one replaces. */
  async add(name: string, former?: string): Promise<void> {
    const { store, folder } = this;
    if (!(await store.stat(join(folder, name)))) {
      await this.noteChange(name);
      await store.put(join(folder, name), "");
    }
    if (former) await store.remove(join(folder, former));
  }

  async remove(name: string): Promise<void> {
    await this.noteChange(`${runOf(name)}.removed`);
    await this.store.remove(join(this.folder, name));
  }

  /** Oldest first. `asker` is a digest. */
  async list(): Promise<(Summary & { asker?: string })[]> {
    const { store, folder, readAt } = this;
    const now = Date.now();
    const isStale = now - readAt.recent > RECENT_MS || now - readAt.whole > WHOLE_MS;
    const known = isStale ? new Map<string, string>() : this.known;
    // The names are sorted, so a run's later one comes later.
    for (const name of isStale ? await store.list(folder) : []) {
      const outdated = known.get(runOf(name));
      if (outdated) await store.remove(join(folder, outdated));
      known.set(runOf(name), name);
    }
    for (const change of await store.list(this.recent)) {
      const name = change.slice(change.indexOf(".") + 1);
      if (name > (known.get(runOf(name)) ?? "")) known.set(runOf(name), name);
    }
    this.known = known;
    this.readAt = { whole: isStale ? now : readAt.whole, recent: now };
    return [...known.values()].toSorted().flatMap(summaryIn);
  }

  async removeOldChanges(): Promise<void> {
    for (const change of await this.store.list(this.recent))
      if (Number.parseInt(change, 10) < Date.now() - 2 * RECENT_MS)
        await this.store.remove(join(this.recent, change));
  }

  private noteChange(name: string): Promise<void> {
    return this.store.put(join(this.recent, `${Date.now()}.${name}`), "");
  }
}

export function nameOf(run: Summary, revision: number, asker?: string): string {
  const { createdAt, id, workflow, version, status } = run;
  return [
    Date.parse(createdAt),
    id,
    String(revision).padStart(8, "0"),
    workflow,
    asker,
    version,
    status,
  ].join(".");
}

/** A run's id may be used again once it is removed. */
function runOf(name: string): string {
  return name.split(".", 2).join(".");
}

function summaryIn(name: string): (Summary & { asker?: string })[] {
  const [created, id = "", , workflow = "", asker, version, written] = name.split(".");
  const status = STATUSES.find((each) => each === written);
  if (!status) return [];
  const createdAt = new Date(Number(created)).toISOString();
  return [{ id, workflow, status, createdAt, version: version || undefined, asker }];
}
