import type { Diagnostic } from "../diagnostic.js";
import { placeOf, type FormatOptions } from "./place.js";

export function formatJson(diagnostics: readonly Diagnostic[], { base }: FormatOptions): string {
  const records = diagnostics.map(({ code, severity, message, help = null, span, related = [] }) => ({
    code,
    severity,
    message,
    help,
    ...placeOf(span, base),
    related: related.map((label) => ({ message: label.message, ...placeOf(label.span, base) })),
  }));
  return `${JSON.stringify({ diagnostics: records })}\n`;
}
