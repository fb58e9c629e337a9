import type { Expression } from "../expression.js";
import type { StepBase } from "../step.js";
import { mapValue, PURE, type StepDescription } from "./description.js";

/** The last step of a loop with `collect`. */
export interface YieldStep extends StepBase {
  readonly kind: "yield";
  readonly value: Expression;
}

export const YIELD = {
  operands: ({ value }) => [value],
  mapData: mapValue,
  target: null,
  blocks: null,
  control: "yield",
  ...PURE,
} satisfies StepDescription<YieldStep>;
