import {
  ANY,
  BOOLEAN,
  INTEGER,
  isNumeric,
  isText,
  isUnknown,
  itemType,
  join,
  listOf,
  mapTo,
  NEVER,
  NUMBER,
  STRING,
  UNTYPED_TEXT,
  type Type,
} from "./types.js";

/**
 * How an operation takes an operand. The emitter converts what is not yet of that kind, and the checker reports
 * what never could be. An `iterable` is a list or a map's keys; a `container` may also be text.
 */
export type OperandKind = "value" | "truth" | "text" | "number" | "list" | "iterable" | "map" | "container";

export interface Signature {
  /** The last kind also holds for any further operands. */
  readonly takes: readonly OperandKind[];
  readonly gives: Type;
}

type Overloads = Signature | ((first: Type, second: Type) => Signature);

function signature(gives: Type, ...takes: OperandKind[]): Signature {
  return { takes, gives };
}

function arithmetic(a: Type, b: Type): Signature {
  return signature(a.kind === "integer" && b.kind === "integer" ? INTEGER : NUMBER, "number");
}

function isPlain(type: Type): boolean {
  return isText(type) && !isUnknown(type);
}

function sameItems(list: Type): Type {
  return listOf(itemType(list));
}

function ordering(a: Type, b: Type): Signature {
  return signature(BOOLEAN, isNumeric(a) && isNumeric(b) ? "number" : "value");
}

/** Each is named after the runtime function that does it, unless TypeScript has a form of its own. */
const OPERATIONS = {
  and: signature(BOOLEAN, "truth"),
  or: signature(BOOLEAN, "truth"),
  not: signature(BOOLEAN, "truth"),
  isTruthy: signature(BOOLEAN, "truth"),
  equals: signature(BOOLEAN, "value"),
  "<": ordering,
  "<=": ordering,
  ">": ordering,
  ">=": ordering,
  isIn: signature(BOOLEAN, "value", "container"),

  add(a, b) {
    if (a.kind === "list" || b.kind === "list")
      return signature(listOf(join(itemType(a), itemType(b))), "list");
    if (isNumeric(a) || isNumeric(b))
      return isPlain(a) || isPlain(b) ? signature(STRING, "text") : arithmetic(a, b);
    return isPlain(a) || isPlain(b) ? signature(STRING, "text") : signature(ANY, "value");
  },
  multiply(a, b) {
    if (isPlain(a)) return signature(STRING, "text", "number");
    return isNumeric(a) && isNumeric(b) ? arithmetic(a, b) : signature(ANY, "value");
  },
  subtract: arithmetic,
  negate: (a) => arithmetic(a, a),
  abs: (a) => arithmetic(a, a),
  modulo: arithmetic,
  divide: signature(NUMBER, "number"),
  floorDivide: signature(INTEGER, "number"),
  power: signature(NUMBER, "number"),
  round: signature(NUMBER, "number"),
  truncate: signature(INTEGER, "number"),
  increment: signature(INTEGER, "number"),
  asNumber: signature(NUMBER, "number"),
  asBoolean: signature(BOOLEAN, "value"),

  lengthOf: signature(INTEGER, "container"),
  item: (whole, key) =>
    signature(whole.kind === "list" && isNumeric(key) ? whole.item : ANY, "container", "value"),
  slice: (whole) =>
    whole.kind === "list"
      ? signature(whole, "list", "number")
      : signature(isText(whole) ? UNTYPED_TEXT : ANY, "container", "number"),
  /** The operands after the value are the step and the two ends, which may be `None`. */
  stride: signature(ANY, "container", "number", "value"),
  itemOr: signature(ANY, "map", "value"),
  keysOf: signature(listOf(ANY), "map"),
  valuesOf: signature(listOf(ANY), "map"),
  entriesOf: signature(listOf(listOf(ANY)), "map"),
  fromPairs: signature(mapTo(ANY), "list"),
  byPosition: (list) => signature(mapTo(itemType(list)), "list"),
  asList: (list) => signature(sameItems(list), "list"),
  iterate: (list) => signature(sameItems(list), "iterable"),
  limited: (list) => signature(sameItems(list), "iterable", "number"),
  unique: (list) => signature(sameItems(list), "iterable"),
  reversed: (list) => signature(sameItems(list), "iterable"),
  sorted: (list) => signature(sameItems(list), "iterable", "iterable", "truth"),
  minimum: (list) => signature(itemType(list), "iterable"),
  maximum: (list) => signature(itemType(list), "iterable"),
  sum: signature(NUMBER, "iterable"),
  flatten: (lists) => signature(sameItems(itemType(lists)), "list"),
  some: signature(BOOLEAN, "iterable"),
  every: signature(BOOLEAN, "iterable"),
  range: signature(listOf(NUMBER), "number"),
  enumerate: signature(listOf(listOf(ANY)), "iterable", "number"),
  zip: signature(listOf(listOf(ANY)), "iterable"),

  show: signature(STRING, "text"),
  split: signature(listOf(UNTYPED_TEXT), "text", "text", "number"),
  splitWords: signature(listOf(STRING), "text", "number"),
  splitLines: signature(listOf(UNTYPED_TEXT), "text"),
  chunks: signature(listOf(STRING), "text", "number"),
  findAll: signature(listOf(UNTYPED_TEXT), "text"),
  replaceAll: signature(UNTYPED_TEXT, "text"),
  join: signature(UNTYPED_TEXT, "text", "iterable"),
  replace: signature(UNTYPED_TEXT, "text"),
  strip: signature(UNTYPED_TEXT, "text"),
  stripStart: signature(UNTYPED_TEXT, "text"),
  stripEnd: signature(UNTYPED_TEXT, "text"),
  toLowerCase: signature(UNTYPED_TEXT, "text"),
  toUpperCase: signature(UNTYPED_TEXT, "text"),
  startsWith: signature(BOOLEAN, "text"),
  endsWith: signature(BOOLEAN, "text"),
  /** The operands after the value are the indent (negative for none), `ensure_ascii` and `sort_keys`. */
  toJson: signature(UNTYPED_TEXT, "value", "number", "truth"),
  fromJson: signature(ANY, "value"),
  summarise: signature(STRING, "map"),

  literalOrText: (type) => signature(isUnknown(type) && type !== NEVER ? ANY : type, "value"),
  unpack: (type) => signature(isUnknown(type) && type !== NEVER ? ANY : type, "value"),
  unquoted: signature(ANY, "text"),
  isPlainText: signature(BOOLEAN, "value"),
  /** Whether some operand is not typed as a number. Types alone settle it, so it never runs. */
  hasNonNumber: signature(BOOLEAN, "value"),

  isNonEmptyString: signature(BOOLEAN, "value"),
  isValidJson: signature(BOOLEAN, "value"),
  isValidFilePath: signature(BOOLEAN, "value"),
  isValidUrl: signature(BOOLEAN, "value"),
  isValidBibtex: signature(BOOLEAN, "value"),
  isQuoteFrom: signature(BOOLEAN, "text"),
  matches: signature(BOOLEAN, "text"),

  defaultSystemPrompt: signature(STRING),
  conversation: signature(ANY, "text"),
  fork: signature(ANY, "value"),
} satisfies Record<string, Overloads>;

export type OperationName = keyof typeof OPERATIONS;

/** Their second operand is a comprehension over their first, which gives each item's key. */
export const KEYED: ReadonlySet<OperationName> = new Set(["sorted", "unique", "minimum", "maximum"]);

/** Their second operand is a regular expression. */
export const MATCHING: ReadonlySet<OperationName> = new Set(["matches", "findAll", "replaceAll"]);

export function signatureOf(
  operation: OperationName,
  [first = NEVER, second = NEVER]: readonly Type[],
): Signature {
  const overloads: Overloads = OPERATIONS[operation];
  return typeof overloads === "function" ? overloads(first, second) : overloads;
}

export function operandKind({ takes }: Signature, position: number): OperandKind {
  return takes[position] ?? takes.at(-1) ?? "value";
}
