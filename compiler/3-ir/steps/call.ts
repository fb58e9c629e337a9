import type { Span } from "../../1-parse/source.js";
import type { Expression } from "../expression.js";
import { ruleOperands, type WithRules } from "../rules.js";
import type { Argument, EffectStep } from "../step.js";
import type { Workflow } from "../workflow.js";
import { effectOperands, mapArguments, type StepDescription } from "./description.js";

export interface CallStep extends EffectStep, WithRules {
  readonly kind: "call";
  /** By the path that selects each. There are several only with a `selector`, and none if the module is missing. */
  readonly modules: Map<string, Workflow>;
  readonly selector?: Expression;
  readonly arguments: readonly Argument[];
  /** A map of arguments that is only known at run time. */
  readonly spread?: Expression;
  readonly previousOutput: Expression;
  readonly ambient: readonly Argument[];
  /** Present if the module runs as a child run. It is where the author says so. */
  readonly isolatedAt?: Span;
}

export const CALL = {
  operands: (step) => [
    step.selector,
    step.spread,
    ...[...step.arguments, ...step.ambient].map(({ value }) => value),
    ...ruleOperands(step),
    ...effectOperands(step),
  ],
  prompts: null,
  mapData: mapArguments,
  target: ({ target }) => target,
  blocks: null,
  modules: {
    of: ({ modules, previousOutput }) => [...modules.values()].map((module) => ({ module, previousOutput })),
    map: (step, change) => ({
      ...step,
      modules: new Map([...step.modules].map(([path, module]) => [path, change(module)])),
    }),
  },
  control: "next",
  effect: "none",
  canSuspend: true,
} satisfies StepDescription<CallStep>;
