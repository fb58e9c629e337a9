import type { Budget, Config, Value } from "../../core/index.js";
import type { FileChanges } from "../../journal/entries.js";
import type { GivenAnswer } from "../run/index.js";

/** What the command line says of a run. Each home of the run lays it over what the journal has. Values are packed. */
export interface Order {
  readonly runId: string;
  readonly inputs: Value;
  readonly overrides?: Config;
  readonly budget?: Budget;
  readonly concurrency?: number;
  /** The `${NAME}`s that the program reads, as the caller has them. No key is among them. */
  readonly variables: Readonly<Record<string, string>>;
  readonly replies?: { readonly path: string; readonly script: Value };
  /** They are for the journal of so many `lines`. Once it has more, a home has taken them. */
  readonly answers?: { readonly given: readonly GivenAnswer[]; readonly lines: number };
  /** What the workspace holds at first. */
  readonly files: FileChanges;
}

/** The name of a stay's numbered parcel of progress lines. */
export function progressName(stay: string, number: number): string {
  return `progress/${stay}/${number}`;
}

/** The name of the parcel that answers a call which any worker may take. */
export function replyName(id: string): string {
  return `replies/${id}`;
}
