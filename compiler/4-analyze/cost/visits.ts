import { DEFAULTS, MAX_REPAIRS, obtain } from "../../../runtime/core/index.js";
import { constantOf } from "../../3-ir/constant.js";
import type { Expression, Variable } from "../../3-ir/expression.js";
import { Settings } from "../../3-ir/settings.js";
import type { Argument, CallStep, EachStep, EffectStep, ModelStep, WhileStep } from "../../3-ir/step.js";
import type { Typing } from "../../3-ir/typing.js";
import type { Workflow } from "../../3-ir/workflow.js";
import type { Analysis } from "../index.js";
import { constant, plus, showPolynomial, unknown, type Polynomial } from "./polynomial.js";
import { Sizes, type Size } from "./sizes.js";

/** What the visits of one program share. Equal visits are one object. */
interface Traversal {
  readonly visits: Map<Workflow, Map<Settings, Map<string, Visit>>>;
  readonly isCounting: boolean;
  readonly typing: Typing;
}

/** The maximum number of requests of one try at a model step. */
interface Requests {
  /** Those whose replies may call tools. Nothing if the environment sets their number. */
  readonly turns: number | undefined;
  /** Those for the answer and its repairs. */
  readonly answers: number;
}

/** A module that a step may run, with the value of each input that the source shows. */
interface Call {
  readonly callee: Visit;
  readonly values: ReadonlyMap<Variable, Expression>;
}

/** One file under the settings and sizes that a chain of callers gives it. It bounds all that repeats in the file. */
export class Visit {
  readonly sizes: Sizes;

  private constructor(
    readonly workflow: Workflow,
    readonly settings: Settings,
    readonly depth: number,
    given: ReadonlyMap<Variable, Size>,
    private readonly traversal: Traversal,
  ) {
    this.sizes = new Sizes(workflow, given, traversal.typing);
  }

  /**
   * A default may be overridden, so the entry's inputs are unknowns. Unless it `isCounting`, a traversal follows neither
   * sizes nor depth into modules, and so a recursion returns to an earlier visit.
   */
  static ofEntry({ program: { entry }, pathTyping: typing }: Analysis, isCounting: boolean = true): Visit {
    const inputs = entry.parameters.map(({ variable }): [Variable, Size] => [
      variable,
      { length: unknown(`len(${variable.name})`), amount: unknown(variable.name) },
    ]);
    return new Visit(entry, Settings.ofEntry(entry), 0, new Map(inputs), {
      visits: new Map(),
      isCounting,
      typing,
    });
  }

  iterationsOf(loop: WhileStep | EachStep): Polynomial | undefined {
    if (loop.kind === "each") return this.sizes.of(loop.source).length;
    return loop.max ? this.sizes.of(loop.max).amount : constant(DEFAULTS.maxIterations);
  }

  triesOf({ retry }: EffectStep): Polynomial | undefined {
    const retries = retry ? this.sizes.of(retry).amount : constant(0);
    return retries && plus(retries, constant(1));
  }

  requestsOf(step: ModelStep): Requests {
    const settings = this.settings.inside(step);
    const offersModules =
      settings.submodulesOf(step).length > 0 && settings.constant("exposeSubmodulesAsTools") !== false;
    const repairs = step.output || step.ensures.length > 0 ? MAX_REPAIRS : 0;
    if (settings.toolsOf(step)?.length === 0 && !offersModules && !settings.readsInlineCalls)
      return { turns: 0, answers: 1 + repairs };
    const limit = settings.expression("maxToolCallsPerStep");
    const answers = repairs + (step.output ? 1 : 0);
    // Only a written limit keeps its last request for an answer without tools.
    if (!limit) return { turns: DEFAULTS.maxToolCallsPerStep, answers };
    const requests = constantOf(limit);
    return {
      turns: typeof requests === "number" ? Math.max(0, requests - 1) : undefined,
      answers: 1 + answers,
    };
  }

  calleesOf(step: ModelStep | CallStep): Visit[] {
    return this.callsOf(step).map(({ callee }) => callee);
  }

  /** There are none at the limit on depth, where a call fails. */
  callsOf(step: ModelStep | CallStep): Call[] {
    if (this.depth >= DEFAULTS.maxModuleDepth && !depthLimitOf(step)) return [];
    if (step.kind === "call")
      return [...step.modules.values()].map((module) =>
        this.enter(module, step.arguments, step.spread !== undefined),
      );
    const enabled = this.requestsOf(step).turns === 0 ? [] : this.settings.submodulesOf(step);
    return step.submodules
      .filter(({ module }) => enabled.includes(module))
      .map(({ module, context }) => this.enter(module, context, true));
  }

  /** `isOpen` says that arguments which the source does not show may replace the module's defaults. */
  private enter(module: Workflow, given: readonly Argument[], isOpen: boolean): Call {
    const { traversal } = this;
    const values = new Map<Variable, Expression>();
    const inputs = module.parameters.map(({ variable, default: fallback }): [Variable, Size] => {
      const value =
        given.find(({ name }) => name === variable.name)?.value ?? (isOpen ? undefined : fallback);
      if (value) values.set(variable, value);
      return [variable, value && traversal.isCounting ? this.sizes.of(value) : {}];
    });
    const settings = this.settings.inside(module);
    const depth = traversal.isCounting ? this.depth + 1 : 1;
    const sizes = inputs.flatMap(([, { length, amount }]) =>
      [length, amount].map((bound) => bound && showPolynomial(bound)),
    );
    const bySettings = obtain(traversal.visits, module, () => new Map<Settings, Map<string, Visit>>());
    const callee = obtain(
      obtain(bySettings, settings, () => new Map<string, Visit>()),
      JSON.stringify([depth, sizes]),
      () => new Visit(module, settings, depth, new Map(inputs), traversal),
    );
    return { callee, values };
  }
}

/** The `recursion_max_depth` that replaces the usual limit for a call. */
export function depthLimitOf(step: ModelStep | CallStep): Argument | undefined {
  return step.ambient.find(({ name }) => name === "recursion_max_depth");
}
