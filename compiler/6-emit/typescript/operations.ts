import { constantOf } from "../../3-ir/constant.js";
import { unwrapped, type Expression, type ExpressionOf } from "../../3-ir/expression.js";
import { KEYED, MATCHING, operandKind, signatureOf, type OperationName } from "../../3-ir/operations.js";
import { comparesAsText, isVerbatim } from "../../3-ir/origins.js";
import { ANY, isNumeric, isUnknown, itemType, STRING } from "../../3-ir/types.js";
import {
  array,
  atom,
  infix,
  member,
  method,
  options,
  PRECEDENCE,
  prefix,
  rawString,
  spread,
  type Code,
} from "./code.js";
import {
  comparedWithEmpty,
  emit,
  emitAs,
  emitComprehension,
  emitElement,
  itemPrinter,
  pathTypeOf,
  truthTest,
  typeOf,
} from "./expressions.js";
import type { ModuleFile } from "./file.js";

const MATH = atom("Math");

/** TypeScript's own form where the types allow it, and otherwise the runtime function of the operation's name. */
export function emitOperation(file: ModuleFile, expression: ExpressionOf<"apply">): Code {
  if (comparesAsText(expression, (operand) => pathTypeOf(file, operand)))
    return emitTextComparison(file, expression);
  const { operation } = expression;
  // A declared string is joined and repeated, also where TypeScript does not know that it is one.
  const isString = (operand: Expression): boolean =>
    (operation === "add" || operation === "multiply") && pathTypeOf(file, operand).origin === "declared";
  const operands = expression.operands.some(isString)
    ? expression.operands.map(unwrapped)
    : expression.operands;
  const types = operands.map((operand) => (isString(operand) ? STRING : typeOf(file, operand)));
  const signature = signatureOf(operation, types);
  const [first] = operands;
  const isNested = operation === "flatten" && types.every((type) => itemType(type).kind === "list");
  if (isNested && first?.kind === "comprehension") return emitComprehension(file, first, "flatMap");
  if ((operation === "some" || operation === "every") && first?.kind === "comprehension")
    return emitComprehension(file, first, operation);
  const codes = operands.map(
    (operand, position) =>
      (position === 1 && emitSecond(file, operation, operand)) ||
      emitAs(file, operandKind(signature, position), operand),
  );
  const [a = atom("null"), b = atom("null")] = codes;
  const [taken] = signature.takes;

  switch (operation) {
    case "and":
      return infix(a, "&&", b, PRECEDENCE["&&"]);
    case "or":
      return infix(a, "||", b, PRECEDENCE["||"]);
    case "not":
      return first && types[0]?.kind === "list"
        ? comparedWithEmpty(emit(file, first), "===")
        : prefix("!", a);
    case "<":
    case "<=":
    case ">":
    case ">=":
      return taken === "number"
        ? infix(a, operation, b, PRECEDENCE.compare)
        : infix(file.helper("compare", a, b), operation, atom("0"), PRECEDENCE.compare);
    case "add":
      if (taken === "list") return array(codes.flatMap((list) => list.items ?? spread(list)));
      return taken === "value" ? file.helper("add", a, b) : infix(a, "+", b, PRECEDENCE.sum);
    case "multiply":
      return taken === "number"
        ? infix(a, "*", b, PRECEDENCE.product)
        : file.helper(taken === "text" ? "repeat" : "multiply", a, b);
    case "subtract":
      return infix(a, "-", b, PRECEDENCE.sum);
    case "negate":
      return prefix("-", a);
    case "increment":
      return types[0]?.kind === "integer"
        ? infix(a, "+", atom("1"), PRECEDENCE.sum)
        : file.helper("increment", a);
    case "abs":
      return method(MATH, "abs", a);
    case "truncate":
      return method(MATH, "trunc", a);
    case "minimum":
    case "maximum":
      if (
        first?.kind !== "list" ||
        first.items.length === 0 ||
        codes.length > 1 ||
        !first.items.every((item) => isNumeric(typeOf(file, item)))
      )
        return file.helper(operation, ...codes);
      return method(MATH, operation.slice(0, 3), ...first.items.map((item) => emitAs(file, "number", item)));
    case "lengthOf":
      return types[0]?.kind === "list" ? member(a, "length") : file.helper(operation, a);
    case "slice":
      return taken === "list" ? method(a, "slice", ...codes.slice(1)) : file.helper(operation, ...codes);
    case "join":
      return file.helper(operation, a, b, itemPrinter(file, expression, itemType(types[1] ?? ANY)));
    case "flatten":
      return isNested ? method(a, "flat") : file.helper(operation, a);
    case "some":
    case "every":
      return method(a, operation, file.runtime(truthTest(itemType(pathTypeOf(file, first ?? expression)))));
    case "toLowerCase":
    case "toUpperCase":
    case "startsWith":
    case "endsWith":
    case "fork":
      return method(a, operation, ...codes.slice(1));
    case "toJson": {
      const [, indent, ensureAscii, sortKeys] = operands.map((operand) => constantOf(operand));
      const settings = options([
        ["indent", indent === -1 ? undefined : b],
        ["ensureAscii", ensureAscii === true ? undefined : codes[2]],
        ["sortKeys", sortKeys === false ? undefined : codes[3]],
      ]);
      return file.helper(operation, a, settings);
    }
    case "literalOrText":
    case "unpack":
      return types.every(isUnknown) ? emitReading(file, expression, a) : a;
    // Taking the operand as its kind is all that these do.
    case "isTruthy":
    case "show":
    case "asNumber":
    case "asList":
    case "iterate":
      return a;
    case "hasNonNumber":
      throw new Error("types settle this test, so it is never emitted");
    case "defaultSystemPrompt":
      return member(file.run, operation);
    case "conversation":
      return method(file.run, operation, ...codes);
    default:
      return file.helper(operation, ...codes);
  }
}

function emitTextComparison(file: ModuleFile, { operation, operands }: ExpressionOf<"apply">): Code {
  const [a, b] = operands.map((operand, position) =>
    operation === "isIn" && position === 1
      ? emitAs(file, "container", operand)
      : emit(file, unwrapped(operand)),
  );
  if (operation === "equals") return file.helper("equalsText", a, b);
  if (operation === "isIn") return file.helper("isIn", a, b, file.runtime("equalsText"));
  return infix(file.helper("compareText", a, b), operation, atom("0"), PRECEDENCE.compare);
}

/** Reads the literal that text holds, as far as the text's origin allows. */
function emitReading(file: ModuleFile, expression: ExpressionOf<"apply">, text: Code): Code {
  const type = pathTypeOf(file, expression);
  if (!isUnknown(type)) return text;
  if (expression.operation === "unpack")
    return file.helper(type.origin === "declared" ? "contents" : "unpack", text);
  return file.helper(isVerbatim(type) ? "collectionOrText" : "literalOrText", text);
}

/** A key is a function, and a pattern is written with no doubled backslashes. */
function emitSecond(file: ModuleFile, operation: OperationName, operand: Expression): Code | undefined {
  if (KEYED.has(operation) && operand.kind === "comprehension") return emitElement(file, operand, "value");
  const isPattern = MATCHING.has(operation) && operand.kind === "literal";
  return isPattern && typeof operand.value === "string" ? rawString(operand.value) : undefined;
}
