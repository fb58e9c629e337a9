import type { Variable } from "../expression.js";
import type { Block, StepBase } from "../step.js";
import { PURE, type StepDescription } from "./description.js";

/** A step with `on_error` or `on_timeout`. */
export interface TryStep extends StepBase {
  readonly kind: "try";
  /** It handles only the end of a wait's time. */
  readonly isForTimeout?: true;
  readonly body: Block;
  readonly error: Variable;
  readonly handler: Block;
}

export const TRY = {
  operands: () => [],
  mapData: null,
  target: null,
  blocks: {
    of: ({ body, handler }) => [body, handler],
    map: (step, change) => ({ ...step, body: change(step.body), handler: change(step.handler) }),
    binds: ({ handler, error }, block) => (block === handler ? error : undefined),
  },
  control: "catch",
  ...PURE,
} satisfies StepDescription<TryStep>;
