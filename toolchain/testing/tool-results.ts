import type { YamlNode } from "../../compiler/1-parse/yaml.js";
import { declaredTools, type CustomTools } from "../../compiler/3-ir/custom-tools.js";
import { jsonSchemaOf } from "../../compiler/3-ir/json-schema.js";
import { toolType } from "../../compiler/3-ir/tools.js";
import { showType } from "../../compiler/3-ir/types.js";
import type { Report } from "../../compiler/diagnostics/diagnostic.js";
import type { ValueMap } from "../../runtime/core/index.js";
import { describeProblems, problemsIn } from "../../runtime/tools/custom/validate.js";
import { valueOf } from "./values.js";

export interface ResultType {
  readonly schema: ValueMap;
  /** In the notation that authors write, where there is one. */
  readonly written?: string;
}

/** The tool's declared result type, if it has one. */
export function resultTypeOf(name: string, declared: readonly CustomTools[]): ResultType | undefined {
  const own = declared.flatMap(declaredTools).find(({ spec }) => spec.name === name);
  if (own) return own.returns && { schema: own.returns };
  const type = toolType(name)?.returns;
  return type && { schema: jsonSchemaOf(type), written: showType(type) };
}

/** The program was compiled to trust the type, so a test that broke it would show a run that cannot happen. */
export function checkToolResult(tool: string, node: YamlNode, type: ResultType, report: Report): void {
  const problems = problemsIn(type.schema, valueOf(node));
  if (problems.length > 0)
    report("test-invalid", node.span, `\`${tool}\` never returns this: ${describeProblems(problems)}.`, {
      help: type.written && `It returns ${type.written}.`,
    });
}
