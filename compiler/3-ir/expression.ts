import type { MapKey } from "../../runtime/core/index.js";
import type { Span } from "../1-parse/source.js";
import type { OperationName } from "./operations.js";
import type { Type } from "./types.js";

/** A symbol. Names are resolved once, and the emitter picks the printed name late. */
export interface Variable {
  readonly name: string;
  /** Its place among its file's variables. */
  readonly index: number;
  /**
   * `bound` is a comprehension's own variable, and `conversation` a history that `step`s extend. The optimizer adds
   * `held`, for an output that is added to its block's output later, and `discarded`, for one that nothing reads.
   * A `copy` is the version of a variable that data reads, with lists and maps written as JSON.
   * A `prompt` holds a file's system prompt, in parts.
   */
  readonly role: "named" | "builtin" | "bound" | "conversation" | "prompt" | "held" | "discarded" | "copy";
  /** The names that `for key, value in` gives to the positions of a bound variable. */
  readonly parts?: readonly string[];
  /** That of a tool's parameter, for a bound variable that is an argument of the call that a guard judges. */
  readonly type?: Type;
}

export type Expression = {
  readonly span: Span;
  /** Strict text is a `string` whatever it spells, and a strict operation follows its `strict` description. */
  readonly isStrict?: true;
  /** A guard's `==` or `in` on an argument of the call, which fails for values that are only nearly equal. */
  readonly isExact?: true;
} &
  /** A bare word in a condition `resembles` the variable that it may be a misspelling of. */
  (
    | { readonly kind: "literal"; readonly value: MapKey; readonly resembles?: string }
    /** An optional read, such as that of `code_path` by the shell, is no mistake where the variable is unset. */
    | {
        readonly kind: "read";
        readonly variable: Variable;
        readonly isOptional?: boolean;
        /** Where the end of a prompt's section repeats the name. */
        readonly closingTag?: Span;
      }
    | { readonly kind: "env"; readonly name: string; readonly fallback?: Expression }
    | { readonly kind: "text"; readonly parts: readonly (string | Expression)[] }
    | { readonly kind: "list"; readonly items: readonly Expression[] }
    | { readonly kind: "map"; readonly entries: readonly MapEntry[] }
    /** A lenient path returns null where a field is missing. */
    | { readonly kind: "field"; readonly of: Expression; readonly name: string; readonly isLenient: boolean }
    | { readonly kind: "apply"; readonly operation: OperationName; readonly operands: readonly Expression[] }
    | {
        readonly kind: "conditional";
        readonly test: Expression;
        readonly whenTrue: Expression;
        readonly whenFalse: Expression;
      }
    | {
        readonly kind: "comprehension";
        readonly binding: Variable;
        readonly source: Expression;
        readonly filter?: Expression;
        readonly element: Expression;
      }
    /** Replaces what could not be lowered, so that checking continues without a second error. */
    | { readonly kind: "invalid" }
  );

export type ExpressionOf<Kind extends Expression["kind"]> = Expression & { readonly kind: Kind };

export interface MapEntry {
  readonly key: Expression;
  readonly value: Expression;
}

export function literal(value: MapKey, span: Span): Expression {
  return { kind: "literal", value, span };
}

export function read(variable: Variable, span: Span): Expression {
  return { kind: "read", variable, span };
}

export function apply(operation: OperationName, operands: readonly Expression[], span: Span): Expression {
  return { kind: "apply", operation, operands, span };
}

export function field(of: Expression, name: string, span: Span): Expression {
  return { kind: "field", of, name, isLenient: false, span };
}

export function conditional(
  test: Expression,
  whenTrue: Expression,
  whenFalse: Expression,
  span: Span,
): Expression {
  return { kind: "conditional", test, whenTrue, whenFalse, span };
}

export function anyOf([first, ...others]: readonly Expression[], span: Span): Expression {
  return others.reduce((either, next) => apply("or", [either, next], span), first ?? literal(false, span));
}

/** A `let`'s `a and b` gives one of its operands. Where only its truth counts, it is the operation. */
export function asCondition(expression: Expression): Expression {
  if (expression.kind !== "conditional" || !expression.isStrict) return expression;
  const { test, whenTrue, whenFalse, span } = expression;
  if (test === whenTrue) return apply("or", [test, whenFalse], span);
  return test === whenFalse ? apply("and", [test, whenTrue], span) : expression;
}

export function invalid(span: Span): Expression {
  return { kind: "invalid", span };
}

/** Turns a temporary node into its final form, in every step that holds it. */
export function backpatch(node: Expression, final: Expression): void {
  for (const key of Object.keys(node)) Reflect.deleteProperty(node, key);
  Object.assign(node, final);
}

export function childrenOf(expression: Expression): readonly Expression[] {
  switch (expression.kind) {
    case "env":
      return expression.fallback ? [expression.fallback] : [];
    case "text":
      return expression.parts.filter((part) => typeof part !== "string");
    case "list":
      return expression.items;
    case "map":
      return expression.entries.flatMap(({ key, value }) => [key, value]);
    case "field":
      return [expression.of];
    case "apply":
      return expression.operands;
    case "conditional":
      return [expression.test, expression.whenTrue, expression.whenFalse];
    case "comprehension":
      return [expression.source, ...(expression.filter ? [expression.filter] : []), expression.element];
    case "literal":
    case "read":
    case "invalid":
      return [];
  }
}

/** A new expression with each child changed. */
export function withChildren(expression: Expression, change: (child: Expression) => Expression): Expression {
  switch (expression.kind) {
    case "env":
      return { ...expression, fallback: expression.fallback && change(expression.fallback) };
    case "text":
      return {
        ...expression,
        parts: expression.parts.map((part) => (typeof part === "string" ? part : change(part))),
      };
    case "list":
      return { ...expression, items: expression.items.map(change) };
    case "map":
      return {
        ...expression,
        entries: expression.entries.map(({ key, value }) => ({ key: change(key), value: change(value) })),
      };
    case "field":
      return { ...expression, of: change(expression.of) };
    case "apply":
      return { ...expression, operands: expression.operands.map(change) };
    case "conditional": {
      const { test, whenTrue, whenFalse } = expression;
      return { ...expression, test: change(test), whenTrue: change(whenTrue), whenFalse: change(whenFalse) };
    }
    case "comprehension": {
      const { source, filter, element } = expression;
      return {
        ...expression,
        source: change(source),
        filter: filter && change(filter),
        element: change(element),
      };
    }
    case "literal":
    case "read":
    case "invalid":
      return { ...expression };
  }
}

/** The expressions and all their parts. */
export function partsOf(expressions: readonly Expression[], found: Expression[] = []): Expression[] {
  for (const expression of expressions) {
    found.push(expression);
    partsOf(childrenOf(expression), found);
  }
  return found;
}

/** The reads of a file's variables, which leaves out a comprehension's own. */
export function readsIn(expressions: readonly Expression[]): ExpressionOf<"read">[] {
  return partsOf(expressions).filter(
    (part): part is ExpressionOf<"read"> => part.kind === "read" && part.variable.role !== "bound",
  );
}

/** The operand without its `unpack`, so that its text is not parsed as a literal. */
export function unwrapped(value: Expression): Expression {
  return (value.kind === "apply" && value.operation === "unpack" && value.operands[0]) || value;
}

/** Matches every text that a template with these parts can produce. */
export function spellingsOf(parts: readonly (string | Expression)[]): RegExp {
  const pieces = parts.map((part) => (typeof part === "string" ? part.replace(/\W/g, "\\$&") : ".*"));
  return new RegExp(`^${pieces.join("")}$`, "s");
}
