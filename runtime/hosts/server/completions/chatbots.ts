/** The server's history is the truth. A client's only says which conversation it is in, and what its user has seen. */

import { hash } from "node:crypto";
import { basename } from "node:path";
import { isWithPerson } from "../../../core/index.js";
import { shownFor } from "../../chat/drafts.js";
import { historyOf, lastLineId, linesOf } from "../../chat/history.js";
import type { Line } from "../../chat/lines.js";
import type { ConversationStore, StoredTurn } from "../../chat/store.js";
import type { Bot } from "../chat/bot.js";
import { Problem } from "../http.js";
import { Unanswered, type Answer, type Exchange } from "./answer.js";
import { lastBookmarkIn, START, withoutBookmarks, writeBookmark, type Bookmark } from "./bookmarks.js";
import type { Completion } from "./request.js";

const NOT_TAKEN =
  "I have not acted on that message, because our conversation has moved on, and its earlier messages cannot be changed. This is where we are:";
/** No line has this id. */
const NO_LINE = "";

/** Where a message belongs. */
interface Place {
  readonly sender: string;
  /** The message's id, which its retries and regenerations share. */
  readonly id: string;
  /** The last line that its user saw, if that is known. */
  readonly seen?: string;
  /** For the reply's bookmark, unless the client names its conversations itself. */
  readonly conversation?: string;
}

export async function askChatbot(bot: Bot, request: Completion, exchange: Exchange): Promise<Answer> {
  const ask = (place: Place): Promise<Answer> => askAt(place, bot, request, exchange);
  if (request.conversation)
    return await ask(await namedPlace(bot, `web/${request.conversation}`, request, exchange));
  const { history } = request;
  const replies = history.filter(({ role }) => role === "assistant");
  const bookmark = lastBookmarkIn(replies.map(({ content }) => content).join(""));
  const hasBegun = history.some(
    ({ role }, index) => role === "assistant" && history[index - 1]?.role === "user",
  );
  if (bookmark) {
    const place = placeOf(bookmark, request);
    if (bookmark.line === START || (await bot.chat.storeOf(place.sender).exists())) return await ask(place);
  }
  if (bookmark ?? hasBegun)
    throw new Problem(
      404,
      "these messages are of no conversation here. Start a new chat, and send its replies back unchanged or name it in `conversation`",
    );
  const opening = (key: string): Place => placeOf({ conversation: digestOf(key), line: START }, request);
  const key = await exchange.key();
  return await exchange.guard({
    key,
    make: () => ask(opening(key)),
    hasActed: (other) => hasOpeningActed(bot.chat.storeOf(opening(other).sender)),
  });
}

async function askAt(
  { sender, id, seen, conversation }: Place,
  bot: Bot,
  request: Completion,
  exchange: Exchange,
): Promise<Answer> {
  const store = bot.chat.storeOf(sender);
  const reply = await bot.send(sender, withoutBookmarks(request.message), {
    id,
    user: request.verified_user ?? undefined,
    replyTo: seen && (await replyToFor(store, seen)),
    onDraft: (draft) => void (draft.isSure && exchange.sent.growTo(shownFor(draft).join("\n\n"))),
  });
  if (reply.error !== undefined) throw new Unanswered(500, "the turn failed. The server's log says why");
  const answer = (texts: readonly string[], last: Line | undefined): Answer => ({
    text: texts.join("\n\n") + (conversation && last ? writeBookmark({ conversation, line: last.id }) : ""),
    spend: reply.spend,
  });
  if (!reply.isStale) {
    // A regenerated reply marks its own turn, or a "yes" to it would answer a later question.
    const turn = await store.turn(Number(basename(reply.runDir)));
    return answer(reply.replies, turn && linesOf(turn, store.approvalNotice).at(-1));
  }
  // The replies that were held are among these lines, and must not come again.
  const stop = bot.listen(sender, () => {});
  await bot.chat.wake(sender).finally(stop);
  const { lines } = await historyOf(store);
  const latest = lines.slice(lines.findLastIndex(({ from }) => from === "user") + 1);
  return answer([NOT_TAKEN, ...latest.map(({ text }) => text)], lines.at(-1));
}

function placeOf({ conversation, line }: Bookmark, { message, user }: Completion): Place {
  // A reply that is copied to another user of the front end gives that user nothing.
  const sender = `web/${digestOf(conversation, user ?? null)}`;
  return { sender, conversation, seen: line, id: digestOf(line, message) };
}

/** Undefined until the first turn has stopped. */
async function hasOpeningActed(store: ConversationStore): Promise<boolean | undefined> {
  const { status, hasActed, result } = (await store.turn(1)) ?? {};
  if (hasActed || status === "paused" || result?.state.background) return true;
  return status === undefined || status === "interrupted" ? undefined : false;
}

/** A client that names its conversation may leave out the history. One that it sends must end as the server's does. */
async function namedPlace(bot: Bot, sender: string, request: Completion, exchange: Exchange): Promise<Place> {
  const { history, message } = request;
  const store = bot.chat.storeOf(sender);
  const said = history.findLast(({ role }) => role === "user")?.content;
  const heard = history.findLast(({ role }) => role === "assistant")?.content.trim();
  if (said === undefined || heard === undefined) {
    const isRegenerated = !exchange.hasOwnKey && (await mayRegenerateOpening(store, message));
    return { sender, id: await exchange.key(), seen: isRegenerated ? NO_LINE : undefined };
  }
  const { lines } = await historyOf(store);
  const last = lines.at(-1);
  // With no reply since the last message, there is none that the client can have missed.
  if (!last || last.from === "user") return { sender, id: digestOf(history, message), seen: last?.id };
  const isHeard = ({ from, text }: Line, index: number): boolean =>
    from !== "user" &&
    heard.endsWith(text.trim()) &&
    (heard.startsWith(NOT_TAKEN) ||
      (lines.slice(0, index).findLast((line) => line.from === "user")?.text ?? said) === said);
  return { sender, id: digestOf(history, message), seen: lines.findLast(isHeard)?.id ?? NO_LINE };
}

/** Whether the first message comes again while it is the only one, or after it has had a side effect. */
async function mayRegenerateOpening(store: ConversationStore, message: string): Promise<boolean> {
  const first = await store.turn(1);
  if (first?.event.message !== message) return false;
  if ((await hasOpeningActed(store)) !== false) return true;
  for await (const { number, event } of store.turns())
    if (event.message !== undefined) return number === 1 && first.status === "done";
  return false;
}

/** A reminder or a failed turn leaves the same question open, so a user need not have seen it. */
async function replyToFor(store: ConversationStore, seen: string): Promise<string | null> {
  const last = await lastLineId(store);
  const questionOf = ({ result }: StoredTurn): string => JSON.stringify(result?.state.stack);
  const later: StoredTurn[] = [];
  for await (const turn of store.turns()) {
    // A person who has the conversation reads every message, and the program acts on none.
    if (isWithPerson(turn.result?.state.handOver) && later.length === 0) return last;
    if (linesOf(turn, store.approvalNotice).at(-1)?.id === seen) {
      const keepsQuestion = (each: StoredTurn): boolean =>
        !each.result || each.result.isClosed || questionOf(each) === questionOf(turn);
      return later.every(keepsQuestion) ? last : seen;
    }
    if (turn.event.silence === undefined && turn.status !== "failed") return seen;
    later.push(turn);
  }
  return seen === START ? last : seen;
}

function digestOf(...parts: unknown[]): string {
  return hash("sha256", JSON.stringify(parts)).slice(0, 24);
}
