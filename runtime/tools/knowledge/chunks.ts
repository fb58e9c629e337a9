import type { Passage } from "../../core/index.js";

/** Small embedding models refuse more than 512 tokens, and take one for each digit or Chinese character. */
const WINDOW = /^(?:\s*(?:[a-z]{1,4}|\S)){0,450}\s*/u;
const LENGTH = 1000;
const OVERLAP = 0.2;
const BREAKS = ["\n\n", "\n", "。", " "];

/** Cuts a document into passages that overlap, each ending at the strongest break in its second half. */
export function chunksOf({ source, text }: Passage): Passage[] {
  const chunks: string[] = [];
  let start = 0;
  for (;;) {
    const [window = ""] = WINDOW.exec(text.slice(start, start + LENGTH)) ?? [];
    if (start + window.length === text.length) break;
    const ends = BREAKS.map((mark) => window.lastIndexOf(mark) + 1);
    const length = ends.find((end) => end > window.length / 2) ?? window.length;
    const repeated = Math.ceil(length * (1 - OVERLAP));
    chunks.push(window.slice(0, length));
    start += repeated + Math.max(0, window.slice(repeated, length).search(/\s/));
  }
  return [...chunks, text.slice(start)]
    .map((chunk) => ({ source, text: chunk.replace(/\p{Cs}/gu, "").trim() }))
    .filter((chunk) => chunk.text !== "");
}
