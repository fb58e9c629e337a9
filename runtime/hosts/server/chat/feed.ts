import { hash } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { historyOf } from "../../chat/history.js";
import type { Chat, Draft } from "../../chat/index.js";
import type { Line, LiveHistory } from "../../chat/lines.js";

/** How soon a turn that another process took is noticed. */
const RECHECK_MS = 2000;
/** How often a draft passes between processes. */
export const DRAFT_MS = 200;

const SOURCES = /\n\n(Sources?): (.+)$/;
/** One of a KB agent's sources that a customer cannot open: an entry of its FAQ, or a file. */
const INTERNAL_SOURCE = /(?<=^|; )(FAQ “.*?”|(?!https?:)[^;]+\.\w+(, (page|row) \d+)?)(; |$)/g;

export interface FeedRequest {
  /** The last line that the caller has. */
  readonly after?: string;
  /** The version that the caller has. */
  readonly version?: string;
  /** How long to wait for another version. */
  readonly seconds: number;
}

/** A chat whose drafts other processes write. */
export interface SharedDrafts {
  draftOf(sender: string): Promise<Draft | undefined>;
}

/** Answers long polls for a chatbot's histories. They are read from the store, so any replica gives the same lines. */
export class HistoryFeed {
  private readonly changes = new EventEmitter().setMaxListeners(0);
  private readonly drafts = new Map<string, readonly string[]>();

  constructor(
    private readonly chat: Chat | (Chat & SharedDrafts),
    private readonly warn: (error: unknown) => void,
  ) {}

  /** Has the sender's waiting polls look at the store at once. */
  notify(sender: string): void {
    this.changes.emit(sender);
  }

  setDraft(sender: string, replies: readonly string[]): void {
    if (replies.length > 0) this.drafts.set(sender, replies);
    else this.drafts.delete(sender);
    this.notify(sender);
  }

  async next(sender: string, request: FeedRequest): Promise<LiveHistory> {
    const store = this.chat.storeOf(sender);
    const end = Date.now() + Math.round(request.seconds * 1000);
    let stamp = await store.stamp();
    let history = await historyOf(store, request.after);
    // A process that stopped has left this turn, and its user is waiting.
    if (history.status === "answering" && !(await store.isLeased())) this.chat.wake(sender).catch(this.warn);
    for (;;) {
      const pause = "draftOf" in this.chat && history.status === "answering" ? DRAFT_MS : RECHECK_MS;
      // This timer does not keep a stopped server alive.
      const signal = AbortSignal.timeout(Math.max(Math.min(pause, end - Date.now()), 0));
      const changed = once(this.changes, sender, { signal }).catch(() => {});
      const latest = await store.stamp();
      if (latest !== stamp) [stamp, history] = [latest, await historyOf(store, request.after)];
      const { lines, isContinuation, status } = history;
      const partial = status === "answering" ? await this.partialOf(sender) : undefined;
      const last = lines.at(-1)?.id ?? (isContinuation ? request.after : null);
      const version = hash("sha256", JSON.stringify([last, status, partial])).slice(0, 16);
      if (version !== request.version || Date.now() >= end)
        return { ...history, lines: lines.map(lineForCustomer), conversation: store.id, partial, version };
      await changed;
    }
  }

  private async partialOf(sender: string): Promise<string | undefined> {
    const { chat } = this;
    const replies = "draftOf" in chat ? (await chat.draftOf(sender))?.replies : this.drafts.get(sender);
    return replies?.map(forCustomer).join("\n\n") || undefined;
  }
}

function lineForCustomer(line: Line): Line {
  return line.from === "bot" ? { ...line, text: forCustomer(line.text) } : line;
}

function forCustomer(reply: string): string {
  return reply.replace(SOURCES, (_, label: string, sources: string) => {
    const rest = sources.replace(INTERNAL_SOURCE, "").replace(/; $/, "");
    return rest && `\n\n${label}: ${rest}`;
  });
}
