import { posix } from "node:path";
import { LostResult, WORKSPACE } from "../core/index.js";
import { Clipped, type Clip } from "../sandbox/clipped.js";
import { execute, type Execution, type Outcome } from "../sandbox/execute.js";
import { pathBelow } from "../sandbox/mounts.js";
import type { Call } from "./define.js";

/** For output that goes to the program. Past the limit the call fails. */
const WHOLE: Clip = { limit: 8_000_000, head: 0, tail: 20_000 };

interface CommandResult extends Outcome {
  /** Present if the exit code is not zero. */
  readonly problem?: string;
  /** Output as the model may see it, with no path of the host. */
  readonly shown: (text: string) => string;
}

/** Runs a command in the run's sandbox. Any exit code is a result, but running out of time is a failure. */
export async function runCommand(
  call: Call,
  execution: Omit<Execution, "seconds"> & { seconds?: number },
): Promise<CommandResult> {
  const sandbox = await call.sandbox();
  const seconds = Math.min(execution.seconds ?? Infinity, call.commandSeconds);
  if (seconds <= 0) throw new Error("timeout must be at least one second");
  const cwd = posix.resolve(WORKSPACE, execution.cwd ?? "");
  if (pathBelow(WORKSPACE, cwd) && call.workspace.kindOf(cwd) !== "folder")
    throw new Error(`there is no folder ${cwd}`);

  const clip = call.fullOutput && execution.clip ? WHOLE : execution.clip;
  const outcome = await execute(sandbox, { ...execution, clip, seconds, signal: call.signal });
  const { stdout, stderr, code, hasTimedOut } = outcome;
  if (hasTimedOut) {
    const whole = stdout.add(stderr);
    const output = execution.clip ? new Clipped(execution.clip).add(whole).text : whole.text;
    throw new LostResult(`timed out after ${seconds} s${output && `. The output until then:\n${output}`}`);
  }
  if (clip === WHOLE && stdout.length + stderr.length > WHOLE.limit)
    throw new LostResult(
      `the command ran, but printed more than ${WHOLE.limit} characters. Have it write to a file`,
      "done",
    );
  return {
    ...outcome,
    ...(code !== 0 && { problem: `exited with code ${code}` }),
    shown: (text) => text.replaceAll(sandbox.root, WORKSPACE),
  };
}
