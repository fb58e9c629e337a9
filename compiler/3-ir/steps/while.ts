import type { Expression } from "../expression.js";
import type { Block, StepBase } from "../step.js";
import { PURE, type StepDescription } from "./description.js";

export interface WhileStep extends StepBase {
  readonly kind: "while";
  readonly condition: Expression;
  readonly max?: Expression;
  readonly body: Block;
}

export const WHILE = {
  operands: ({ condition, max }) => [condition, max],
  mapData: null,
  target: null,
  blocks: {
    of: ({ body }) => [body],
    map: (step, change) => ({ ...step, body: change(step.body) }),
    binds: null,
  },
  control: "loop",
  ...PURE,
} satisfies StepDescription<WhileStep>;
