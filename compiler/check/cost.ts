import { DEFAULTS, MAX_CALLS_PER_REPLY, MAX_REPAIRS } from "../../runtime/core/index.js";
import { constantOf } from "../ir/constant.js";
import type { Expression, Variable } from "../ir/expression.js";
import { Settings } from "../ir/settings.js";
import type { Argument, Block, CallStep, ModelStep, Step } from "../ir/step.js";
import { alwaysLeaves, blocksOf, reachable } from "../ir/walk.js";
import type { Program, Workflow } from "../ir/workflow.js";
import type { Span } from "../syntax/source.js";
import { constant, larger, plus, showPolynomial, times, unknown, type Polynomial } from "./polynomial.js";
import { Sizes, type Size } from "./sizes.js";

/** The most model calls that a run can make, or the place that leaves them unbounded. */
export type Cost = { readonly calls: Polynomial } | { readonly unbounded: Span; readonly reason: string };

const FREE: Cost = { calls: constant(0) };
const MAX_COUNTED_DEPTH = 100;

/** One call of one file. */
interface Visit {
  readonly sizes: Sizes;
  readonly settings: Settings;
  readonly depth: number;
}

/** A default may be overridden, so a count that depends on an input is a formula in that input. */
export function worstCaseCalls({ entry }: Program): Cost {
  const inputs = entry.parameters.map(({ variable }): [Variable, Size] => [
    variable,
    { length: unknown(`len(${variable.name})`), amount: unknown(variable.name) },
  ]);
  return new Counter().workflow(entry, new Map(inputs), Settings.ofEntry(entry), 0);
}

class Counter {
  private readonly counted = new Map<Settings, Map<string, Cost>>();

  workflow(workflow: Workflow, given: ReadonlyMap<Variable, Size>, settings: Settings, depth: number): Cost {
    const sizes = [...given.values()].flatMap(({ length, amount }) =>
      [length, amount].map((bound) => bound && showPolynomial(bound)),
    );
    const key = JSON.stringify([workflow.file.path, depth, sizes]);
    const counted = this.counted.get(settings) ?? new Map<string, Cost>();
    const cost =
      counted.get(key) ?? this.block(workflow.body, { sizes: new Sizes(workflow, given), settings, depth });
    this.counted.set(settings, counted.set(key, cost));
    return cost;
  }

  private block(block: Block, visit: Visit): Cost {
    // A branch that leaves the block rules out the steps after it.
    return reachable(block).reduceRight((rest: Cost, step) => {
      if (step.kind !== "if" && step.kind !== "switch") return all([this.step(step, visit), rest], plus);
      return all(
        blocksOf(step).map((branch) =>
          all([this.block(branch, visit), branch.some(alwaysLeaves) ? FREE : rest], plus),
        ),
        larger,
      );
    }, FREE);
  }

  private step(step: Step, visit: Visit): Cost {
    const { sizes } = visit;
    const inner = (): Cost =>
      all(
        blocksOf(step).map((block) => this.block(block, visit)),
        plus,
      );
    switch (step.kind) {
      case "model":
      case "call": {
        const once = step.kind === "model" ? this.model(step, visit) : this.call(step, visit);
        const retries = step.retry && sizes.of(step.retry).amount;
        return step.retry
          ? repeated(
              once,
              retries && plus(retries, constant(1)),
              step.retry.span,
              "this `retry` is only known at run time",
            )
          : once;
      }
      case "while":
        return repeated(
          inner(),
          step.max ? sizes.of(step.max).amount : constant(DEFAULTS.maxIterations),
          step.span,
          "this loop's `max_iterations` is only known at run time",
        );
      case "each":
        return repeated(
          inner(),
          sizes.of(step.source).length,
          step.span,
          "this loop's list is only known at run time, and it has no fixed `limit`",
        );
      default:
        return inner();
    }
  }

  private model(step: ModelStep, visit: Visit): Cost {
    const { settings } = visit;
    const modules = settings.submodulesOf(step);
    const offersModules = modules.length > 0 && settings.constant("exposeSubmodulesAsTools") !== false;
    const repairs = step.output || step.ensures.length > 0 ? MAX_REPAIRS : 0;
    if (settings.toolsOf(step)?.length === 0 && !offersModules && !settings.readsInlineCalls)
      return { calls: constant(1 + repairs) };

    const limit = settings.expression("maxToolCallsPerStep");
    const requests = limit ? constantOf(limit) : DEFAULTS.maxToolCallsPerStep;
    if (typeof requests !== "number")
      return {
        unbounded: limit?.span ?? step.span,
        reason: "`max_tool_calls_per_step` comes from the environment",
      };
    const own: Cost = { calls: constant(Math.max(1, requests) + repairs + (step.output ? 1 : 0)) };
    const offers = step.submodules.filter(({ module }) => modules.includes(module));
    const dearest = all(
      offers.map(({ module, context }) => this.module(module, context, true, visit, undefined)),
      larger,
    );
    return all([own, repeated(dearest, constant((requests - 1) * MAX_CALLS_PER_REPLY), step.span, "")], plus);
  }

  private call(step: CallStep, visit: Visit): Cost {
    const maxDepth = step.ambient.find(({ name }) => name === "recursion_max_depth")?.value;
    return all(
      [...step.modules.values()].map((module) =>
        this.module(module, step.arguments, step.spread !== undefined, visit, maxDepth),
      ),
      larger,
    );
  }

  /** `isOpen` says that arguments which the source does not show may replace the module's defaults. */
  private module(
    module: Workflow,
    given: readonly Argument[],
    isOpen: boolean,
    { sizes, settings, depth }: Visit,
    maxDepth: Expression | undefined,
  ): Cost {
    if (maxDepth && depth >= MAX_COUNTED_DEPTH)
      return {
        unbounded: maxDepth.span,
        reason: "`recursion_max_depth` lets this recursion go deeper than can be counted",
      };
    if (!maxDepth && depth >= DEFAULTS.maxModuleDepth) return FREE;
    const inputs = module.parameters.map(({ variable, default: fallback }): [Variable, Size] => {
      const value =
        given.find(({ name }) => name === variable.name)?.value ?? (isOpen ? undefined : fallback);
      return [variable, value ? sizes.of(value) : {}];
    });
    return this.workflow(module, new Map(inputs), settings.inside(module), depth + 1);
  }
}

function all(costs: readonly Cost[], combine: (a: Polynomial, b: Polynomial) => Polynomial): Cost {
  return costs.reduce(
    (total, cost) =>
      "calls" in total ? ("calls" in cost ? { calls: combine(total.calls, cost.calls) } : cost) : total,
    FREE,
  );
}

function repeated(once: Cost, count: Polynomial | undefined, span: Span, reason: string): Cost {
  if ("calls" in once && once.calls.size === 0) return once;
  if (!count) return { unbounded: span, reason };
  return "calls" in once ? { calls: times(once.calls, count) } : once;
}
