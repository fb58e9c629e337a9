import { obtain } from "../../../runtime/core/index.js";
import { textOf } from "../../1-parse/source.js";
import type { Type } from "../../3-ir/types.js";
import { savedBy, stepsIn } from "../../3-ir/walk.js";
import type { Workflow } from "../../3-ir/workflow.js";
import type { Diagnostic } from "../../diagnostics/diagnostic.js";
import { didYouMean } from "../../diagnostics/suggest.js";
import type { Analysis } from "../index.js";

/**
 * `level`, bare or in quotes, is often meant as `rating.level`. Names are resolved before types are known, so this
 * advice is added to the diagnostics afterwards.
 */
export function addFieldAdvice(analysis: Analysis, diagnostics: Diagnostic[]): void {
  const paths = new Map<Workflow, string[]>();
  for (const [index, diagnostic] of diagnostics.entries()) {
    const { code, span } = diagnostic;
    if (code !== "variable-undefined" && code !== "condition-constant") continue;
    const workflow = analysis.program.workflows.find(({ file }) => file === span.file);
    if (!workflow) continue;
    const known = obtain(paths, workflow, () => pathsIn(analysis, workflow));
    diagnostics[index] = withAdvice(diagnostic, known);
  }
}

function withAdvice(diagnostic: Diagnostic, paths: readonly string[]): Diagnostic {
  const { code, span } = diagnostic;
  // The span of a text leaves out its quotes.
  const [names, around] =
    code === "variable-undefined"
      ? [/^(?<name>.+)$/g, span]
      : [/(''|\\?["'])(?<name>[^"'\\\s]+)\1/g, span.file.span(Math.max(0, span.start - 2), span.end + 2)];
  for (const { 0: written, groups, index } of textOf(around).matchAll(names)) {
    const meant = paths.find((path) => `.${path}`.endsWith(`.${groups?.["name"]}`));
    if (meant === undefined || meant === written) continue;
    const start = around.start + index;
    return { ...diagnostic, span: span.file.span(start, start + written.length), ...didYouMean(meant) };
  }
  return diagnostic;
}

/** Each variable and each of its fields, shortest first. */
function pathsIn({ types }: Analysis, { parameters, body }: Workflow): string[] {
  const paths = [
    ...parameters.flatMap(({ variable, type }) => pathsFrom(variable.name, type)),
    ...stepsIn(body).flatMap((step) => [
      ...(step.kind === "each" ? pathsFrom(step.variable.name, types.of(step.variable)) : []),
      ...(savedBy(step)?.variables ?? []).flatMap(({ name, role }) =>
        role === "named" ? pathsFrom(name, types.saved(step)) : [],
      ),
    ]),
  ];
  return [...new Set(paths)].toSorted((a, b) => a.split(".").length - b.split(".").length);
}

function pathsFrom(path: string, type: Type): string[] {
  const fields = type.kind === "record" ? [...type.fields] : [];
  return [path, ...fields.flatMap(([name, field]) => pathsFrom(`${path}.${name}`, field.type))];
}
