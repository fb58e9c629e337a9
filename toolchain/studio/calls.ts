import { lineOf } from "../../compiler/1-parse/source.js";
import { stepsIn } from "../../compiler/3-ir/walk.js";
import type { CheckedProgram } from "../../compiler/project.js";
import type { ModuleCall } from "./protocol.js";

/** `nameOf` gives a path the name by which the page knows the file. */
export function callsIn(programs: readonly CheckedProgram[], nameOf: (path: string) => string): ModuleCall[] {
  return programs
    .flatMap(({ analysis }) => analysis.program.workflows)
    .flatMap(({ body }) => stepsIn(body))
    .filter((step) => step.kind === "call")
    .map(({ span, modules }) => ({
      file: nameOf(span.file.path),
      from: span.start,
      to: span.end,
      line: lineOf(span),
      modules: [...new Set([...modules.values()].map(({ file }) => nameOf(file.path)))],
    }));
}
