import type { Value, ValueMap } from "../../../runtime/core/index.js";
import { describeProblems, problemsIn, type Problem } from "../../../runtime/tools/custom/validate.js";
import { constantOf } from "../../3-ir/constant.js";
import { holds } from "../../3-ir/types.js";
import type { Report } from "../../diagnostics/diagnostic.js";
import type { Analysis } from "../index.js";
import { usableTools } from "../analyses/needs.js";
import type { Subject } from "./subject.js";

/** An argument that is written out meets the parts of a schema that a type does not hold, such as `minimum`. */
export function checkConstraints({ steps, report }: Subject): void {
  for (const step of steps) {
    if (step.kind !== "tool" || !step.type?.schema) continue;
    for (const { name, value } of step.arguments) {
      const [constant, type] = [constantOf(value), step.type.parameters.get(name)?.type];
      // A value of another type is reported as that, or is converted by the run.
      if (constant === undefined || !type || !holds(type, constant)) continue;
      if (type.kind === "any" && (constant === null || typeof constant === "string")) continue;
      const problems = problemsWith(step.type.schema, name, constant);
      if (problems.length > 0)
        report(
          "type-mismatch",
          value.span,
          `\`${step.tool.name}\` would refuse this: ${describeProblems(problems)}.`,
        );
    }
  }
}

export function checkUnusedTools(analysis: Analysis, report: Report): void {
  const { servers, files } = analysis.program.customTools;
  const usable = usableTools(analysis);
  const used = new Set([...usable.servers, ...usable.files].map(({ span }) => span));
  const unused = [...servers, ...files].filter(({ span }) => !used.has(span));
  for (const { span } of unused) {
    report("key-ineffective", span, "No step can use any of these tools, so they are left out.", {
      help: "Name one in `enabled_tools` or in a `tool` step.",
    });
  }
}

function problemsWith(schema: ValueMap, name: string, value: Value): Problem[] {
  try {
    return problemsIn(schema, { [name]: value }).filter(({ path }) => path[0] === name);
  } catch {
    // The schema is the server's and not the author's. A run says what is wrong with it.
    return [];
  }
}
