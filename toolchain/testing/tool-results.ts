import type { YamlNode } from "../../compiler/1-parse/yaml.js";
import { declaredTools } from "../../compiler/3-ir/custom-tools.js";
import { jsonSchemaOf } from "../../compiler/3-ir/json-schema.js";
import { toolType } from "../../compiler/3-ir/tools.js";
import { showType } from "../../compiler/3-ir/types.js";
import { describeProblems, problemsIn } from "../../runtime/tools/custom/validate.js";
import type { Reading } from "./reading.js";
import { programsIn } from "./tool-policy.js";
import { valueOf } from "./values.js";

/** The program was compiled to trust the tool's type, so a test that broke it would show a run that cannot happen. */
export function checkToolResult({ program, report }: Reading, tool: string, node: YamlNode): void {
  // A Python function or a knowledge base declares no result, and may have the name of a built-in tool.
  if ("agents" in program && (program.functions.get(tool)?.kind === "python" || program.agents.has(tool)))
    return;
  const own = [program, ...programsIn(program)]
    .flatMap(({ customTools }) => declaredTools(customTools))
    .find(({ spec }) => spec.name === tool);
  const type = own ? undefined : toolType(tool)?.returns;
  const schema = type ? jsonSchemaOf(type) : own?.returns;
  const problems = schema ? problemsIn(schema, valueOf(node)) : [];
  if (problems.length > 0)
    report("test-invalid", node.span, `\`${tool}\` never returns this: ${describeProblems(problems)}.`, {
      help: type && `It returns ${showType(type)}.`,
    });
}
