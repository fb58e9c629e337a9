import type { StepInfo, ToolRequest } from "./host.js";
import type { Run } from "./run.js";

/** Watches a program that was built with probes, for its tests or the studio. `scope` is the id of the iteration or file. */
export interface Probes {
  reached(scope: string, probe: number, watched?: readonly (() => unknown)[]): void;
  /** `result` may be a promise. */
  returned?(scope: string, probe: number, result: unknown): void;
  /** An `on_error` has handled a value's failure, which makes no effect. */
  recovered?(step: string, message: string): void;
  /** `allow` has refused a call, which then makes no effect. */
  refused?(step: StepInfo, request: ToolRequest): void;
}

/** Emitted before each step and at the start of each branch. */
export function reached({ frame, id }: Run, probe: number, watched?: readonly (() => unknown)[]): void {
  frame.shared.probes?.reached(id, probe, watched);
}

/** Emitted around a step's result. */
export function returned<Result>({ frame, id }: Run, probe: number, result: Result): Result {
  frame.shared.probes?.returned?.(id, probe, result);
  return result;
}
