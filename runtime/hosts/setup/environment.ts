import { statSync } from "node:fs";
import { runVariables } from "../../core/index.js";
import { readEnvFile, type Env } from "../../files/env.js";
import { envFilesOf } from "./private-paths.js";

/** The real environment, and under it `<program>.env` from beside the program, then `.env` from the current folder. */
export function loadEnv(programPath: string, runId: string): Env {
  // Windows spells it `Path`, which only `process.env` itself finds under either name.
  const env: Record<string, string> = {
    ...definedIn({ ...process.env, PATH: process.env["PATH"] }),
    ...runVariables(runId),
  };
  // A folder called `.env` is a Python environment.
  for (const path of envFilesOf(programPath))
    if (statSync(path, { throwIfNoEntry: false })?.isDirectory() === false) readEnvFile(path, env);
  return env;
}

export function definedIn(variables: object): Record<string, string> {
  return Object.fromEntries(Object.entries(variables).filter(([, value]) => typeof value === "string"));
}
