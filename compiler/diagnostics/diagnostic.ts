import type { Value } from "../../runtime/core/index.js";
import { counted } from "../../runtime/hosts/figures.js";
import { compareSpans, type SourceFile, type Span } from "../1-parse/source.js";
import { CATALOGUE, type Code, type Severity } from "./catalogue.js";

export interface Diagnostic extends Details {
  readonly code: Code;
  readonly severity: Severity;
  readonly span: Span;
  readonly message: string;
}

export interface Details {
  readonly help?: string;
  readonly related?: readonly Label[];
  /** The first of the `related` places, where they are the steps of a path from its start. */
  readonly path?: readonly Label[];
  /** Text that fixes the mistake by replacing the span. */
  readonly replacement?: string;
  /** Fixes that only the author can choose between. */
  readonly alternatives?: readonly Alternative[];
  /** Changes elsewhere that may fix it. An editor tries each before it offers it. */
  readonly rewrites?: readonly Rewrite[];
  /** The expression of a `let` that can take the place of the `set_variable` whose value this is. */
  readonly expression?: string;
}

export interface Alternative {
  readonly title: string;
  /** Replaces the span. */
  readonly text: string;
}

/** Sets a key of a YAML file, or adds an item to the key's list. */
export interface Rewrite {
  readonly title: string;
  readonly file: SourceFile;
  /** The keyword of the step that the path starts in. Without it, the path starts at the top. */
  readonly step?: Span;
  readonly path: readonly string[];
  readonly value: Value;
  readonly isItem?: boolean;
}

export interface Label {
  readonly span: Span;
  readonly message: string;
}

export type Report = (code: Code, span: Span, message: string, details?: Details) => void;

export function reportInto(diagnostics: Diagnostic[]): Report {
  return (code, span, message, details) =>
    void diagnostics.push({ code, severity: CATALOGUE[code][0], span, message, ...details });
}

/** In source order, and each once: a module is checked for each of its entry files, and an alias for each use. */
export function tidy(diagnostics: readonly Diagnostic[]): Diagnostic[] {
  const distinct = new Map(
    diagnostics.map((each) => [`${each.span.file.path}:${each.span.start}:${each.message}`, each]),
  );
  return [...distinct.values()].toSorted((a, b) => compareSpans(a.span, b.span));
}

export function hasErrors(diagnostics: readonly Diagnostic[]): boolean {
  return diagnostics.some(({ severity }) => severity === "error");
}

/** Such as "1 error, 2 warnings". */
export function tally(diagnostics: readonly Diagnostic[]): string {
  const counts = ["error", "warning"].flatMap((severity) => {
    const { length } = diagnostics.filter((each) => each.severity === severity);
    return length > 0 ? counted(length, severity) : [];
  });
  return counts.join(", ") || "no problems";
}
