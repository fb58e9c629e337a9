import { durationIn, numberIn } from "../../../runtime/core/index.js";
import { readFields } from "../../1-parse/fields.js";
import type { YamlNode } from "../../1-parse/yaml.js";
import type { Expression } from "../../3-ir/expression.js";
import type { Report } from "../../diagnostics/diagnostic.js";
import { lowerSettings, numberReader, type Reader } from "./run-settings.js";
import { BUDGET } from "./schema.js";

const COUNT = numberReader(
  "a whole number from 0 up",
  numberIn,
  (count) => Number.isInteger(count) && count >= 0,
);
const READERS = {
  usd: numberReader("a number from 0 up", numberIn, (dollars) => dollars >= 0),
  tokens: COUNT,
  calls: COUNT,
  time: numberReader("seconds, or such as 90s, 5m or 1h", durationIn, (seconds) => seconds >= 0),
} satisfies Record<keyof typeof BUDGET.shape, Reader>;

/** `config.budget`, with its time in seconds. */
export function lowerBudget(node: YamlNode, report: Report): Expression {
  const fields = readFields(node, BUDGET, { name: "`budget`", span: node.span }, report);
  return lowerSettings(node, fields, READERS, report);
}
