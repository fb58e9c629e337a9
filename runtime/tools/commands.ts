import { posix } from "node:path";
import { WORKSPACE } from "../core/index.js";
import { execute, type Execution, type Outcome } from "../sandbox/execute.js";
import { pathBelow } from "../sandbox/mounts.js";
import type { Call } from "./define.js";

export interface Ran extends Outcome {
  /** Present if the exit code is not zero. */
  readonly problem?: string;
  /** Output as the model may see it, with no path of the host. */
  readonly shown: (text: string) => string;
}

/** Runs a command in the run's sandbox. Any exit code is a result, but running out of time is a failure. */
export async function runCommand(
  call: Call,
  execution: Omit<Execution, "seconds"> & { seconds?: number },
): Promise<Ran> {
  const sandbox = await call.sandbox();
  const seconds = Math.min(execution.seconds ?? Infinity, call.commandSeconds);
  if (seconds <= 0) throw new Error("timeout must be at least one second");
  const cwd = posix.resolve(WORKSPACE, execution.cwd ?? "");
  if (pathBelow(WORKSPACE, cwd) && call.workspace.kindOf(cwd) !== "folder")
    throw new Error(`there is no folder ${cwd}`);

  const outcome = await execute(sandbox, { ...execution, seconds, signal: call.signal });
  const { stdout, stderr, code, hasTimedOut } = outcome;
  if (hasTimedOut) {
    const output = stdout.add(stderr).text;
    throw new Error(`timed out after ${seconds} s${output && `. The output until then:\n${output}`}`);
  }
  return {
    ...outcome,
    ...(code !== 0 && { problem: `exited with code ${code}` }),
    shown: (text) => text.replaceAll(sandbox.root, WORKSPACE),
  };
}
