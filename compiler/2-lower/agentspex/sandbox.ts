import { durationIn, numberIn } from "../../../runtime/core/index.js";
import { MEMORY_SIZE } from "../../../runtime/sandbox/settings.js";
import { readFields } from "../../1-parse/fields.js";
import type { YamlNode } from "../../1-parse/yaml.js";
import type { Expression } from "../../3-ir/expression.js";
import type { Report } from "../../diagnostics/diagnostic.js";
import { lowerSettings, numberReader, textReader, type Reader } from "./run-settings.js";
import { SANDBOX } from "./schema.js";

const isCount = (value: number): boolean => Number.isInteger(value) && value >= 1;
const NAME = textReader("a name", /^\S+$/);
const READERS = {
  image: NAME,
  container: NAME,
  memory: textReader("a size such as 512m or 2g", MEMORY_SIZE),
  processes: numberReader("a whole number from 1 up", numberIn, isCount),
  timeout: numberReader("whole seconds, or such as 90s, 5m or 1h", durationIn, isCount),
} satisfies Record<keyof typeof SANDBOX.shape, Reader>;

/** `config.sandbox`, with its timeout in seconds. */
export function lowerSandbox(node: YamlNode, report: Report): Expression {
  const fields = readFields(node, SANDBOX, { name: "`sandbox`", span: node.span }, report);
  for (const name of ["image", "memory", "processes"] as const) {
    const field = fields[name];
    if (field && fields.container)
      report("key-ineffective", field.span, `\`${name}\` cannot change a container that exists already.`);
  }
  return lowerSettings(node, fields, READERS, report);
}
