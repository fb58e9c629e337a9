import { posix } from "node:path";
import type { Readable } from "node:stream";
import { timerMs, WORKSPACE } from "../core/index.js";
import { Clipped, type Clip } from "./clipped.js";
import type { Command, Sandbox } from "./sandbox.js";

/** The exit code of a command whose time ran out, as with `timeout`. */
const TIMED_OUT = 124;
const DEFAULT_CLIP: Clip = { limit: 100_000, head: 40_000, tail: 40_000 };

export interface Execution extends Command {
  /** Absolute, or from the workspace. */
  readonly cwd?: string;
  readonly input?: string;
  readonly seconds: number;
  readonly clip?: Clip;
  readonly signal?: AbortSignal;
}

export interface Outcome {
  readonly stdout: Clipped;
  readonly stderr: Clipped;
  readonly code: number;
  readonly hasTimedOut: boolean;
}

/** Runs a command to its end. When its time is up or `signal` aborts, its whole process tree is killed. */
export async function execute(sandbox: Sandbox, execution: Execution): Promise<Outcome> {
  const { argv, env, cwd, input = "", seconds, clip = DEFAULT_CLIP, signal } = execution;
  signal?.throwIfAborted();
  const inFolder = cwd
    ? ["sh", "-c", 'cd "$1" && shift && exec "$@"', "sh", posix.resolve(WORKSPACE, cwd)]
    : [];
  const bytes = Buffer.from(localised(sandbox, input));
  const child = await sandbox.start({
    argv: [...inFolder, ...argv].map((each) => localised(sandbox, each)),
    env,
    inputBytes: bytes.length,
  });
  const [stdout, stderr] = [collect(child.stdout, clip), collect(child.stderr, clip)];
  child.stdin.end(bytes);

  let hasTimedOut = false;
  const stop = (): void => void child.kill();
  const timer = setTimeout(() => {
    hasTimedOut = true;
    stop();
  }, timerMs(seconds));
  if (signal?.aborted) stop();
  signal?.addEventListener("abort", stop);
  try {
    const code = await child.exited;
    signal?.throwIfAborted();
    return { stdout, stderr, code: hasTimedOut ? TIMED_OUT : code, hasTimedOut };
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", stop);
  }
}

/** The host has no `/workspace`, so with no sandbox a command gets the real folder in its place. */
export function localised({ root }: Sandbox, text: string): string {
  return root === WORKSPACE ? text : text.replaceAll(/(?<![\w./~}-])\/workspace(?![\w-])/g, () => root);
}

function collect(stream: Readable, clip: Clip): Clipped {
  const text = new Clipped(clip);
  stream.setEncoding("utf8").on("data", (chunk: string) => text.add(chunk));
  return text;
}
