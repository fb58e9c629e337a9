import type { Warning } from "../../journal/entries.js";
import type { Log } from "./log.js";
import type { Redaction } from "./redaction.js";

/** Journals each warning of a run once, although a resumed run meets the earlier ones again. */
export class Warnings {
  private readonly known: Map<string, Warning>;
  private isClosed = false;

  constructor(
    recorded: readonly Warning[],
    private readonly log: Log,
    private readonly redaction: Redaction,
  ) {
    this.known = new Map(recorded.map((warning) => [this.keyOf(warning), warning]));
  }

  add(step: string, message: string): void {
    const warning = { step, message: this.redaction.inRecordedMessage(message) };
    const key = this.keyOf(warning);
    if (this.isClosed || this.known.has(key)) return;
    this.known.set(key, warning);
    this.log.append({ kind: "warning", ...warning });
  }

  /** Gives them all. No line may follow the run's `end`. */
  close(): Warning[] {
    this.isClosed = true;
    return [...this.known.values()];
  }

  /** A variable may have become public since its warning was recorded, so no value counts. */
  private keyOf({ step, message }: Warning): string {
    return `${step} ${this.redaction.hide(message)}`;
  }
}
