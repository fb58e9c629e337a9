import type { StepBase } from "../step.js";
import { PURE, type StepDescription } from "./description.js";

export interface ContinueStep extends StepBase {
  readonly kind: "continue";
}

export const CONTINUE = {
  operands: () => [],
  mapData: null,
  target: null,
  blocks: null,
  control: "continue",
  ...PURE,
} satisfies StepDescription<ContinueStep>;
