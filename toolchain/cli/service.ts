import type { Env } from "../../runtime/files/env.js";
import { runMain } from "../../runtime/hosts/cli/process.js";
import { printable } from "../../runtime/hosts/display.js";
import type { Log } from "../../runtime/hosts/server/served.js";
import { loadEnv } from "../../runtime/hosts/setup/environment.js";
import { Secrets } from "../../runtime/journal/secrets.js";

/** Runs a command that serves programs in this process. Neither its log nor its last error shows a key. */
export function runService(start: (env: Env, log: Log) => Promise<number>): Promise<void> {
  const env = loadEnv("", "");
  const secrets = new Secrets(env);
  return runMain(() => start(env, (message) => console.error(printable(secrets.mask(message)))), env);
}
