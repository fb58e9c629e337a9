import type { Expression } from "../expression.js";
import type { Block, StepBase } from "../step.js";
import { PURE, type StepDescription } from "./description.js";

export interface IfStep extends StepBase {
  readonly kind: "if";
  readonly condition: Expression;
  readonly whenTrue: Block;
  readonly whenFalse: Block;
}

export const IF = {
  operands: ({ condition }) => [condition],
  mapData: null,
  target: null,
  blocks: {
    of: ({ whenTrue, whenFalse }) => [whenTrue, whenFalse],
    map: (step, change) => ({ ...step, whenTrue: change(step.whenTrue), whenFalse: change(step.whenFalse) }),
    binds: null,
  },
  control: "branch",
  ...PURE,
} satisfies StepDescription<IfStep>;
