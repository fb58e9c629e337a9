import {
  compare,
  equals,
  fieldOrNull,
  isIn,
  isList,
  isMap,
  isTruthy,
  limited,
  mapOf,
  range,
  show,
  ValueError,
  type MapKey,
  type Value,
} from "../../runtime/core/index.js";
import type { Expression, Variable } from "./expression.js";
import type { OperationName } from "./operations.js";

const MAX_FOLDED_RANGE = 100;

type KnownValue = (variable: Variable) => Value | undefined;

/** The operations that decide paths. The runtime's own functions do them, so the two cannot disagree. */
const FOLDS: Partial<Record<OperationName, (a: Value, b: Value) => Value | undefined>> = {
  not: (a) => !isTruthy(a),
  isTruthy,
  equals,
  isIn,
  "<": (a, b) => compare(a, b) < 0,
  "<=": (a, b) => compare(a, b) <= 0,
  ">": (a, b) => compare(a, b) > 0,
  ">=": (a, b) => compare(a, b) >= 0,
  range: (a, b) =>
    typeof a === "number" && (b === null || typeof b === "number") ? shortRange(a, b) : undefined,
  limited: (list, limit) => (isList(list) && typeof limit === "number" ? limited(list, limit) : undefined),
};

/** The value of an expression, where the source and the known variables settle it. */
export function constantOf(expression: Expression, known: KnownValue = () => undefined): Value | undefined {
  const all = (expressions: readonly Expression[]): Value[] | undefined => {
    const values = expressions.map((each) => constantOf(each, known));
    return values.every((value) => value !== undefined) ? values : undefined;
  };
  switch (expression.kind) {
    case "literal":
      return expression.value;
    case "read":
      return known(expression.variable);
    case "list":
      return all(expression.items);
    case "map": {
      const [keys, values] = [
        all(expression.entries.map(({ key }) => key)),
        all(expression.entries.map(({ value }) => value)),
      ];
      return keys?.every(isKey) && values
        ? mapOf(keys.map((key, index) => [key, values[index] ?? null]))
        : undefined;
    }
    case "text": {
      const parts = expression.parts.map((part) =>
        typeof part === "string" ? part : constantOf(part, known),
      );
      return parts.every((part) => part !== undefined) ? parts.map(show).join("") : undefined;
    }
    case "field": {
      const owner = constantOf(expression.of, known);
      return owner === undefined ? undefined : fieldOrNull(owner, expression.name);
    }
    case "apply":
      return fold(
        expression.operation,
        expression.operands.map((operand) => constantOf(operand, known)),
      );
    default:
      return undefined;
  }
}

function fold(operation: OperationName, operands: readonly (Value | undefined)[]): Value | undefined {
  if (operation === "and" || operation === "or") {
    const decisive = operation === "or";
    if (operands.some((operand) => operand !== undefined && isTruthy(operand) === decisive)) return decisive;
    return operands.includes(undefined) ? undefined : !decisive;
  }
  if (operands.includes(undefined) || operands.length > 2) return undefined;
  try {
    return FOLDS[operation]?.(operands[0] ?? null, operands[1] ?? null);
  } catch (error) {
    if (error instanceof ValueError) return undefined;
    throw error;
  }
}

/** A short range is as good as a literal list. A long one is not worth making. */
function shortRange(first: number, second: Value): Value | undefined {
  const [start, end] = second === null ? [0, first] : [first, Number(second)];
  return end - start <= MAX_FOLDED_RANGE ? range(start, end) : undefined;
}

function isKey(value: Value): value is MapKey {
  return !isList(value) && !isMap(value);
}
