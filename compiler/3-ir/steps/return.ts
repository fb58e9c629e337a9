import type { Expression } from "../expression.js";
import type { StepBase } from "../step.js";
import { mapValue, PURE, type StepDescription } from "./description.js";

export interface ReturnStep extends StepBase {
  readonly kind: "return";
  readonly value: Expression;
}

export const RETURN = {
  operands: ({ value }) => [value],
  mapData: mapValue,
  target: null,
  blocks: null,
  control: "return",
  ...PURE,
} satisfies StepDescription<ReturnStep>;
