/** Removes old runs from a folder of runs. */

import { basename, join } from "node:path";
import pLimit from "p-limit";
import { JournalError } from "../../journal/lines.js";
import { isRun, JOURNAL, readRun, RESULT } from "../../journal/reader.js";
import { FILES } from "../../journal/versions.js";
import { localStore } from "../../storage/folder.js";
import { localDirOf, type Store } from "../../storage/store.js";
import { UsageError } from "../exit.js";
import { OWNER } from "../run/folder.js";
import { PROGRAMS, RECORD, runsFolderOf, TIME_IN_ID } from "../run-folders.js";
import { summaryOf } from "../run-summary.js";
import { Timers } from "../timers.js";

const FINISHED = ["done", "partial", "failed"] as const;
const PRUNABLE = [...FINISHED, "paused", "interrupted", "crashed", "unreadable"] as const;
/** What a run keeps in its folder. */
const OWN_NAMES = new Set([
  JOURNAL,
  RESULT,
  FILES,
  PROGRAMS,
  "events",
  "children",
  "workspace",
  "sandbox-tmp",
  "temporal.json",
]);
/** Holds a marker for each run whose removal has begun and not finished. */
const REMOVALS = ".removing";
const AT_ONCE = 16;

export interface Pruning {
  /** In seconds, since the run last wrote anything. */
  readonly olderThan: number;
  /** Those that have finished, if absent. A run that a process is running is never removed. */
  readonly statuses?: readonly string[];
  readonly dryRun?: boolean;
}

export interface Pruned {
  readonly runDir: string;
  readonly status: string;
  /** Why it stays, although it is old enough and has one of the statuses. */
  readonly reason?: string;
}

export async function pruneRuns(store: Store, folder: string, pruning: Pruning): Promise<Pruned[]> {
  const { olderThan, statuses = FINISHED, dryRun } = pruning;
  const unknown = statuses.find((status) => !PRUNABLE.some((each) => each === status));
  if (unknown !== undefined)
    throw new UsageError(`a status must be one of ${PRUNABLE.join(", ")}, but it is "${unknown}"`);
  const before = Date.now() - olderThan * 1000;
  const removed = new Set<string>();

  const examine = async (name: string, isOwnLease: boolean): Promise<Pruned | undefined> => {
    const runDir = join(folder, name);
    const stats = await store.stat(join(runDir, JOURNAL));
    if (!stats || stats.modifiedAt > before) return undefined;
    const status = await statusOf(store, runDir, isOwnLease);
    return statuses.includes(status)
      ? { runDir, status, reason: await obstacle(store, folder, name) }
      : undefined;
  };
  const prune = async (name: string): Promise<Pruned | undefined> => {
    const found = await examine(name, false);
    if (!found || found.reason || dryRun) return found;
    const lease = await store.lease(found.runDir);
    try {
      // It may have been resumed since it was read.
      const still = lease && (await examine(name, true));
      if (!still || still.reason) return still;
      await store.put(join(folder, REMOVALS, name), "");
      await store.remove(join(still.runDir, JOURNAL));
      await finishRemoval(store, folder, name);
      removed.add(name);
      return still;
    } finally {
      await lease?.release();
    }
  };

  if (!dryRun) await removeLeftovers(store, folder);
  const pruned = await pLimit(AT_ONCE).map(await store.list(folder), prune);
  await Timers.ofRuns(store, folder).remove(removed, (name) => isRun(store, join(folder, name)));
  return pruned.filter((each) => each !== undefined);
}

/** Removes a key from the store, and this machine's files for it. */
export async function removeEverywhere(store: Store, key: string): Promise<void> {
  await store.remove(key);
  await localStore.remove(localDirOf(store, key));
}

async function statusOf(store: Store, runDir: string, isOwnLease: boolean): Promise<string> {
  try {
    const { status } = await summaryOf(store, runDir, await readRun(store, runDir));
    return isOwnLease && status === "running" ? "crashed" : status;
  } catch (error) {
    if (error instanceof JournalError) return "unreadable";
    throw error;
  }
}

/** `--run-dir` may name a folder with other things in it. */
async function obstacle(store: Store, folder: string, name: string): Promise<string | undefined> {
  const names = await store.list(join(folder, name));
  // No later server reads the runs of `serve --mcp`.
  if (names.includes(RECORD))
    return basename(folder) === "mcp"
      ? undefined
      : "it is a server's run, which `spexc serve --keep` removes";
  if (store.localFolder !== undefined || folder === runsFolderOf(store) || TIME_IN_ID.test(name)) return;
  const other = names.find((each) => !OWN_NAMES.has(each));
  return other && `its folder also holds ${other}`;
}

async function finishRemoval(store: Store, folder: string, name: string): Promise<void> {
  if (!(await isRun(store, join(folder, name)))) await removeEverywhere(store, join(folder, name));
  await store.remove(join(folder, REMOVALS, name));
}

/** What a crash has left, and this machine's workspaces of runs that another machine has removed. */
async function removeLeftovers(store: Store, folder: string): Promise<void> {
  const local = store.localFolder === undefined ? [] : await localStore.list(localDirOf(store, folder));
  const unfinished = await store.list(join(folder, REMOVALS));
  for (const name of unfinished)
    await whileLeased(store, join(folder, name), () => finishRemoval(store, folder, name));
  for (const name of local) {
    const runDir = join(folder, name);
    const localDir = localDirOf(store, runDir);
    const owner = await localStore.load(join(localDir, OWNER));
    if (String(owner) !== store.location || (await isRun(store, runDir))) continue;
    if (!(await store.isLeased(runDir))) await localStore.remove(localDir);
  }
}

async function whileLeased(store: Store, key: string, action: () => Promise<void>): Promise<void> {
  const lease = await store.lease(key);
  if (lease) await action().finally(() => lease.release());
}
