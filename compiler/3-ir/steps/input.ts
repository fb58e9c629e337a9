import type { Expression } from "../expression.js";
import type { EffectStep } from "../step.js";
import { effectOperands, type StepDescription } from "./description.js";

export interface InputStep extends EffectStep {
  readonly kind: "input";
  readonly prompt: Expression;
  readonly default?: Expression;
}

export const INPUT = {
  operands: (step) => [step.prompt, step.default, ...effectOperands(step)],
  prompts: ({ prompt }) => [prompt],
  mapData: null,
  target: ({ target }) => target,
  blocks: null,
  modules: null,
  control: "next",
  effect: "ordered",
  canSuspend: true,
} satisfies StepDescription<InputStep>;
