import type { Expression } from "../expression.js";
import type { StepBase } from "../step.js";
import type { StepDescription } from "./description.js";

export interface FailStep extends StepBase {
  readonly kind: "fail";
  readonly message: Expression;
}

export const FAIL = {
  operands: ({ message }) => [message],
  prompts: null,
  mapData: (step, change) => ({ ...step, message: change(step.message) }),
  target: null,
  blocks: null,
  modules: null,
  control: "fail",
  effect: "ordered",
  canSuspend: false,
} satisfies StepDescription<FailStep>;
