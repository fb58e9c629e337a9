import { randomUUID } from "node:crypto";
import { dirname, join } from "node:path";
import { isSpecialOnWindows } from "../files/portable.js";
import { isRun, JOURNAL } from "../journal/reader.js";
import type { Store } from "../storage/store.js";
import { UsageError } from "./exit.js";

/** Where runs are kept unless `--run-dir` says otherwise. */
export const RUNS = join(".spexc", "runs");

/** A server's record of a run, beside its journal. */
export const RECORD = "served.json";
/** In the folder of a run or a conversation: what replicas have left for its worker to do. */
export const CALLS = "calls";

/** In a run's folder: the source of each program that has run it. */
export const PROGRAMS = "programs";

export function programKey(runDir: string, hash: string): string {
  return join(runDir, PROGRAMS, `${hash}.json`);
}

/** Where `spexc run` leaves the source for the bundle that it starts. */
export function programCopyBeside(bundle: string): string {
  return `${bundle}.json`;
}

/** A store that the user names has its runs at the top. */
export function runsFolderOf({ localFolder }: Store): string {
  return localFolder === undefined ? RUNS : ".";
}

/** How `newRunId` ends an id. */
export const TIME_IN_ID = /_\d{8}-\d{6}-\w+$/;

/** Where a chatbot's conversations are kept unless `--run-dir` says otherwise. */
export function chatFolder(chatbot: string): string {
  return join(".spexc", "chats", safeName(chatbot));
}

/** It names the run's folder too. Those of one workflow sort by their time. */
export function newRunId(workflow: string): string {
  const time = new Date()
    .toISOString()
    .replace(/[-:]/g, "")
    .replace("T", "-")
    .replace(/\.(\d+)Z/, "-$1");
  return `${safeName(workflow)}_${time}${randomUUID().slice(0, 4)}`;
}

export async function runsIn(store: Store, folder: string): Promise<string[]> {
  const runDirs = (await store.list(folder)).map((name) => join(folder, name));
  const areRuns = await Promise.all(runDirs.map((runDir) => isRun(store, runDir)));
  return runDirs.filter((_, index) => areRuns[index]);
}

export async function latestRun(
  store: Store,
  workflow: string,
  holdsRun: typeof isRun = isRun,
): Promise<string> {
  const runs = runsFolderOf(store);
  const names = (await store.list(runs)).filter(
    (name) => name.replace(TIME_IN_ID, "") === safeName(workflow),
  );
  for (const name of names.toReversed()) if (await holdsRun(store, join(runs, name))) return join(runs, name);
  throw new UsageError(`there is no run of ${workflow} in ${store.location || runs} to resume`);
}

/** A run is named by its folder, by its journal or AgentSPEX's trace in that folder, or by its id. */
export async function findRun(store: Store, named: string): Promise<string> {
  for (const runDir of [
    named,
    ...(named.endsWith(".jsonl") ? [dirname(named)] : []),
    join(runsFolderOf(store), named),
  ])
    if (await isRun(store, runDir)) return runDir;
  if (store.location) throw new UsageError(`there is no run ${named} in ${store.location}`);
  throw new UsageError(`there is no run in ${named}: it has no ${JOURNAL}`);
}

/** A name for a folder on any system, with room in its 255 bytes for a time after it. */
export function safeName(name: string): string {
  // Compiling the Unicode classes takes a millisecond, which most names do not need.
  const cleaned = /^[\w-]*$/.test(name) ? name : name.normalize().replace(/[^\p{L}\p{M}\p{N}_-]+/gu, "_");
  const safe = Array.from(cleaned).slice(0, 56).join("");
  return isSpecialOnWindows(safe) ? `${safe}_` : safe;
}
