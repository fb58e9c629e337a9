import type { Warning } from "../../journal/entries.js";
import type { Log } from "./log.js";

/** Journals each warning of a run once, although a resumed run meets the earlier ones again. */
export class Warnings {
  private readonly known: Map<string, Warning>;
  private isClosed = false;

  constructor(
    recorded: readonly Warning[],
    private readonly log: Log,
  ) {
    this.known = new Map(recorded.map((warning) => [keyOf(warning), warning]));
  }

  add(warning: Warning): void {
    if (this.isClosed || this.known.has(keyOf(warning))) return;
    this.known.set(keyOf(warning), warning);
    this.log.append({ kind: "warning", ...warning });
  }

  /** Gives them all. No line may follow the run's `end`. */
  close(): Warning[] {
    this.isClosed = true;
    return [...this.known.values()];
  }
}

function keyOf({ step, message }: Warning): string {
  return `${step} ${message}`;
}
