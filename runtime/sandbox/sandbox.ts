import type { Readable, Writable } from "node:stream";
import type { Env } from "../files/env.js";
import type { Mount } from "./mounts.js";
import type { Settings } from "./settings.js";

export const SANDBOX_KINDS = ["docker", "bubblewrap", "none"] as const;
export type SandboxKind = (typeof SANDBOX_KINDS)[number];

/** Where code that a model wrote runs. It supplies processes, and they share the workspace's files with the host. */
export interface Sandbox {
  readonly kind: SandboxKind;
  /** The host folder that is the workspace. */
  readonly workspace: string;
  /** Where processes find that folder: `/workspace`, unless they run on the host. */
  readonly root: string;
  /** The path of a program inside the sandbox, if it has that program. */
  which(program: string): Promise<string | undefined>;
  /** Starts a process, which may live as long as the sandbox. Whatever it starts in turn ends with it. */
  start(command: Command): Promise<Process>;
  /** Ends every process. */
  close(): Promise<void>;
}

export interface Command {
  readonly argv: readonly string[];
  /** Added to the few variables that every process has. */
  readonly env?: Readonly<Record<string, string>>;
  /** How many bytes will be written to its input, if that is known. */
  readonly inputBytes?: number;
}

export interface Process {
  readonly stdin: Writable;
  readonly stdout: Readable;
  readonly stderr: Readable;
  /** The exit code, or 128 plus the signal's number. It comes once `stdout` and `stderr` have been read to their ends. */
  readonly exited: Promise<number>;
  /** Ends the process and all its descendants. */
  kill(): Promise<void>;
}

export interface SandboxOptions extends Settings {
  readonly workspace: string;
  /** The host folder to have as `/tmp`, which is made on first use and left in place. */
  readonly tmp?: string;
  readonly mounts: readonly Mount[];
  /** Host paths that stay hidden even where a folder around them is visible. */
  readonly secrets: readonly string[];
  readonly allowNetwork: boolean;
  /** The host's variables. They say where programs and engines are, and none is passed inside. */
  readonly env: Env;
  notify(message: string): void;
}

/** What every process finds in its environment, whatever the sandbox. */
export const BASE_ENV = {
  LANG: "C.UTF-8",
  TERM: "dumb",
  PAGER: "cat",
  PYTHONDONTWRITEBYTECODE: "1",
  // Without it, what a program printed before its time ran out would be lost.
  PYTHONUNBUFFERED: "1",
  // The order of a printed set must not differ from run to run.
  PYTHONHASHSEED: "0",
} as const;

/**
 * Gives a program two extra pipes, as Chromium's `--remote-debugging-pipe` wants them: it reads the process's `stdin` as
 * descriptor 3 and writes its `stdout` as descriptor 4, and its own output goes to `stderr`. Docker has no further streams.
 */
export function withExtraPipes(argv: readonly string[]): string[] {
  return ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >&2', "sh", ...argv];
}
