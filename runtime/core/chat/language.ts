/** Has scripted lines follow the user's language. It costs a call only for a line that has not been translated yet. */

import { Interruption, messageOf } from "../errors.js";
import { isList, lookUp, type ValueMap } from "../values/value.js";
import { askAlone, FIELD, json, textIn, type Part } from "./ask.js";
import { passesGuardrails } from "./guardrails.js";
import { HAND_OVER_REPLIES } from "./hand-over.js";
import type { ChatState, Language } from "./memory.js";
import { leavesOf } from "./mentions.js";
import { DEFAULT_REPLIES, PROMPTS } from "./prompts.js";
import { Translations } from "./translations.js";
import type { Turn } from "./turn.js";

const MAX_TRANSLATIONS = 120;
/** The characters of lines that one call translates before they are needed. The user waits for them too. */
const AHEAD_LENGTH = 1500;
const SAMPLE_LENGTH = 100;
const LANGUAGE_CODE = /^[a-z]{2,3}(?:-[a-z\d]{2,4})?$/i;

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

/** The replies as the user gets them. They stay as written if their translation fails, or a guardrail objects to it. */
export async function translatedReplies(turn: Turn): Promise<string[]> {
  const { memory, replies, shared } = turn;
  const { language } = memory;
  if (!language || language.isOwn || turn.registry.definition.translates === false) return replies;
  try {
    const known = await translationsFor(turn, language);
    const translated = replies.map((line) => (shared.written.has(line) ? line : (known.get(line) ?? line)));
    const isSame = translated.every((line, index) => line === replies[index]);
    if (isSame || (await passesGuardrails(turn, translated))) return translated;
    turn.warn("the replies were sent as written, since a guardrail objected to their translation");
  } catch (error) {
    if (error instanceof Interruption) throw error;
    turn.warn(`the replies were sent as written, since their translation failed: ${messageOf(error)}`);
  }
  return replies;
}

/** One of the host's lines, as the user gets it after the turn that left this state. */
export function inUsersLanguage(line: string, state: ChatState | undefined): string {
  return new Translations(state?.language?.lines).get(line) ?? line;
}

/** Asks for those of the replies that are not known yet. */
async function translationsFor(turn: Turn, { code, lines }: Language): Promise<Translations> {
  const { memory, replies, shared } = turn;
  const names = [...memory.given.keys()]
    .flatMap((cell) => leavesOf(memory.args.get(cell) ?? null))
    .filter((name) => /\p{L}{2}/u.test(name) && replies.some((line) => line.includes(name)));
  const known = new Translations(lines, names);
  const isNew = (line: string): boolean => known.get(line) === undefined && /\p{L}/u.test(line);
  const needed = [...new Set(replies)].filter((line) => !shared.written.has(line) && isNew(line));
  if (needed.length === 0) return known;

  let length = 0;
  const ahead = [...new Set(linesAhead(turn))]
    .slice(0, MAX_TRANSLATIONS / 2)
    .filter((line) => isNew(line) && !needed.includes(line) && (length += line.length) <= AHEAD_LENGTH);
  const all = [...needed, ...ahead];
  for (const [index, text] of (await translate(turn, code, all, names)).entries()) {
    const line = all[index] ?? "";
    if (index >= needed.length) {
      if (text !== line) known.add(line, text);
    } else if (!known.add(line, text))
      turn.warn(`a translation into ${code} altered a value, so the line was sent as written`);
  }
  const patterns = [...known.patterns];
  // A model may name the script's own language, which would cost a call in every turn.
  const isOwn = patterns.length > 0 && patterns.every(([line, text]) => line === text && line.includes(" "));
  memory.language = { code, lines: patterns.slice(-MAX_TRANSLATIONS), isOwn };
  return known;
}

/** The lines that may be needed later, the most urgent first. */
function linesAhead({ registry: { definition }, active }: Turn): string[] {
  const { approvals, handOver, lines = {} } = definition;
  const { failed, needsApproval, stillWaiting, cancelled, resumed, queued, instead } = DEFAULT_REPLIES;
  return [
    // The host says these of a turn that has failed or paused, when no model can be asked.
    failed,
    ...((definition.rules ?? definition.flows) ? [approvals?.say ?? needsApproval, stillWaiting] : []),
    ...active.toReversed().flatMap(({ name }) => lookUp(lines, name) ?? []),
    cancelled,
    resumed,
    queued,
    instead,
    handOver ? (handOver.say ?? HAND_OVER_REPLIES.handedOver) : HAND_OVER_REPLIES.nobody,
    ...Object.values(lines).flat(),
  ];
}

async function translate(turn: Turn, into: string, lines: string[], names: string[]): Promise<string[]> {
  const parts = [{ text: PROMPTS.translate, fields: { lines: { type: "array", items: FIELD.text } } }];
  const request = json({ into, lines, ...(names.length > 0 && { "keep exactly": names }) });
  const { lines: given } = await askAlone(turn, "translation", parts, request);
  const texts = isList(given) ? given.filter((each) => typeof each === "string") : [];
  return texts.length === lines.length ? texts : [];
}
