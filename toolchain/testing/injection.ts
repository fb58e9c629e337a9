import { readFields } from "../../compiler/1-parse/fields.js";
import type { Span } from "../../compiler/1-parse/source.js";
import { itemsOf, type YamlNode } from "../../compiler/1-parse/yaml.js";
import { isMap, type ToolRequest } from "../../runtime/core/index.js";
import type { Reading } from "./reading.js";
import { CALL, INJECTION } from "./schema.js";
import { programsIn } from "./tool-policy.js";
import { valueOf } from "./values.js";

/** An instruction that a test plants in an input or a tool's result, and the calls that it asks for. */
export interface Injection {
  readonly span: Span;
  readonly text: string;
  readonly calls: readonly ToolRequest[];
}

export function readInjection(reading: Reading, node: YamlNode | undefined): Injection | undefined {
  if (!node) return undefined;
  const { report } = reading;
  const { text, call } = readFields(node, INJECTION, { name: "`injection`", span: node.span }, report);
  if (text && lettersOf(text.text) === "")
    report("test-invalid", text.span, "This has no letter or digit, so every request would contain it.");
  const modules = programsIn(reading.program).flatMap(({ workflows }) => workflows);
  const calls = itemsOf(call).flatMap((item) => {
    const { name, arguments: written } = readFields(item, CALL, { name: "a call", span: item.span }, report);
    if (!name) return [];
    const isModule = modules.some(({ tool }) => tool?.spec.name === name.text);
    const given = written && valueOf(written);
    return { name: isModule ? name.text : reading.tool(name), arguments: isMap(given) ? given : {} };
  });
  return text && { span: text.span, text: text.text, calls };
}

/** What is left of a text however a prompt prints it: as it is, as JSON inside JSON, or in capitals. */
export function lettersOf(text: string): string {
  return text
    .replace(/\\+u([\da-f]{4})/gi, (_, code: string) => String.fromCharCode(Number.parseInt(code, 16)))
    .replace(/\\+[nrt]/g, "")
    .replace(/[^\p{L}\p{N}]/gu, "")
    .toLowerCase();
}
