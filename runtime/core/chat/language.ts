/** Has scripted lines follow the user's language. It costs a call only for a line that has not been translated yet. */

import { Interruption, messageOf } from "../errors.js";
import { isList, type ValueMap } from "../values/value.js";
import { askAlone, FIELD, json, textIn, type Part } from "./ask.js";
import type { ChatState } from "./memory.js";
import { leavesOf } from "./mentions.js";
import { DEFAULT_REPLIES, PROMPTS } from "./prompts.js";
import type { Turn } from "./turn.js";

const MAX_TRANSLATIONS = 50;
const SAMPLE_LENGTH = 100;
const LANGUAGE_CODE = /^[a-z]{2,3}(?:-[a-z\d]{2,4})?$/i;
/** Addresses, and amounts or codes with their currency signs. */
const EXACT = /https?:\/\/\S*[\w/]|[\w.+-]+@[\w.-]*\w|\p{Sc}?[A-Z-]*\d(?:[\dA-Z.,:/-]*[\dA-Z])?\p{Sc}?/gu;

export function languageParts(turn: Turn): Part[] {
  const isKnown = turn.progress.knowsLanguage || turn.isOpening || turn.nestedBase !== undefined;
  if (isKnown || turn.registry.definition.translates === false) return [];
  const scripted = turn.memory.transcript.find((line) => line.role === "bot" && !line.isWritten);
  const described = turn.registry.definition.agents.find(
    ({ kind, description }) => kind !== "kb" && description,
  );
  const sample =
    (scripted?.role === "bot" ? scripted.text : described?.description) ?? DEFAULT_REPLIES.blocked;
  const quoted = json(Array.from(sample).slice(0, SAMPLE_LENGTH).join(""));
  return [{ text: `${PROMPTS.language} ${quoted}`, fields: { language: FIELD.text } }];
}

export function noteLanguage({ memory, progress }: Turn, answer: ValueMap): void {
  const code = textIn(answer, "language").toLowerCase();
  progress.knowsLanguage = true;
  if (code === "same") memory.language = undefined;
  else if (LANGUAGE_CODE.test(code) && code !== memory.language?.code) memory.language = { code, lines: [] };
}

/** The replies as the user gets them. A line stays as it is if its translation fails, or alters a value. */
export async function translatedReplies(turn: Turn): Promise<string[]> {
  const { memory, replies, shared } = turn;
  const { language } = memory;
  if (!language || language.isOwn || turn.registry.definition.translates === false) return replies;
  const known = new Map(language.lines);
  const isNew = (line: string): boolean =>
    !shared.written.has(line) && !known.has(line) && /\p{L}/u.test(line);
  const lines = replies.some(isNew) ? [...new Set([...replies, ...hostLines(turn)])].filter(isNew) : [];
  const translations = lines.length > 0 ? await translate(turn, language.code, lines) : [];
  for (const [index, text] of translations.entries()) {
    const line = lines[index] ?? "";
    if (keepsValues(turn, line, text)) known.set(line, text);
    else turn.warn(`a translation into ${language.code} altered a value, so the line was sent as written`);
  }
  // A model may name the script's own language, which would cost a call in every turn.
  const isOwn = known.size > 0 && [...known].every(([line, text]) => line === text && line.includes(" "));
  memory.language = { code: language.code, lines: [...known].slice(-MAX_TRANSLATIONS), isOwn };
  return replies.map((line) => known.get(line) ?? line);
}

/** What the host says of a turn that has failed or paused, when no model can be asked. They join another line's call. */
function hostLines({ registry: { definition } }: Turn): string[] {
  const { failed, needsApproval, stillWaiting } = DEFAULT_REPLIES;
  const mayPause = definition.rules ?? definition.flows;
  return mayPause ? [failed, definition.approvals?.say ?? needsApproval, stillWaiting] : [failed];
}

/** One of those lines, as the user gets it after the turn that left this state. */
export function inUsersLanguage(line: string, state: ChatState | undefined): string {
  return new Map(state?.language?.lines).get(line) ?? line;
}

async function translate(turn: Turn, code: string, lines: readonly string[]): Promise<string[]> {
  const fields = { lines: { type: "array", items: FIELD.text } };
  const names = lines.flatMap((line) => namesIn(turn, line));
  try {
    const request = json({ into: code, lines, ...(names.length > 0 && { "keep exactly": names }) });
    const { lines: given } = await askAlone(
      turn,
      "translation",
      [{ text: PROMPTS.translate, fields }],
      request,
    );
    const texts = isList(given) ? given.filter((each) => typeof each === "string") : [];
    return texts.length === lines.length ? texts : [];
  } catch (error) {
    if (error instanceof Interruption) throw error;
    turn.warn(`the replies were sent as written, since their translation failed: ${messageOf(error)}`);
    return [];
  }
}

function keepsValues(turn: Turn, line: string, translation: string): boolean {
  const exactIn = (text: string): string => (text.match(EXACT) ?? []).toSorted().join(" ");
  return (
    translation.trim() !== "" &&
    exactIn(line) === exactIn(translation) &&
    namesIn(turn, line).every((name) => translation.includes(name))
  );
}

/** What the user has given, and the line reads out. */
function namesIn({ memory }: Turn, line: string): string[] {
  const given = [...memory.given.keys()].flatMap((cell) => leavesOf(memory.args.get(cell) ?? null));
  return given.filter((name) => /\p{L}{2}/u.test(name) && line.includes(name));
}
