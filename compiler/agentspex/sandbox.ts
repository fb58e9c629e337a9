import { durationIn, numberIn } from "../../runtime/core/index.js";
import { MEMORY_SIZE } from "../../runtime/sandbox/settings.js";
import type { Report } from "../diagnostics/diagnostic.js";
import { apply, literal, type Expression, type MapEntry } from "../ir/expression.js";
import type { YamlNode } from "../syntax/yaml.js";
import { readFields } from "./fields.js";
import { SANDBOX } from "./schema.js";
import { envText } from "./text.js";

interface Reader {
  readonly expected: string;
  read(text: string): string | number | undefined;
}

const whole = (value: number | undefined): number | undefined =>
  value !== undefined && Number.isInteger(value) && value >= 1 ? value : undefined;
const NAME: Reader = { expected: "a name", read: (text) => (/^\S+$/.test(text) ? text : undefined) };
const READERS = {
  image: NAME,
  container: NAME,
  memory: {
    expected: "a size such as 512m or 2g",
    read: (text) => (MEMORY_SIZE.test(text) ? text : undefined),
  },
  processes: { expected: "a whole number from 1 up", read: (text) => whole(numberIn(text)) },
  timeout: { expected: "whole seconds, or such as 90s, 5m or 1h", read: (text) => whole(durationIn(text)) },
} satisfies Record<keyof typeof SANDBOX.shape, Reader>;

/** `config.sandbox`, with its timeout in seconds. */
export function lowerSandbox(node: YamlNode, isEntry: boolean, report: Report): Expression | undefined {
  const fields = readFields(node, SANDBOX, { name: "`sandbox`", span: node.span }, report);
  if (!isEntry) {
    report("key-ineffective", node.span, "A module's `sandbox` has no effect when another file calls it.", {
      help: "A run has one sandbox, which is its entry file's.",
    });
    return undefined;
  }
  const entries = (["image", "container", "memory", "processes", "timeout"] as const).flatMap(
    (name): MapEntry[] => {
      const field = fields[name];
      if (!field) return [];
      if (fields.container && name !== "container" && name !== "timeout")
        report("key-ineffective", field.span, `\`${name}\` cannot change a container that exists already.`);
      const key = literal(name, field.span);
      const written = envText(field);
      const isNumber = name === "processes" || name === "timeout";
      if (written.kind !== "literal")
        return [{ key, value: isNumber ? apply("asNumber", [written], field.span) : written }];
      const value = READERS[name].read(field.text);
      if (value !== undefined) return [{ key, value: literal(value, field.span) }];
      report(
        "value-invalid",
        field.span,
        `\`${name}\` must be ${READERS[name].expected}, but this is \`${field.text}\`.`,
      );
      return [];
    },
  );
  return { kind: "map", entries, span: node.span };
}
