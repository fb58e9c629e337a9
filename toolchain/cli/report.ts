import { relative } from "node:path";
import { lineOf } from "../../compiler/1-parse/source.js";
import type { Cost } from "../../compiler/4-analyze/cost/index.js";
import { showPolynomial, valueOf } from "../../compiler/4-analyze/cost/polynomial.js";
import type { Diagnostic } from "../../compiler/diagnostics/diagnostic.js";
import { formatDiagnostics, type Format } from "../../compiler/diagnostics/formats/index.js";
import { placeOf } from "../../compiler/diagnostics/formats/place.js";
import { EXIT } from "../../runtime/hosts/exit.js";
import type { Log } from "../../runtime/hosts/server/served.js";

export interface ReportOptions {
  readonly format: Format;
  readonly strict?: boolean;
}

export function printDiagnostics(
  diagnostics: readonly Diagnostic[],
  format: Format,
  stream: NodeJS.WriteStream,
): void {
  const color = stream.isTTY && stream.hasColors();
  stream.write(formatDiagnostics(diagnostics, format, { base: process.cwd(), color }));
}

export function logDiagnostics(diagnostics: readonly Diagnostic[], log: Log): void {
  for (const { severity, span, message, help, code } of diagnostics) {
    const { file, line, column } = placeOf(span, process.cwd());
    log(`${severity}: ${file}:${line}:${column}: ${message}${help ? ` ${help}` : ""} [${code}]`);
  }
}

export function exitCodeFor(
  diagnostics: readonly Diagnostic[],
  { strict }: Pick<ReportOptions, "strict">,
): number {
  return diagnostics.some(({ severity }) => severity === "error" || (strict && severity === "warning"))
    ? EXIT.failed
    : EXIT.done;
}

/** Prints a command's other output. It must stay off standard output when that carries JSON or SARIF. */
export function printerBeside(format: Format): (line: string) => void {
  return format === "json" || format === "sarif" ? console.error : console.log;
}

export function describeCost(cost: Cost): string {
  if ("calls" in cost)
    return `at most ${showPolynomial(cost.calls)} model ${valueOf(cost.calls) === 1n ? "call" : "calls"}`;
  return `unbounded, at ${relative("", cost.unbounded.file.path)}:${lineOf(cost.unbounded)}: ${cost.reason}`;
}
