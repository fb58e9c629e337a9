/** What an application does with stored runs, beside running them. */

import { join } from "node:path";
import { localStore } from "../../storage/folder.js";
import { ageIn } from "../retention/age.js";
import * as conversations from "../retention/conversations.js";
import { pruneRuns, type Pruned } from "../retention/runs.js";
import { chatFolder, runsFolderOf } from "../run-folders.js";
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

/**
 * Erases a chatbot's conversation, with its files and timers. Returns false if there is none, and throws during a turn.
 * `folder` holds the chatbot's conversations, and is `.spexc/chats/CHATBOT` if absent.
 */
export function eraseConversation(
  chatbot: string,
  sender: string,
  { store = localStore, folder = chatFolder(chatbot) }: FolderOptions = {},
): Promise<boolean> {
  return conversations.eraseConversation(store, folder, sender);
}

/** Pruning looks at every run, so it is done at most once an hour, or once in `keep` if that is shorter. */
export async function keepOnly(keep: string, { store, folder }: Required<FolderOptions>): Promise<void> {
  const olderThan = ageIn(keep, "keep");
  const last = await store.stat(join(folder, PRUNED));
  if (last && Date.now() - last.modifiedAt < Math.min(PRUNING_INTERVAL_MS, olderThan * 1000)) return;
  await store.put(join(folder, PRUNED), "");
  await pruneRuns(store, folder, { olderThan });
}
