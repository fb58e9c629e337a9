import type { Span } from "../../1-parse/source.js";
import { anyOf, apply, invalid, literal, unwrapped, type Expression } from "../../3-ir/expression.js";
import { OPERATION_NAMES, operationNamed, type OperationName } from "../../3-ir/operations.js";
import type { Spelling } from "../../3-ir/operations/operation.js";
import type { Report } from "../../diagnostics/diagnostic.js";
import type { Context } from "./context.js";
import { formatted, formattedDate } from "./formats.js";

/** A call with its operands lowered. A method's receiver comes first. */
export interface Call {
  readonly operands: readonly Expression[];
  readonly named: ReadonlyMap<string, Expression>;
  /** Applies `key=` to each item of a list, as a comprehension. With no `key=`, each item is its own key if `isNeeded`. */
  readonly keysOf: (list: Expression, isNeeded?: boolean) => Expression | undefined;
  readonly span: Span;
  readonly report: Report;
  readonly now: Context["now"];
}

export interface Builtin {
  /** The minimum and maximum number of operands, with a method's receiver. */
  readonly arity: readonly [number, number];
  readonly keywords?: readonly string[];
  lower(call: Call): Expression;
}

/** The calls that are one operation each, with the arguments as its operands. */
function directCalls(kind: Spelling["kind"]): Record<string, Builtin> {
  const builtins: Record<string, Builtin> = {};
  for (const operation of OPERATION_NAMES) {
    const { call } = operationNamed(operation);
    if (call?.kind === kind) builtins[call.name] = direct(operation, call.arity);
  }
  return builtins;
}

function direct(operation: OperationName, arity: Builtin["arity"] = [1, 1]): Builtin {
  return { arity, lower: ({ operands, span }) => apply(operation, operands, span) };
}

function extreme(operation: "minimum" | "maximum"): Builtin {
  return {
    arity: [1, Infinity],
    keywords: ["key"],
    lower({ operands, keysOf, span }) {
      const [only, second] = operands;
      const list: Expression = only && !second ? only : { kind: "list", items: operands, span };
      const keys = keysOf(list);
      return apply(operation, keys ? [list, keys] : [list], span);
    },
  };
}

function byKey(operation: "unique" | "groupBy"): Builtin {
  return {
    arity: [1, 1],
    keywords: ["key"],
    lower: ({ operands, keysOf, span }) =>
      apply(operation, [...operands, ...operands.flatMap((list) => keysOf(list) ?? [])], span),
  };
}

function isNone(operand: Expression | undefined): boolean {
  return operand?.kind === "literal" && operand.value === null;
}

/** `None` in place of the characters means whitespace. */
function stripping(operation: OperationName): Builtin {
  return {
    arity: [1, 2],
    lower: ({ operands, span }) => apply(operation, operands.slice(0, isNone(operands[1]) ? 1 : 2), span),
  };
}

/** With a list of affixes, the test holds if any of them matches. */
function affixTest(operation: "startsWith" | "endsWith"): Builtin {
  return {
    arity: [2, 2],
    lower({ operands, span }) {
      const [text, affixes] = operands;
      if (!text || affixes?.kind !== "list") return apply(operation, operands, span);
      const tests = affixes.items.map((affix) => apply(operation, [unwrapped(text), affix], span));
      return anyOf(tests, span);
    },
  };
}

function fromClock(operation?: "toDate"): Builtin {
  return {
    arity: [0, 0],
    lower({ now, span, report }) {
      if (now) return operation ? apply(operation, [now(span)], span) : now(span);
      report("expression-invalid", span, "The clock cannot be read here.", {
        help: "Use it in a step, such as a `let`.",
      });
      return invalid(span);
    },
  };
}

/** Python's functions that expressions may call, a few of our own, and the predicates of contracts. */
export const FUNCTIONS: Readonly<Record<string, Builtin>> = {
  ...directCalls("function"),
  date: {
    arity: [1, 3],
    lower({ operands, span, report }) {
      if (operands.length !== 2) return apply(operands.length === 1 ? "toDate" : "dateOf", operands, span);
      report("expression-invalid", span, "`date` takes ISO text, or a year, a month and a day.");
      return invalid(span);
    },
  },
  "date.fromisoformat": direct("toDate"),
  "datetime.fromisoformat": direct("toDateTime"),
  now: fromClock(),
  today: fromClock("toDate"),
  "datetime.now": fromClock(),
  "date.today": fromClock("toDate"),
  max: extreme("maximum"),
  min: extreme("minimum"),
  sorted: {
    arity: [1, 1],
    keywords: ["key", "reverse"],
    lower({ operands, named, keysOf, span }) {
      const reverse = named.get("reverse");
      const keys = operands.flatMap((list) => keysOf(list, reverse !== undefined) ?? []);
      return apply("sorted", [...operands, ...keys, ...(reverse ? [reverse] : [])], span);
    },
  },
  unique: byKey("unique"),
  group_by: byKey("groupBy"),
  format: {
    arity: [2, 2],
    lower: ({ operands: [value, format], span, report }) =>
      value && format ? formatted(value, format, span, report) : invalid(span),
  },
  sum: {
    arity: [1, 2],
    lower({ operands, span }) {
      const [items, start] = [operands.slice(0, 1), operands[1]];
      const total = apply(start?.kind === "list" ? "flatten" : "sum", items, span);
      return !start || (start.kind === "list" && start.items.length === 0)
        ? total
        : apply("add", [start, total], span);
    },
  },
  "json.dumps": {
    arity: [1, 1],
    keywords: ["indent", "ensure_ascii", "sort_keys"],
    lower({ operands, named, span }) {
      const indent = named.get("indent");
      const options = [
        indent && !isNone(indent) ? indent : literal(-1, span),
        named.get("ensure_ascii") ?? literal(true, span),
        named.get("sort_keys") ?? literal(false, span),
      ];
      return apply("toJson", [...operands, ...options], span);
    },
  },
};

export const METHODS: Readonly<Record<string, Builtin>> = {
  ...directCalls("method"),
  endswith: affixTest("endsWith"),
  isoformat: direct("show"),
  lstrip: stripping("stripStart"),
  rstrip: stripping("stripEnd"),
  split: {
    arity: [1, 3],
    lower: ({ operands, span }) =>
      operands.length === 1 || isNone(operands[1])
        ? apply("splitWords", operands.toSpliced(1, 1), span)
        : apply("split", operands, span),
  },
  startswith: affixTest("startsWith"),
  strftime: {
    arity: [2, 2],
    lower: ({ operands: [date, format], span, report }) =>
      date && format ? formattedDate(date, format, span, report) : invalid(span),
  },
  strip: stripping("strip"),
};

/** For editors and the guide. `timedelta` and `total_seconds` are no operations of their own. */
export const FUNCTION_NAMES: readonly string[] = [...Object.keys(FUNCTIONS), "timedelta"].toSorted();
export const METHOD_NAMES: readonly string[] = [...Object.keys(METHODS), "total_seconds"].toSorted();
