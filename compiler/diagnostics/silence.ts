import { lineOf, type SourceFile } from "../syntax/source.js";
import { CATALOGUE, isCode } from "./catalogue.js";
import { reportInto, type Diagnostic } from "./diagnostic.js";
import { suggest } from "./suggest.js";

const COMMENT = /^(?<before>.*?)#[ \t]*spexc-ignore\b[: \t]*(?<code>[\w-]*)/dgm;

/**
 * Applies `# spexc-ignore: code`. It covers the line that it ends, or else the next one, and all that is indented
 * under that line: a comment cannot stand inside a prompt, so it has to reach in from outside.
 */
export function applySilences(files: Iterable<SourceFile>, diagnostics: readonly Diagnostic[]): Diagnostic[] {
  let kept = [...diagnostics];
  for (const file of files) {
    if (!file.text.includes("spexc-ignore")) continue;
    for (const { groups: { before = "", code = "" } = {}, index, 0: written } of file.text.matchAll(
      COMMENT,
    )) {
      if (!canSilence(code)) {
        const span = file.span(index + before.length, index + written.length);
        const message = isCode(code)
          ? `\`${code}\` is an error, and errors cannot be silenced.`
          : `There is no warning \`${code}\`.`;
        reportInto(kept)(
          "silence-invalid",
          span,
          message,
          isCode(code) ? {} : { help: suggest(code, Object.keys(CATALOGUE).filter(canSilence)).help },
        );
        continue;
      }
      const [first, last] = linesCovered(file, file.positionAt(index).line);
      kept = kept.filter(
        ({ code: own, span }) =>
          own !== code || span.file !== file || lineOf(span) < first || lineOf(span) > last,
      );
    }
  }
  return kept;
}

/** A secret is a guess from a shape, so that one error can be wrong. */
function canSilence(code: string): boolean {
  return isCode(code) && (CATALOGUE[code][0] !== "error" || code === "secret-in-source");
}

function linesCovered(file: SourceFile, commentLine: number): [number, number] {
  const lineCount = file.positionAt(file.text.length).line;
  const isBlank = (line: number): boolean => /^\s*(#|$)/.test(file.lineText(line));
  const indentOf = (line: number): number => file.lineText(line).search(/\S/);
  let first = commentLine;
  while (first < lineCount && isBlank(first)) first += 1;
  let last = first;
  while (last < lineCount && (isBlank(last + 1) || indentOf(last + 1) > indentOf(first))) last += 1;
  return [first, last];
}
