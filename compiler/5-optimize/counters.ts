import { read, readsIn, type Variable } from "../3-ir/expression.js";
import {
  implicitAssign,
  implicitYield,
  targetOf,
  type Block,
  type EachStep,
  type Step,
} from "../3-ir/step.js";
import { has, NO_VARIABLES, setOf, type VariableSet } from "../4-analyze/analyses/variable-set.js";
import { savedBy, stepsIn, writtenBy } from "../3-ir/walk.js";
import { bundleOf, partOf, unpack } from "./bundles.js";
import { jumpsOutOf } from "./freedom.js";
import { overlapRounds } from "./loops.js";
import type { Rewriter } from "./rewriter.js";
import { unitOf } from "./units.js";

/**
 * Makes rounds concurrent that are tied together only by counters. A first loop, which waits for nothing, does the
 * counting and notes what each round starts with.
 */
export function overlapCountedRounds(
  rewriter: Rewriter,
  loop: EachStep,
  liveOut: VariableSet,
  isOutputUsed: boolean,
): Block | undefined {
  const counters = countersOf(rewriter, loop);
  if (counters.length === 0 || jumpsOutOf(loop.body).some(({ kind }) => kind !== "yield")) return undefined;

  const { span, variable } = loop;
  const passed = [variable, ...counters];
  const [starts, noted, start] = [rewriter.fresh("starts"), rewriter.fresh("next"), rewriter.fresh("start")];
  const rounds = overlapRounds(
    rewriter,
    {
      ...loop,
      variable: start,
      source: read(starts, span),
      label: { name: variable.name, item: partOf(start, variable, 0, span) },
      body: [...unpack(start, passed, span), ...loop.body],
    },
    liveOut & ~setOf(counters),
    isOutputUsed,
  );
  if (!rounds || (loop.source.kind === "list" && loop.source.items.length < 2)) return undefined;

  const counting: Block = [
    implicitAssign(noted, bundleOf(passed, span)),
    ...loop.body
      .filter((step) => counters.some((counter) => sets(step, counter)))
      .map((step) => ({ ...step, previous: undefined })),
    implicitYield(read(noted, span)),
  ];
  return [{ ...loop, body: counting, target: targetOf(starts, span), previous: undefined }, ...rounds];
}

/** The variables that every round works out from their own last value and the item, and that other steps read. */
function countersOf({ liveness }: Rewriter, { body, variable: item }: EachStep): Variable[] {
  const written = unitOf(body, NO_VARIABLES, liveness).writes;
  const carried = liveness.readFirstBy(body) & written;
  const steps = stepsIn(body);
  const readBy = (step: Step): Variable[] =>
    readsIn(liveness.operandsOf(step)).map(({ variable }) => variable);
  const counts = (step: Step, counter: Variable): boolean =>
    step.kind === "assign" &&
    !step.target.computedName &&
    sets(step, counter) &&
    body.includes(step) &&
    readBy(step).every((variable) => variable === counter || !has(written, variable));
  return [...new Set(body.flatMap((step) => savedBy(step)?.variables ?? []))].filter(
    (counter) =>
      counter !== item &&
      has(carried, counter) &&
      steps.every((step) => !writtenBy(step).includes(counter) || counts(step, counter)) &&
      steps.some((step) => !sets(step, counter) && readBy(step).includes(counter)),
  );
}

function sets(step: Step, variable: Variable): boolean {
  return savedBy(step)?.variables.includes(variable) === true;
}
