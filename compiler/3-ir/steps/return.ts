import type { Expression } from "../expression.js";
import type { StepBase } from "../step.js";
import type { StepDescription } from "./description.js";

export interface ReturnStep extends StepBase {
  readonly kind: "return";
  readonly value: Expression;
}

export const RETURN = {
  operands: ({ value }) => [value],
  mapData: (step, change) => ({ ...step, value: change(step.value) }),
  target: null,
  blocks: null,
  modules: null,
  control: "return",
  effect: "none",
  canSuspend: false,
} satisfies StepDescription<ReturnStep>;
