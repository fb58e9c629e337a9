import type { StepBase } from "../step.js";
import { PURE, type StepDescription } from "./description.js";

export interface BreakStep extends StepBase {
  readonly kind: "break";
}

export const BREAK = {
  operands: () => [],
  mapData: null,
  target: null,
  blocks: null,
  control: "break",
  ...PURE,
} satisfies StepDescription<BreakStep>;
