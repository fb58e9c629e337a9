import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { PATIENCE_MS } from "../../../support/processes.js";
import { project } from "../../../support/project.js";
import { NO_SERVICES } from "../../../support/services.js";
import { eventually } from "../../../support/waiting.js";

/** Many runs are followed at once, so they ask less often than `eventually` does. */
export const POLL_MS = 200;

/** One process of a set-up. Exactly one of them listens. */
export interface Role {
  readonly args: readonly string[];
  readonly ready: RegExp;
  readonly env?: object;
}

/** The processes of a set-up, each of which is started again after it is stopped. */
export async function startCluster(context, files, roles: readonly Role[], envFor) {
  const folder = project(context, { ...files, ".tmp/.keep": "" });
  /** By number. */
  const processes = [];
  const current = [];
  let url;

  async function launch(slot) {
    const number = processes.push(undefined) - 1;
    // A process that is killed leaves its scratch folders behind.
    const own = { SPEXC_LOG_FORMAT: "text", TMPDIR: folder.path(".tmp"), ...roles[slot].env };
    const env = { ...NO_SERVICES, ...own, ...(await envFor(number)) };
    const ended = folder.spexc(roles[slot].args, { env });
    processes[number] = { slot, ended, wasKilled: false };
    current[slot] = number;
    await eventually(() => expect(ended.output.stderr).toMatch(roles[slot].ready));
    const [, port] = /Listening on .*:(\d+)/.exec(ended.output.stderr) ?? [];
    if (port) url = `http://127.0.0.1:${port}`;
  }

  /** Resolves once the process has ended. */
  async function stop(number, signal) {
    const process = processes[number];
    process.wasKilled = signal === "SIGKILL";
    process.ended.child.kill(signal);
    const { code, stderr } = await process.ended;
    if (!process.wasKilled) expect(code, stderr).toBe(0);
  }

  await Promise.all(roles.map((_, slot) => launch(slot)));
  return {
    ...folder,
    stop,
    restart: (number) => launch(processes[number].slot),
    running: () => [...current],
    wasKilled: (number) => processes[number].wasKilled,
    log: () => processes.map(({ ended }) => ended.output.stderr).join(""),

    /** As a client does, it sends the request again until some server answers. */
    request: async (method, path, body?, key?) => {
      for (const began = Date.now(); ; await sleep(POLL_MS)) {
        try {
          const headers = key ? { "idempotency-key": key } : {};
          const response = await fetch(url + path, { method, headers, body: JSON.stringify(body) });
          return { status: response.status, body: JSON.parse((await response.text()) || "{}") };
        } catch (error) {
          if (Date.now() - began > PATIENCE_MS) throw error;
        }
      }
    },
  };
}
