import type { Expression } from "../expression.js";
import type { StepBase } from "../step.js";
import { mapValue, PURE, type StepDescription } from "./description.js";

/** Makes a value the output of a step that was lowered to several. */
export interface OutputStep extends StepBase {
  readonly kind: "output";
  readonly value: Expression;
}

export const OUTPUT = {
  operands: ({ value }) => [value],
  mapData: mapValue,
  target: null,
  blocks: null,
  control: "next",
  ...PURE,
} satisfies StepDescription<OutputStep>;
