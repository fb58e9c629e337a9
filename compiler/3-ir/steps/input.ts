import type { Expression } from "../expression.js";
import { effectOperands, type StepDescription } from "./description.js";
import type { MessageStep } from "./wait.js";

export interface InputStep extends MessageStep {
  readonly kind: "input";
  readonly prompt: Expression;
  readonly default?: Expression;
}

export const INPUT = {
  operands: (step) => [step.prompt, step.default, step.limit, ...effectOperands(step)],
  prompts: ({ prompt }) => [prompt],
  mapData: null,
  target: ({ target }) => target,
  blocks: null,
  modules: null,
  control: "next",
  effect: "ordered",
  canSuspend: true,
} satisfies StepDescription<InputStep>;
