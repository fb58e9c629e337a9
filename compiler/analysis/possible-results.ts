import { constantOf } from "../ir/constant.js";
import { unwrapped, type ExpressionOf } from "../ir/expression.js";
import type { Type } from "../ir/types.js";
import { fieldOf, itemsOf, NONE, possibleOf, unionOver, UNKNOWN, type Possible } from "./possible-types.js";

const INTEGER: Possible = [{ kind: "integer" }];

/** What an operation may give, from what its operands may be. `typeOf` gives its type where paths are taken together. */
export function resultOf(
  { operation, operands }: ExpressionOf<"apply">,
  given: readonly Possible[],
  typeOf: () => Type,
): Possible {
  const [first = UNKNOWN, , third] = given;
  const constant = operands[1] && constantOf(unwrapped(operands[1]));
  switch (operation) {
    case "unpack":
    case "literalOrText":
      return first;
    case "add":
      if (given.some((each) => each.some(({ kind }) => kind === "list")))
        return [{ kind: "list", item: unionOver(given, itemsOf) }];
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
      return [{ kind: "list", item: arithmetic(given) }];
    case "item":
      return unionOver(first, (member) => (member.kind === "list" ? member.item : UNKNOWN));
    case "itemOr":
      return typeof constant === "string" ? fieldOf(first, constant, third ?? NONE) : UNKNOWN;
    case "slice":
    case "stride":
      return unionOver(first, (member) =>
        member.kind === "list" || (member.kind === "word" && member.text === "") ? [member] : UNKNOWN,
      );
    case "minimum":
    case "maximum":
      return itemsOf(first);
    case "asList":
    case "iterate":
    case "limited":
    case "unique":
    case "reversed":
    case "sorted":
      return [{ kind: "list", item: itemsOf(first) }];
    case "flatten":
      return [{ kind: "list", item: itemsOf(itemsOf(first)) }];
    case "valuesOf":
      return [{ kind: "list", item: valuesIn(first) }];
    default: {
      const type = typeOf();
      // Text that an operation made may well be digits.
      if (type.kind === "string") return UNKNOWN;
      return type.kind === "list" && type.item.kind === "string"
        ? [{ kind: "list", item: UNKNOWN }]
        : possibleOf(type);
    }
  }
}

/** Integers give an integer, and a fraction may give a fraction. */
function arithmetic(operands: readonly Possible[]): Possible {
  const kinds = operands.flat().map(({ kind }) => kind);
  if (kinds.includes("number")) return [{ kind: "number" }];
  return kinds.every((kind) => /^(integer|boolean|null)$/.test(kind)) ? INTEGER : UNKNOWN;
}

function valuesIn(map: Possible): Possible {
  return unionOver(map, (member) =>
    member.kind === "record" ? unionOver(member.fields.values(), ({ possible }) => possible) : UNKNOWN,
  );
}
