/** Reads what a user has seen from the journals of a conversation's turns. Nothing else records it. */

import { hash } from "node:crypto";
import { DEFAULT_REPLIES, inUsersLanguage } from "../../core/index.js";
import type { History, Line } from "./lines.js";
import type { ConversationStore, StoredTurn } from "./store.js";

const MAX_LINES = 200;

/** What a client sends for a greeting or a followed link. The user did not write it. */
const SIGNAL = /^\/(init$|click link)/;

/** Reads back to the line `after`. If there is no such line, as after a close, it gives the latest `limit` lines or so. */
export async function historyOf(
  store: ConversationStore,
  after?: string,
  limit: number = MAX_LINES,
): Promise<History> {
  const lines: Line[] = [];
  let status: History["status"] = "new";
  let later: StoredTurn | undefined;
  for await (const turn of store.turns()) {
    if (!later) status = statusOf(turn);
    else if (turn.result?.isClosed) break;
    const before = turn.status && !turn.result ? await store.stateBefore(turn.number) : undefined;
    const own = (later?.isReplay ? [] : linesOf(turn, store.approvalNotice)).map((line) =>
      line.from === "bot" ? { ...line, text: inUsersLanguage(line.text, before) } : line,
    );
    const known = own.findIndex(({ id }) => id === after);
    lines.unshift(...own.slice(known + 1));
    if (known >= 0) return { lines, isContinuation: true, status };
    if (turn.result?.isClosed || lines.length >= limit) break;
    later = turn;
  }
  return { lines, isContinuation: false, status };
}

/** Null if there is no line. */
export async function lastLineId(store: ConversationStore): Promise<string | null> {
  return (await historyOf(store, undefined, 1)).lines.at(-1)?.id ?? null;
}

function statusOf({ status, result }: StoredTurn): History["status"] {
  if (status === undefined || status === "interrupted") return "answering";
  return result?.isClosed ? "closed" : "ready";
}

export function linesOf(turn: StoredTurn, approvalNotice: string): Line[] {
  const { message, id: messageId, personSays } = turn.event;
  const from: Line["from"] = personSays === undefined ? "bot" : "person";
  const isShown = message !== undefined && !SIGNAL.test(message) && !turn.result?.isClosed;
  const lines: Omit<Line, "id">[] = [
    ...(isShown ? [{ from: "user" as const, text: message, messageId }] : []),
    ...repliesOf(turn, approvalNotice).map((text) => ({ from, text })),
  ];
  // The digest tells a reply from the apology or the notice that had its place before the turn was finished.
  return lines.map((line, index) => ({
    id: `${turn.number}-${hash("sha256", JSON.stringify([index, line])).slice(0, 12)}`,
    ...line,
  }));
}

function repliesOf(
  { result, approvals = [], status, event }: StoredTurn,
  approvalNotice: string,
): readonly string[] {
  if (result) return result.replies;
  if (status === "paused" && approvals.length > 0) return [approvalNotice];
  return status === "failed" && event.message !== undefined ? [DEFAULT_REPLIES.failed] : [];
}
