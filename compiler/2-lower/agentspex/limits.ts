import { durationIn, numberIn } from "../../../runtime/core/index.js";
import { MEMORY_SIZE } from "../../../runtime/sandbox/settings.js";
import { readFields } from "../../1-parse/fields.js";
import type { YamlNode, YamlScalar } from "../../1-parse/yaml.js";
import { apply, literal, type Expression } from "../../3-ir/expression.js";
import type { Report } from "../../diagnostics/diagnostic.js";
import { BUDGET, SANDBOX } from "./schema.js";
import { envText } from "./text.js";

// `config.budget` and `config.sandbox`: a run has one of each, and a value may come from the environment.

type Rule = { readonly expected: string } & (
  | { readonly pattern: RegExp }
  | {
      readonly parse: (value: string | number) => number | undefined;
      readonly min: number;
      readonly isWhole?: true;
    }
);

const COUNT: Rule = { expected: "a whole number from 0 up", parse: numberIn, min: 0, isWhole: true };
const BUDGET_RULES: Record<keyof typeof BUDGET.shape, Rule> = {
  usd: { expected: "a number from 0 up", parse: numberIn, min: 0 },
  tokens: COUNT,
  calls: COUNT,
  time: { expected: "seconds, or such as 90s, 5m or 1h", parse: durationIn, min: 0 },
};

const NAME: Rule = { expected: "a name", pattern: /^\S+$/ };
const SANDBOX_RULES: Record<keyof typeof SANDBOX.shape, Rule> = {
  image: NAME,
  container: NAME,
  memory: { expected: "a size such as 512m or 2g", pattern: MEMORY_SIZE },
  processes: { expected: "a whole number from 1 up", parse: numberIn, min: 1, isWhole: true },
  timeout: { expected: "whole seconds, or such as 90s, 5m or 1h", parse: durationIn, min: 1, isWhole: true },
};

export function lowerBudget(node: YamlNode, report: Report): Expression {
  return lowerLimits(node, readFields(node, BUDGET, "`budget`", report), BUDGET_RULES, report);
}

export function lowerSandbox(node: YamlNode, report: Report): Expression {
  const fields = readFields(node, SANDBOX, "`sandbox`", report);
  for (const name of ["image", "memory", "processes"] as const) {
    const field = fields[name];
    if (field && fields.container)
      report("key-ineffective", field.span, `\`${name}\` cannot change a container that exists already.`);
  }
  return lowerLimits(node, fields, SANDBOX_RULES, report);
}

/** The entry file's limit overrides a module's. If it has none, the run would have no limit at all. */
export function reportInModule(key: string, { span }: YamlNode, isOverridden: boolean, report: Report): void {
  const message = `A module's \`${key}\` has no effect when another file calls it.`;
  const help = isOverridden
    ? `A run has one ${key}, which is its entry file's.`
    : `Give the entry file a \`${key}\`, which holds for the whole run.`;
  report(isOverridden ? "key-ineffective" : "limit-unenforced", span, message, { help });
}

function lowerLimits(
  { span }: YamlNode,
  fields: Readonly<Record<string, YamlScalar | undefined>>,
  rules: Readonly<Record<string, Rule>>,
  report: Report,
): Expression {
  const entries = Object.entries(rules).flatMap(([name, rule]) => {
    const field = fields[name];
    const value = field && lowerLimit(name, field, rule, report);
    return value ? { key: literal(name, field.span), value } : [];
  });
  return { kind: "map", entries, span };
}

function lowerLimit(name: string, field: YamlScalar, rule: Rule, report: Report): Expression | undefined {
  const { text, value, span } = field;
  const written = envText(field);
  if (written.kind !== "literal") return "parse" in rule ? apply("asNumber", [written], span) : written;
  if ("pattern" in rule && rule.pattern.test(text)) return literal(text, span);
  if ("parse" in rule && (typeof value === "string" || typeof value === "number")) {
    const number = rule.parse(value) ?? NaN;
    if (number >= rule.min && (!rule.isWhole || Number.isInteger(number))) return literal(number, span);
  }
  return void report("value-invalid", span, `\`${name}\` must be ${rule.expected}, but this is \`${text}\`.`);
}
