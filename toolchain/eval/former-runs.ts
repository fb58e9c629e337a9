/**
 * A run's folder is named by a hash of the program's emitted code, and spexc 0.1.0 emitted other code for the same
 * source. This finds its runs again, so that an upgrade pays for no call twice.
 */

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { resolve, toJson, type Definition, type Environment } from "../../runtime/core/index.js";
import { runsIn } from "../../runtime/hosts/run-folders.js";
import { runWorkflow } from "../../runtime/hosts/run/index.js";
import { isRun, readRun } from "../../runtime/journal/index.js";
import { localStore } from "../../runtime/storage/folder.js";
import type { Arm } from "./arms.js";
import type { Job, Runner } from "./runner.js";

const UPGRADE = "upgrade.json";

/**
 * The hash that 0.1.0 had for this program, if it ran in this folder. The first program to run here after it is assumed
 * to be the same one. That is recorded, so that a later edit of the program's functions runs everything again.
 */
export async function formerHashOf(program: string, folder: string): Promise<string | undefined> {
  const key = join(folder, UPGRADE);
  const recorded = await localStore.load(key);
  if (recorded) return JSON.parse(recorded.toString())[program];
  const runDirs = await runsIn(localStore, join(folder, "runs"));
  let latest: { date: string; hash: string } | undefined;
  for (const runDir of runDirs) {
    // A damaged journal is reported when its item is reached.
    const { date = "", setup } = (await readRun(localStore, runDir).catch(() => undefined)) ?? {};
    if (setup?.marks && setup.program !== "cot" && date > (latest?.date ?? ""))
      latest = { date, hash: setup.program };
  }
  if (runDirs.length > 0) await localStore.put(key, JSON.stringify({ [program]: latest?.hash }));
  return latest?.hash;
}

/** The arm's definition as 0.1.0 had it, for naming its folders. Its ReAct baseline set no `contextThreshold`. */
export function formerDefinition(
  { mode, workflow: { definition } }: Arm,
  environment: Environment,
): Definition {
  if (mode !== "react") return definition;
  const { contextThreshold: _, ...config } = resolve(definition.config ?? {}, environment);
  return { ...definition, config };
}

/** Whether an offline replay makes every call that the job's run recorded, and reaches its result if it had one. */
export async function isReproducible(
  runner: Runner,
  { workflow, program, runId, runDir }: Job,
): Promise<boolean> {
  if (!(await isRun(localStore, runDir))) return false;
  const scratch = mkdtempSync(join(tmpdir(), "spexc-replay-"));
  try {
    const options = { runDir: scratch, replay: { runDir }, offline: true, program, runId };
    const {
      reused,
      status,
      recordedResult = null,
    } = await runWorkflow(workflow, { ...options, ...runner.host });
    const { effects, end } = await readRun(localStore, runDir);
    const calls = [...effects.values()].filter(({ kind }) => kind === "model" || kind === "tool");
    const hasSameResult = status === "done" && toJson(recordedResult) === toJson(end?.result ?? null);
    return reused === calls.length && (end?.status !== "done" || hasSameResult);
  } catch {
    // The replay could not start, as when the workflow has a new input.
    return false;
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
