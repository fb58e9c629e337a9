import { diffArrays } from "diff";
import { SourceFile } from "../../compiler/1-parse/source.js";

/** A file as the compiler reads it, and as the page edits it: no byte order mark, and `\n` at the end of each line. */
export function plainText(saved: string): string {
  return new SourceFile("", saved).text;
}

/** Edited text as it is to be saved. Each line that is still there ends as it did, and a new one as most do. */
export function savedAs(text: string, saved: string): string {
  const mark = saved.startsWith("\uFEFF") ? "\uFEFF" : "";
  const endings = saved.match(/\r\n?|\n/g) ?? [];
  const countOf = (ending: string): number => endings.filter((each) => each === ending).length;
  const [usual = "\n"] = ["\n", "\r\n", "\r"].toSorted((a, b) => countOf(b) - countOf(a));
  const lines = text.split("\n");
  if (countOf(usual) === endings.length) return mark + lines.join(usual);

  let old = 0;
  const kept = diffArrays(plainText(saved).split("\n"), lines).flatMap(({ added, removed, count }) => {
    if (added) return Array.from({ length: count }, () => usual);
    old += count;
    return removed ? [] : Array.from({ length: count }, (_, index) => endings[old - count + index] ?? usual);
  });
  // A carriage return and the line feed of an empty line after it would read as one break.
  const endingOf = (index: number): string =>
    kept[index] === "\r" && lines[index + 1] === "" && kept[index + 1] === "\n" && index + 2 < lines.length
      ? "\r\n"
      : kept[index]!;
  return (
    mark + lines.map((line, index) => (index + 1 < lines.length ? line + endingOf(index) : line)).join("")
  );
}
