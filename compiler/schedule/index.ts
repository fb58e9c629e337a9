import { readsIn, type Variable } from "../ir/expression.js";
import type { Liveness } from "../ir/liveness.js";
import type { Block, Step } from "../ir/step.js";
import { without } from "../ir/variable-set.js";
import { operandsOf, savedBy, stepsIn, writtenBy } from "../ir/walk.js";
import type { Program, Workflow } from "../ir/workflow.js";
import { overlapCountedRounds } from "./counters.js";
import type { Freedom } from "./freedom.js";
import { overlapRounds } from "./loops.js";
import { withBlocks, type Rewriter } from "./rewriter.js";
import { overlapSequence, type Member } from "./sequences.js";
import { byWrittenStep, unitOf } from "./units.js";

export interface Schedule {
  readonly program: Program;
  /** Each set of steps that was made concurrent. */
  readonly overlaps: readonly Block[];
}

/**
 * Rewrites a checked program so that steps which cannot affect each other run at the same time. The requests, the
 * step ids and the result stay exactly those of running in order.
 */
export function overlap(program: Program, liveness: Liveness, freedom: Freedom): Schedule {
  const overlaps: Block[] = [];
  const bodies = program.workflows.map((workflow) =>
    freedom.mustStayInOrder(workflow)
      ? workflow.body
      : rewrite(rewriterFor(workflow, liveness, freedom, overlaps), workflow.body),
  );
  if (overlaps.length === 0) return { program, overlaps };

  const copies = new Map(program.workflows.map((workflow) => [workflow, { ...workflow }]));
  const copyOf = (workflow: Workflow): Workflow => copies.get(workflow) ?? workflow;
  const relink = (block: Block): Block =>
    block.map((step) => {
      if (step.kind === "call")
        return {
          ...step,
          modules: new Map([...step.modules].map(([path, module]) => [path, copyOf(module)])),
        };
      if (step.kind === "model")
        return {
          ...step,
          submodules: step.submodules.map((offer) => ({ ...offer, module: copyOf(offer.module) })),
        };
      return withBlocks(step, relink);
    });
  for (const [index, copy] of [...copies.values()].entries()) copy.body = relink(bodies[index] ?? []);
  return { program: { ...program, entry: copyOf(program.entry), workflows: [...copies.values()] }, overlaps };
}

function rewriterFor(
  { body, parameters, previousOutput }: Workflow,
  liveness: Liveness,
  freedom: Freedom,
  overlaps: Block[],
): Rewriter {
  const steps = stepsIn(body);
  const variables = [
    ...steps.flatMap(writtenBy),
    ...[...parameters, ...readsIn(steps.flatMap(operandsOf))].map(({ variable }) => variable),
  ];
  let last = variables.reduce((most, { index }) => Math.max(most, index), previousOutput?.index ?? 0);
  const fresh = (name: string, role: Variable["role"] = "builtin"): Variable => ({
    name,
    role,
    index: (last += 1),
  });
  return {
    liveness,
    freedom,
    fresh,
    discarded: fresh("discarded", "discarded"),
    overlapped: (block) => void overlaps.push(block),
  };
}

function rewrite(rewriter: Rewriter, block: Block): Block {
  const { liveness, freedom } = rewriter;
  const written = liveness.stepsThatMatter(block);
  const isCollected = written.some((step) => liveness.isCollected(step));
  const members = byWrittenStep(written).map((steps): Member => {
    const outside = liveness.around(steps);
    // A `try` gives several outputs, and a contract of the file's own guards all that follows it.
    const isFixed = steps.some(
      (step) => (step.kind === "try" && isCollected) || (step.kind === "contract" && steps.length === 1),
    );
    const rewritten = steps.flatMap((step) => rewriteStep(rewriter, step));
    return {
      unit: unitOf(rewritten, outside, liveness),
      isFree: !isFixed && steps.every((step) => freedom.isFree(step)),
    };
  });
  return overlapSequence(rewriter, members, isCollected);
}

function rewriteStep(rewriter: Rewriter, step: Step): Block {
  const { liveness } = rewriter;
  const inner = withBlocks(withoutUnread(rewriter, step), (block) => rewrite(rewriter, block));
  if (inner.kind !== "each") return [inner];
  const liveOut = without(liveness.liveAfter(step), step.previous, savedBy(step)?.variables[0]);
  const isOutputUsed = liveness.isOutputUsed(step);
  const concurrent =
    overlapRounds(rewriter, inner, liveOut, isOutputUsed) ??
    overlapCountedRounds(rewriter, inner, liveOut, isOutputUsed);
  if (concurrent) rewriter.overlapped([inner]);
  return concurrent ?? [inner];
}

/** A result that nothing reads is no reason to wait, so the step no longer saves it. */
function withoutUnread({ liveness, discarded }: Rewriter, step: Step): Step {
  const isUnread = (variable: Variable): boolean => !liveness.isLiveAfter(step, variable);
  const previous = step.previous && isUnread(step.previous) ? discarded : step.previous;
  if (step.kind === "assign" || !("target" in step) || !step.target?.variables.every(isUnread))
    return { ...step, previous };
  return { ...step, previous, target: { span: step.target.span, variables: [discarded] } };
}
