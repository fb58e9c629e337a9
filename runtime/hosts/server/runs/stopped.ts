import { obtain } from "../../../core/index.js";
import type { AppendLog, Store } from "../../../storage/store.js";
import type { RunRecord } from "./record.js";

export type Summary = Pick<RunRecord, "id" | "workflow" | "version" | "status" | "createdAt" | "thread">;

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
    const { summaries: found, lines } = summariesIn(bytes ?? Buffer.of());
    const hasRemoved = ids.reduce((count, id) => count + Number(found.has(id)), 0) < found.size;
    if (hasRemoved) {
      const present = new Set(ids);
      for (const id of found.keys()) if (!present.has(id)) found.delete(id);
    }
    let size = (bytes?.lastIndexOf("\n") ?? -1) + 1;
    if (!bytes || hasRemoved || lines > 2 * found.size) {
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
function summariesIn(log: Buffer): { summaries: Map<string, Summary>; lines: number } {
  const summaries = new Map<string, Summary>();
  const texts = new Map<string | undefined, string | undefined>();
  const shared = (text?: string): string | undefined => obtain(texts, text, () => text);
  let lines = 0;
  try {
    // A text of the whole log would be as large as all that is kept of it.
    for (let start = 0, end; (end = log.indexOf("\n", start)) >= 0; start = end + 1) {
      lines += 1;
      const entry: Summary | string = JSON.parse(log.toString("utf8", start, end));
      if (typeof entry === "string") summaries.delete(entry);
      else
        summaries.set(
          entry.id,
          Object.assign(entry, { workflow: shared(entry.workflow), version: shared(entry.version) }),
        );
    }
  } catch {
    summaries.clear();
  }
  return { summaries, lines };
}
