import type { Draft, End } from "../../journal/entries.js";
import type { JournalWriter } from "../../journal/writer.js";
import type { Clock } from "./clock.js";
import type { Redaction } from "./redaction.js";

/** How long a line may stay unsynced when no call is about to depend on it. */
const IDLE_SYNC_MS = 50;

/** An effect's result, and its line in the journal. */
export interface Written<T> {
  readonly result: T;
  readonly line: number;
  readonly readOnly?: boolean;
  /** It is the result of an earlier call. */
  readonly isKept?: boolean;
}

/** One process's entries. They can be held back, so that a resume that is refused leaves the journal as it was. */
export class Log {
  private held: Draft[] | undefined;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly writer: JournalWriter,
    private readonly clock: Clock,
    private readonly redaction: Redaction,
  ) {}

  get isHolding(): boolean {
    return this.held !== undefined;
  }

  hold(): void {
    this.held = [];
  }

  /** Writes `first`, then what was held back. */
  release(first: readonly Draft[]): void {
    const drafts = [...first, ...(this.held ?? [])];
    this.held = undefined;
    for (const draft of drafts) this.append(draft);
  }

  /** Returns the entry's line, or 0 while entries are held back. */
  append(draft: Draft): number {
    if (this.held) return (this.held.push(draft), 0);
    const line = this.writer.append(this.redaction.forJournal(draft), this.clock.now());
    if (this.writer.needsSync)
      this.timer ??= setTimeout(() => {
        this.timer = undefined;
        // A failure here is thrown again by the next append.
        this.writer.sync().catch(() => {});
      }, IDLE_SYNC_MS).unref();
    return line;
  }

  async end(end: End): Promise<void> {
    this.append(await this.writer.withoutLargeResult(end));
    await this.sync();
  }

  /** Every real call waits for this first, so that nothing starts from a result that could still be lost. */
  sync(): Promise<void> {
    return this.writer.sync();
  }

  close(): Promise<void> {
    clearTimeout(this.timer);
    return this.writer.close();
  }
}
