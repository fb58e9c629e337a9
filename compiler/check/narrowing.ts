import { caseOf, show } from "../../runtime/core/index.js";
import { constantOf } from "../ir/constant.js";
import type { Expression } from "../ir/expression.js";
import type { Type } from "../ir/types.js";
import type { State } from "./facts.js";

/** A copy of the state, with what follows from the condition having this truth. */
export function narrowed(state: State, condition: Expression, truth: boolean): State {
  if (condition.kind !== "apply") return narrowedAt(state, condition, (type) => type, truth);
  const { operation, operands } = condition;
  const [left, right] = operands;
  if (operation === "not" && left) return narrowed(state, left, !truth);
  if (operation === (truth ? "and" : "or"))
    return operands.reduce((inner, operand) => narrowed(inner, operand, truth), state);
  if (operation !== "equals" || !left || !right) return new Map(state);
  const [subject, word] =
    constantOf(left) === undefined ? [left, constantOf(right)] : [right, constantOf(left)];
  if (word === null) return narrowedAt(state, subject, (type) => type, !truth);
  return word === undefined ? new Map(state) : narrowedToCases(state, subject, [show(word)], truth);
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
      const field = owner.kind === "record" ? owner.fields.get(subject.name) : undefined;
      if (owner.kind !== "record" || !field) return owner;
      return {
        kind: "record",
        fields: new Map(owner.fields).set(subject.name, {
          type: narrow(field.type),
          isOptional: field.isOptional && !isPresent,
        }),
      };
    };
    return narrowedAt(state, subject.of, narrowOwner, isPresent);
  }
  const fact = subject.kind === "read" ? state.get(subject.variable) : undefined;
  return subject.kind === "read" && fact
    ? new Map(state).set(subject.variable, { ...fact, type: narrow(fact.type) })
    : new Map(state);
}
