import { printable } from "../../../runtime/hosts/display.js";
import type { Diagnostic } from "../diagnostic.js";
import { placeOf, type FormatOptions } from "./place.js";
import { formatPretty } from "./pretty.js";

/** GitHub shows only ten annotations of each level, so the full report follows them. */
export function formatGithub(diagnostics: readonly Diagnostic[], options: FormatOptions): string {
  const annotations = diagnostics.map(({ code, severity, message, help, span, path = [] }) => {
    const { file, line, column, endLine, endColumn } = placeOf(span, options.base);
    const properties = {
      file,
      line,
      endLine,
      ...(line === endLine && { col: column, endColumn }),
      title: code,
    };
    const list = Object.entries(properties).map(
      ([name, value]) => `${name}=${escape(String(value), /[%\r\n:,]/g)}`,
    );
    const steps = path.map((label) => {
      const place = placeOf(label.span, options.base);
      return `${label.message} (${place.file}:${place.line})`;
    });
    const text = [message, ...steps, ...(help ? [help] : [])].join("\n");
    return `::${severity === "note" ? "notice" : severity} ${list.join(",")}::${escape(text, /[%\r\n]/g)}\n`;
  });
  // The runner obeys its older `##[...]` commands anywhere in a line, so quoted source must not contain any.
  return annotations.join("") + formatPretty(diagnostics, options).replaceAll("##[", "## [");
}

function escape(text: string, special: RegExp): string {
  return printable(text).replace(special, (char) => encodeURIComponent(char));
}
