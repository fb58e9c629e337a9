import type { Named } from "../1-parse/source.js";
import { partsOf, type Expression, type Variable } from "./expression.js";
import type { Argument, Step } from "./step.js";
import type { ToolType } from "./tools.js";
import type { Type } from "./types.js";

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

export function mapRule(rule: Rule, change: (value: Expression) => Expression): Rule {
  return rule.kind === "bind"
    ? { ...rule, argument: { ...rule.argument, value: change(rule.argument.value) } }
    : { ...rule, when: rule.when && { ...rule.when, condition: change(rule.when.condition) } };
}

export function mapBindings(step: Step, change: (value: Expression) => Expression): Step {
  if (!("rules" in step)) return step;
  return { ...step, rules: step.rules?.map((rule) => (rule.kind === "bind" ? mapRule(rule, change) : rule)) };
}

/** The call's arguments that a condition reads. */
export function argumentsIn(condition: Expression): Variable[] {
  const read = partsOf([condition]).flatMap((part) => (part.kind === "read" ? part.variable : []));
  return [...new Set(read.filter(({ type }) => type))];
}

/** Whether every argument that the tool takes is bound. Its type is asked for only if some is. */
export function leavesNoChoice(
  bound: ReadonlyMap<string, unknown>,
  typeOf: () => ToolType | undefined,
): boolean {
  const type = bound.size > 0 ? typeOf() : undefined;
  return (
    type !== undefined && !type.takesOthers && [...type.parameters.keys()].every((name) => bound.has(name))
  );
}
