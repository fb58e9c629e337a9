import { retirementOf } from "../../runtime/core/index.js";
import { textOf, type Span } from "../1-parse/source.js";
import type { Report } from "./diagnostic.js";

/** It reads no clock, so a program gets the same diagnostics on any day. */
export function reportRetirement(model: string, span: Span, report: Report): void {
  const retirement = retirementOf(model);
  if (!retirement) return;
  const { date, successor } = retirement;
  report("provider-retired", span, `The provider serves \`${model}\` only until ${date}.`, {
    help: `Use a current model, such as \`${successor}\`.`,
    replacement: textOf(span).replace(model, successor),
  });
}
