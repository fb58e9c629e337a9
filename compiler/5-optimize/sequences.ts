import { read } from "../3-ir/expression.js";
import { implicitAssign, type Block, type Step } from "../3-ir/step.js";
import { arrange, type Plan } from "./arrange.js";
import type { Rewriter } from "./rewriter.js";
import type { Unit } from "./units.js";

/** Longer sequences are arranged in pieces, which keeps the time linear. */
const MAX_UNITS = 256;

/** Nothing may move past a unit that is not free. */
export type Member = Unit & { readonly isFree: boolean };

/** `isCollected` says that the steps' outputs make up their block's, and so must be produced in the written order. */
export function overlapSequence(rewriter: Rewriter, members: readonly Member[], isCollected: boolean): Block {
  const blocks: Block[] = [];
  let pending: Unit[] = [];
  const flush = (): void => {
    blocks.push(overlapFreeUnits(rewriter, pending, isCollected));
    pending = [];
  };
  for (const unit of members) {
    if (!unit.isFree || pending.length === MAX_UNITS) flush();
    if (unit.isFree) pending.push(unit);
    else blocks.push(unit.steps);
  }
  flush();
  return blocks.flat();
}

function overlapFreeUnits(rewriter: Rewriter, units: readonly Unit[], isCollected: boolean): Block {
  const plan = arrange(units);
  if (plan.every((item) => "steps" in item)) return units.flatMap(({ steps }) => steps);
  const held = new Map(
    units.map((unit) => [
      unit,
      isCollected ? holdOutputs(rewriter, unit.steps) : { steps: unit.steps, outputs: [] },
    ]),
  );
  const lower = (part: Plan): Step[] =>
    part.flatMap((item): Block => {
      if ("steps" in item) return held.get(item)?.steps ?? [];
      const branches = item.map(lower);
      const steps = branches.flat();
      rewriter.overlaps.push(steps);
      return steps[0] ? [{ kind: "parallel", id: "", span: steps[0].span, isImplicit: true, branches }] : [];
    });
  return [...lower(plan), ...[...held.values()].flatMap(({ outputs }) => outputs)];
}

/** Keeps each output in a variable, and returns the steps that output them later. */
function holdOutputs(rewriter: Rewriter, block: Block): { steps: Block; outputs: Block } {
  const outputs: Step[] = [];
  const steps = block.flatMap((step): Step[] => {
    const { previous, span } = step;
    if (!previous) return [step];
    const output = rewriter.fresh("output", "held");
    const value = read(output, span);
    outputs.push({ kind: "output", id: "", span, isImplicit: true, previous: rewriter.discarded, value });
    return [{ ...step, previous: output }, implicitAssign(previous, value)];
  });
  return { steps, outputs };
}
