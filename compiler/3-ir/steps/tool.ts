import type { Named } from "../../1-parse/source.js";
import { ruleOperands, type WithRules } from "../rules.js";
import type { Argument, EffectStep } from "../step.js";
import type { ToolType } from "../tools.js";
import { effectOperands, mapArguments, type StepDescription } from "./description.js";

export interface ToolStep extends EffectStep, WithRules {
  readonly kind: "tool";
  readonly tool: Named;
  /** Absent if there is no such tool. */
  readonly type?: ToolType;
  readonly arguments: readonly Argument[];
}

export const TOOL = {
  operands: (step) => [
    ...step.arguments.map(({ value }) => value),
    ...ruleOperands(step),
    ...effectOperands(step),
  ],
  prompts: null,
  mapData: mapArguments,
  target: ({ target }) => target,
  blocks: null,
  modules: null,
  control: "next",
  effect: "tools",
  canSuspend: true,
} satisfies StepDescription<ToolStep>;
