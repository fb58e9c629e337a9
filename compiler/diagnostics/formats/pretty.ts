import picocolors from "picocolors";
import type { Span } from "../../1-parse/source.js";
import type { Diagnostic } from "../diagnostic.js";
import { maskSecrets } from "../secrets.js";
import { columnsOf } from "./columns.js";
import { placeOf, type FormatOptions } from "./place.js";

type Paint = (text: string) => string;

/** Of a longer line, only the part around the span is shown. */
const MAX_LINE_LENGTH = 140;
/** How far from a span a secret may start that reaches into what is shown. */
const MARGIN = 1000;

export function formatPretty(diagnostics: readonly Diagnostic[], options: FormatOptions): string {
  return diagnostics.map((diagnostic) => render(diagnostic, options)).join("\n");
}

function render(
  { code, severity, message, help, span, related = [] }: Diagnostic,
  { base, color = false }: FormatOptions,
): string {
  const { bold, blue, red, yellow, cyan } = picocolors.createColors(color);
  const paint = { error: red, warning: yellow, note: cyan }[severity];
  const gutter = Math.max(
    ...[span, ...related.map((label) => label.span)].map((each) => String(placeOf(each, base).line).length),
  );
  const margin = (text: string): string => blue(`${text.padStart(gutter)} |`);
  const address = (at: Span, arrow: string): string => {
    const { file, line, column } = placeOf(at, base);
    return `${" ".repeat(gutter)}${blue(arrow)} ${printable(file)}:${line}:${column}`;
  };
  const excerpt = (at: Span, mark: string, paintMark: Paint, label: string): string[] => {
    const { line, before, marked, after } = cut(at, base);
    const underline =
      " ".repeat(columnsOf(before)) +
      paintMark(`${mark.repeat(Math.max(1, columnsOf(marked)))} ${printable(label)}`.trimEnd());
    return [`${margin(String(line))} ${before}${marked}${after}`.trimEnd(), `${margin("")} ${underline}`];
  };
  return [
    `${bold(paint(`${severity}[${code}]`))}: ${bold(printable(message))}`,
    address(span, "-->"),
    margin(""),
    ...excerpt(span, "^", paint, ""),
    ...related.flatMap((label, index) => [
      label.span.file === (related[index - 1]?.span ?? span).file ? margin("") : address(label.span, ":::"),
      ...excerpt(label.span, "-", blue, label.message),
    ]),
    ...(help === undefined ? [] : [`${" ".repeat(gutter)} ${blue("=")} ${bold("help")}: ${printable(help)}`]),
    "",
  ].join("\n");
}

function cut(span: Span, base: string): { line: number; before: string; marked: string; after: string } {
  const { line, column, endLine, endColumn } = placeOf(span, base);
  const whole = span.file.lineText(line);
  const skipped = Math.max(0, column - 1 - MARGIN);
  const text = printable(maskSecrets(whole.slice(skipped, column + MARGIN)));
  const start = column - 1 - skipped;
  const from = text.length > MAX_LINE_LENGTH ? Math.max(0, start - Math.floor(MAX_LINE_LENGTH / 3)) : 0;
  const to = from + MAX_LINE_LENGTH;
  const end = Math.min(to, endLine === line ? endColumn - 1 - skipped : text.length);
  return {
    line,
    before: (from > 0 ? "…" : "") + text.slice(from, start),
    marked: text.slice(start, end),
    after: text.slice(end, to) + (to < text.length ? "…" : ""),
  };
}

/** A file's text must not be able to send control sequences to the terminal. */
function printable(text: string): string {
  return text.replace(/[\p{Cc}\u202A-\u202E\u2066-\u2069]/gu, (char) => (/\s/.test(char) ? " " : "?"));
}
