import { isMap } from "../../../../runtime/core/index.js";
import type { Chatbot } from "../../../3-ir/chatbot/index.js";
import type { Expression } from "../../../3-ir/expression.js";
import { guardsIn } from "../../../3-ir/policy.js";
import { expressionOf } from "../../../3-ir/rules.js";

/** What a chatbot's `approve`, `allow` and `bind` say of one function. */
export interface FunctionRules {
  /** The conditions that each written guard rests on. */
  readonly guards: readonly (readonly Expression[])[];
  readonly bound: ReadonlyMap<string, Expression>;
  /** `bind` leaves no argument to choose. */
  readonly isFixed: boolean;
}

export function rulesOn({ rules, functions }: Chatbot, name: string, isOnline: boolean): FunctionRules {
  const { spec } = functions.get(name) ?? {};
  const tool = spec?.name ?? name;
  const { properties, additionalProperties } = spec?.parameters ?? {};
  const bound = new Map(
    rules.flatMap((rule) =>
      rule.kind === "bind" && rule.tool.name === tool
        ? [[rule.argument.name, rule.argument.value] as const]
        : [],
    ),
  );
  const placed = rules.map((rule) => ({ rule }));
  return {
    guards: guardsIn(placed, tool, isOnline).map(({ isUnconditional, rules: own }) =>
      isUnconditional ? [] : own.flatMap(({ rule }) => expressionOf(rule) ?? []),
    ),
    bound,
    isFixed:
      bound.size > 0 &&
      !additionalProperties &&
      Object.keys(isMap(properties) ? properties : {}).every((each) => bound.has(each)),
  };
}
