import type { EvalFlags } from "../eval/flags.js";

export const PARTS = ["instruction", "examples", "model"] as const;
export type Part = (typeof PARTS)[number];

export interface OptimizeFlags extends EvalFlags {
  readonly validation?: string;
  readonly test?: string;
  readonly seed?: number;
  readonly search?: readonly Part[];
  readonly maxExamples?: number;
  readonly reflectionModel?: string;
  readonly write?: boolean;
}
