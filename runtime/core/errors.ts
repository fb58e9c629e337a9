import type { StepInfo, ToolError } from "./host.js";
import { ValueError } from "./values/value.js";

/** Where the emitted code stood. A host with the source map turns it into a YAML position. */
export interface CallSite {
  readonly stack?: string;
}

/** A step that went wrong. `retry` and `on_error` can handle it; otherwise it ends the run. */
export class StepFailure extends Error {
  override name = "StepFailure";

  constructor(
    /** For a value that failed between steps, this is the call or run around it. */
    readonly step: StepInfo,
    readonly site: CallSite,
    cause: unknown,
  ) {
    super(messageOf(cause), { cause });
  }
}

/** The id of the step, or for a value that failed between steps, of the innermost iteration or call that is known. */
export function failedStepOf({ step, cause }: StepFailure): string | undefined {
  return (cause instanceof ValueError && cause.iteration) || step.id || undefined;
}

/** Ends the run from outside the workflow, so no `retry` or `on_error` sees it. */
export class Interruption extends Error {
  override name = "Interruption";
}

/** The run waits for something, such as an answer, and can be resumed. */
export class Paused extends Interruption {
  override name = "Paused";
}

/** A pause in a `wait` step. */
export class Sleeping extends Paused {}

/** Ends a step with an empty result, so that a host can see which requests follow it. */
export class Skipped extends Interruption {}

/** Unwinds a branch whose sibling has failed. */
export class Abandoned extends Interruption {
  override name = "Abandoned";
}

/** A model's server gave no reply, which may have nothing to do with the request. */
export class NoReply extends Error {
  /** Whether every request would fail in this way. */
  readonly isGeneral: boolean = false;
}

/** A tool's call failed, though the tool has acted or may have. It is not made again unless a person says so. */
export class LostResult extends Error {
  constructor(
    message: string,
    readonly outcome: NonNullable<ToolError["outcome"]> = "unknown",
  ) {
    super(message);
  }
}

export function toolErrorOf(error: unknown): ToolError {
  return { error: messageOf(error), ...(error instanceof LostResult && { outcome: error.outcome }) };
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function hasCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof Error && "code" in error && codes.includes(String(error.code));
}
