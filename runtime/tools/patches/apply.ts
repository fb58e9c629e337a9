import { distance } from "fastest-levenshtein";
import { linesOf } from "../text-file.js";
import type { Hunk } from "./parse.js";

interface Match {
  readonly start: number;
  /** 1 if the lines are the same but for the space around them. */
  readonly similarity: number;
}

/** The patched text, and a line on where each hunk went. It throws unless every hunk has one best place. */
export function applyHunks(
  text: string,
  hunks: readonly Hunk[],
  threshold: number,
): { text: string; notes: string[] } {
  let lines = linesOf(text);
  let shift = 0;
  const notes = hunks.map((hunk, index) => {
    const expected = hunk.line === undefined ? undefined : hunk.line + shift;
    const match = locate(lines, hunk, expected, threshold);
    if (typeof match === "string") throw new Error(`hunk ${index + 1} ${match}`);
    let end = match.start;
    // Lines of context keep the file's own text, which may differ from the patch's.
    const fresh = hunk.rows.flatMap(({ sign, text: added }) => {
      if (sign === "+") return [added];
      end += 1;
      return sign === "-" ? [] : lines.slice(end - 1, end);
    });
    lines = [...lines.slice(0, match.start), ...fresh, ...lines.slice(end)];
    shift += fresh.length - (end - match.start);
    return `hunk ${index + 1} at line ${match.start + 1}${match.similarity < 1 ? `, ${Math.floor(match.similarity * 100)}% alike` : ""}`;
  });
  const endsWithNewline = hunks.at(-1)?.endsWithNewline ?? !/[^\n]$/.test(text);
  return { text: lines.join("\n") + (endsWithNewline && lines.length > 0 ? "\n" : ""), notes };
}

/** The hunk's place, or why it has none. */
function locate(
  lines: readonly string[],
  { rows, anchor }: Hunk,
  expected: number | undefined,
  threshold: number,
): Match | string {
  const side = (without: string): string[] =>
    rows.filter(({ sign }) => sign !== without).map(({ text }) => text);
  const [old, fresh] = [side("+"), side("-")];
  const first = anchor === undefined ? 0 : lines.findIndex((line) => line.includes(anchor));
  if (first < 0) return `follows \`${anchor}\`, which is not in the file`;
  if (old.length === 0)
    return { start: Math.min(expected ?? (anchor ? first + 1 : Infinity), lines.length), similarity: 1 };

  const starts = [...lines.keys()].slice(first);
  const placesOf = (sought: readonly string[], read: (line: string) => string): Match[] =>
    starts
      .filter(
        (start) =>
          start + sought.length <= lines.length &&
          sought.every((line, offset) => read(line) === read(lines[start + offset] ?? "")),
      )
      .map((start) => ({ start, similarity: 1 }));
  let matches = placesOf(old, (line) => line);
  if (matches.length === 0) matches = placesOf(old, (line) => line.trim());
  if (matches.length === 0 && fresh.length > 0 && placesOf(fresh, (line) => line).length > 0)
    return "is applied already";
  if (matches.length === 0)
    matches = starts
      .filter((start) => start + old.length <= lines.length)
      .map((start) => ({ start, similarity: similarityOf(old, lines.slice(start, start + old.length)) }))
      .filter(({ similarity }) => similarity >= threshold);

  const remoteness = ({ start }: Match): number => Math.abs(start - (expected ?? (anchor ? first : start)));
  const order = (left: Match, right: Match): number =>
    right.similarity - left.similarity || remoteness(left) - remoteness(right);
  const [best, second] = matches.toSorted(order);
  if (!best) return "matches no lines of the file";
  if (second && order(best, second) === 0)
    return `fits at both line ${best.start + 1} and line ${second.start + 1}. Give it more context`;
  return best;
}

/** The lowest similarity of any pair of lines, so that matching context cannot hide the removal of an unrelated line. */
function similarityOf(old: readonly string[], found: readonly string[]): number {
  return Math.min(
    ...old.map((line, offset) => {
      const [left, right] = [line.trim(), found[offset]?.trim() ?? ""];
      return 1 - distance(left, right) / Math.max(left.length, right.length, 1);
    }),
  );
}
