import { appendFileSync, closeSync, fdatasync, fstatSync, openSync, truncateSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { Interruption, messageOf } from "../core/index.js";
import { Codec } from "./codec.js";
import { writeDurably } from "./durable.js";
import type { Draft, End, Session } from "./entries.js";
import { FORMAT, seal } from "./lines.js";
import { JOURNAL, RESULT, type Reading } from "./reader.js";

const syncData = promisify(fdatasync);
const LONGEST_RESULT = 200;

/** For a run that holds keys from the marks of format 1, which must not be written out. */
type Marking = ((json: string) => string) | undefined;

/** Appends to a journal whose lock the caller holds. Each line is written at once, and lines are synced in groups. */
export class JournalWriter {
  private syncedLines: number;
  private syncing: Promise<void> | undefined;
  private failure: Interruption | undefined;

  private constructor(
    private readonly path: string,
    private readonly file: number,
    private readonly mark: Marking,
    private readonly codec: Codec,
    private tail: { lines: number; sum: number; size: number },
  ) {
    this.syncedLines = tail.lines;
  }

  static async create(runDir: string, session: Session, mark?: Marking): Promise<JournalWriter> {
    const path = join(runDir, JOURNAL);
    const codec = new Codec();
    const json = JSON.stringify({ format: FORMAT, ...codec.encode(session, 1, 0) });
    const { text, sum } = seal(mark?.(json) ?? json, 0);
    await writeDurably(path, text);
    const tail = { lines: 1, sum, size: Buffer.byteLength(text) };
    return new JournalWriter(path, openSync(path, "a"), mark, codec, tail);
  }

  /** Goes on from the last whole line. */
  static after(runDir: string, { history, codec, sum, size }: Reading, mark?: Marking): JournalWriter {
    const path = join(runDir, JOURNAL);
    // Windows cannot shorten a file through a descriptor that appends.
    truncateSync(path, size);
    const file = openSync(path, "a");
    return new JournalWriter(path, file, mark, codec, { lines: history.entries.length, sum, size });
  }

  /** Gives the entry's line. It outlives this process at once, and a power cut after `sync`. */
  append(draft: Draft, at: number): number {
    if (this.failure) throw this.failure;
    const lines = this.tail.lines + 1;
    try {
      // The lock does not reach into other containers or machines that share the folder.
      if (fstatSync(this.file).size !== this.tail.size) throw new Error("another process has written to it");
      const json = JSON.stringify(this.codec.encode(draft, lines, Math.round(at)));
      const { text, sum } = seal(this.mark?.(json) ?? json, this.tail.sum);
      const bytes = Buffer.from(text);
      appendFileSync(this.file, bytes);
      this.tail = { lines, sum, size: this.tail.size + bytes.length };
      return lines;
    } catch (error) {
      throw this.fail(error);
    }
  }

  /** Waits until every line so far is on the disk. Throws if a later one could not be written, so that no call starts. */
  async sync(): Promise<void> {
    const { lines } = this.tail;
    while (this.syncedLines < lines) await (this.syncing ??= this.syncGroup());
    if (this.failure) throw this.failure;
  }

  async close(): Promise<void> {
    await this.sync().catch(() => {});
    closeSync(this.file);
    this.failure ??= new Interruption(`${this.path} is closed`);
  }

  /** A result is made of what the journal holds already, so a large one goes to a file, lest it double its size. */
  async withoutLargeResult(end: End): Promise<End> {
    const stored = this.codec.encode(end, 0, 0);
    const json = stored.kind === "end" && stored.result !== undefined ? JSON.stringify(stored.result) : "";
    if (json.length <= LONGEST_RESULT || this.failure) return end;
    await writeDurably(join(dirname(this.path), RESULT), this.mark?.(json) ?? json).catch(
      (error: unknown) => {
        throw this.fail(error);
      },
    );
    return { ...end, result: undefined };
  }

  private async syncGroup(): Promise<void> {
    const { lines } = this.tail;
    try {
      await syncData(this.file);
    } catch (error) {
      // The rejected promise stays in place: a sync that succeeds after one has failed proves nothing.
      throw this.fail(error);
    }
    this.syncedLines = lines;
    this.syncing = undefined;
  }

  /** Nothing more is written after a failure, so that a half-written line stays the last. */
  private fail(cause: unknown): Interruption {
    return (this.failure ??= new Interruption(`cannot write ${this.path}: ${messageOf(cause)}`, { cause }));
  }
}
