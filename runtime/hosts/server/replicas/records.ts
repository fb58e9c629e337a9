import { hash } from "node:crypto";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { mayBeOver } from "../../suspension.js";
import { isActive, noSuchRun, requeue, type RecordStore, type RunRecord } from "../runs/record.js";
import type { Summary } from "../runs/stopped.js";
import { nameOf, RunIndex } from "./run-index.js";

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
  /** How many events it had been sent when its last attempt began. */
  events?: number;
  isRemoved?: boolean;
}

/** Called once an event is stored. */
export function wake(run: SharedRecord): void {
  if (isActive(run)) run.isWoken = true;
  else if (run.waits?.some(mayBeOver)) requeue(run);
}

/**
 * Records that many processes change. Each change creates the next numbered revision, so of two at once one starts again.
 */
export class SharedRecords {
  readonly index: RunIndex;

  constructor(private readonly records: RecordStore) {
    this.index = new RunIndex(records.store, `${records.folder}.index`);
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
    const isMoved = entryOf(run) !== entryOf(before);
    Object.assign(
      run,
      { revision, changedAt: Date.now() },
      isMoved && { listedAt: revision, formerEntry: entryOf(before) },
    );
    if (!(await this.records.create({ ...run, inputs: null }, fileOf(revision))))
      return await this.change(id, change);
    await Promise.all([
      isMoved && this.updateIndex(run),
      !run.isRemoved && (!isActive(run) || revision % REVISIONS_PER_WRITE === 0) && this.records.write(run),
    ]);
    return run;
  }

  updateIndex(run: SharedRecord): Promise<void> {
    return this.index.add(entryOf(run), run.formerEntry);
  }

  /** For a run that `isRemoved`. */
  async remove(run: SharedRecord): Promise<void> {
    await this.index.remove(entryOf(run));
    await this.records.remove(run.id);
  }

  /** Oldest first. With an `asker`, only the runs of that person's threads. */
  async list(asker?: string): Promise<Summary[]> {
    const wanted = asker && digestOf(asker);
    return (await this.index.list()).filter((run) => wanted === undefined || run.asker === wanted);
  }
}

function entryOf(run: SharedRecord): string {
  return nameOf(run, run.listedAt ?? 0, run.thread && digestOf(run.thread.asker));
}

function fileOf(revision: number): string {
  return join("revisions", `${revision}.json`);
}

function digestOf(asker: string): string {
  return hash("sha256", asker).slice(0, 16);
}
