import type { Budget, Overrides, Value } from "../../core/index.js";
import type { FileChanges } from "../../journal/entries.js";
import type { GivenAnswer } from "../run/index.js";

/** The settings from the command line. They override those in the journal. Values are packed. */
export interface RunRequest {
  readonly runId: string;
  readonly inputs: Value;
  readonly overrides?: Overrides;
  readonly budget?: Budget;
  readonly concurrency?: number;
  /** The `${NAME}`s that the program reads, as the caller has them. No key is among them. */
  readonly variables: Readonly<Record<string, string>>;
  readonly replies?: { readonly path: string; readonly script: Value };
  /** The answers apply while the journal has exactly `lines` lines. Once it has more, a worker has recorded them. */
  readonly answers?: { readonly given: readonly GivenAnswer[]; readonly lines: number };
  /** What the workspace holds at first. */
  readonly files: FileChanges;
}

/** The name of a lease's numbered payload of progress lines. */
export function progressName(lease: string, number: number): string {
  return `progress/${lease}/${number}`;
}

/** The name of the payload that holds the reply to a relocatable call. */
export function replyName(id: string): string {
  return `replies/${id}`;
}
