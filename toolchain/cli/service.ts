import { messageOf } from "../../runtime/core/index.js";
import type { Env } from "../../runtime/files/env.js";
import { runMain } from "../../runtime/hosts/cli/process.js";
import { EXIT, UsageError } from "../../runtime/hosts/exit.js";
import { openLog } from "../../runtime/hosts/server/log.js";
import type { Log } from "../../runtime/hosts/server/served.js";
import { loadEnv } from "../../runtime/hosts/setup/environment.js";

/** Runs a command that serves programs in this process. Its last error goes to its log. */
export function runService(start: (env: Env, log: Log) => Promise<number>): Promise<void> {
  const env = loadEnv("", "");
  return runMain(async () => {
    const log = openLog(env, process.stderr);
    return await start(env, log).catch((error: unknown) => {
      log(`error: ${messageOf(error)}`);
      return error instanceof UsageError ? EXIT.usage : EXIT.failed;
    });
  }, env);
}
