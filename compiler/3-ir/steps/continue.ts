import type { StepBase } from "../step.js";
import type { StepDescription } from "./description.js";

export interface ContinueStep extends StepBase {
  readonly kind: "continue";
}

export const CONTINUE = {
  operands: () => [],
  mapData: null,
  target: null,
  blocks: null,
  modules: null,
  control: "continue",
  effect: "none",
  canSuspend: false,
} satisfies StepDescription<ContinueStep>;
