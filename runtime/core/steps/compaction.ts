import type { Conversation } from "../conversation.js";
import { textOf, userMessage, varying, type Message } from "../messages.js";
import { estimateTokens } from "../tokens.js";
import { REMINDERS } from "./reminders.js";

/** The server says that a request is longer than the model's window. */
export class ContextOverflow extends Error {
  override name = "ContextOverflow";
}

/** What an old result keeps, in characters: enough to show how the call went. */
const STUB_LENGTH = 200;

/** An instruction alone, or a reply with all that answered it. A group is kept or dropped as a whole. */
interface Group {
  messages: readonly Message[];
  /** Which instruction it belongs to, from 1. */
  exchange: number;
}

/**
 * Shrinks a history until it fills half of `room` tokens, not counting the system prompt and the current instruction,
 * which are never touched. It asks no model, so it costs nothing and is deterministic.
 * The least useful messages are removed first. Returns false if there was nothing to remove.
 */
export function compact(conversation: Conversation, room: number): boolean {
  const groups = groupsOf(conversation);
  const current = groups.at(-1)?.exchange;
  const untouched = [groups[0], groups.find(({ exchange }) => exchange === current)];
  const fixed = estimateTokens(untouched.flatMap((group) => group?.messages ?? []));
  if (fixed >= room) return false;

  const before = estimateTokens(conversation.messages);
  let excess = before - (fixed + room) / 2;
  const replace = (group: Group, messages: readonly Message[]): void => {
    excess -= estimateTokens(group.messages) - estimateTokens(messages);
    group.messages = messages;
  };
  const oldCalls = groups.slice(0, -1).filter(({ messages }) => messages.length > 1);
  for (const group of oldCalls) if (excess > 0) replace(group, withResultsCut(group.messages, STUB_LENGTH));

  // If the last result alone is too long, it is truncated before any history is dropped.
  const last = groups.at(-1) ?? { messages: [], exchange: 0 };
  const whole = last.messages;
  const isTooLong = (): boolean => excess > 0 && estimateTokens(last.messages) > (room - fixed) / 4;
  for (let length = room * 2; length > STUB_LENGTH && isTooLong(); length *= 0.75)
    replace(last, withResultsCut(whole, length));

  for (const group of oldCalls) if (excess > 0) replace(group, []);
  let dropped = 0;
  for (const group of groups.slice(1)) {
    if (group.exchange === current || (excess <= 0 && group.exchange !== dropped)) break;
    dropped = group.exchange;
    replace(group, []);
  }

  const kept = groups.flatMap(({ messages }) => messages);
  if (estimateTokens(kept) >= before) return false;
  conversation.rewrite(kept);
  conversation.instruct(REMINDERS.compacted);
  return true;
}

function groupsOf(conversation: Conversation): Group[] {
  const groups: { messages: Message[]; exchange: number }[] = [];
  let exchange = 0;
  for (const message of conversation.messages) {
    const isInstruction = conversation.isInstruction(message);
    if (isInstruction) exchange += 1;
    const open = groups.at(-1);
    if (!open || isInstruction || message.role === "assistant")
      groups.push({ messages: [message], exchange });
    else open.messages.push(message);
  }
  return groups;
}

/** Keeps the start and the end of each result, where its heading and its outcome usually are. */
function withResultsCut(messages: readonly Message[], length: number): Message[] {
  return messages.map((message, index) => {
    const content = textOf(message);
    if (index === 0 || content.length <= length + REMINDERS.cut.length) return message;
    const half = Math.floor(length / 2);
    const start = content.slice(0, half).replace(/[\ud800-\udbff]$/, "");
    const end = content.slice(-half).replace(/^[\udc00-\udfff]/, "");
    const text = start + REMINDERS.cut + end;
    return message.role === "tool" ? { ...message, text } : userMessage(varying(text));
  });
}
