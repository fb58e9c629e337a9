import { booleanIn, numberIn, toJson } from "../../../runtime/core/index.js";
import { unwrapped, type Expression, type ExpressionOf } from "../../3-ir/expression.js";
import { argumentsIn } from "../../3-ir/rules.js";
import { operationNamed, type OperandKind, type OperationName } from "../../3-ir/operations.js";
import { membersOf } from "../../3-ir/type-kinds/unions.js";
import { holds, INTEGER, showType, type Type } from "../../3-ir/types.js";
import { ownerAndField } from "../analyses/paths/assumptions.js";
import { hasOptionalField, itemsOf, type Member, type Possible } from "../analyses/paths/possible-types.js";
import { nameOf } from "./naming.js";
import type { Subject } from "./subject.js";

// A value that has the wrong type on every path is an error. These warnings are for one that has it on some.

interface Need {
  readonly noun: string;
  /** Completes "It may ..." for a member that does not meet the need. */
  readonly problemWith: (member: Member) => string | undefined;
}

function need(noun: string, accepts: (member: Member) => boolean): Need {
  return {
    noun,
    problemWith: (member) =>
      member.kind === "unknown" || accepts(member) ? undefined : `be ${describe(member)}`,
  };
}

const isNumber = (member: Member): boolean =>
  member.kind === "word"
    ? numberIn(member.text) !== undefined
    : /^(integer|number|boolean)$/.test(member.kind);
const isText = ({ kind }: Member): boolean => kind === "string" || kind === "word";
const isMap = ({ kind }: Member): boolean => kind === "record" || kind === "map";
const isUnknown = ({ kind }: Member): boolean => kind === "unknown";
const isList = ({ kind }: Member): boolean => kind === "list";

const NUMBER = need("a number", isNumber);
const LIST = need("a list", isList);
const MAP = need("a map", isMap);
const INDEX: Need = { noun: "an integer", problemWith: (member) => mismatch(member, INTEGER) };
const KEY = need("a key", (member) => !isList(member) && !isMap(member));
const TEXT = need("a text", isText);
const SEQUENCE = need("a text or a list", (member) => !isMap(member));
const CONVERTIBLE = need("a number", (member) => isNumber(member) || member.kind === "string");
export const NEEDS: Partial<Record<OperandKind, Need>> = {
  number: NUMBER,
  list: LIST,
  iterable: need("a list or a map", (member) => isList(member) || isMap(member)),
  map: MAP,
  date: need("a date", isText),
  container: need("a text, a list or a map", (member) => isText(member) || isList(member) || isMap(member)),
};

/** `int` and `float`, which are how text becomes a number. */
export const CONVERSIONS: ReadonlySet<OperationName> = new Set(["truncate", "asNumber"]);

/** The first operand that is known to be of one of these decides what the others must be. */
function alike(possibles: readonly Possible[], needs: readonly Need[], noun: string): Need {
  const known = possibles.flat().filter(({ kind }) => kind !== "unknown");
  return needs.find((each) => known.some((member) => !each.problemWith(member))) ?? need(noun, () => false);
}

export function warnOfFraction(subject: Subject, value: Expression): void {
  warnUnless(subject, value, {
    ...INDEX,
    problemWith: (member) => (member.kind === "number" ? INDEX.problemWith(member) : undefined),
  });
}

export function warnUnlessText(subject: Subject, value: Expression): void {
  warnUnless(subject, value, TEXT);
}

export function warnUnlessFits(subject: Subject, value: Expression, wanted: Type, isOptional = false): void {
  warnUnless(subject, value, {
    noun: `the type ${showType(wanted)}`,
    problemWith: (member) => mismatch(member, wanted, isOptional),
  });
}

export function warnUnlessHasField(subject: Subject, owner: Expression, name: string): void {
  const problemWith = (member: Member): string | undefined =>
    member.kind === "record" && !member.fields.has(name) ? `lack \`${name}\`` : MAP.problemWith(member);
  warnUnless(subject, owner, { noun: `a map with \`${name}\``, problemWith });
}

/** What an operation needs of its operands beyond their kinds. */
export function warnOfOperands(subject: Subject, { operation, operands }: ExpressionOf<"apply">): void {
  const [first, second] = operands;
  const possibles = operands.map((operand) => subject.flow.possibleAt(operand) ?? []);
  const [whole = [], key = []] = possibles;
  const warn = (operand: Expression | undefined, wanted: Need): boolean =>
    operand !== undefined && warnUnless(subject, operand, wanted);
  const warnOfAny = (wanted: Need): boolean => operands.some((operand) => warn(operand, wanted));
  if (operation === "add") warnOfAny(alike(possibles, [LIST, NUMBER, TEXT], "a number, a text or a list"));
  if (/^[<>]/.test(operation)) warnOfAny(ordered(possibles));
  if (operation === "multiply" && !warn(first, alike([whole], [NUMBER, LIST, TEXT], NUMBER.noun)))
    warn(second, whole.every(isNumber) ? alike([key], [NUMBER, LIST], NUMBER.noun) : NUMBER);
  if (CONVERSIONS.has(operation)) warn(first, CONVERTIBLE);
  if (operation === "sum") warn(first, ofItems(NUMBER));
  if (operation === "flatten" || operation === "fromPairs") warn(first, ofItems(LIST));
  if (
    operation === "formatNumber" &&
    second?.kind === "literal" &&
    /[bdoxX]$/.test(String(second.value)) &&
    first
  )
    warnOfFraction(subject, first);
  if (operation === "groupBy") warn(second ?? first, ofItems(KEY));
  else if (operationNamed(operation).second === "key" && operation !== "unique")
    warn(second ?? first, ofItems(ordered([itemsOf(second ? key : whole)])));
  if (operation === "slice" || operation === "stride") warn(first, SEQUENCE);
  if (operation === "stride" || operation === "chunks") warn(second, INDEX);
  if (/^item(Or)?$/.test(operation) && whole.some(isMap))
    warn(second, whole.every(({ kind }) => kind === "record") && operation === "item" ? TEXT : KEY);
  if (operation === "isIn" && key.some(isMap)) warn(first, KEY);
  if (operation === "item" && whole.some((member) => isList(member) || isText(member))) warn(second, INDEX);
}

function ordered(possibles: readonly Possible[]): Need {
  return alike(possibles, [NUMBER, TEXT, LIST], "a number or a text");
}

function ofItems({ noun, problemWith }: Need): Need {
  return {
    noun,
    problemWith: (member) =>
      member.kind === "list" ? within("an item", member.item, problemWith) : undefined,
  };
}

function within(part: string, possible: Possible, problemWith: Need["problemWith"]): string | undefined {
  const problem = possible.map(problemWith).find((each) => each !== undefined);
  return problem && `have ${part} that may ${problem}`;
}

/** Mirrors the runtime's check of a declared type, which converts text where it can. */
function mismatch(member: Member, wanted: Type, isOptional = false): string | undefined {
  if (isOptional && member.kind === "null") return undefined;
  if (wanted.kind === "union" || wanted.kind === "reference") {
    const problems =
      member.kind === "unknown" ? [undefined] : membersOf(wanted).map((each) => mismatch(member, each));
    return problems.includes(undefined)
      ? undefined
      : (problems.find((each) => !each?.startsWith("be ")) ?? problems[0]);
  }
  if (member.kind === "list" && wanted.kind === "list")
    return within("an item", member.item, (item) => mismatch(item, wanted.item));
  if (member.kind === "record" && wanted.kind === "record") {
    const problems = [...wanted.fields].map(([name, declared]) => {
      const field = member.fields.get(name);
      if (!declared.isOptional && (!field || field.isOptional)) return `lack \`${name}\``;
      return within(`a field \`${name}\``, field?.possible ?? [], (inner) =>
        mismatch(inner, declared.type, declared.isOptional),
      );
    });
    return problems.find((problem) => problem !== undefined);
  }
  if (member.kind === "map" && wanted.kind === "record" && !member.item.some(isUnknown)) {
    const [name] = [...wanted.fields].find(([, { isOptional }]) => !isOptional) ?? [];
    return name && `lack \`${name}\``;
  }
  if (member.kind === "number" && wanted.kind === "integer") return "have a fraction";
  return need("", () => fits(member, wanted)).problemWith(member);
}

function fits(member: Member, wanted: Type): boolean {
  switch (wanted.kind) {
    case "any":
    case "untyped-text":
    case "union":
    case "reference":
      return true;
    case "string":
      return isText(member) || member.kind === "integer" || member.kind === "number";
    case "date":
    case "datetime":
      return member.kind === "word" ? holds(wanted, member.text) : member.kind === "string";
    case "enum":
      return member.kind === "word" && wanted.values.includes(member.text.trim());
    case "number":
    case "integer":
      return (
        (isNumber(member) && member.kind !== "boolean") ||
        (member.kind === "word" && holds(wanted, member.text))
      );
    case "boolean":
      return member.kind === "word" ? booleanIn(member.text) !== undefined : member.kind === "boolean";
    case "map":
    case "record":
      return isMap(member);
    case "file":
      return member.kind === "record" && member.fields.has("digest");
    case "list":
    case "null":
    case "never":
      return member.kind === wanted.kind;
  }
}

/** Returns whether it warned. */
export function warnUnless(
  { flow, report }: Subject,
  value: Expression,
  { noun, problemWith }: Need,
): boolean {
  const member = flow.possibleAt(value)?.find(problemWith);
  if (!member) return false;
  const bare = unwrapped(value);
  const [owner, name] = ownerAndField(bare);
  const owners = (owner && flow.possibleAt(owner)) ?? [];
  const isOptional = typeof name === "string" && owners.some((each) => hasOptionalField(each, name));
  if (member.kind === "null" && isOptional) {
    const message = `${nameOf(bare, true)} is optional, and the run fails here if it is absent.`;
    const help = "Test it first with an `if`, or remove the `?` from its type.";
    report("field-maybe-absent", bare.span, message, { help });
    return true;
  }
  const problem = problemWith(member) ?? "";
  const message = `${nameOf(value, true)} may ${problem}, but ${noun} is needed here.`;
  // A guard's condition has no step before it to test its arguments in.
  const help =
    member.kind === "null" && bare.kind === "read" && argumentsIn(bare).length > 0
      ? `It is \`None\` when a call leaves it out. Give it a value with \`or\`, as in \`(${bare.variable.name} or [])\` for a list.`
      : HELP.find(([pattern]) => pattern.test(problem))?.[1];
  report("type-maybe-wrong", value.span, message, { help });
  return true;
}

const HELP: readonly (readonly [RegExp, string])[] = [
  [/fraction$/, "Divide with `//`, or convert it with `int(...)` or `round(...)`."],
  [
    /any text$/,
    "Test it first, or convert it. If it is an id that may be too long for a number, declare it `any`.",
  ],
  [/`None`$/, "Test it first with an `if`, or start it with a value of that type."],
  [
    /empty text$/,
    "Test it first. `on_error: continue`, and an `if` that runs no step, produce empty text; in a loop, a `continue` step leaves the item out.",
  ],
  [/./, "Test it first, or give it one type on every path."],
];

function describe(member: Member): string {
  if (member.kind === "word")
    return member.text === "" ? "empty text" : `the text ${toJson(member.text.slice(0, 40))}`;
  const nouns: Partial<Record<Member["kind"], string>> = {
    null: "`None`",
    boolean: "a boolean",
    integer: "a number",
    string: "any text",
    record: "a map",
  };
  return nouns[member.kind] ?? `a ${member.kind}`;
}
