import { MAX_CALLS_PER_REPLY, obtain } from "../../../runtime/core/index.js";
import { PAID_TOOLS } from "../../../runtime/tools/paid.js";
import type { Span } from "../../1-parse/source.js";
import type { Block, CallStep, ModelStep, Step } from "../../3-ir/step.js";
import type { StepWith } from "../../3-ir/steps/index.js";
import { alwaysLeaves, blocksOf, canSuspend, hasControl, isLoop, reachable } from "../../3-ir/walk.js";
import type { Analysis } from "../index.js";
import { constant, larger, plus, showPolynomial, times, valueOf, type Polynomial } from "./polynomial.js";
import { depthLimitOf, Visit } from "./visits.js";

/** The maximum number of model calls that a run can make, or the place that leaves them unbounded. */
export type Cost = { readonly calls: Polynomial } | { readonly unbounded: Span; readonly reason: string };

const FREE: Cost = { calls: constant(0) };
const MAX_COUNTED_DEPTH = 100;
/** A recursion that passes other sizes down each of its branches would take too long to count. */
const MAX_COUNTED_VISITS = 20_000;

const WHY_UNBOUNDED = {
  while: "this loop's `max_iterations` is only known at run time",
  each: "this loop's list is only known at run time, and it has no fixed `limit`",
};

/** A default may be overridden, so a count that depends on an input is a formula in that input. */
export function worstCaseCalls(analysis: Analysis): Cost {
  return new Counter().costOf(Visit.ofEntry(analysis));
}

/** Where and how a program may make more calls than the limit. Nothing if it cannot. */
export function excessOver(
  limit: bigint,
  cost: Cost,
  entry: Span,
): { span: Span; message: string } | undefined {
  if (!("calls" in cost))
    return { span: cost.unbounded, message: `The model calls have no bound: ${cost.reason}.` };
  const calls = valueOf(cost.calls);
  if (calls !== undefined && calls <= limit) return undefined;
  return {
    span: entry,
    message: `A run can make ${showPolynomial(cost.calls)} model calls, and the limit is ${limit}.`,
  };
}

export class Counter {
  private readonly costs = new Map<Visit, Cost>();
  private overLimit: Cost | undefined;

  costOf(visit: Visit): Cost {
    return obtain(this.costs, visit, () => this.block(visit.workflow.body, visit));
  }

  private block(block: Block, visit: Visit): Cost {
    return reachable(block).reduceRight(
      (rest: Cost, step) => sum([this.own(step, visit), this.onward(step, rest, visit)]),
      FREE,
    );
  }

  /** The cost of a step's blocks and of the steps after it, which cost `rest`. */
  private onward(step: Step, rest: Cost, visit: Visit): Cost {
    if (hasControl(step, "branch")) {
      // A branch that leaves the block rules out the steps after it.
      const branches = blocksOf(step).map((branch) =>
        sum([this.block(branch, visit), branch.some(alwaysLeaves) ? FREE : rest]),
      );
      return largest(branches);
    }
    const inner = sum(blocksOf(step).map((block) => this.block(block, visit)));
    const total = isLoop(step)
      ? repeated(inner, visit.iterationsOf(step), step, WHY_UNBOUNDED[step.kind])
      : inner;
    return sum([total, rest]);
  }

  private own(step: Step, visit: Visit): Cost {
    if (!canSuspend(step)) return FREE;
    const once = this.oneTry(step, visit);
    return repeated(once, visit.triesOf(step), step.retry ?? step, "this `retry` is only known at run time");
  }

  private oneTry(step: StepWith<{ canSuspend: true }>, visit: Visit): Cost {
    switch (step.kind) {
      case "model":
        return this.model(step, visit);
      case "tool":
        return costliestTool([step.tool.name]);
      case "call":
        return this.costliestCallee(step, visit);
      case "input":
      case "wait":
        return FREE;
    }
  }

  private model(step: ModelStep, visit: Visit): Cost {
    const { turns, answers } = visit.requestsOf(step);
    if (turns === undefined)
      return {
        unbounded: visit.settings.inside(step).expression("maxToolCallsPerStep")?.span ?? step.span,
        reason: "`max_tool_calls_per_step` comes from the environment",
      };
    const perCall = largest([this.costliestCallee(step, visit), costliestTool(visit.settings.toolsOf(step))]);
    const inCalls = repeated(perCall, constant(turns * MAX_CALLS_PER_REPLY), step, "");
    return sum([{ calls: constant(turns + answers) }, inCalls]);
  }

  private costliestCallee(step: ModelStep | CallStep, visit: Visit): Cost {
    const callees = visit.calleesOf(step);
    if (callees.length === 0) return FREE;
    if (visit.depth >= MAX_COUNTED_DEPTH)
      this.overLimit ??= {
        unbounded: depthLimitOf(step)?.value.span ?? step.span,
        reason: "`recursion_max_depth` lets this recursion go deeper than can be counted",
      };
    if (this.costs.size > MAX_COUNTED_VISITS)
      this.overLimit ??= {
        unbounded: step.span,
        reason: "the calls branch in more ways than can be counted",
      };
    return this.overLimit ?? largest(callees.map((callee) => this.costOf(callee)));
  }
}

/** A step that names no tools is offered none that asks a model. */
function costliestTool(names: readonly string[] = []): Cost {
  return names.some((name) => Object.hasOwn(PAID_TOOLS, name)) ? { calls: constant(1) } : FREE;
}

const sum = (costs: readonly Cost[]): Cost => combined(costs, plus);
const largest = (costs: readonly Cost[]): Cost => combined(costs, larger);

function combined(costs: readonly Cost[], combine: (a: Polynomial, b: Polynomial) => Polynomial): Cost {
  return costs.reduce(
    (total, cost) =>
      "calls" in total ? ("calls" in cost ? { calls: combine(total.calls, cost.calls) } : cost) : total,
    FREE,
  );
}

function repeated(once: Cost, count: Polynomial | undefined, { span }: { span: Span }, reason: string): Cost {
  if ("calls" in once && once.calls.size === 0) return once;
  if (!count) return { unbounded: span, reason };
  return "calls" in once ? { calls: times(once.calls, count) } : once;
}
