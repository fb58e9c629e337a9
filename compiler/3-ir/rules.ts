import { fieldOrNull } from "../../runtime/core/index.js";
import type { Named } from "../1-parse/source.js";
import { partsOf, type Expression, type Variable } from "./expression.js";
import type { Argument, Step } from "./step.js";
import type { ToolType } from "./tools.js";
import { ANY, holdsFiles, join, NULL, type Type } from "./types.js";

/** An entry of `approve`, `allow` or `bind`, with its names resolved at one step. */
export type Rule = Guard | Binding;

interface RuleBase {
  readonly tool: Named;
  /** The tool is a module that a model is offered. */
  readonly isModule?: boolean;
}

export interface Guard extends RuleBase {
  readonly kind: "approve" | "allow";
  /** It reads the call's arguments as bound variables with a `type`. Without it, every call waits for approval. */
  readonly when?: { readonly condition: Expression; readonly text: string };
}

export interface Binding extends RuleBase {
  readonly kind: "bind";
  readonly argument: Argument;
  /** That of the tool's parameter. */
  readonly type: Type;
}

/** A step that calls tools, itself or through modules. */
export interface WithRules {
  /** Those of its file's rules that bear on a tool that it can reach. A plain `approve` of a tool is in the config. */
  rules?: readonly Rule[];
}

export function expressionOf(rule: Rule): Expression | undefined {
  return rule.kind === "bind" ? rule.argument.value : rule.when?.condition;
}

export function ruleOperands({ rules = [] }: WithRules): (Expression | undefined)[] {
  return rules.map(expressionOf);
}

export function mapBindings(step: Step, change: (value: Expression) => Expression): Step {
  if (!("rules" in step)) return step;
  const changed = (rule: Rule): Rule =>
    rule.kind === "bind"
      ? { ...rule, argument: { ...rule.argument, value: change(rule.argument.value) } }
      : rule;
  return { ...step, rules: step.rules?.map(changed) };
}

/** The call's arguments that a condition reads. */
export function argumentsIn(condition: Expression): Variable[] {
  const read = partsOf([condition]).flatMap((part) => (part.kind === "read" ? part.variable : []));
  return [...new Set(read.filter(({ type }) => type))];
}

/** The arguments as a condition sees them. A file is a path, and one that is left out is its default, or else `None`. */
export function judgedTypes({ parameters, schema = {} }: ToolType): Map<string, Type> {
  return new Map(
    [...parameters].map(([name, { type, isOptional }]) => {
      const mayBeNone = isOptional && fieldOrNull(schema, "properties", name, "default") === null;
      return [name, holdsFiles(type) ? ANY : mayBeNone ? join(type, NULL) : type];
    }),
  );
}
