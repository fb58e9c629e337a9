import { constantOf } from "../../3-ir/constant.js";
import { unwrapped, type Expression, type ExpressionOf, type MapEntry } from "../../3-ir/expression.js";
import {
  operandKind,
  operationNamed,
  signatureOf,
  type OperandKind,
  type OperationName,
} from "../../3-ir/operations.js";
import type { Form } from "../../3-ir/operations/operation.js";
import { comparesAsText, isVerbatim, keepsText } from "../../3-ir/origins.js";
import { ordersLists, typeAtPosition } from "../../3-ir/typing.js";
import { ANY, fieldIn, isNumeric, isUnknown, itemType, STRING, type Type } from "../../3-ir/types.js";
import {
  array,
  atom,
  indexed,
  infix,
  member,
  method,
  object,
  options,
  PRECEDENCE,
  prefix,
  rawString,
  spread,
  type Code,
} from "./code.js";
import { emitOfDates } from "./dates.js";
import {
  comparedWithEmpty,
  emit,
  emitAs,
  emitComprehension,
  emitElement,
  itemPrinter,
  partNames,
  truthTest,
} from "./expressions.js";
import type { ExpressionFile, RuntimeName } from "./file.js";

const MATH = atom("Math");
const NULL = atom("null");

/** One use of an operation. `codes` are the operands, converted to the kinds that the signature takes. */
interface Use {
  readonly file: ExpressionFile;
  readonly expression: ExpressionOf<"apply">;
  readonly operands: readonly Expression[];
  readonly types: readonly Type[];
  readonly taken: OperandKind | undefined;
  readonly codes: readonly Code[];
}

export function emitOperation(file: ExpressionFile, expression: ExpressionOf<"apply">): Code {
  const tested = testedForNull(file, expression);
  if (tested) return infix(emit(file, tested), "===", NULL);
  const ofDates = emitOfDates(file, expression);
  if (ofDates) return ofDates;
  if (ordersLists(expression, file.pathTyping)) {
    const lists = expression.operands.map((operand) => emit(file, operand));
    return infix(
      file.helper(file.uses("datetime") ? "byCalendar" : "compareAlike", ...lists),
      expression.operation,
      0,
    );
  }
  if (expression.isExact || comparesAsText(expression, (operand) => file.pathTyping.of(operand)))
    return emitTextComparison(file, expression);
  const { operation } = expression;
  // A declared string is joined and repeated, even where TypeScript does not know that it is one.
  const isString = (operand: Expression): boolean =>
    (operation === "add" || operation === "multiply") && file.pathTyping.of(operand).origin === "declared";
  const operands = expression.operands.some(isString)
    ? expression.operands.map(unwrapped)
    : expression.operands;
  const types = operands.map((operand) => (isString(operand) ? STRING : file.typing.of(operand)));
  const [first] = operands;
  if (first?.kind === "comprehension") {
    if (operation === "flatten" && holdLists(types)) return emitComprehension(file, first, "flatMap");
    if (operation === "some" || operation === "every") return emitComprehension(file, first, operation);
  }
  const signature = signatureOf(operation, types);
  const codes = operands.map(
    (operand, position) =>
      (position === 1 && emitSecond(file, operation, operand)) ||
      emitAs(file, operandKind(signature, position), operand),
  );
  const { emit: usual, strict } = operationNamed(operation);
  const use = { file, expression, operands, types, taken: signature.takes[0], codes };
  return SPECIAL_FORMS[operation]?.(use) ?? emitForm((expression.isStrict && strict?.emit) || usual, use);
}

/** A union tells `None` from the text `None`, which `equals` does not. */
function testedForNull(
  file: ExpressionFile,
  { operation, operands }: ExpressionOf<"apply">,
): Expression | undefined {
  const sides = operation === "equals" ? operands.map(unwrapped) : [];
  const isOfNull = sides.some((side) => constantOf(side) === null);
  return isOfNull ? sides.find((side) => file.typing.of(side).kind === "union") : undefined;
}

function emitForm(form: Form, { file, expression, operands, taken, codes }: Use): Code {
  if (typeof form === "string") return file.helper(form, ...codes);
  const [a = NULL, b] = codes;
  switch (form.kind) {
    case "operator":
      return !b || form.operator === "!" ? prefix(form.operator, a) : infix(a, form.operator, b);
    case "order":
      return taken === "number" && b
        ? infix(a, form.operator, b)
        : infix(file.helper("compare", a, b), form.operator, 0);
    case "method":
      if (form.of === "operand") return method(a, form.name, ...codes.slice(1));
      return method(form.of === "run" ? file.run : MATH, form.name, ...codes);
    case "run-property":
      return member(file.run, form.name);
    case "quantifier": {
      const item = itemType(file.pathTyping.of(operands[0] ?? expression));
      return method(a, form.name, file.runtime(truthTest(item)));
    }
    case "tuple":
      return { doc: [array(codes).doc, " as const"], precedence: PRECEDENCE.compare };
    case "conversion":
      return a;
  }
}

/** Forms that depend on the operands, mostly TypeScript's own where types allow. `undefined` means the usual form. */
const SPECIAL_FORMS: { readonly [Name in OperationName]?: (use: Use) => Code | undefined } = {
  not({ file, operands: [first], types }) {
    const tested = first?.kind === "apply" && testedForNull(file, first);
    if (tested) return infix(emit(file, tested), "!==", NULL);
    return first && types[0]?.kind === "list" ? comparedWithEmpty(emit(file, first), "===") : undefined;
  },
  add({ taken, codes }) {
    if (taken === "list") return array(codes.flatMap((list) => list.items ?? spread(list)));
    return taken === "value" ? undefined : codes.reduce((a, b) => infix(a, "+", b));
  },
  multiply({ file, taken, codes }) {
    if (taken === "text") return file.helper("repeat", ...codes);
    return taken === "value" ? undefined : codes.reduce((a, b) => infix(a, "*", b));
  },
  increment: ({ types, codes: [a = NULL] }) => (types[0]?.kind === "integer" ? infix(a, "+", 1) : undefined),
  minimum: (use) => emitExtreme("min", use),
  maximum: (use) => emitExtreme("max", use),
  item({ file, operands: [whole, key], types, codes: [a = NULL, b = NULL] }) {
    if (!whole || !key || !typeAtPosition(types[0], key)) return undefined;
    const name = partNames(file, whole)?.[Number(constantOf(key))];
    return name === undefined ? indexed(a, b) : atom(name);
  },
  merged: ({ file, expression, types }) =>
    types.every(({ kind }) => kind === "record") ? emitSpreads(file, expression) : undefined,
  weekday: ({ file, codes }) => member(file.helper("dateParts", ...codes), "weekday"),
  lengthOf: ({ types, codes: [a = NULL] }) => (types[0]?.kind === "list" ? member(a, "length") : undefined),
  slice: ({ taken, codes: [a = NULL, ...ends] }) =>
    taken === "list" ? method(a, "slice", ...ends) : undefined,
  flatten: ({ types, codes: [a = NULL] }) => (holdLists(types) ? method(a, "flat") : undefined),
  join: ({ file, expression, types, codes }) =>
    file.helper("join", ...codes, itemPrinter(file, expression, itemType(types[1] ?? ANY))),
  toJson({ file, operands, codes }) {
    const [, indent, ensureAscii, sortKeys] = operands.map((operand) => constantOf(operand));
    const settings = options({
      indent: indent === -1 ? undefined : codes[1],
      ensureAscii: ensureAscii === true ? undefined : codes[2],
      sortKeys: sortKeys === false ? undefined : codes[3],
    });
    return file.helper("toJson", codes[0], settings);
  },
  literalOrText: (use) =>
    emitParsing(use, (type) => (isVerbatim(type) ? "collectionOrText" : "literalOrText")),
  unpack: (use) => emitParsing(use, ({ origin }) => (origin === "declared" ? "contents" : "unpack")),
};

function holdLists(types: readonly Type[]): boolean {
  return types.every((type) => itemType(type).kind === "list");
}

/** A written field stays inside its own braces if a later one replaces it, which TypeScript reports as a mistake. */
function emitSpreads(file: ExpressionFile, whole: Expression): Code {
  const partsOf = (part: Expression): Expression[] =>
    part.kind === "apply" && part.operation === "merged" ? part.operands.flatMap(partsOf) : [part];
  const items = partsOf(whole).flatMap((part, index, parts) => {
    const isReplaced = ({ key }: MapEntry): boolean =>
      parts
        .slice(index + 1)
        .some((later) => key.kind === "literal" && fieldIn(file.typing.of(later), String(key.value)));
    const code = emit(file, part);
    return (part.kind === "map" && !part.entries.some(isReplaced) && code.properties) || spread(code);
  });
  return object([], ...items);
}

function emitExtreme(name: "min" | "max", { file, operands: [list, key] }: Use): Code | undefined {
  const items = list?.kind === "list" && !key ? list.items : [];
  const areNumbers = items.length > 0 && items.every((item) => isNumeric(file.typing.of(item)));
  return areNumbers ? method(MATH, name, ...items.map((item) => emit(file, item))) : undefined;
}

/** Only text of an unknown type is parsed, and its origin limits what it may become. */
function emitParsing(
  { file, expression, types, codes: [text] }: Use,
  parserFor: (type: Type) => RuntimeName,
): Code | undefined {
  const type = file.pathTyping.of(expression);
  if (keepsText(expression, (operand) => file.pathTyping.of(operand))) return text;
  return types.every(isUnknown) && isUnknown(type) ? file.helper(parserFor(type), text) : text;
}

function emitTextComparison(
  file: ExpressionFile,
  { operation, operands, isExact }: ExpressionOf<"apply">,
): Code {
  const [a, b] = operands.map((operand, position) =>
    operation === "isIn" && position === 1
      ? emitAs(file, "container", operand)
      : emit(file, unwrapped(operand)),
  );
  if (isExact) return file.helper(operation === "equals" ? "equalsExactly" : "isExactlyIn", a, b);
  if (operation === "equals") return file.helper("equalsText", a, b);
  if (operation === "isIn") return file.helper("isIn", a, b, file.runtime("equalsText"));
  return infix(file.helper("compareText", a, b), operation, 0);
}

/** A key is a function, and a pattern is written with no doubled backslashes. */
function emitSecond(file: ExpressionFile, operation: OperationName, operand: Expression): Code | undefined {
  const { second } = operationNamed(operation);
  if (second === "key" && operand.kind === "comprehension") return emitElement(file, operand, "value");
  const isPattern = second === "pattern" && operand.kind === "literal";
  return isPattern && typeof operand.value === "string" ? rawString(operand.value) : undefined;
}
