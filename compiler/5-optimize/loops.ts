import type { Span } from "../1-parse/source.js";
import { literal, read, type Expression, type Variable } from "../3-ir/expression.js";
import {
  implicitAssign,
  implicitYield,
  targetOf,
  type Block,
  type EachStep,
  type Step,
} from "../3-ir/step.js";
import { describe } from "../3-ir/steps/index.js";
import { canSuspend, jumpsOutOf, savedBy, writtenIn } from "../3-ir/walk.js";
import { has, NO_VARIABLES, setOf, without, type VariableSet } from "../4-analyze/analyses/variable-set.js";
import { waits } from "./reorder-rules.js";
import type { Rewriter } from "./rewriter.js";
import { conflict, unitOf, type Unit } from "./units.js";

/**
 * Makes the iterations of a `for_each` concurrent, if none waits for the result of an earlier one. Steps that
 * only gather results, such as by appending to a list, are moved to a second loop that runs in order afterwards.
 *
 * `liveOut` holds the variables that are read after the loop.
 */
export function overlapIterations(
  rewriter: Rewriter,
  loop: EachStep,
  liveOut: VariableSet,
  isOutputUsed: boolean,
): Block | undefined {
  const { liveness, reorderRules } = rewriter;
  const jumps = jumpsOutOf(loop.body).map((jump) => describe(jump).control);
  if (loop.concurrency || !waits(loop.body) || !reorderRules.isSideEffectFree(loop.body)) return undefined;
  if (jumps.includes("break") || jumps.includes("return")) return undefined;
  if (loop.source.kind === "list" && loop.source.items.length < 2) return undefined;

  const concurrent: EachStep = { ...loop, concurrency: literal(Infinity, loop.span) };
  const written = unitOf(loop.body, NO_VARIABLES, liveness).writes;
  const carried = without(liveness.readFirstBy(loop.body), loop.variable) & written;
  const outliving = liveOut & (written | setOf([loop.variable]));
  if ((carried | outliving) === NO_VARIABLES) return [concurrent];
  if (jumps.includes("continue") || loop.failures || (isOutputUsed && !loop.target)) return undefined;

  const { early, late } = split(rewriter, loop.body, carried);
  const earlyWrites = unitOf(early, NO_VARIABLES, liveness).writes | setOf([loop.variable]);
  const needed = (liveness.readFirstBy(late) | outliving) & earlyWrites;
  const passed = [...new Set([loop.variable, ...writtenIn(early)])].filter((variable) =>
    has(needed, variable),
  );
  const { span } = loop;
  const iteration: Block = [...early, implicitYield(bundleOf(passed, span))];
  const stillCarried = without(liveness.readFirstBy(iteration), loop.variable) & (written | earlyWrites);
  if (waits(late) || stillCarried !== NO_VARIABLES) return undefined;

  const [results, result] = [rewriter.fresh("results"), rewriter.fresh("result")];
  return [
    { ...concurrent, body: iteration, target: targetOf(results, span), previous: undefined },
    {
      ...loop,
      variable: result,
      source: read(results, span),
      body: [...unpack(result, passed, span), ...late],
    },
  ];
}

/** `late` has the steps that touch what iterations share, and all that must come after those. */
function split(rewriter: Rewriter, body: Block, carried: VariableSet): { early: Block; late: Block } {
  const [early, late]: [Unit[], Unit[]] = [[], []];
  for (const step of body.flatMap((each) => nameLater(rewriter, each))) {
    const unit = unitOf([step], ~NO_VARIABLES, rewriter.liveness);
    const isLate =
      step.kind === "yield" ||
      savedBy(step)?.computedName !== undefined ||
      ((unit.reads | unit.writes) & carried) !== NO_VARIABLES ||
      late.some((other) => conflict(other, unit));
    (isLate ? late : early).push(unit);
  }
  return { early: early.flatMap(({ steps }) => steps), late: late.flatMap(({ steps }) => steps) };
}

/** Separates `save_as: draft_{{n}}` from its step, so that only the naming has to wait. */
function nameLater(rewriter: Rewriter, step: Step): Block {
  const target = savedBy(step);
  if (!target?.computedName || !canSuspend(step)) return [step];
  const saved = rewriter.fresh("saved");
  const { span } = step;
  return [
    { ...step, target: targetOf(saved, span) },
    { kind: "assign", id: step.id, span, target, value: read(saved, span) },
  ];
}

/** One value that carries these variables from one loop to the next. */
function bundleOf(variables: readonly Variable[], span: Span): Expression {
  const [only] = variables;
  if (only && variables.length === 1) return read(only, span);
  const entries = variables.map((variable, index) => ({
    key: literal(keyOf(variable, index), span),
    value: read(variable, span),
  }));
  return { kind: "map", span, entries };
}

/** Sets the variables again from their bundle. */
function unpack(bundle: Variable, variables: readonly Variable[], span: Span): Step[] {
  return variables.map((variable, index) => ({
    ...implicitAssign(
      variable,
      variables.length === 1
        ? read(bundle, span)
        : { kind: "field", of: read(bundle, span), name: keyOf(variable, index), isLenient: false, span },
    ),
    isRestoring: true,
  }));
}

/** Only the author's names are guaranteed to be distinct. */
function keyOf({ name, role }: Variable, index: number): string {
  return role === "named" && /^[A-Za-z]/.test(name) ? name : `_${name}_${index}`;
}
