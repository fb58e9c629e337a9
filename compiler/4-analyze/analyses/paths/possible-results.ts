import type { Value } from "../../../../runtime/core/index.js";
import { constantOf } from "../../../3-ir/constant.js";
import { unwrapped, type ExpressionOf } from "../../../3-ir/expression.js";
import type { Type } from "../../../3-ir/types.js";
import {
  fieldOf,
  INTEGER,
  itemsOf,
  listOf,
  pairOf,
  NONE,
  possibleOf,
  unionOver,
  UNKNOWN,
  type Possible,
} from "./possible-types.js";

/** What an operation may give, from what its operands may be. `typeOf` gives its type where paths are taken together. */
export function possibleResult(
  { operation, operands }: ExpressionOf<"apply">,
  given: readonly Possible[],
  typeOf: () => Type,
): Possible {
  const [first = UNKNOWN, second = UNKNOWN, third] = given;
  const constant = operands[1] && constantOf(unwrapped(operands[1]));
  switch (operation) {
    case "unpack":
    case "literalOrText":
      return first;
    case "strip":
    case "stripStart":
    case "stripEnd":
    case "toLowerCase":
    case "toUpperCase":
      return unionOver(first, (member) => (member.kind === "string" ? [member] : UNKNOWN));
    case "add":
      if (given.some((each) => each.some(({ kind }) => kind === "list")))
        return listOf(unionOver(given, itemsOf));
      return arithmetic(given);
    case "subtract":
    case "multiply":
    case "modulo":
    case "negate":
    case "abs":
      return arithmetic(given);
    case "power":
      return typeof constant === "number" && constant >= 0 ? arithmetic(given) : [{ kind: "number" }];
    case "round":
      return given.length === 1 || constant === 0 ? INTEGER : arithmetic([first]);
    case "sum":
      return arithmetic([itemsOf(first)]);
    case "range":
      return listOf(arithmetic(given));
    case "item":
      return itemAt(first, constant);
    case "itemOr":
      return typeof constant === "string" ? fieldOf(first, constant, third ?? NONE) : UNKNOWN;
    case "slice":
    case "stride":
      return unionOver(first, (member) =>
        member.kind === "list"
          ? listOf(member.item)
          : member.kind === "word" && member.text === ""
            ? [member]
            : UNKNOWN,
      );
    case "minimum":
    case "maximum":
      return itemsOf(first);
    case "keysOf":
    case "asList":
    case "iterate":
    case "limited":
    case "unique":
    case "reversed":
    case "sorted":
      return listOf(itemsOf(first));
    case "flatten":
      return listOf(itemsOf(itemsOf(first)));
    case "enumerate":
      return listOf(pairOf(INTEGER, itemsOf(first)));
    case "zip":
      return listOf(pairOf(itemsOf(first), itemsOf(second)));
    case "entriesOf":
      return listOf(pairOf(itemsOf(first), valuesIn(first)));
    case "fromPairs":
      return [{ kind: "map", item: itemAt(itemsOf(first), 1) }];
    case "byPosition":
      return [{ kind: "map", item: itemsOf(first) }];
    case "valuesOf":
      return listOf(valuesIn(first));
    default: {
      const type = typeOf();
      // Text that an operation made may well be digits.
      if (type.kind === "string") return UNKNOWN;
      return type.kind === "list" && type.item.kind === "string" ? listOf(UNKNOWN) : possibleOf(type);
    }
  }
}

/** Integers give an integer, and a fraction may give a fraction. */
function arithmetic(operands: readonly Possible[]): Possible {
  const kinds = operands.flat().map(({ kind }) => kind);
  if (kinds.includes("number")) return [{ kind: "number" }];
  return kinds.every((kind) => /^(integer|boolean|null)$/.test(kind)) ? INTEGER : UNKNOWN;
}

function itemAt(whole: Possible, key: Value | undefined): Possible {
  return unionOver(whole, (member) =>
    member.kind === "list"
      ? (typeof key === "number" && member.positions?.at(key)) || member.item
      : valuesIn([member]),
  );
}

function valuesIn(map: Possible): Possible {
  return unionOver(map, (member) =>
    member.kind === "record"
      ? unionOver(member.fields.values(), ({ possible }) => possible)
      : member.kind === "map"
        ? member.item
        : UNKNOWN,
  );
}
