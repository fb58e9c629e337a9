import { Conversation } from "../conversation.js";
import type { StepContext } from "../frame.js";
import { assistantMessage, fixed, userMessage, varying, type Message } from "../messages.js";
import { promptParts, type TextPrompt } from "../prompt.js";
import { fieldSchemas } from "../replies/fit.js";
import { readReply } from "../replies/read.js";
import { Dialogue } from "../steps/dialogue.js";
import { MAX_REPAIRS, repairRequest } from "../steps/model-step.js";
import { closedObject } from "../steps/reply-format.js";
import { loadMessage } from "../stored-messages.js";
import { isTruthy } from "../values/compare.js";
import { toJson } from "../values/print.js";
import { isList, isMap, lookUp, ValueError, type Value, type ValueMap } from "../values/value.js";
import { promptMarks } from "./cache-marks.js";
import { offerDraft, type Draft } from "./drafts.js";
import type { Line } from "./memory.js";
import { PROMPTS } from "./prompts.js";
import { shownText } from "./redaction.js";
import type { Turn } from "./turn.js";

/** A model that only judges or routes sees this many lines. */
const RECENT_LINES = 20;

/** One thing that a model is asked. Several share a call. */
export interface Part {
  readonly text: TextPrompt;
  /** They follow the text, unless an earlier part has had them. */
  readonly rules?: readonly string[];
  /** The JSON Schemas of the answer's fields. */
  readonly fields?: ValueMap;
  /** For fields with a reply that can be streamed. They are asked for last, after all that decides whether it is said. */
  readonly draft?: Draft;
}

export const FIELD = {
  text: { type: "string" },
  flag: { type: "boolean" },
} as const;

/** Some of the numbers from 1 to `count`. */
export function someOf(count: number): ValueMap {
  return { type: "array", items: { type: "integer", minimum: 1, maximum: count }, maxItems: count };
}

/** Any values for any of these args. */
export function valuesFor(args: readonly string[]): ValueMap {
  const properties = Object.fromEntries(args.map((arg) => [arg, {}]));
  return { type: "object", properties, additionalProperties: false };
}

export function oneOf(choices: readonly string[]): ValueMap {
  return { type: "string", enum: choices };
}

/** Values enter a prompt as JSON, so that none can be mistaken for instructions. */
export function json(value: Value): string {
  return toJson(value, { ensureAscii: false });
}

/** Asks a model about the conversation, with no tools. */
export function ask(turn: Turn, name: string, parts: readonly Part[]): Promise<ValueMap> {
  const lines = turn.memory.transcript.filter(({ role }) => role !== "tools");
  // A history that opened with the bot's line would be taken for the start of the conversation.
  const start = lines.findLastIndex(
    ({ role }, index) => role === "user" && index <= lines.length - RECENT_LINES,
  );
  return askAbout(turn, name, parts, lines.slice(Math.max(start, 0)));
}

/** Asks a model about a text, and shows it none of the conversation. */
export function askAlone(turn: Turn, name: string, parts: readonly Part[], text: string): Promise<ValueMap> {
  return askAbout(turn, name, parts, [{ role: "user", text }]);
}

function askAbout(
  turn: Turn,
  name: string,
  parts: readonly Part[],
  lines: readonly Line[],
): Promise<ValueMap> {
  return turn.step("task", name, (context) => readAnswer(turn, dialogueOf(context, parts, lines), parts));
}

/** The args of the active ensembles, which an LLM agent may see. */
export function sharedArgs({ active, scope }: Turn): Part[] {
  const values = active.flatMap((each) =>
    each.kind === "ensemble" && each.args ? scope.valuesOf(each) : [],
  );
  return values.length > 0 ? [{ text: `Also known: ${json(Object.assign({}, ...values))}` }] : [];
}

export function withDraftLast(parts: readonly Part[]): Part[] {
  return parts.toSorted((a, b) => Number(a.draft !== undefined) - Number(b.draft !== undefined));
}

export function formatOf(parts: readonly Part[]): ValueMap {
  return closedObject(Object.assign({}, ...withDraftLast(parts).map(({ fields }) => fields)));
}

export function dialogueOf(context: StepContext, parts: readonly Part[], lines: readonly Line[]): Dialogue {
  const dialogue = new Dialogue(context, conversationOf(parts, lines));
  dialogue.marks?.add(promptMarks(dialogue.conversation.messages));
  return dialogue;
}

/** The user's turns and the bot's alternate, and the user has the first and the last, as chat templates require. */
function conversationOf(parts: readonly Part[], lines: readonly Line[]): Conversation {
  const paragraphs = parts.flatMap(({ text, rules = [] }, index) => [
    ...promptParts(text),
    ...rules
      .filter((rule) => !parts.slice(0, index).some((part) => part.rules?.includes(rule)))
      .map((rule) => fixed(`\n${rule}`)),
    fixed("\n\n"),
  ]);
  const latest = lines.findLast(({ role }) => role === "user");
  const hides = lines.some((line) => line !== latest && "redacted" in line);
  const ending = hides ? `${PROMPTS.aboutHidden}\n${PROMPTS.jsonOnly}` : PROMPTS.jsonOnly;
  const conversation = Conversation.startingWith([...paragraphs, fixed(ending)]);
  const joined: Line[] = [];
  for (const line of lines) {
    const last = joined.at(-1);
    if (last?.role === "bot" && line.role === "bot")
      joined[joined.length - 1] = { role: "bot", text: `${shownText(last)}\n${shownText(line)}` };
    else if (last?.role === "user" && line.role === "user") joined.push({ role: "bot", text: "" }, line);
    else if (last?.role === "bot" && line.role === "tools")
      joined.push({ role: "user", text: PROMPTS.goOn }, line);
    else joined.push(line);
  }
  if (joined[0]?.role !== "user") joined.unshift({ role: "user", text: PROMPTS.begin });
  if (joined.at(-1)?.role !== "user") joined.push({ role: "user", text: continuationPrompt(lines) });
  for (const line of joined) {
    if (line.role === "user") conversation.begin(line === latest ? line.text : shownText(line));
    else
      conversation.add(
        ...(line.role === "tools" ? line.messages.map(loadMessage) : [botMessage(shownText(line))]),
      );
  }
  return conversation;
}

/** Quotes the latest message, or a model that is asked about it would judge this placeholder instead. */
function continuationPrompt(lines: readonly Line[]): string {
  const latest = lines.findLast(({ role }) => role === "user");
  return latest?.role === "user" ? `(${PROMPTS.since} ${json(latest.text)}. Go on.)` : PROMPTS.goOn;
}

/** Formatted as a JSON answer, since a model imitates its earlier turns. */
function botMessage(bot: string): Message {
  return assistantMessage(json({ bot }));
}

/** Reads a reply, and asks again if it is malformed. Text with no JSON is taken as the bot's message, if one was asked for. */
export async function readAnswer(
  turn: Turn,
  dialogue: Dialogue,
  parts: readonly Part[],
  first?: string,
): Promise<ValueMap> {
  const format = formatOf(parts);
  // No tool can be called from here on, so a reply can be sure.
  offerDraft(turn, dialogue.context.step.id, format, parts.find(({ draft }) => draft)?.draft);
  const askNow = (): Promise<string> => {
    turn.count("model calls");
    return dialogue.askForAnswer(format);
  };
  const schema = { ...format, properties: { bot: FIELD.text, ...fieldSchemas(format) } };
  for (let reply = first ?? (await askNow()), repairs = 0; ; repairs += 1) {
    try {
      const { value } = readReply(reply, schema) ?? {};
      const answer = isMap(value) ? value : { bot: typeof value === "string" ? value : reply.trim() };
      checkAnswer(answer, fieldSchemas(format));
      return answer;
    } catch (error) {
      if (!(error instanceof ValueError) || repairs === MAX_REPAIRS) throw error;
      dialogue.conversation.add(userMessage(varying(repairRequest(error, PROMPTS.jsonOnly))));
      reply = await askNow();
    }
  }
}

/** A missing `data` or `holds` means no args and no true tests. A malformed one must not be read that way. */
function checkAnswer(answer: ValueMap, fields: ValueMap): void {
  const { data, holds: tests } = fields;
  if (Object.keys(answer).join() === "bot" && !("bot" in fields))
    throw new ValueError(`the model gave no JSON object with ${Object.keys(fields).map(json).join(", ")}`);
  const others = Object.keys(answer).filter((name) => !Object.hasOwn(fields, name));
  const args = isMap(data) && !("data" in answer) ? fieldSchemas(data) : {};
  const misplaced = others.find((name) => Object.hasOwn(args, name));
  if (misplaced !== undefined) throw new ValueError(`the model gave "${misplaced}" outside "data"`);
  const requests = answer["requests"] ?? [];
  if ("requests" in fields && ("agent" in answer || !isList(requests) || !requests.every(isMap)))
    throw new ValueError('the model gave no "requests" with a list of objects');
  const given = answer["data"] ?? null;
  if (data && !isMap(given) && isTruthy(given))
    throw new ValueError('the model gave "data" that is not an object');
  if (!isMap(tests)) return;
  const count = Number(tests["maxItems"]);
  const isTest = (each: Value): boolean => typeof each === "number" && each >= 1 && each <= count;
  const holds = answer["holds"] ?? [];
  if (!isList(holds) || !holds.every(isTest))
    throw new ValueError(`the model gave no "holds" with a list of numbers from 1 to ${count}`);
}

export function textIn(answer: ValueMap, field: string): string {
  const value = lookUp(answer, field);
  return typeof value === "string" || typeof value === "number" ? String(value).trim() : "";
}
