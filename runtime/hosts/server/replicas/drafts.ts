/** The draft of a conversation's turn on its way from a worker to the replicas. Only the latest is stored. */

import { join } from "node:path";
import type { Store } from "../../../storage/store.js";
import type { Draft, SendOptions } from "../../chat/index.js";
import { pass } from "../../waits/time.js";
import { DRAFT_MS } from "../chat/feed.js";

type OnDraft = NonNullable<SendOptions["onDraft"]>;

export class StoredDraft {
  private readonly key: string;

  constructor(
    private readonly store: Store,
    conversationFolder: string,
  ) {
    this.key = join(conversationFolder, "draft");
  }

  /** `id` is that of the message which it answers. */
  async read(): Promise<(Draft & { id?: string }) | undefined> {
    const bytes = await this.store.load(this.key);
    return bytes && JSON.parse(bytes.toString());
  }

  /** On a worker: stores the drafts of a message while `send` answers it. */
  async write<T>(id: string | undefined, send: (onDraft: OnDraft) => Promise<T>): Promise<T> {
    const { store, key } = this;
    let latest: Draft | undefined;
    let stored: Draft | undefined;
    // A worker that died may have left one.
    await store.remove(key);
    return await meanwhile(
      send((draft) => (latest = draft)),
      async () => {
        if (latest !== stored) await store.put(key, JSON.stringify({ ...(stored = latest), id }));
      },
    ).finally(() => stored && store.remove(key));
  }

  /** On a replica: shows the drafts of a message until its `reply` has come. */
  async follow<T>(id: string, reply: Promise<T>, onDraft: OnDraft): Promise<T> {
    const none: Draft = { replies: [], held: [], isSure: false };
    let shown = JSON.stringify(none);
    const show = (draft: Draft): void => {
      if (shown !== (shown = JSON.stringify(draft))) onDraft(draft);
    };
    return await meanwhile(reply, async () => {
      const draft = await this.read();
      show(draft?.id === id ? draft : none);
    }).finally(() => show(none));
  }
}

/** Repeats the action until the result has come. A draft that cannot be passed on is no reason to fail a turn. */
async function meanwhile<T>(result: Promise<T>, action: () => Promise<void>): Promise<T> {
  const over = new AbortController();
  const stop = (): void => over.abort();
  void result.then(stop, stop);
  for (await pass(DRAFT_MS, over.signal); !over.signal.aborted; await pass(DRAFT_MS, over.signal))
    await action().catch(() => {});
  return await result;
}
