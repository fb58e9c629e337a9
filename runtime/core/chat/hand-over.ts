/** Gives a conversation to a person, and takes it back. */

import { Interruption, messageOf } from "../errors.js";
import { perform } from "../frame.js";
import type { ValueMap } from "../values/value.js";
import { oneOf, textIn } from "./ask.js";
import { DIALOGUE_CELL, HAND_OVER_TOOL, type HandOverSettings } from "./definition.js";
import { callFromStep, declaredBy } from "./functions.js";
import { Blocked, queueGuardrails, runGuardrails } from "./guardrails.js";
import { MAX_LINES, spokenLines, type HandOver, type SpokenLine } from "./memory.js";
import { DEFAULT_REPLIES, PROMPTS } from "./prompts.js";
import { askOnly } from "./routing.js";
import { abandonFlows } from "./stack.js";
import type { Turn } from "./turn.js";

export const HAND_OVER_REPLIES = {
  handedOver: "I am passing you to a colleague, who can read our conversation and will answer here.",
  nobody: "Sorry, I have nobody to pass you to right now, but I will help as best I can.",
  unanswered: "Sorry, no colleague has been able to answer. I will help as best I can.",
  waiting:
    "No colleague has answered yet, and I cannot tell how long it will take. They will see your message. If you would rather cancel the request or go on with me, just say so.",
  withdrawn: "All right, I have taken the conversation back from my colleagues.",
  back: "You are talking to the chatbot again.",
} as const;

const DEFAULT_TIMEOUT = 3600;

/** What happens while a person has the conversation. With none of these, it is a timer. */
export interface HandOverEvent {
  /** The user's. */
  message?: string;
  /** What the person says to the user. */
  personSays?: string;
  handsBack?: boolean;
}

/** Tells the user whether a person takes over, and returns that. If so, this turn is the chatbot's last until it is handed back. */
export async function handOver(turn: Turn, reason: string): Promise<boolean> {
  await runGuardrails(turn);
  const settings = turn.registry.definition.handOver;
  if (turn.memory.handOver) return true;
  const begun = { reason, transcript: spokenLines(turn.memory.transcript) };
  const isTaken = settings !== undefined && (await notify(turn, settings, begun));
  if (isTaken) turn.memory.handOver = begun;
  turn.say(
    isTaken
      ? (settings.say ?? HAND_OVER_REPLIES.handedOver)
      : (settings?.unavailable ?? HAND_OVER_REPLIES.nobody),
  );
  return isTaken;
}

/** Ends the turn that handed over. The person may deal with what was under way, so no later "yes" can confirm it. */
export function completeHandOver(turn: Turn): void {
  const { memory } = turn;
  if (!memory.handOver) return;
  const last = memory.handOver.transcript.findLastIndex(({ role }) => role === "user");
  const replies = turn.replies.map((text): SpokenLine => ({ role: "bot", text }));
  memory.handOver = withLines(
    { ...memory.handOver, transcript: memory.handOver.transcript.slice(0, last + 1) },
    replies,
  );
  memory.paused = [];
  abandonFlows(turn);
}

/** A turn while a person has the conversation. Returns whether the user has taken it back with a request for the chatbot. */
export async function relay(turn: Turn, held: HandOver, event: HandOverEvent): Promise<boolean> {
  const { memory } = turn;
  const { message, personSays, handsBack } = event;
  const settings = turn.registry.definition.handOver ?? {};
  const hasReplied = held.transcript.some(({ role }) => role === "person");
  if (message !== undefined) {
    if (turn.isOpening) return false;
    memory.handOver = withLines(held, [{ role: "user", text: message }]);
    await notify(turn, settings, memory.handOver, message);
    if (!hasReplied && !message.startsWith("/click")) return await answerWhileWaiting(turn);
  } else if (personSays !== undefined) {
    memory.handOver = withLines(held, [{ role: "person", text: personSays }]);
    turn.say(personSays);
  } else {
    memory.handOver = undefined;
    turn.say(handsBack === true || hasReplied ? HAND_OVER_REPLIES.back : HAND_OVER_REPLIES.unanswered);
  }
  return false;
}

async function answerWhileWaiting(turn: Turn): Promise<boolean> {
  const wish = await wishOf(turn);
  const isWithdrawn = wish === "chatbot" || wish === "request";
  if (isWithdrawn) turn.memory.handOver = undefined;
  turn.say(isWithdrawn ? HAND_OVER_REPLIES.withdrawn : HAND_OVER_REPLIES.waiting);
  if (wish === "chatbot") turn.say(DEFAULT_REPLIES.anythingElse);
  return wish === "request";
}

/** It is read on a copy, since the message is the person's. If a guardrail blocks it or the model fails, the user waits on. */
async function wishOf(turn: Turn): Promise<string> {
  const copy = turn.fork();
  copy.memory.handOver = undefined;
  copy.memory.transcript.push({ role: "user", text: turn.text });
  queueGuardrails(copy);
  try {
    const answer = await askOnly(copy, turn.registry.agent("main"), [
      { text: PROMPTS.reader },
      { text: PROMPTS.waiting, fields: { wish: oneOf(["wait", "chatbot", "request"]) } },
    ]);
    turn.memory.language = copy.memory.language;
    return textIn(answer, "wish");
  } catch (error) {
    if (error instanceof Blocked) return "wait";
    if (error instanceof Interruption) throw error;
    turn.warn(`the user stays with the person, since no model could read the message: ${messageOf(error)}`);
    return "wait";
  }
}

/** The seconds without a word from the person after which the chatbot takes the conversation back. */
export function handOverTimeout({ memory, registry }: Turn): number | undefined {
  return memory.handOver && (registry.definition.handOver?.timeout ?? DEFAULT_TIMEOUT);
}

function withLines(held: HandOver, lines: readonly SpokenLine[]): HandOver {
  return { ...held, transcript: [...held.transcript, ...lines].slice(-MAX_LINES) };
}

/** Returns whether the author's function and webhook both took it. */
async function notify(
  turn: Turn,
  { function: name, webhook }: HandOverSettings,
  { reason, transcript }: HandOver,
  message?: string,
): Promise<boolean> {
  const { conversation } = turn.shared;
  const notice = { conversation, user: turn.memory.user, reason, transcript, message: message ?? null };
  if (name !== undefined) {
    const values = await declaredBy(turn, name, notice);
    const isWanted = message === undefined || "message" in values;
    const from = Object.fromEntries(Object.keys(values).map((each) => [each, [DIALOGUE_CELL]]));
    if (isWanted && !(await callFromStep(turn, name, values, { from }))) return false;
  }
  return !webhook || (await post(turn, notice));
}

async function post(turn: Turn, notice: ValueMap): Promise<boolean> {
  await turn.beforeSideEffect(HAND_OVER_TOOL);
  turn.shared.hadSideEffect = true;
  const request = { name: HAND_OVER_TOOL, arguments: notice };
  const result = await turn.step("tool", "hand_over", (context) => perform(context, "tool", "1", request));
  if ("error" in result) turn.warn(`the webhook of hand_over failed: ${result.error}`);
  return !("error" in result);
}
