/** Decides which prefixes of a step's requests a provider should cache. None of this changes what the model reads. */

import type { CacheMark, CacheRequest, ModelRequest } from "../host.js";
import { fixed, textOf, userMessage, type Message, type Part } from "../messages.js";
import { obtain } from "../obtain.js";
import { promptParts, type Prompt } from "../prompt.js";
import { estimateJsonTokens, estimateTokens } from "../tokens.js";
import type { PlannedMark, StepMark } from "./plan.js";

/** Providers cache no prefix below about 1,024 tokens, and the estimate of a count can be a quarter too low. */
export const MIN_CACHED_TOKENS = 750;

/** The fields of `model_kwargs` that providers make a part of the prompt. */
export const PROMPT_FIELD = /thinking|reasoning|^output_|^speed$/;

/** A mark that a request has made. A later one repeats it, if it has the same `settings` and its prefix is as long. */
interface Made {
  readonly mark: CacheMark;
  readonly settings: string;
  /** Of the messages up to the one in which it ends. Compaction changes this. */
  readonly tokens: number;
}

/** By the message in which each ends, so that they follow a conversation through its steps and forks. */
const MADE = new WeakMap<Message, Made[]>();

/** The marks of one step's requests. */
export class CacheMarks {
  private expectsCalls = false;
  private isLast = false;
  private readonly given: CacheMark[] = [];
  private instructionLength = 0;
  private first?: string;
  private previous?: ModelRequest;

  constructor(private readonly planned: readonly StepMark[] = []) {}

  /** The instruction ends its message, and the plan counts from its start. */
  noteInstruction(instruction: Prompt): void {
    this.instructionLength = promptParts(instruction).length;
  }

  /** The model will probably be asked again, so even the first request is worth writing. */
  expectCalls(): void {
    this.expectsCalls = true;
  }

  /** The next request is the last that the tool loop may make. */
  expectEnd(): void {
    this.isLast = true;
  }

  /** For the first request of a step that has no plan. */
  add(marks: readonly CacheMark[]): void {
    this.given.push(...marks);
  }

  /** `length` is how many of the request's messages stay in the conversation. */
  of(request: ModelRequest, length: number): CacheRequest | undefined {
    const { previous } = this;
    const messages = request.messages.slice(0, length);
    const isClosing = previous !== undefined && mayCall(previous) && request.toolChoice === "none";
    const settings = settingsOf(isClosing ? previous : request);
    this.previous = request;
    this.first ??= settings;

    const earlier = madeIn(messages, settings);
    if (isClosing && !earlier.some(({ message }) => message > 0)) return undefined;
    const marks = previous ? [] : this.opening({ ...request, messages }, earlier);
    const isContinued = settings === this.first && this.planned.some((mark) => mark.in === "conversation");
    if (isContinued || (mayCall(request) && !this.isLast && (previous !== undefined || this.expectsCalls)))
      marks.push({ kind: "history", message: stableLength(messages, previous) - 1 });
    const known = new Set(earlier.map((mark) => JSON.stringify(mark)));
    const added = marks.filter((mark) => !known.has(JSON.stringify(mark)) && isLong(request, mark));
    for (const mark of added) {
      const made = { mark, settings, tokens: tokensThrough(messages, mark) };
      obtain(MADE, messages[Math.max(0, mark.message)]!, () => []).push(made);
    }
    const all = [...earlier, ...added];
    return all.length > 0 ? { marks: all, settings, isFirst: !previous, isClosing } : undefined;
  }

  private opening(request: ModelRequest, earlier: readonly CacheMark[]): CacheMark[] {
    const { messages } = request;
    const shared = this.planned.flatMap((planned) => {
      const mark = this.placeOf(planned, messages);
      if (!mark || !planned.growth) return mark ?? [];
      const end = planned.in === "attachments" ? mark : inValueBefore(mark, messages);
      const isWritten = end && !planned.isLastIteration && isLong(request, end);
      const textTo = (each: CacheMark): string => prefixOf(messages, each).map(textOf).join("");
      return planned.growth.marks(isWritten ? { ...end, kind: "grown" } : undefined, textTo);
    });
    return [...(earlier.length === 0 ? [writtenPrefix(messages)] : []), ...shared, ...this.given];
  }

  private placeOf({ in: section, after }: PlannedMark, messages: readonly Message[]): CacheMark | undefined {
    if (section === "conversation") return undefined;
    if (section === "examples") return { kind: "shared", message: 2 * (after?.[0] ?? 0) };
    const message = section === "tools" ? -1 : section === "system" ? 0 : messages.length - 1;
    if (!after) return { kind: "shared", message };
    const parts = partsOf(messages[message]);
    const isValue = (part: Part): boolean =>
      section === "attachments" ? part.kind !== "text" : !isFixed(part);
    let part = section === "instruction" ? parts.length - this.instructionLength : 0;
    const [count, offset] = after;
    for (let values = 0; values < count && part < parts.length; part += 1)
      if (isValue(parts[part]!)) values += 1;
    return markAt("shared", messages, message, part, isFixed(parts[part]) ? offset : 0);
  }
}

/** The last line break before the first thing that is not written in the program. Other runs of it may share that much. */
function writtenPrefix(messages: readonly Message[]): CacheMark {
  const message = messages.findIndex((each) => "parts" in each && !each.parts.every(isFixed));
  if (message < 0) return { kind: "written", message: messages.length - 1 };
  const parts = partsOf(messages[message]);
  const end = parts.findIndex((part) => !isFixed(part));
  const written = parts.slice(0, end).filter(isFixed);
  const part = written.findLastIndex(({ text }) => text.includes("\n"));
  const offset = (written[part]?.text.lastIndexOf("\n") ?? -1) + 1;
  return markAt("written", messages, message, Math.max(0, part), offset);
}

/** The same place as an offset in the value before it, which holds when the value is longer. */
function inValueBefore(mark: CacheMark, messages: readonly Message[]): CacheMark | undefined {
  const parts = partsOf(messages[mark.message]);
  const part = (mark.before?.[0] ?? parts.length) - 1;
  const value = parts[part];
  if (value?.kind !== "text") return undefined;
  // Blanks at the end of a message join the block before them, so that block cannot be the cached one.
  const endsInBlanks = /^\s+$/.test(textOf(userMessage(...parts.slice(part + 1))));
  const offset = endsInBlanks ? value.text.trimEnd().lastIndexOf("\n") + 1 : value.text.length;
  return offset > 0 ? { ...mark, before: [part, offset] } : undefined;
}

/** Each place has one spelling, so that equal marks can be told. */
export function markAt(
  kind: CacheMark["kind"],
  messages: readonly Message[],
  message: number,
  part: number,
  offset: number = 0,
): CacheMark {
  const parts = partsOf(messages[message]);
  const first = parts[part];
  if (!first) return { kind, message };
  if (offset > 0 && isFixed(first) && offset >= first.text.length)
    return markAt(kind, messages, message, part + 1);
  return part + offset === 0 ? { kind, message: message - 1 } : { kind, message, before: [part, offset] };
}

/** While each turn drops the oldest screenshot, only the messages before that one will be sent again. */
function stableLength(messages: readonly Message[], previous: ModelRequest | undefined): number {
  const isScreenshot = (message: Message): boolean => partsOf(message).some(({ kind }) => kind === "image");
  const oldest = previous?.messages.find(isScreenshot);
  const next = oldest && !messages.includes(oldest) ? messages.findIndex(isScreenshot) : -1;
  return next < 0 ? messages.length : next;
}

/** The earlier marks that still hold. Of those in the history, the last is enough to read it all. */
function madeIn(messages: readonly Message[], settings: string): CacheMark[] {
  const made = messages.flatMap((message) => MADE.get(message) ?? []);
  const holds = (each: Made): boolean =>
    each.settings === settings &&
    each.mark.message < messages.length &&
    each.tokens === tokensThrough(messages, each.mark);
  const history = made.findLast((each) => each.mark.kind === "history" && holds(each));
  return made
    .filter((each) => each === history || (each.mark.kind !== "history" && holds(each)))
    .map(({ mark }) => mark);
}

function tokensThrough(messages: readonly Message[], { message }: CacheMark): number {
  return estimateTokens(messages.slice(0, message + 1));
}

/** What a provider puts before the messages, or else counts as a part of them. */
function settingsOf({ model, tools, toolChoice, format, fields }: ModelRequest): string {
  const inPrompt = Object.entries(fields).filter(([name]) => PROMPT_FIELD.test(name));
  return JSON.stringify([model, tools.map(({ name }) => name), toolChoice, format, inPrompt]);
}

/** The messages up to a mark. */
export function prefixOf(messages: readonly Message[], { message, before }: CacheMark): Message[] {
  if (!before) return messages.slice(0, message + 1);
  const [part, offset] = before;
  const parts = partsOf(messages[message]);
  const last = parts[part];
  const rest = last?.kind === "text" ? [fixed(last.text.slice(0, offset))] : [];
  return [...messages.slice(0, message), userMessage(...parts.slice(0, part), ...rest)];
}

function isLong({ messages, tools }: ModelRequest, mark: CacheMark): boolean {
  return estimateJsonTokens(tools) + estimateTokens(prefixOf(messages, mark)) >= MIN_CACHED_TOKENS;
}

function mayCall({ tools, toolChoice, readsCodeBlocks, format }: ModelRequest): boolean {
  return toolChoice !== "none" && (tools.length > 0 || (readsCodeBlocks === true && !format));
}

function partsOf(message: Message | undefined): readonly Part[] {
  return message && "parts" in message ? message.parts : [];
}

function isFixed(part: Part | undefined): part is Part & { kind: "text"; isFixed: true } {
  return part?.kind === "text" && part.isFixed;
}
