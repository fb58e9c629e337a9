import type { StepBase } from "../step.js";
import type { StepDescription } from "./description.js";

export interface BreakStep extends StepBase {
  readonly kind: "break";
}

export const BREAK = {
  operands: () => [],
  mapData: null,
  target: null,
  blocks: null,
  modules: null,
  control: "break",
  effect: "none",
  canSuspend: false,
} satisfies StepDescription<BreakStep>;
