import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";

export const ROOT = join(import.meta.dirname, "../..");
export const SPEXC = join(ROOT, "dist/compiler/spexc.cjs");

/** How long a test waits for a condition. Only a test that fails ever waits so long. */
export const PATIENCE_MS = 120_000;

/** Keeps the search for a sandbox away from the developer's own Docker engine. */
export const NO_ENGINE = { DOCKER_HOST: `unix://${join(ROOT, "test/support/no-engine.sock")}` };

/** Runs a program with none of the developer's keys. The promise carries the `child`, for tests that signal it. */
export function execute(command, args, { cwd = ROOT, env = {}, stdin = "" } = {}) {
  if (process.env.SPEXC_QUICK) throw new Error("A quick test starts no process. See vitest.config.ts.");
  const { PATH, HOME } = process.env;
  const child = spawn(command, args, {
    cwd,
    env: { PATH, HOME, NO_COLOR: "1", SPEXC_LOG_FORMAT: "text", ...NO_ENGINE, ...env },
  });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"])
    child[name].setEncoding("utf8").on("data", (text) => (output[name] += text));
  child.stdin.on("error", () => {}).end(stdin);
  const ended = new Promise<{ code: number | null; stdout: string; stderr: string }>((resolve, reject) => {
    child.on("error", reject).on("close", (code) => resolve({ code, ...output }));
  });
  return Object.assign(ended, { child, output });
}

/** Waits for the process alone, since a child of its own may hold its output open. */
export async function kill(child) {
  if (child?.kill("SIGKILL")) await once(child, "exit");
}

/** Leaves a test that bundles or starts a process out of `npm run test:quick`. */
export function slow({ skip }) {
  if (process.env.SPEXC_QUICK) skip("not a quick test");
}

/** Skips a test whose outside program is missing, with the reason. Under CI that is a failure. */
export function needs({ skip }, program, isPresent = spawnSync("which", [program]).status === 0) {
  slow({ skip });
  if (isPresent) return;
  if (process.env.CI) throw new Error(`${program} is missing, and CI must have it`);
  skip(`${program} is not installed`);
}
