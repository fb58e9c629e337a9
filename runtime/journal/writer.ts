import { join } from "node:path";
import { Interruption, messageOf } from "../core/index.js";
import { CONFLICT, type AppendLog, type Lease, type Store } from "../storage/store.js";
import { Codec } from "./codec.js";
import type { Draft, End, Session } from "./entries.js";
import { FORMAT, JournalError, withChecksum } from "./lines.js";
import { JOURNAL, RESULT, type Reading } from "./reader.js";

const MAX_INLINE_RESULT = 200;

/** Masks the keys that were filled in from a journal of format 1, so that they are not written out. */
type Marking = ((json: string) => string) | undefined;

/** Makes the caller the only writer of a run, a conversation or an evaluation, or throws a `JournalError`. */
export async function leaseRun(store: Store, runDir: string): Promise<Lease> {
  const lease = await store.lease(runDir);
  if (!lease) throw new JournalError(`the run in ${runDir} is in use: another process is running it`);
  return lease;
}

/** Appends to the journal of a run whose lease the caller holds. */
export class JournalWriter {
  /** A new run's first call need not wait for its `window`, on which no result depends yet. */
  needsSync = false;
  private failure: Interruption | undefined;
  private isClosed = false;

  private constructor(
    private readonly store: Store,
    private readonly runDir: string,
    private readonly log: AppendLog,
    private readonly mark: Marking,
    private readonly codec: Codec,
    private tail: { lines: number; sum: number },
  ) {}

  static async create(
    store: Store,
    runDir: string,
    session: Session,
    mark?: Marking,
  ): Promise<JournalWriter> {
    const key = join(runDir, JOURNAL);
    const codec = new Codec();
    const json = JSON.stringify({ format: FORMAT, ...codec.encode(session, 1, 0) });
    const { text, sum } = withChecksum(mark?.(json) ?? json, 0);
    // A local folder has its lock, and may be on a file system without the hard links that `create` takes.
    if (store.localFolder === undefined) await store.put(key, text);
    else if (!(await store.create(key, text))) throw cannotWrite(runDir, CONFLICT);
    const log = await store.openLog(key, Buffer.byteLength(text));
    return new JournalWriter(store, runDir, log, mark, codec, { lines: 1, sum });
  }

  /** Continues after the last complete line. */
  static async after(store: Store, runDir: string, reading: Reading, mark?: Marking): Promise<JournalWriter> {
    const { history, codec, sum, size } = reading;
    const log = await store.openLog(join(runDir, JOURNAL), size).catch((error: unknown) => {
      throw cannotWrite(runDir, error);
    });
    return new JournalWriter(store, runDir, log, mark, codec, { lines: history.entries.length, sum });
  }

  /** Returns the entry's line number. The entry is durable after `sync`. */
  append(draft: Draft, at: number): number {
    this.checkWritable();
    const lines = this.tail.lines + 1;
    try {
      const json = JSON.stringify(this.codec.encode(draft, lines, Math.round(at)));
      const { text, sum } = withChecksum(this.mark?.(json) ?? json, this.tail.sum);
      this.log.append(Buffer.from(text));
      this.tail = { lines, sum };
      this.needsSync ||= draft.kind !== "window";
      return lines;
    } catch (error) {
      return this.fail(error);
    }
  }

  /** Waits until every line so far is durable. Throws if a later one could not be written, so that no call starts. */
  async sync(): Promise<void> {
    try {
      if (this.needsSync) await this.log.flush();
    } catch (error) {
      this.fail(error);
    }
    this.checkWritable();
  }

  async close(): Promise<void> {
    await this.sync().catch(() => {});
    this.isClosed = true;
    await this.log.close();
  }

  /** A result repeats what the journal holds already, so a large one is stored apart, to keep the journal small. */
  async withoutLargeResult(end: End): Promise<End> {
    const stored = this.codec.encode(end, 0, 0);
    const json = stored.kind === "end" && stored.result !== undefined ? JSON.stringify(stored.result) : "";
    if (json.length <= MAX_INLINE_RESULT || this.failure || this.isClosed) return end;
    await this.store
      .put(join(this.runDir, RESULT), this.mark?.(json) ?? json)
      .catch((error: unknown) => this.fail(error));
    return { ...end, result: undefined };
  }

  private checkWritable(): void {
    if (this.failure) throw this.failure;
    if (this.isClosed) throw new Interruption(`${join(this.runDir, JOURNAL)} is closed`);
  }

  /** Nothing more is written after a failure, so that a half-written line stays the last. */
  private fail(cause: unknown): never {
    throw (this.failure ??= cannotWrite(this.runDir, cause));
  }
}

function cannotWrite(runDir: string, cause: unknown): Interruption {
  return new Interruption(`cannot write ${join(runDir, JOURNAL)}: ${messageOf(cause)}`, { cause });
}
