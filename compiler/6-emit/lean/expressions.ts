import {
  isList,
  isNonEmptyString,
  isValidBibtex,
  isValidFilePath,
  isValidJson,
  isValidUrl,
  toJson,
  type Value,
} from "../../../runtime/core/index.js";
import { constantOf } from "../../3-ir/constant.js";
import { comparesDates, isDatePart } from "../../3-ir/dates.js";
import {
  childrenOf,
  partsOf,
  type Expression,
  type ExpressionOf,
  type Variable,
} from "../../3-ir/expression.js";
import { intervalOf } from "../../3-ir/limits.js";
import { operationNamed } from "../../3-ir/operations.js";
import { comparesAsText, isVerbatim, keepsText } from "../../3-ir/origins.js";
import { familyOf, fieldsOf, isText, isUnknown, itemType, type Family, type Type } from "../../3-ir/types.js";
import { ordersLists, type Typing } from "../../3-ir/typing.js";
import { carriesSize, mayJoinTexts } from "../../4-analyze/cost/sizes.js";
import { digestOf } from "../../support/digest.js";
import { nameIn, type Scope } from "./file.js";
import { applied, list, quoted } from "./text.js";

/** An expression with more parts becomes one uninterpreted operation, apart from the parts that give its size. */
const MAX_PARTS = 100;

/** The kernel's time for a text grows faster than its length, so a longer one is replaced by a short name. */
export const MAX_TEXT_LENGTH = 100;

/** The runtime's tests that Lean also has. All but `isValidJson` hold only of non-empty text. */
const PREDICATES = { isNonEmptyString, isValidJson, isValidFilePath, isValidUrl, isValidBibtex };

/** The variable that the condition shows to be non-empty text, if there is one. */
export function shownToBeText(condition: Expression): Variable | undefined {
  if (condition.kind !== "apply" || condition.operation === "isValidJson") return undefined;
  const [subject] = condition.operation in PREDICATES ? condition.operands : [];
  return subject?.kind === "read" ? subject.variable : undefined;
}

/** The Lean term that a variable stands for. */
type Binding = (variable: Variable) => string;

export function inScope(scope: Scope): Binding {
  return (variable) => applied(".var", nameIn(scope, variable));
}

/** The theorems hold whatever this operation computes. */
export function uninterpreted(name: string, operands: readonly string[] = []): string {
  const short =
    name.length > MAX_TEXT_LENGTH ? `${name.slice(0, 16)}… ${name.length} ${digestOf(name)}` : name;
  return applied(".apply", quoted(short), list(operands));
}

/** An expression whose truth is tested. */
export function emitCondition(scope: Scope, condition: Expression, binding?: Binding): string {
  return tested(scope.file.analysis.pathTyping, condition, emitExpression(scope, condition, binding));
}

/** Lean reads text as an untyped reply, so text that is true whatever it says is tested by its length. */
function tested(typing: Typing, operand: Expression, term: string): string {
  return typing.of(operand).origin && constantOf(operand) === undefined
    ? applied(".unary", ".length", term)
    : term;
}

export function emitExpression(scope: Scope, whole: Expression, binding: Binding = inScope(scope)): string {
  const { types, pathTyping } = scope.file.analysis;
  const asOneOperation = (expression: Expression): string =>
    uninterpreted(shapeOf(expression, pathTyping), freeVariablesOf(expression).map(binding));

  const isLong = partsOf([whole]).length > MAX_PARTS;
  const emit = (expression: Expression): string => {
    const constant = constantOf(expression);
    if (constant !== undefined) return emitValue(constant);
    const children = (): string[] => childrenOf(expression).map(emit);
    if (isLong && !showsSize(expression) && partsOf([expression]).length > 1)
      return asOneOperation(expression);
    switch (expression.kind) {
      case "read":
        return binding(expression.variable);
      case "field":
        if (isDatePart(expression, pathTyping))
          return uninterpreted(`${expression.name} of date`, children());
        return applied(".field", emit(expression.of), quoted(expression.name));
      case "list":
        return applied(".list", list(children()));
      case "apply":
        return emitOperation(expression, children(), pathTyping);
      case "text": {
        const [only, ...others] = expression.parts;
        if (typeof only === "object" && others.length === 0)
          return isText(types.typing.of(only)) ? emit(only) : uninterpreted("show", [emit(only)]);
        return uninterpreted(
          "text",
          expression.parts.map((part) => (typeof part === "string" ? emitValue(part) : emit(part))),
        );
      }
      case "env":
        return uninterpreted(`\${${expression.name}}`, children());
      case "comprehension":
        return uninterpreted("comprehension", [emit(expression.source), asOneOperation(expression)]);
      case "literal":
      case "map":
      case "conditional":
      case "invalid":
        return uninterpreted(nameOf(expression, pathTyping), children());
    }
  };
  return emit(whole);
}

/** Whether a bound on the expression's size may rest on its parts. */
function showsSize(expression: Expression): boolean {
  return expression.kind === "apply"
    ? carriesSize(expression.operation)
    : /^(list|comprehension|field)$/.test(expression.kind);
}

function emitOperation(expression: ExpressionOf<"apply">, terms: readonly string[], typing: Typing): string {
  const { operation, operands } = expression;
  const typeOf = (operand: Expression): Type => typing.of(operand);
  const conditions = (): string[] =>
    operands.map((operand, index) => tested(typing, operand, terms[index] ?? ""));
  const comparison = (name: string): string =>
    comparesAsText(expression, typeOf) ? applied(".asText", name) : name;
  const [a = ".null", b = ".null"] = terms;
  if (comparesDates(expression, typing) || ordersLists(expression, typing))
    return uninterpreted(nameOf(expression, typing), terms);
  if (operation in PREDICATES) return applied(".test", `.${operation}`, a);
  if (operation === "and" || operation === "or")
    return conditions().reduce((left, right) => applied(`.${operation}`, left, right));
  if (operation === "not") return applied(".not", ...conditions());
  if (operation === "equals" || operation === "isIn")
    return applied(".binary", comparison(`.${operation}`), a, b);
  if (/^[<>]=?$/.test(operation)) {
    const order = comparison(operation.endsWith("=") ? ".atMost" : ".less");
    return operation.startsWith("<") ? applied(".binary", order, a, b) : applied(".binary", order, b, a);
  }
  if (operation === "lengthOf") return applied(".unary", ".length", a);
  if (operation === "iterate" || operation === "asList") return itemsOf(a);
  if (operation === "limited") return applied(".binary", ".limited", itemsOf(a), b);
  if (operation === "unpack" || operation === "literalOrText")
    return operands.map(typeOf).every(isUnknown) && !keepsText(expression, typeOf)
      ? applied(".unary", applied(".convert", quoted(nameOf(expression, typing))), a)
      : a;
  // Lean treats any other operation as an uninterpreted function, and so assumes nothing about it.
  return uninterpreted(nameOf(expression, typing), terms);
}

const TESTING = /^(and|or|not|isTruthy|some|every|conditional|comprehension)$/;
const READING = /^(add|multiply|unpack|literalOrText)$/;

/** An operation that treats strings and untyped text differently has a name for each, since they are two functions. */
function nameOf(part: Expression, typing: Typing): string {
  const name = part.kind === "apply" ? part.operation : part.kind;
  const strict = part.kind === "apply" && part.isStrict && operationNamed(part.operation).strict?.emit;
  if (typeof strict === "string") return strict;
  if (part.kind === "apply" && comparesDates(part, typing)) return `${name} of dates`;
  if (keepsText(part, (operand) => typing.of(operand))) return "itself";
  const types = (): Type[] => childrenOf(part).map((child) => typing.of(child));
  const isOfText =
    (part.kind === "apply" && comparesAsText(part, (operand) => typing.of(operand))) ||
    (TESTING.test(name) &&
      types().some((type) => (name === "some" || name === "every" ? itemType(type) : type).origin)) ||
    (READING.test(name) && types().some(isVerbatim));
  if (isOfText) return `${name} of text`;
  // The laws on the size of `add` hold only of numbers and lists.
  return name === "add" && mayJoinTexts(types()) ? "add or join" : name;
}

export function itemsOf(term: string): string {
  return applied(".unary", ".items", term);
}

export function emitValue(value: Value): string {
  if (value === null) return ".null";
  if (typeof value === "string")
    return value.length > MAX_TEXT_LENGTH ? uninterpreted(`"${value}"`) : applied(".text", quoted(value));
  if (typeof value === "boolean") return `.bool ${value}`;
  if (isList(value) && value.length <= MAX_PARTS) return applied(".list", list(value.map(emitValue)));
  const decimal = typeof value === "number" ? decimalOf(value) : undefined;
  return decimal ? applied(".number", ...decimal) : uninterpreted(toJson(value));
}

/** Whether it is a number or a list, and Lean sees it as one. */
export function isWrittenOut(value: Value): boolean {
  return isList(value)
    ? value.length <= MAX_PARTS
    : typeof value === "number" && decimalOf(value) !== undefined;
}

/** Lean sees only the name of a long text, so it is told which predicates the text meets. */
export function factsOfLongText(value: Value | undefined): string[] {
  if (typeof value !== "string" || value.length <= MAX_TEXT_LENGTH) return [];
  const met = Object.entries(PREDICATES).filter(([, holds]) => holds(value));
  return met.map(([name]) => applied(".test", `.${name}`, ".answer"));
}

/** Each read of a variable that no comprehension inside binds. The reply that an `ensures` is about is one of them. */
function freeVariablesOf(expression: Expression): Variable[] {
  const parts = partsOf([expression]);
  const bound = parts.flatMap((part) => (part.kind === "comprehension" ? part.binding : []));
  return parts.flatMap((part) =>
    part.kind === "read" && !bound.includes(part.variable) ? part.variable : [],
  );
}

/** Text that is the same for two expressions only if they do the same with the variables that they read. */
function shapeOf(expression: Expression, typing: Typing): string {
  const bound: Variable[] = [];
  const describe = (part: Expression): string => {
    const parts = childrenOf(part);
    if (part.kind === "comprehension") bound.push(part.binding);
    if (part.kind === "read") return bound.includes(part.variable) ? `#${bound.indexOf(part.variable)}` : "_";
    if (part.kind === "literal") return toJson(part.value);
    const inner =
      part.kind === "text"
        ? part.parts.map((each) => (typeof each === "string" ? toJson(each) : describe(each)))
        : parts.map(describe);
    const name = "name" in part ? `${part.kind} ${toJson(part.name)}` : nameOf(part, typing);
    return `${name}(${inner.join(", ")})`;
  };
  return describe(expression);
}

const FAMILY_TESTS: Readonly<Record<Family, string | undefined>> = {
  text: ".isText",
  number: ".isNumber",
  boolean: ".isBoolean",
  list: ".isList",
  map: ".isMap",
  file: ".isMap",
  any: undefined,
  never: undefined,
  null: undefined,
};

/** The conditions that a type puts on a value. Those on a list's items are left to the loop that takes them. */
export function factsOf(type: Type, subject: string = ".answer"): string[] {
  const predicate =
    type.kind === "enum" ? applied(".isOneOf", list(type.values.map(quoted))) : FAMILY_TESTS[familyOf(type)];
  const fields = [...(fieldsOf(type) ?? [])].filter(([, { isOptional }]) => !isOptional);
  return [
    ...(predicate ? [applied(".test", predicate, subject)] : []),
    ...factsOfRange(type, subject),
    ...fields.flatMap(([name, field]) => factsOf(field.type, applied(".field", subject, quoted(name)))),
  ];
}

/** Lean knows the length of a text and of a list. */
function factsOfRange(type: Type, subject: string): string[] {
  if (!type.limits || familyOf(type) === "map") return [];
  const { low, high, excludesLow = false, excludesHigh = false } = intervalOf(type);
  const measure = familyOf(type) === "number" ? subject : applied(".unary", ".length", subject);
  const fact = (end: number, isLower: boolean, isStrict: boolean): string[] => {
    const decimal = decimalOf(end);
    return decimal
      ? [applied(".test", applied(".isWithin", `⟨${isLower}, ${isStrict}, ${decimal.join(", ")}⟩`), measure)]
      : [];
  };
  return [...fact(low, true, excludesLow), ...fact(high, false, excludesHigh)];
}

/** Nothing for a number that is printed with an exponent. */
function decimalOf(number: number): [digits: string, places: string] | undefined {
  const [, whole, fraction = ""] = /^(-?\d+)(?:\.(\d+))?$/.exec(`${number}`) ?? [];
  return whole === undefined ? undefined : [`${BigInt(whole + fraction)}`, `${fraction.length}`];
}
