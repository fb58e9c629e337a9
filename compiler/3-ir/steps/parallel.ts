import type { Expression } from "../expression.js";
import type { Block, StepBase } from "../step.js";
import { PURE, type StepDescription } from "./description.js";

export interface ParallelStep extends StepBase {
  readonly kind: "parallel";
  readonly branches: readonly Block[];
  readonly concurrency?: Expression;
}

export const PARALLEL = {
  operands: ({ concurrency }) => [concurrency],
  mapData: null,
  target: null,
  blocks: {
    of: ({ branches }) => branches,
    map: (step, change) => ({ ...step, branches: step.branches.map(change) }),
    binds: null,
  },
  control: "fork",
  ...PURE,
} satisfies StepDescription<ParallelStep>;
