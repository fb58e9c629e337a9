import type { Block, Step } from "../../3-ir/step.js";
import { blocksOf, boundOnEntry, isLoop, savedBy, writtenIn } from "../../3-ir/walk.js";
import type { Workflow } from "../../3-ir/workflow.js";
import { solveForward } from "../dataflow/forward.js";

/** A step that set a variable, or the `start` of the file, where parameters are set. */
export type Setter = Step | "start";

/** For each reachable step, what may have set the value that it reads under a name. */
export function settersOf({ body }: Workflow, name: string): Map<Step, readonly Setter[]> {
  const found = new Map<Step, readonly Setter[]>();
  const join = (states: readonly (readonly Setter[])[]): Setter[] => [...new Set(states.flat())];
  const maySet = (block: Block = []): boolean => writtenIn(block).some((each) => each.name === name);
  solveForward<readonly Setter[]>(body, ["start"], {
    join,
    equals: (a, b) => a.length === b.length,
    transfer(step, entry) {
      found.set(step, entry);
      const target = savedBy(step);
      const isSaved =
        !step.isImplicit && [step.previous, ...(target?.variables ?? [])].some((each) => each?.name === name);
      return {
        enter(state, index) {
          // A `while` reads its condition again before each iteration.
          if (step.kind === "while") found.set(step, state);
          return boundOnEntry(step, blocksOf(step)[index] ?? [])?.name === name ? [step] : state;
        },
        // Every branch runs, so one that leaves the name alone does not bring the old value back.
        combine(ends) {
          const changed = ends.filter((_, index) => maySet(blocksOf(step)[index]));
          return isLoop(step) || changed.length === 0 ? join([entry, ...ends]) : join(changed);
        },
        exit: (state) => (!isSaved ? state : target?.computedName ? join([state, [step]]) : [step]),
      };
    },
  });
  return found;
}
