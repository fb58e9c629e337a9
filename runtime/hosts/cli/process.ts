import { readFileSync } from "node:fs";
import { relative } from "node:path";
import { messageOf } from "../../core/index.js";
import type { Env } from "../../files/env.js";
import { shortHash } from "../../journal/hash.js";
import { Secrets } from "../../journal/secrets.js";
import { printable } from "../display.js";
import { EXIT, UsageError } from "../exit.js";

/** Sets the process up for a bundle, and exits with the code that `start` returns. An error shows no key of `env`. */
export async function runMain(start: () => Promise<number>, env: Env = process.env): Promise<void> {
  // `locate` reads raw positions, from a stack that is deep enough to reach the emitted code.
  process.setSourceMapsEnabled(false);
  Error.stackTraceLimit = 20;
  // A closed pipe or terminal must not end the run.
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
  try {
    process.exitCode = await start();
  } catch (error) {
    console.error(`error: ${printable(new Secrets(env).mask(messageOf(error)))}`);
    process.exitCode = error instanceof UsageError ? EXIT.usage : EXIT.failed;
  }
}

/** The program's path, and the words that start it. `source` is the YAML file, if `spexc run` started the bundle. */
export function invokedAs(source: string | undefined): { program: string; command: string[] } {
  const program = source ?? relative("", process.argv[1] ?? "");
  return { program, command: source === undefined ? ["node", program] : ["spexc", "run", program] };
}

export function programHash(bundleUrl: string): string {
  return bundleHash(readFileSync(new URL(bundleUrl)));
}

export function bundleHash(text: Buffer): string {
  return shortHash(codeIn(text));
}

/** A bundle's code alone: the comments around it say where the source was, and on which lines. */
export function codeIn(text: Buffer): Buffer {
  return text.subarray(text.indexOf("\n", text.indexOf("\n") + 1), text.lastIndexOf("\n//#"));
}
