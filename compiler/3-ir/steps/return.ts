import type { Expression } from "../expression.js";
import type { StepBase } from "../step.js";
import { PURE, type StepDescription } from "./description.js";

export interface ReturnStep extends StepBase {
  readonly kind: "return";
  readonly value: Expression;
}

export const RETURN = {
  operands: ({ value }) => [value],
  mapData: (step, change) => ({ ...step, value: change(step.value) }),
  target: null,
  blocks: null,
  control: "return",
  ...PURE,
} satisfies StepDescription<ReturnStep>;
