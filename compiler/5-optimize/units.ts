import { readsIn } from "../3-ir/expression.js";
import type { Block, Step } from "../3-ir/step.js";
import { canSuspend, operandsOf, stepsIn, writtenBy } from "../3-ir/walk.js";
import type { Liveness } from "../4-analyze/analyses/liveness.js";
import { setOf, type VariableSet } from "../4-analyze/analyses/variable-set.js";
import { waits } from "./reorder-rules.js";

/** What one written step was lowered to, which moves as a whole. */
export interface Unit {
  readonly steps: Block;
  readonly waits: boolean;
  readonly reads: VariableSet;
  readonly writes: VariableSet;
  /** Variables that it uses only for itself, such as a loop's item. Two units can each have their own. */
  readonly scratch: VariableSet;
}

/** `outside` holds the variables whose values pass into the steps or out of them. */
export function unitOf(steps: Block, outside: VariableSet, liveness: Liveness): Unit {
  const all = stepsIn(steps);
  const read = liveness.readsOf(all).map(({ variable }) => variable);
  // A step that sends a conversation to the host also extends it.
  const extended = readsIn(all.filter(canSuspend).flatMap(operandsOf))
    .map(({ variable }) => variable)
    .filter(({ role }) => role === "conversation");
  const reads = setOf(read);
  const writes = setOf([...all.flatMap(writtenBy).filter(({ role }) => role !== "discarded"), ...extended]);
  return { steps, waits: waits(steps), reads, writes, scratch: writes & ~outside };
}

/** Whether the two must stay in their order. */
export function conflict(a: Unit, b: Unit): boolean {
  return (((a.writes & (b.reads | b.writes)) | (b.writes & a.reads)) & ~(a.scratch & b.scratch)) !== 0n;
}

/**
 * Groups the steps that share an id: a step with its contracts, or a `gather` with the saving of its results. A step
 * that only saves `prev_output` joins the one before it, since the two mean the same as a `save_as`.
 */
export function byWrittenStep(block: Block): Step[][] {
  const groups: Step[][] = [];
  for (const step of block) {
    const last = groups.at(-1);
    if (last && ((step.id !== "" && last.at(-1)?.id === step.id) || savesOutputOf(last, step)))
      last.push(step);
    else groups.push([step]);
  }
  return groups;
}

function savesOutputOf(group: Block, step: Step): boolean {
  const previous = group.at(-1)?.previous;
  if (!previous || step.kind !== "assign" || step.target.computedName || !waits(group)) return false;
  const reads = readsIn([step.value]);
  return reads.length > 0 && reads.every(({ variable }) => variable === previous);
}
