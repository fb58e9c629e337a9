import type { Env } from "../../runtime/files/env.js";
import { runMain } from "../../runtime/hosts/cli/process.js";
import { printable } from "../../runtime/hosts/display.js";
import { loadEnv } from "../../runtime/hosts/setup/environment.js";
import { Secrets } from "../../runtime/journal/secrets.js";

export interface Service {
  readonly env: Env;
  log(this: void, message: string): void;
}

/** Runs a command that serves programs in this process. Neither its log nor its last error shows a key. */
export function runService(start: (service: Service) => Promise<number>): Promise<void> {
  const env = loadEnv("", "");
  const secrets = new Secrets(env);
  return runMain(
    () => start({ env, log: (message) => console.error(printable(secrets.mask(message))) }),
    env,
  );
}
