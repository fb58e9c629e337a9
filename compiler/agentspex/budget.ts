import { durationIn, numberIn } from "../../runtime/core/index.js";
import type { Report } from "../diagnostics/diagnostic.js";
import { apply, literal, type Expression, type MapEntry } from "../ir/expression.js";
import type { YamlNode } from "../syntax/yaml.js";
import { readFields } from "./fields.js";
import { BUDGET } from "./schema.js";
import { envText } from "./text.js";

const WHOLE = "a whole number from 0 up";
const EXPECTED = {
  usd: "a number from 0 up",
  tokens: WHOLE,
  calls: WHOLE,
  time: "seconds, or such as 90s, 5m or 1h",
};

/** `config.budget`, with its time in seconds. */
export function lowerBudget(node: YamlNode, isEntry: boolean, report: Report): Expression | undefined {
  const fields = readFields(node, BUDGET, { name: "`budget`", span: node.span }, report);
  if (!isEntry) {
    report("key-ineffective", node.span, "A module's `budget` has no effect when another file calls it.", {
      help: "A run has one budget, which is its entry file's.",
    });
    return undefined;
  }
  const entries = (["usd", "tokens", "calls", "time"] as const).flatMap((name): MapEntry[] => {
    const field = fields[name];
    if (!field) return [];
    const key = literal(name, field.span);
    const written = envText(field);
    if (written.kind !== "literal") return [{ key, value: apply("asNumber", [written], field.span) }];
    const read = name === "time" ? durationIn : numberIn;
    const limit = typeof field.value === "boolean" ? undefined : read(field.value);
    if (limit !== undefined && limit >= 0 && (EXPECTED[name] !== WHOLE || Number.isInteger(limit)))
      return [{ key, value: literal(limit, field.span) }];
    report(
      "value-invalid",
      field.span,
      `\`${name}\` must be ${EXPECTED[name]}, but this is \`${field.text}\`.`,
    );
    return [];
  });
  return { kind: "map", entries, span: node.span };
}
