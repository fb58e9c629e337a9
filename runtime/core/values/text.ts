import { collectionIn, mismatch } from "./coerce.js";
import { parseLiteral } from "./literal.js";
import { show } from "./print.js";
import { limitSize } from "./size.js";
import { entriesOf, ValueError, type Value, type ValueMap } from "./value.js";

/** Python's `str.split`. */
export function split(text: string, separator: string, max: number = -1): string[] {
  if (separator === "") throw new ValueError("cannot split on empty text");
  const parts = text.split(separator);
  return max < 0 || parts.length <= max ? parts : [...parts.slice(0, max), parts.slice(max).join(separator)];
}

/** `str.split` with no separator, which splits on runs of whitespace. */
export function splitWords(text: string, max: number = -1): string[] {
  const words = [...text.matchAll(/\S+/g)];
  const rest = words[max];
  return rest
    ? [...words.slice(0, max).map(([word]) => word), text.slice(rest.index)]
    : words.map(([word]) => word);
}

export function splitLines(text: string): string[] {
  const lines = text.split(/\r\n|[\r\n]/);
  return lines.at(-1) === "" ? lines.slice(0, -1) : lines;
}

/** Pieces of at most `size` characters that add up to the text. Each ends at the best break in its second half. */
export function chunks(text: string, size: number): string[] {
  if (!Number.isInteger(size) || size < 1) mismatch("a size that is a whole number from 1 up", size);
  const pieces: string[] = [];
  for (let start = 0; start < text.length;) {
    const longest = Array.from(text.slice(start, start + 2 * size))
      .slice(0, size)
      .join("");
    const piece = start + longest.length < text.length ? upToBreak(longest) : longest;
    pieces.push(piece);
    start += piece.length;
  }
  return pieces;
}

function upToBreak(text: string): string {
  const ends = ["\n\n", "\n\r\n", "\n", ". ", " "].map((mark) =>
    text.includes(mark) ? text.lastIndexOf(mark) + mark.length : 0,
  );
  return text.slice(
    0,
    ends.find((end) => end > text.length / 2),
  );
}

export function join(separator: string, items: readonly Value[], print: typeof show = show): string {
  limitSize(separator.length * items.length);
  return items.map(print).join(separator);
}

export function replace(text: string, old: string, replacement: string): string {
  let growth = 0;
  return text.replaceAll(old, () => {
    limitSize((growth += replacement.length - old.length));
    return replacement;
  });
}

export function strip(text: string, characters?: string): string {
  return stripEnd(stripStart(text, characters), characters);
}

export function stripStart(text: string, characters?: string): string {
  if (characters === undefined) return text.trimStart();
  const points = Array.from(text);
  const start = points.findIndex((point) => !characters.includes(point));
  return start < 0 ? "" : points.slice(start).join("");
}

export function stripEnd(text: string, characters?: string): string {
  if (characters === undefined) return text.trimEnd();
  const points = Array.from(text);
  return points.slice(0, points.findLastIndex((point) => !characters.includes(point)) + 1).join("");
}

/** `json.loads`. A reply that was saved as a value already is returned as it is. */
export function fromJson(value: Value): Value {
  if (typeof value !== "string") return value;
  const parsed = collectionIn(value) ?? parseLiteral(value, "lenient");
  return parsed === undefined ? mismatch("JSON", value) : parsed;
}

/** The output of a block. */
export function joinOutputs(outputs: readonly Value[], print?: typeof show): string {
  return join("\n\n", outputs, print);
}

/** The output of a `gather`, or of a `parallel` over a module. */
export function summarise(results: ValueMap): string {
  const lines = entriesOf(results).map(([name, result]) => `${show(name)}: ${show(result).slice(0, 100)}`);
  return [`Results of ${lines.length} calls:`, ...lines].join("\n");
}
