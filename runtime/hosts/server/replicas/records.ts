import { hash } from "node:crypto";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { isActive, noSuchRun, STATUSES, type RecordStore, type RunRecord } from "../runs/record.js";
import type { Summary } from "../runs/stopped.js";

/** Reading a run takes a load for each revision since its record was last written whole. */
const REVISIONS_PER_WRITE = 4;

export interface SharedRecord extends RunRecord {
  revision?: number;
  /** The revision that last changed its entry in the index. */
  listedAt?: number;
  /** The entry before that, which a crash may have left. */
  formerEntry?: string;
  /** Names the attempt that may record how the run ends. */
  attempt?: string;
  /** An event came during the attempt, which may have been past its last look. */
  isWoken?: boolean;
  isRemoved?: boolean;
}

/**
 * Records that many processes change. Each change creates the next numbered revision, so of two at once one starts
 * again. The index has an empty key for each run, whose name is its summary, so listing reads no record.
 */
export class SharedRecords {
  private readonly index: string;

  constructor(private readonly records: RecordStore) {
    this.index = `${records.folder}.index`;
  }

  async read(id: string): Promise<SharedRecord | undefined> {
    let run: SharedRecord | undefined = /^\w+$/.test(id) ? await this.records.read(id) : undefined;
    while (run) {
      const next = await this.records.read(id, fileOf((run.revision ?? 0) + 1));
      if (!next) break;
      run = { ...next, inputs: run.inputs };
    }
    return run;
  }

  /** False if the id is taken. */
  async create(run: SharedRecord): Promise<boolean> {
    if (!(await this.records.create(run))) return false;
    await this.updateIndex(run);
    return true;
  }

  /** Returns the record as it is afterwards. */
  async change(id: string, change: (run: SharedRecord) => void): Promise<SharedRecord> {
    const before = await this.read(id);
    if (!before || before.isRemoved) noSuchRun(id);
    const run = structuredClone(before);
    change(run);
    if (isDeepStrictEqual(JSON.parse(JSON.stringify(run)), before)) return before;
    // The process that made the last change may have died before it came to the index.
    await this.updateIndex(before);
    const revision = (before.revision ?? 0) + 1;
    const isMoved = this.entryOf(run) !== this.entryOf(before);
    Object.assign(
      run,
      { revision, changedAt: Date.now() },
      isMoved && { listedAt: revision, formerEntry: this.entryOf(before) },
    );
    if (!(await this.records.create({ ...run, inputs: null }, fileOf(revision))))
      return await this.change(id, change);
    await Promise.all([
      isMoved && this.updateIndex(run),
      !run.isRemoved && (!isActive(run) || revision % REVISIONS_PER_WRITE === 0) && this.records.write(run),
    ]);
    return run;
  }

  async updateIndex(run: SharedRecord): Promise<void> {
    const [{ store }, entry] = [this.records, this.entryOf(run)];
    if (!(await store.stat(entry))) await store.put(entry, "");
    if (run.formerEntry) await store.remove(run.formerEntry);
  }

  /** For a run that `isRemoved`. */
  async remove(run: SharedRecord): Promise<void> {
    await this.records.store.remove(this.entryOf(run));
    await this.records.remove(run.id);
  }

  /** Oldest first. With an `asker`, only the runs of that person's threads. */
  async list(asker?: string): Promise<Summary[]> {
    const { store } = this.records;
    const latest = new Map<string, Summary & { name: string; asker?: string }>();
    // The names are sorted, so a run's later entry comes later.
    for (const name of await store.list(this.index)) {
      const [created, id = "", , workflow = "", by, version, written] = name.split(".");
      const status = STATUSES.find((each) => each === written);
      if (!status) continue;
      const outdated = latest.get(id)?.name;
      if (outdated) await store.remove(join(this.index, outdated));
      const createdAt = new Date(Number(created)).toISOString();
      latest.set(id, { id, workflow, status, createdAt, version: version || undefined, name, asker: by });
    }
    const wanted = asker && digestOf(asker);
    return [...latest.values()].filter((run) => wanted === undefined || run.asker === wanted);
  }

  private entryOf({ createdAt, id, listedAt = 0, workflow, thread, version, status }: SharedRecord): string {
    const revision = String(listedAt).padStart(8, "0");
    const parts = [
      Date.parse(createdAt),
      id,
      revision,
      workflow,
      thread && digestOf(thread.asker),
      version,
      status,
    ];
    return join(this.index, parts.join("."));
  }
}

function fileOf(revision: number): string {
  return join("revisions", `${revision}.json`);
}

function digestOf(asker: string): string {
  return hash("sha256", asker).slice(0, 16);
}
