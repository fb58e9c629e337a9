import type { Expression, ExpressionOf } from "../../3-ir/expression.js";
import type { Argument, ToolStep } from "../../3-ir/step.js";
import { pythonScript } from "./python.js";
import { isJsonValueAt, marked, type Marked, type Script } from "./script.js";
import { shellScript } from "./shell.js";

/** The arguments that built-in tools run as code. */
const READERS = new Map<string, (template: Marked) => Script>([
  ["shell_run text", (template) => shellScript(template, false)],
  ["term_send text", (template) => shellScript(template, true)],
  ["execute_python_code code", pythonScript],
]);

/** The argument as code with placeholders to escape. `undefined` if it has none, or is a single placeholder, which is code. */
export function scriptIn({ tool }: Pick<ToolStep, "tool">, { name, value }: Argument): Script | undefined {
  const read = READERS.get(`${tool.name} ${name}`);
  if (!read || value.kind !== "text") return undefined;
  const parts = value.parts.filter((part) => typeof part !== "string" || part.trim() !== "");
  return parts.length > 1 ? read(marked(value.parts)) : undefined;
}

/** The placeholders that stand for values in a template that is JSON. */
export function jsonValuesIn({ parts }: ExpressionOf<"text">): Expression[] {
  const { text, values } = marked(parts);
  return [...values].flatMap(([offset, value]) => (isJsonValueAt(text, offset) ? [value] : []));
}
