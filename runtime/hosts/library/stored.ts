/** What an application does with stored runs, beside running them. */

import { join } from "node:path";
import { localStore } from "../../storage/folder.js";
import { ageIn } from "../retention/age.js";
import { pruneRuns, type Pruned } from "../retention/runs.js";
import { runsFolderOf } from "../run-folders.js";
import { summariesIn, type Summary, type Unreadable } from "../run-summary.js";
import type { FolderOptions, PruneOptions } from "./options.js";

/** Its time is that of the last pruning by any instance. */
const PRUNED = ".pruned";
const PRUNING_INTERVAL_MS = 3_600_000;

/** The runs in a folder, oldest first, and then those that cannot be read. */
export async function listRuns(options: FolderOptions = {}): Promise<(Summary | Unreadable)[]> {
  const { store = localStore, folder = runsFolderOf(store) } = options;
  const { summaries, damaged } = await summariesIn(store, folder);
  return [...summaries, ...damaged];
}

/** Removes old runs, with their files, events and timers. */
export async function prune(options: PruneOptions): Promise<Pruned[]> {
  const { store = localStore, folder = runsFolderOf(store), olderThan, ...rest } = options;
  return await pruneRuns(store, folder, { ...rest, olderThan: ageIn(olderThan, "olderThan") });
}

/** Pruning looks at every run, so it is done at most once an hour, or once in `keep` if that is shorter. */
export async function keepOnly(keep: string, { store, folder }: Required<FolderOptions>): Promise<void> {
  const olderThan = ageIn(keep, "keep");
  const last = await store.stat(join(folder, PRUNED));
  if (last && Date.now() - last.modifiedAt < Math.min(PRUNING_INTERVAL_MS, olderThan * 1000)) return;
  await store.put(join(folder, PRUNED), "");
  await pruneRuns(store, folder, { olderThan });
}
