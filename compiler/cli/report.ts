import { counted } from "../../runtime/hosts/display.js";
import { EXIT } from "../../runtime/hosts/exit.js";
import type { Diagnostic } from "../diagnostics/diagnostic.js";
import { formatDiagnostics, type Format } from "../diagnostics/formats/index.js";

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

export function exitCodeFor(
  diagnostics: readonly Diagnostic[],
  { strict }: Pick<ReportOptions, "strict">,
): number {
  return diagnostics.some(({ severity }) => severity === "error" || (strict && severity === "warning"))
    ? EXIT.failed
    : EXIT.done;
}

/** Such as "1 error, 2 warnings". */
export function tally(diagnostics: readonly Diagnostic[]): string {
  const counts = ["error", "warning"].map(
    (severity) => [diagnostics.filter((each) => each.severity === severity).length, severity] as const,
  );
  return (
    counts
      .filter(([count]) => count > 0)
      .map(([count, noun]) => counted(count, noun))
      .join(", ") || "no problems"
  );
}
