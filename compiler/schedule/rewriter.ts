import type { Variable } from "../ir/expression.js";
import type { Liveness } from "../ir/liveness.js";
import type { Block, Step } from "../ir/step.js";
import type { Freedom } from "./freedom.js";

/** What the rewriting of one file's body works with. */
export interface Rewriter {
  /** Of the program as it was written. */
  readonly liveness: Liveness;
  readonly freedom: Freedom;
  /** Takes the outputs that nothing reads, so that moving a step cannot make one overwrite another. */
  readonly discarded: Variable;
  fresh(name: string, role?: Variable["role"]): Variable;
  /** Notes that these steps, or the rounds of this loop, now run at the same time. */
  overlapped(steps: Block): void;
}

/** Gives each of a step's blocks a new body. */
export function withBlocks(step: Step, change: (block: Block) => Block): Step {
  switch (step.kind) {
    case "if":
      return { ...step, whenTrue: change(step.whenTrue), whenFalse: change(step.whenFalse) };
    case "switch":
      return {
        ...step,
        cases: step.cases.map((each) => ({ ...each, body: change(each.body) })),
        otherwise: change(step.otherwise),
      };
    case "while":
    case "each":
      return { ...step, body: change(step.body) };
    case "parallel":
      return { ...step, branches: step.branches.map(change) };
    case "try":
      return { ...step, body: change(step.body), handler: change(step.handler) };
    default:
      return step;
  }
}
