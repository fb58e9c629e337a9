import type { LiveHistory } from "../../../../chat/lines.js";
import type { Message } from "./api.js";

/** A message of this tab that the history does not have. */
export interface Outgoing extends Message {
  /** It is `answered` or `unknown` when its request has ended, until the server says whether it was taken. */
  readonly state: "sending" | "answered" | "unknown" | "unsent";
  /** What to tell the customer if it is `unsent`. */
  readonly reason?: string;
}

/** What a tab keeps over a reload. It has no line of the conversation. */
export interface TabState {
  readonly draft: string;
  readonly outgoing?: Outgoing;
  /** The last line that the draft can be an answer to. */
  readonly seen: string | null;
  /** The last line that has been on the screen. */
  readonly read?: string | null;
  /** The last line of the latest close, at which the rest of this was cleared. */
  readonly closedAt?: string | null;
}

/** Why the page cannot show a conversation. */
export type Denial = "expired" | "invalid" | "missing" | "unknown";

export interface ChatState extends TabState {
  /** Absent until the server has answered. */
  readonly history?: LiveHistory;
  readonly denial?: Denial;
  readonly isDisconnected?: boolean;
  /** Present from the request for a greeting until the history is read after it. */
  readonly greeting?: "asked" | "answered";
}

export function lastIdOf(history: LiveHistory | undefined): string | null {
  return history?.lines.at(-1)?.id ?? null;
}

export function isAwaitingReply({ history, greeting, outgoing }: ChatState): boolean {
  const isSending = outgoing?.state === "sending" || outgoing?.state === "answered";
  return history?.status === "answering" || greeting !== undefined || isSending;
}

/** No message is queued: it would answer a reply that the customer has not seen. */
export function canSend(state: ChatState): boolean {
  return state.history !== undefined && !isAwaitingReply(state) && state.outgoing?.state !== "unknown";
}

export function unreadIn({ history, read }: ChatState): number {
  const lines = history?.lines ?? [];
  return lines.slice(lines.findIndex(({ id }) => id === read) + 1).filter(({ from }) => from !== "user")
    .length;
}

/** The state once the server has given these lines. */
export function withHistory(state: ChatState, given: LiveHistory): ChatState {
  const lines = [...(given.isContinuation ? (state.history?.lines ?? []) : []), ...given.lines];
  const history = { ...given, lines };
  const last = lastIdOf(history);
  const { outgoing, read = last } = state;
  const isTaken = outgoing !== undefined && lines.some(({ messageId }) => messageId === outgoing.id);
  const next: ChatState = {
    ...state,
    history,
    read,
    isDisconnected: false,
    outgoing: isTaken ? undefined : outgoing,
    greeting: state.greeting === "asked" && history.status === state.history?.status ? "asked" : undefined,
  };
  // What the customer wrote before signing out may hold their code. A message that is under way is stale.
  if (history.status === "closed" && state.closedAt !== last)
    return { ...next, closedAt: last, seen: last, draft: "", outgoing: undefined };
  const isOwnLine = isTaken && lines.at(-1)?.messageId === outgoing.id;
  return state.draft === "" || isOwnLine ? { ...next, seen: last } : next;
}
