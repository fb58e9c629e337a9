import { WORKSPACE } from "../core/index.js";
import { execute, type Execution, type Outcome } from "../sandbox/execute.js";
import type { Call } from "./define.js";

const MAX_SECONDS = 600;

export interface Ran extends Outcome {
  /** Why the command counts as unsuccessful, if it does. */
  readonly problem?: string;
  /** Output as the model may see it, with no path of the host. */
  readonly shown: (text: string) => string;
}

/** Runs a command in the run's sandbox, for no longer than the run allows. */
export async function runCommand(
  call: Call,
  execution: Omit<Execution, "seconds"> & { seconds?: number },
): Promise<Ran> {
  const sandbox = await call.sandbox();
  const seconds = Math.min(execution.seconds ?? Infinity, MAX_SECONDS);
  if (seconds <= 0) throw new Error("timeout must be at least one second");
  const outcome = await execute(sandbox, { ...execution, seconds, signal: call.signal });
  const problem = outcome.hasTimedOut ? `timed out after ${seconds} s` : `exited with code ${outcome.code}`;
  return {
    ...outcome,
    ...(outcome.code !== 0 && { problem }),
    shown: (text) => text.replaceAll(sandbox.root, WORKSPACE),
  };
}
