import type { VariableSet } from "../../../4-analyze/analyses/variable-set.js";
import { applied, list, stacked } from "../text.js";
import type { Arrangement } from "./matching.js";

/** As `Spexc.Task`. */
export interface Task {
  readonly steps: readonly number[];
  readonly reads: VariableSet;
  readonly results: VariableSet;
  readonly writes: VariableSet;
  readonly isOrdered: boolean;
}

/** Replaces each stretch of items that has no concurrent work in it. */
export function mapStretches<A extends object, B>(
  arrangement: Arrangement<A>,
  isItem: (part: object) => part is A,
  change: (stretch: readonly A[]) => B[],
): Arrangement<B> {
  const result: Arrangement<B>[number][] = [];
  let stretch: A[] = [];
  for (const part of arrangement) {
    if (isItem(part)) stretch.push(part);
    else {
      result.push(...change(stretch), {
        branches: part.branches.map((branch) => mapStretches(branch, isItem, change)),
      });
      stretch = [];
    }
  }
  return [...result, ...change(stretch)];
}

export function emitSchedule(arrangement: Arrangement<Task>): string {
  return balanced(
    ".inOrder",
    arrangement.map((part) =>
      "steps" in part ? emitTask(part) : balanced(".together", part.branches.map(emitSchedule)),
    ),
  );
}

const NOTHING: Task = { steps: [], reads: 0n, results: 0n, writes: 0n, isOrdered: false };

function balanced(head: string, terms: readonly string[]): string {
  if (terms.length <= 1) return terms[0] ?? emitTask(NOTHING);
  const half = Math.ceil(terms.length / 2);
  return stacked(head, balanced(head, terms.slice(0, half)), balanced(head, terms.slice(half)));
}

function emitTask({ steps, reads, results, writes, isOrdered }: Task): string {
  const sets = [reads, results, writes].map((set) => `0x${set.toString(16)}`);
  return applied(".task", `⟨${list(steps)}, ${sets.join(", ")}, ${isOrdered}⟩`);
}
