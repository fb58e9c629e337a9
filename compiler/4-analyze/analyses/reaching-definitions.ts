import type { Block, Step } from "../../3-ir/step.js";
import {
  alwaysLeaves,
  blocksOf,
  boundOnEntry,
  isLoop,
  savedBy,
  stepsIn,
  writtenBy,
} from "../../3-ir/walk.js";
import type { Workflow } from "../../3-ir/workflow.js";

/** A step that set a variable, or the `start` of the file, where parameters are set. */
export type Setter = Step | "start";

/** For each step, what may have set the value that it reads under a name. Nothing has if no path leads to the step. */
export function settersOf({ body }: Workflow, name: string): Map<Step, readonly Setter[]> {
  const found = new Map<Step, readonly Setter[]>();
  const sets = (step: Step): boolean =>
    !step.isImplicit && writtenBy(step).some((each) => each.name === name);

  const afterBlock = (block: Block, start: readonly Setter[]): readonly Setter[] =>
    block.reduce((before: readonly Setter[], step) => [...new Set(afterStep(step, before))], start);

  const afterStep = (step: Step, before: readonly Setter[]): readonly Setter[] => {
    // A round may follow any part of an earlier one, since `continue` cuts it short.
    const head = isLoop(step) ? [...before, ...stepsIn(step.body).filter(sets)] : before;
    found.set(step, step.kind === "while" ? head : before);
    const ends = blocksOf(step).map((block) =>
      afterBlock(block, boundOnEntry(step, block)?.name === name ? [step] : head),
    );
    if (alwaysLeaves(step)) return [];
    const target = savedBy(step);
    const isSaved = target?.variables.some((each) => each.name === name) || step.previous?.name === name;
    if (isSaved && !step.isImplicit) return target?.computedName ? [...before, step] : [step];
    if (isLoop(step)) return [...head, ...ends.flat()];
    const setters =
      step.kind === "parallel" ? ends.filter((end) => end.some((each) => !before.includes(each))) : ends;
    return setters.length > 0 ? setters.flat() : before;
  };

  afterBlock(body, ["start"]);
  return found;
}
