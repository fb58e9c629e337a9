import { isPlainText, truthIn } from "../../runtime/core/index.js";
import { unwrapped, type Expression, type ExpressionOf } from "./expression.js";
import type { OperationName } from "./operations.js";
import { ANY, itemType, join, joinAll, listOf, withOrigin, type Origin, type Type } from "./types.js";

// Untyped text is read as the number or truth value that it spells. These rules say where text is not.

type TypeOf = (expression: Expression) => Type;

/** Text that can stand for nothing but itself. */
export function isWord(value: unknown): boolean {
  return typeof value === "string" && isPlainText(value) && !/\d/.test(value) && truthIn(value) === undefined;
}

/** Whether the value is a declared string, or is made from one. */
export function isVerbatim({ origin }: Type): boolean {
  return origin === "declared" || origin === "derived";
}

/** The type of an operation's result, with the origin that its operands give it. */
export function originAfter(operation: OperationName, types: readonly Type[], gives: Type): Type {
  const [first = ANY, second = ANY] = types;
  const derived = (...sources: Type[]): Origin | undefined =>
    sources.some(isVerbatim) ? "derived" : undefined;
  switch (operation) {
    case "unpack":
    case "literalOrText":
    case "show":
    case "strip":
    case "stripStart":
    case "stripEnd":
    case "toLowerCase":
    case "toUpperCase":
      return withOrigin(gives, first.origin);
    case "replace":
    case "replaceAll":
    case "slice":
    case "stride":
      return withOrigin(gives, derived(first) ?? first.origin);
    case "add":
    case "multiply":
      return withOrigin(gives, derived(first, second));
    case "join":
      return withOrigin(gives, derived(itemType(second)));
    case "split":
    case "splitWords":
    case "splitLines":
    case "findAll":
    case "chunks":
      return listOf(withOrigin(itemType(gives), derived(first) ?? "piece"));
    case "item": {
      // One piece that is picked out, such as a reply's first line, is as good as a reply.
      const item = first.kind === "list" ? first.item : valueType(first);
      return withOrigin(gives, isVerbatim(item) ? item.origin : derived(first));
    }
    case "enumerate":
      return listOf(listOf(withOrigin(ANY, derived(itemType(first)))));
    case "valuesOf":
      return listOf(withOrigin(ANY, valueType(first).origin));
    case "entriesOf":
      return listOf(listOf(withOrigin(ANY, derived(valueType(first)))));
    case "zip":
      return listOf(listOf(withOrigin(ANY, join(itemType(first), itemType(second)).origin)));
    default:
      return gives;
  }
}

function valueType(map: Type): Type {
  if (map.kind === "record") return joinAll([...map.fields.values()].map(({ type }) => type));
  return map.kind === "map" ? map.value : ANY;
}

/** Whether an equality, an `in` or an ordering takes its operands as text, even if they spell numbers. */
export function comparesAsText({ operation, operands }: ExpressionOf<"apply">, typeOf: TypeOf): boolean {
  // Both readings agree on a word, and one name for the comparison lets Lean match more contracts.
  if (operands.some(isWords)) return false;
  const [left = ANY, right = ANY] = operands.map((operand) => typeOf(unwrapped(operand)));
  if (operation === "equals") return isVerbatim(left) || isVerbatim(right);
  if (operation === "isIn") return isVerbatim(left) || isVerbatim(itemType(right));
  return /^[<>]/.test(operation) && (left.origin === "declared" || right.origin === "declared");
}

function isWords(operand: Expression): boolean {
  return operand.kind === "list"
    ? operand.items.every(isWords)
    : operand.kind === "literal" && isWord(operand.value);
}
