/** Erases conversations. `folder` is their chatbot's key in the store. */

import { join } from "node:path";
import pLimit from "p-limit";
import { JournalError } from "../../journal/lines.js";
import { JOURNAL } from "../../journal/reader.js";
import { Secrets } from "../../journal/secrets.js";
import type { Store } from "../../storage/store.js";
import { AWAITABLE, ConversationStore } from "../chat/store.js";
import { CALLS } from "../run-folders.js";
import { Timers } from "../timers.js";
import { removeEverywhere } from "./runs.js";

const AT_ONCE = 16;

export class ConversationBusy extends Error {
  override name = "ConversationBusy";
}

/**
 * Erases its turns, files, timers and waiting messages, and returns false if there is no such conversation. Its sender's
 * name goes last, so after a crash it can be found and erased again.
 */
export async function eraseConversation(store: Store, folder: string, sender: string): Promise<boolean> {
  const conversation = conversationOf(store, folder, sender);
  if (!(await conversation.exists())) return false;
  const lease = await store.lease(conversation.folder);
  if (!lease) throw new ConversationBusy("the conversation is in the middle of a turn. Try again");
  try {
    await Timers.ofRuns(store, folder).remove(new Set([sender]));
    for (const key of (await inboxOf(store, folder)).get(sender) ?? []) await store.remove(key);
    await removeTurns(store, conversation);
    return true;
  } finally {
    await lease.release();
  }
}

/** Erases those with no turn since `before` that wait for no timer, person, workflow or message, and returns their senders. */
export async function eraseIdleConversations(
  store: Store,
  folder: string,
  before: number,
): Promise<string[]> {
  const inbox = await inboxOf(store, folder);
  const erased = new Set<string>();
  await pLimit(AT_ONCE).map(await ConversationStore.senders(store, folder), async (sender) => {
    const conversation = conversationOf(store, folder, sender);
    if (inbox.has(sender) || !(await isIdle(store, conversation, before))) return;
    const lease = await store.lease(conversation.folder);
    try {
      // It may have had a turn since it was read.
      if (!lease || !(await isIdle(store, conversation, before))) return;
      await removeTurns(store, conversation);
      erased.add(sender);
    } finally {
      await lease?.release();
    }
  });
  await Timers.ofRuns(store, folder).remove(erased, (sender) =>
    conversationOf(store, folder, sender).exists(),
  );
  return [...erased];
}

/** One that cannot be read can never go on. */
async function isIdle(store: Store, conversation: ConversationStore, before: number): Promise<boolean> {
  if (((await conversation.changedAt()) ?? Infinity) > before) return false;
  if ((await store.list(join(conversation.folder, CALLS))).length > 0) return false;
  try {
    for await (const { status, result } of conversation.turns()) {
      if (status === "paused") return false;
      if (result)
        return typeof result.wakeAfter !== "number" && !result.state.handOver && !result.state.background;
    }
  } catch (error) {
    if (!(error instanceof JournalError)) throw error;
  }
  return true;
}

function conversationOf(store: Store, folder: string, sender: string): ConversationStore {
  return new ConversationStore(store, folder, sender, new Secrets({}));
}

/** Oldest first, and each journal before its result, so that what a crash leaves is still a conversation. */
async function removeTurns(store: Store, conversation: ConversationStore): Promise<void> {
  const names = (await store.list(conversation.folder)).filter((name) => name !== "sender");
  for (const name of names) {
    if (/^\d+$/.test(name)) await store.remove(join(conversation.folder, name, JOURNAL));
    await store.remove(join(conversation.folder, name));
  }
  for (const awaited of AWAITABLE) await conversation.note(awaited, false);
  await removeEverywhere(store, conversation.folder);
}

/** The keys of the messages that a server has taken from a chat service and not finished with, by sender. */
async function inboxOf(store: Store, folder: string): Promise<Map<string, string[]>> {
  const keys = new Map<string, string[]>();
  for (const name of await store.list(join(folder, "inbox"))) {
    const key = join(folder, "inbox", name);
    const bytes = name.endsWith(".json") && (await store.load(key));
    const sender: string | undefined = bytes ? JSON.parse(bytes.toString()).sender : undefined;
    if (sender !== undefined) keys.set(sender, [...(keys.get(sender) ?? []), key]);
  }
  return keys;
}
