/** Takes values that the user gave, such as a sign-in code, out of what models and people are shown. */

import type { Value } from "../values/value.js";
import type { HandOver, Line, Memory } from "./memory.js";
import { leavesOf, mentionsOf } from "./mentions.js";
import { PROMPTS } from "./prompts.js";

const SECRET_NAME =
  /(?:(?<!(?:zip|post|postal|area|country|promo|discount)[_ ]?)code|(?<![a-z])(?:pin|otp|cv[cv])|pass(?:word|phrase)|secret|token)$/i;

export function isSecret(cell: string): boolean {
  return SECRET_NAME.test(cell);
}

/** Call it before a cell that the user filled with `message` is cleared or replaced. */
export function redactOldValue(memory: Memory, cell: string, message: string, isCleared: boolean): void {
  const leaves = leavesOf(memory.args.get(cell) ?? null);
  const hidden = isSecret(cell)
    ? leaves
    : isCleared
      ? leaves.filter((leaf) => !isKnown(memory, cell, leaf))
      : [];
  if (hidden.length === 0) return;
  const first = isSecret(cell)
    ? 0
    : memory.transcript.findIndex((line) => line.role === "user" && line.text === message);
  const redact = redactor(memory, hidden, message);
  memory.transcript = memory.transcript.map((line, index) => {
    if (line.role === "tools" || index < first) return line;
    const redacted = redact(shownText(line));
    return redacted === shownText(line) ? line : { ...line, redacted };
  });
  memory.handOver &&= mapTexts(memory.handOver, redact);
}

/** A hand-over without the secrets that args still hold, such as a code that has not been checked yet. */
export function withoutSecrets(memory: Memory, handOver: HandOver): HandOver {
  return [...memory.given]
    .filter(([cell]) => isSecret(cell))
    .map(([cell, message]) => redactor(memory, memory.args.get(cell) ?? null, message))
    .reduce(mapTexts, handOver);
}

export function shownText({ text, redacted }: Exclude<Line, { role: "tools" }>): string {
  return redacted ?? text;
}

/** Nothing is gained by hiding what the bot has read out, or what another arg holds. */
function isKnown({ transcript, args }: Memory, cell: string, leaf: string): boolean {
  const mentions = mentionsOf(leaf);
  return (
    transcript.some(
      (line) => line.role === "bot" && line.text.replace(/(?<=\d),(?=\d{3})/g, "").search(mentions) >= 0,
    ) || [...args].some(([other, value]) => other !== cell && leavesOf(value).includes(leaf))
  );
}

function redactor({ transcript }: Memory, value: Value, message: string): (text: string) => string {
  const mentions = mentionsOf(value);
  // A code may have been spelled out or spaced, so that no part of the message can be told from it.
  const isDisguised = leavesOf(value).some(
    (leaf) => /^\d+$/.test(leaf) && message.search(mentionsOf(leaf)) < 0,
  );
  const forms = transcript.flatMap((line) =>
    line.role === "user" && line.text === message ? shownText(line) : [],
  );
  return (text) =>
    isDisguised && [message, ...forms].includes(text)
      ? PROMPTS.hidden
      : text.replace(mentions, PROMPTS.hidden);
}

function mapTexts({ reason, transcript }: HandOver, change: (text: string) => string): HandOver {
  return {
    reason: change(reason),
    transcript: transcript.map(({ role, text }) => ({ role, text: change(text) })),
  };
}
