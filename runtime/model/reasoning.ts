/** Reasoning that a server leaves in a reply's text, between tags such as `<think>` and `</think>`. */
import { scan } from "../core/index.js";

const NAMES = ["think", "thinking", "thought", "seed:think"];
const TAGS = [...NAMES.flatMap((name) => [`<${name}>`, `</${name}>`]), "[think]", "[/think]"];
const TAG = new RegExp(TAGS.map((tag) => tag.replace(/[[\]]/g, "\\$&")).join("|"), "gi");
const LONGEST_TAG = Math.max(...TAGS.map(({ length }) => length));
const CODE_BLOCK = /^[ \t]*```\w*[ \t\r]*\n(?:(?![ \t]*```).*\r?\n){0,2000}?[ \t]*```[ \t\r]*$/gm;
/** A tag that starts a sentence about itself. */
const MENTION = /^ (?:tags?|blocks?|tokens?|elements?|is|and|opens|closes|ends|marks)\b/;

/** A reply's text and its reasoning. A tag in a sentence, in code or in a JSON string is text. */
export function splitReasoning(content: string): { text: string; reasoning?: string } {
  const tags = [...content.matchAll(TAG)];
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
    const isOpener = tag[1] !== "/";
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
    closer = isOpener ? `${tag[0]}/${tag.slice(1)}` : undefined;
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
    : !/[`'"(<>/]$/.test(before) || /^(?:\r?\n|\{)/.test(after);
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
    const tail = /[<[][^<[]*$/.exec(text.slice(-LONGEST_TAG))?.[0] ?? "";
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
