/**
 * A client sends back only the text of its messages, and two people's texts can be the same. So each reply ends in
 * invisible characters that name its conversation and its line.
 */

export interface Bookmark {
  /** Random, in hex. Whoever has it can continue the conversation. */
  readonly conversation: string;
  readonly line: string;
}

/** The line before the first, in a conversation that may not exist yet. */
export const START = "0-000000000000";

/** A word joiner, and the invisible operators of mathematics. No font draws them, and no `trim` removes them. */
const [EDGE, DIGITS] = ["\u2060", "\u2061\u2062\u2063\u2064"];
const WRITTEN = /\n?\u2060([\u2061-\u2064]+)\u2060/g;

export function writeBookmark({ conversation, line }: Bookmark): string {
  const [turn = "", digest = ""] = line.split("-");
  const digits = BigInt(`0x1${conversation}${digest}${turn}`).toString(4);
  return `\n${EDGE}${digits.replace(/./g, (digit) => DIGITS.charAt(Number(digit)))}${EDGE}`;
}

export function lastBookmarkIn(text: string): Bookmark | undefined {
  const [, written = ""] = [...text.matchAll(WRITTEN)].at(-1) ?? [];
  const digits = Array.from(written.slice(0, 200), (each) => BigInt(DIGITS.indexOf(each)));
  const hex = digits.reduce((number, digit) => number * 4n + digit, 0n).toString(16);
  const [, conversation, digest, turn] = /^1(\w{24})(\w{12})(\d+)$/.exec(hex) ?? [];
  return conversation === undefined ? undefined : { conversation, line: `${turn}-${digest}` };
}

export function withoutBookmarks(text: string): string {
  return text.replace(WRITTEN, "");
}
