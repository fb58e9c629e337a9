import { caseOf, equals, show, type Value } from "../../../../runtime/core/index.js";
import { constantOf } from "../../../3-ir/constant.js";
import type { Expression } from "../../../3-ir/expression.js";
import { fieldIn, valuesOfType, type Type } from "../../../3-ir/types.js";
import type { Typing } from "../../../3-ir/typing.js";
import type { State } from "./facts.js";

/** A copy of the state, with types narrowed by this outcome of the condition. */
export function narrowed(state: State, condition: Expression, outcome: boolean): State {
  if (condition.kind !== "apply") return narrowedAt(state, condition, (type) => type, outcome);
  const { operation, operands } = condition;
  const [left, right] = operands;
  if (operation === "not" && left) return narrowed(state, left, !outcome);
  if (operation === (outcome ? "and" : "or"))
    return operands.reduce((inner, operand) => narrowed(inner, operand, outcome), state);
  if (operation !== "equals" || !left || !right) return state.copy();
  const [subject, word] = sidesOf(left, right);
  if (word === null) return narrowedAt(state, subject, (type) => type, !outcome);
  return word === undefined ? state.copy() : narrowedToCases(state, subject, [show(word)], outcome);
}

/** The outcome of a condition, if the remaining values of an enum allow only one. */
export function outcomeByType(condition: Expression, typing: Typing): boolean | undefined {
  if (condition.kind !== "apply") return undefined;
  if (condition.operation === "not") {
    const inner = condition.operands[0] && outcomeByType(condition.operands[0], typing);
    return inner === undefined ? undefined : !inner;
  }
  const [left, right] = condition.operation === "equals" ? condition.operands : [];
  const [subject, word] = left && right ? sidesOf(left, right) : [];
  const type = subject && typing.of(subject);
  if (type?.kind !== "enum" || word === undefined) return undefined;
  return type.values.every((value) => equals(value, word)) || undefined;
}

/** Whether the cases leave no value of the type to the default. */
export function covers(cases: readonly string[], type: Type): boolean {
  return valuesOfType(type)?.every((value) => caseOf(value, ...cases) !== undefined) ?? false;
}

function sidesOf(left: Expression, right: Expression): [subject: Expression, word: Value | undefined] {
  return constantOf(left) === undefined ? [left, constantOf(right)] : [right, constantOf(left)];
}

/** A copy of the state, given that the subject matches one of the cases, or none. */
export function narrowedToCases(
  state: State,
  subject: Expression,
  cases: readonly string[],
  matches: boolean,
): State {
  const narrow = (type: Type): Type => {
    const values =
      type.kind === "enum"
        ? type.values.filter((value) => (caseOf(value, ...cases) !== undefined) === matches)
        : [];
    return values.length > 0 ? { kind: "enum", values } : type;
  };
  return narrowedAt(state, subject, narrow, false);
}

/** `isPresent` says that the optional fields on the subject's path are there. */
function narrowedAt(
  state: State,
  subject: Expression,
  narrow: (type: Type) => Type,
  isPresent: boolean,
): State {
  if (subject.kind === "field") {
    const narrowOwner = (owner: Type): Type => {
      const field = fieldIn(owner, subject.name);
      if (owner.kind !== "record" || !field) return owner;
      const narrowedField = { type: narrow(field.type), isOptional: field.isOptional && !isPresent };
      return { kind: "record", fields: new Map(owner.fields).set(subject.name, narrowedField) };
    };
    return narrowedAt(state, subject.of, narrowOwner, isPresent);
  }
  const fact = subject.kind === "read" ? state.get(subject.variable) : undefined;
  return subject.kind === "read" && fact
    ? state.copy().set(subject.variable, { ...fact, type: narrow(fact.type) })
    : state.copy();
}
