/** Reasoning that a server leaves in a reply's text, between tags such as `<think>` and `</think>`. */
import { literally, scan } from "../core/index.js";

const NAMES = ["think", "thinking", "thought", "seed:think", "mm:think"];
/** Each opening tag with its closing tag, in lower case. */
const CLOSERS = new Map([
  ...NAMES.map((name) => [`<${name}>`, `</${name}>`] as const),
  ["[think]", "[/think]"],
  ["◁think▷", "◁/think▷"],
  ["<|channel>thought", "<channel|>"],
  ["<|begin_of_thought|>", "<|end_of_thought|>"],
  ["<|start_thinking|>", "<|end_thinking|>"],
]);
/** These mark a part of a reply that need not be reasoning. */
const CHANNEL_TAGS = ["<|start|>", "<|channel|>", "<|start_response|>", "<|end_response|>"];
const TAGS = [...[...CLOSERS].flat(), ...CHANNEL_TAGS];
const TAG = new RegExp(TAGS.map(literally).join("|"), "gi");
const LONGEST_TAG = Math.max(...TAGS.map(({ length }) => length));
const CODE_BLOCK = /^[ \t]*```\w*[ \t\r]*\n(?:(?![ \t]*```).*\r?\n){0,2000}?[ \t]*```[ \t\r]*$/gm;
/** A tag that starts a sentence about itself. */
const MENTION = /^ (?:tags?|blocks?|tokens?|elements?|is|and|opens|closes|ends|marks)\b/;

/** A reply in the channels of gpt-oss. The chat template may have written the first header. */
const HAS_CHANNELS = /^\s*<\|(?:start|channel)\|>|^[^`]*?<\|end\|>\s*<\|start\|>assistant/;
const CHANNEL_HEADER = /(?:<\|start\|>assistant[^<]{0,99})?<\|channel\|>[^]{0,199}?<\|message\|>/g;
/** The same from a server that drops special tokens. */
const BARE_CHANNELS = /^\s*analysis(?=\S)([^]*?)assistantfinal([^]*)$/;
/** Cohere's tags around the answer. The chat template may have written the first. */
const RESPONSE_TAGS = /^\s*<\|START_RESPONSE\|>|<\|END_RESPONSE\|>(?:<\|END_OF_TURN_TOKEN\|>)?\s*$/g;

interface Split {
  text: string;
  reasoning?: string;
}

/** A reply's text and its reasoning. */
export function splitReasoning(content: string): Split {
  const [, reasoning, text] = BARE_CHANNELS.exec(content) ?? [];
  if (text !== undefined) return { text: text.trim(), reasoning };
  if (HAS_CHANNELS.test(content)) return splitChannels(content);
  const split = splitTags(content);
  const answer = split.text.replace(RESPONSE_TAGS, "");
  return answer === split.text ? split : { text: answer.trim(), reasoning: split.reasoning ?? "" };
}

function splitChannels(content: string): Split {
  const headers = ["analysis", ...(content.match(CHANNEL_HEADER) ?? [])];
  const texts: string[] = [];
  const thoughts: string[] = [];
  for (const [index, message] of content.split(CHANNEL_HEADER).entries()) {
    const header = headers[index] ?? "";
    const body = message.replace(/<\|(?:end|return|call)\|>\s*$/, "");
    // A call keeps its header, by which it is known as one.
    if (/\bto=/.test(header)) texts.push(header + body);
    else (header.includes("analysis") ? thoughts : texts).push(body);
  }
  return { text: texts.join("\n").trim(), reasoning: thoughts.join("\n").trim() };
}

/** A tag in a sentence, in code or in a JSON string is text. */
function splitTags(content: string): Split {
  // `matchAll` copies its pattern, which costs more than this search.
  if (content.search(TAG) < 0) return { text: content };
  const tags = [...content.matchAll(TAG)].filter(([tag]) => !CHANNEL_TAGS.includes(tag.toLowerCase()));
  if (tags.length === 0) return { text: content };
  const isQuoted = quotedIn(content);
  const texts: string[] = [];
  const thoughts: string[] = [];
  let position = 0;
  let closer: string | undefined;
  let hasSeenOpener = false;
  for (const { 0: written, index: start } of tags) {
    const tag = written.toLowerCase();
    const end = start + tag.length;
    const isOpener = CLOSERS.has(tag);
    const mayCount: boolean = closer === undefined ? isOpener || !hasSeenOpener : tag === closer;
    hasSeenOpener ||= isOpener;
    if (!mayCount) continue;
    const before = content.slice(Math.max(position, start - 80), start);
    const after = content.slice(end, end + 80);
    const isMention = closer
      ? before.endsWith("`") && after.startsWith("`")
      : isQuoted(start) || !standsApart(before, after);
    if (isMention) continue;
    // With no opening tag, the chat template has opened the reasoning before the reply began.
    (isOpener ? texts : thoughts).push(content.slice(position, start));
    closer = CLOSERS.get(tag);
    position = end;
  }
  (closer ? thoughts : texts).push(content.slice(position));
  if (thoughts.length === 0) return { text: content };
  return { text: texts.join("").trim(), reasoning: thoughts.join("\n").trim() };
}

function standsApart(before: string, after: string): boolean {
  if (MENTION.test(after)) return false;
  if (/(?:^|\n)[ \t]*$/.test(before)) return true;
  return /[ \t]$/.test(before)
    ? /^(?:\r?\n\r?\n|\s*(?:\{|```))/.test(after)
    : !/[`'"(<>/]$/.test(before) || /^(?:\r?\n|\{|<\|START_)/.test(after);
}

/** Tells whether an offset is inside JSON or a code block. */
function quotedIn(content: string): (offset: number) => boolean {
  const isQuoted = new Uint8Array(content.length);
  for (const { start, end } of scan(content).found) isQuoted.fill(1, start + 1, end);
  for (const { index, 0: block } of content.matchAll(CODE_BLOCK))
    isQuoted.fill(1, index, index + block.length);
  return (offset) => isQuoted[offset] === 1;
}

/** Passes on a reply's text as it arrives, up to the first tag. The rest waits until the reply is whole. */
export class TextStream {
  private shown = "";
  private waiting = "";

  constructor(
    private readonly onText: (piece: string) => void,
    /** The reply may begin inside reasoning, so nothing can be shown yet. */
    private isHeld: boolean,
  ) {}

  add(piece: string): void {
    if (this.isHeld) return;
    const text = this.waiting + piece;
    this.isHeld = text.search(TAG) >= 0;
    if (this.isHeld) return;
    const tail = /[<[◁][^<[]*$/.exec(text.slice(-LONGEST_TAG))?.[0] ?? "";
    this.waiting = TAGS.some((tag) => tag.startsWith(tail.toLowerCase())) ? tail : "";
    this.show(text.slice(0, text.length - this.waiting.length));
  }

  /** `text` is the whole reply without its reasoning. */
  end(text: string): void {
    const start = [this.shown, this.shown.trimStart()].find((shown) => text.startsWith(shown));
    if (start !== undefined) this.show(text.slice(start.length));
  }

  private show(piece: string): void {
    this.shown += piece;
    if (piece) this.onText(piece);
  }
}
