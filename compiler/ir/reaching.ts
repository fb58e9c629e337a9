import type { Block, Step } from "./step.js";
import { alwaysLeaves, blocksOf, boundOnEntry, isLoop, savedBy, stepsIn, writtenBy } from "./walk.js";
import type { Workflow } from "./workflow.js";

/** A step that set a variable, or the `start` of the file, where parameters are set. */
export type Origin = Step | "start";

/** Where the value may come from that a step reads under a name. None if no path leads to the step. */
export function originsAt({ body }: Workflow, name: string, reader: Step): Set<Origin> {
  const found = new Set<Origin>();
  const sets = (step: Step): boolean =>
    !step.isImplicit && writtenBy(step).some((each) => each.name === name);

  const afterBlock = (block: Block, start: readonly Origin[]): readonly Origin[] =>
    block.reduce((before: readonly Origin[], step) => [...new Set(afterStep(step, before))], start);

  const afterStep = (step: Step, before: readonly Origin[]): readonly Origin[] => {
    // A round may follow any part of an earlier one, since `continue` cuts it short.
    const head = isLoop(step) ? [...before, ...stepsIn(step.body).filter(sets)] : before;
    if (step === reader) for (const origin of step.kind === "while" ? head : before) found.add(origin);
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
