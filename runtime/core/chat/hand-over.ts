/** Gives a conversation to a person, and takes it back. */

import { perform } from "../frame.js";
import type { ValueMap } from "../values/value.js";
import { DIALOGUE_CELL, HAND_OVER_TOOL, type HandOverSettings } from "./definition.js";
import { callFromStep, declaredBy } from "./functions.js";
import { runGuardrails } from "./guardrails.js";
import { MAX_LINES, spokenLines, type HandOver, type SpokenLine } from "./memory.js";
import { withoutSecrets } from "./redaction.js";
import { abandonFlows, routersOf } from "./stack.js";
import type { Turn } from "./turn.js";

export const HAND_OVER_REPLIES = {
  handedOver:
    "I am passing you to a colleague, who can read our conversation and will answer here. Until then I can go on helping.",
  nobody: "Sorry, I have nobody to pass you to right now, but I will help as best I can.",
  unanswered: "Sorry, no colleague has been able to answer. I will help as best I can.",
  waiting:
    "No colleague has answered yet, and I cannot tell how long it will take. They will see all that you write here.",
  added:
    "That is for the colleague too, so I have passed it on. They have not answered yet, and will answer here.",
  withdrawn:
    "All right, I have withdrawn the request for a colleague, so nobody is looking into what I had passed on.",
  goOn: "How would you like to go on?",
  back: "You are talking to the chatbot again.",
} as const;

const DEFAULT_TIMEOUT = 3600;
const MAX_REASONS = 10;

/** What happens while a person has the conversation. */
export interface HandOverEvent {
  /** The user's. */
  message?: string;
  /** For a timer, the seconds since the last event that was none. */
  silence?: number;
  /** The same, for any other event. */
  elapsed?: number;
  /** What the person says to the user. */
  personSays?: string;
  handsBack?: boolean;
}

/** Tells the user whether a person takes over, and returns that. The chatbot goes on serving until the person writes. */
export async function handOver(turn: Turn, reason: string): Promise<boolean> {
  await runGuardrails(turn);
  const settings = turn.registry.definition.handOver;
  const held = turn.memory.handOver;
  if (held) {
    // The person gets it with the user's message.
    const isNew = !held.reason.includes(reason);
    const reasons = [...held.reason.split("\n"), ...(isNew ? [reason] : [])].filter(Boolean);
    turn.memory.handOver = { ...held, reason: reasons.slice(-MAX_REASONS).join("\n") };
    turn.say(isNew ? HAND_OVER_REPLIES.added : HAND_OVER_REPLIES.waiting);
    return true;
  }
  const transcript = spokenLines(turn.memory.transcript);
  // The turn's replies are added when it ends.
  const begun = { reason, transcript: transcript.slice(0, transcript.length - turn.replies.length) };
  const isTaken = settings !== undefined && (await notify(turn, settings, { reason, transcript }));
  if (isTaken) Object.assign(turn.memory, { handOver: begun, waited: -Math.round(turn.memory.silence) });
  turn.say(
    isTaken
      ? (settings.say ?? HAND_OVER_REPLIES.handedOver)
      : (settings?.unavailable ?? HAND_OVER_REPLIES.nobody),
  );
  return isTaken;
}

/** Whether the person has written, which silences the chatbot. */
export function isWithPerson(held: HandOver | undefined): boolean {
  return held?.transcript.some(({ role }) => role === "person") === true;
}

/** Ends the task that has handed itself over. The message's other requests, and paused tasks, go on. */
export function endHandedOverTask(turn: Turn): void {
  const { progress } = turn;
  turn.isTaskHandedOver = false;
  abandonFlows(turn);
  if (progress.action?.kind === "person") progress.action = undefined;
  for (const { name } of routersOf(turn)) progress.routed.add(name);
}

/** Adds the turn's replies to what the person reads. */
export function completeHandOver(turn: Turn): void {
  const { memory } = turn;
  if (!memory.handOver) return;
  const replies = turn.replies.map((text): SpokenLine => ({ role: "bot", text }));
  memory.handOver = withoutSecrets(memory, withLines(memory.handOver, replies));
  if (turn.isTaskHandedOver) endHandedOverTask(turn);
}

export async function withdraw(turn: Turn): Promise<void> {
  await forwardMessage(turn);
  turn.memory.handOver = undefined;
  turn.say(HAND_OVER_REPLIES.withdrawn);
}

/** A turn after a hand-over. Returns whether the chatbot is to answer it too. */
export async function relay(turn: Turn, held: HandOver, event: HandOverEvent): Promise<boolean> {
  const { memory } = turn;
  const { message, silence, elapsed = 0, personSays, handsBack } = event;
  const isOver = handsBack === true || (silence !== undefined && silence >= (handOverTimeout(turn) ?? 0));
  if (silence === undefined) memory.silence = 0;
  if (personSays === undefined && !isOver) {
    memory.waited += Math.round(elapsed);
    if (message === undefined) return !isWithPerson(held);
    if (turn.isOpening) return false;
    memory.handOver = withLines(held, [{ role: "user", text: message }]);
    memory.isUnsent = true;
    // The turn is stored even if the chatbot fails, so that the person gets the message.
    turn.shared.hadSideEffect = true;
    return !isWithPerson(held);
  }
  memory.waited = 0;
  memory.handOver =
    personSays === undefined ? undefined : withLines(held, [{ role: "person", text: personSays }]);
  const hasActed = personSays !== undefined || handsBack === true || isWithPerson(held);
  turn.say(personSays ?? (hasActed ? HAND_OVER_REPLIES.back : HAND_OVER_REPLIES.unanswered));
  if (hasActed) {
    // The person may deal with what was under way, so no later "yes" can confirm it.
    memory.paused = [];
    abandonFlows(turn);
  }
  return silence !== undefined;
}

/** Sends the person the user's message. The chatbot reads it first, since only then is it known what to hide. */
export async function forwardMessage(turn: Turn): Promise<void> {
  const { memory } = turn;
  if (!memory.handOver || !memory.isUnsent) return;
  memory.isUnsent = false;
  // The call is not the open task's, which could not be corrected after it.
  const stack = memory.stack.splice(0);
  await notify(turn, turn.registry.definition.handOver ?? {}, memory.handOver, true).finally(() =>
    turn.memory.stack.push(...stack),
  );
}

/** The seconds of silence at which the person has had their time, and the chatbot takes the conversation back. */
export function handOverTimeout({ memory, registry }: Turn): number | undefined {
  return memory.handOver && (registry.definition.handOver?.timeout ?? DEFAULT_TIMEOUT) - memory.waited;
}

function withLines(held: HandOver, lines: readonly SpokenLine[]): HandOver {
  return { ...held, transcript: [...held.transcript, ...lines].slice(-MAX_LINES) };
}

/** Returns whether the author's function and webhook both took it. */
async function notify(
  turn: Turn,
  { function: name, webhook }: HandOverSettings,
  held: HandOver,
  isUpdate: boolean = false,
): Promise<boolean> {
  const { memory, shared } = turn;
  const { reason, transcript } = withoutSecrets(memory, held);
  const message = isUpdate ? (transcript.at(-1)?.text ?? null) : null;
  const notice = {
    conversation: shared.conversation,
    user: memory.user,
    reason,
    transcript,
    message,
  };
  if (name !== undefined) {
    const values = await declaredBy(turn, name, notice);
    const isWanted = !isUpdate || "message" in values;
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
