import type { StepBase, Target } from "../step.js";
import { PURE, type StepDescription } from "./description.js";

/** Reads the clock, for the `now()` and `today()` of the step after it. Expressions stay pure. */
export interface NowStep extends StepBase {
  readonly kind: "now";
  readonly target: Target;
}

export const NOW = {
  operands: () => [],
  mapData: null,
  target: ({ target }) => target,
  blocks: null,
  control: "next",
  ...PURE,
  effect: "ordered",
} satisfies StepDescription<NowStep>;
