import type { Chatbot } from "../../../3-ir/chatbot/index.js";
import type { Expression } from "../../../3-ir/expression.js";
import { argumentsTestedBy, guardsIn } from "../../../3-ir/policy.js";
import { expressionOf, leavesNoChoice } from "../../../3-ir/rules.js";
import { typeOfTool } from "../../../3-ir/schema-type.js";
import { mayUseAnyTool, toolsNamed } from "../../analyses/needs.js";

/** What a chatbot's `approve`, `allow` and `bind` say of one function. */
export interface FunctionRules {
  /** The conditions that each written guard rests on. */
  readonly guards: readonly (readonly Expression[])[];
  /** The arguments that those conditions read, unless a guard stops every call. */
  readonly tested?: readonly string[];
  /** By parameter. What is bound for a tool that a workflow calls goes into that workflow too, as `tool.parameter`. */
  readonly bound: ReadonlyMap<string, Expression>;
  /** `bind` leaves no argument to choose. */
  readonly isFixed: boolean;
}

export function rulesOn({ rules, functions }: Chatbot, name: string, isOnline: boolean): FunctionRules {
  const called = functions.get(name);
  const tool = called?.spec.name ?? name;
  const inner = called?.kind === "workflow" ? called.analysis : undefined;
  const bound = new Map(
    rules.flatMap((rule): [string, Expression][] => {
      if (rule.kind !== "bind") return [];
      const { name: parameter, value } = rule.argument;
      if (rule.tool.name === tool) return [[parameter, value]];
      const isInside = inner && (mayUseAnyTool(inner) || toolsNamed(inner).includes(rule.tool.name));
      return isInside ? [[`${rule.tool.name}.${parameter}`, value]] : [];
    }),
  );
  const guards = guardsIn(
    rules.map((rule) => ({ rule })),
    tool,
    isOnline,
  );
  return {
    guards: guards.map(({ isUnconditional, rules: own }) =>
      isUnconditional ? [] : own.flatMap(({ rule }) => expressionOf(rule) ?? []),
    ),
    tested: argumentsTestedBy(guards),
    bound,
    isFixed: leavesNoChoice(bound, () => called && typeOfTool(called)),
  };
}
