import type { AppendLog, Store } from "../../../storage/store.js";
import type { RunRecord } from "./record.js";

export type Summary = Pick<RunRecord, "id" | "workflow" | "status" | "createdAt" | "thread">;

/**
 * A log of the runs that are paused or finished, so that a server starts without reading their records. A line is a
 * summary, or the id of a run whose summary is void. It is only a cache: the record of a run that it lacks is read.
 */
export class StoppedRuns {
  private log: AppendLog | undefined;

  constructor(
    private readonly store: Store,
    private readonly key: string,
  ) {}

  /** Returns the summaries of those of the runs that it has, and opens the log. */
  async open(ids: readonly string[]): Promise<Map<string, Summary>> {
    const { store, key } = this;
    const bytes = await store.load(key);
    const lines = bytes?.toString().split("\n").slice(0, -1) ?? [];
    const known = summariesIn(lines);
    const found = new Map(ids.flatMap((id) => (known.has(id) ? [[id, known.get(id)!] as const] : [])));
    let size = (bytes?.lastIndexOf("\n") ?? -1) + 1;
    if (!bytes || found.size < known.size || lines.length > 2 * found.size) {
      const text = Array.from(found.values(), lineOf).join("");
      await store.put(key, text);
      size = Buffer.byteLength(text);
    }
    this.log = await store.openLog(key, size);
    return found;
  }

  /** Called once the run's record is durable. A thread names a person, whom deleting the run must not leave here. */
  async add(summary: Summary): Promise<void> {
    if (summary.thread) return;
    await this.write((log) => log.append(Buffer.from(lineOf(summary))));
  }

  /** Called before the run's record changes. */
  async drop(id: string): Promise<void> {
    await this.write((log) => (log.append(Buffer.from(lineOf(id))), log.flush()));
  }

  async close(): Promise<void> {
    await this.write((log) => log.flush());
    await this.log?.close();
    this.log = undefined;
  }

  /** A log that has missed a line would mislead the next server, so it is removed. */
  private async write(action: (log: AppendLog) => unknown): Promise<void> {
    const { log } = this;
    try {
      if (log) await action(log);
    } catch {
      await this.store.remove(this.key);
      if (this.log === log) await log?.close();
      this.log = undefined;
    }
  }
}

function lineOf(entry: Summary | string): string {
  return `${JSON.stringify(entry)}\n`;
}

/** None if a line is damaged, since it may have voided any of them. */
function summariesIn(lines: readonly string[]): Map<string, Summary> {
  const summaries = new Map<string, Summary>();
  try {
    for (const line of lines) {
      const entry: Summary | string = JSON.parse(line);
      if (typeof entry === "string") summaries.delete(entry);
      else summaries.set(entry.id, entry);
    }
  } catch {
    summaries.clear();
  }
  return summaries;
}
