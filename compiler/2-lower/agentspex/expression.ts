import { decodeEscapes, isExact, lookUp, stringBody, type MapKey } from "../../../runtime/core/index.js";
import {
  isComparison,
  parseExpression,
  type Clause,
  type Syntax,
  type SyntaxOf,
} from "../../1-parse/expression.js";
import { partOf, type LocatedText } from "../../1-parse/scalar-text.js";
import type { Span } from "../../1-parse/source.js";
import { parseTemplate } from "../../1-parse/template.js";
import type { Dialect, ExpressionSyntaxError } from "../../1-parse/tokens.js";
import {
  apply,
  conditional,
  field,
  invalid,
  literal,
  read,
  unwrapped,
  type Expression,
  type Variable,
} from "../../3-ir/expression.js";
import { operandKind, signatureOf, type OperationName } from "../../3-ir/operations.js";
import { ANY, BOOLEAN } from "../../3-ir/types.js";
import type { Details } from "../../diagnostics/diagnostic.js";
import { suggest } from "../../diagnostics/suggest.js";
import { bind, type ExpressionContext } from "./context.js";
import { lowerDuration } from "./durations.js";
import { lowerFormatted } from "./formats.js";
import { FUNCTIONS, METHODS, type Builtin } from "./functions.js";
import { GUESSED_METHODS, TAKING_JOINED_TEXT } from "./guessed-calls.js";
import { isJoined } from "./joined.js";
import { lowerSlot, lowerTemplate } from "./text.js";

export const PYTHON_CONSTANTS: Readonly<Record<string, MapKey>> = { True: true, False: false, None: null };

/** Such text parses as a subtraction, which nobody means. */
export const DATE = /^\s*\d{4}-\d\d-\d\d\s*$/;

const OPERATORS: Readonly<Record<string, OperationName>> = {
  "+": "add",
  "-": "subtract",
  "*": "multiply",
  "/": "divide",
  "//": "floorDivide",
  "%": "modulo",
  "**": "power",
  "<": "<",
  "<=": "<=",
  ">": ">",
  ">=": ">=",
  "==": "equals",
  "!=": "equals",
  is: "equals",
  "is not": "equals",
  in: "isIn",
  "not in": "isIn",
};
const NEGATED = new Set(["!=", "is not", "not in"]);

export function parseSource(
  { text }: LocatedText,
  dialect: Dialect = "original",
): Syntax | ExpressionSyntaxError {
  const slots = parseTemplate(text).filter((segment) => segment.kind !== "text");
  return parseExpression(text, slots, dialect);
}

/** Lowers the syntax that `let`, conditions and values share. They differ in what bare names and placeholders mean. */
export abstract class ExpressionLowering {
  protected readonly dialect: Dialect = "extended";

  constructor(protected readonly source: LocatedText) {}

  protected abstract name(
    context: ExpressionContext,
    syntax: SyntaxOf<"name" | "number" | "string">,
  ): Expression;
  /** Lowers a placeholder that is an operand. It has no value if its braces are only text. */
  protected abstract operand(
    context: ExpressionContext,
    syntax: Syntax,
    value: Expression | undefined,
  ): Expression;

  lower(context: ExpressionContext, syntax: Syntax): Expression {
    const span = this.spanOf(syntax);
    const lower = (inner: Syntax): Expression => this.lower(context, inner);
    const item = (inner: Syntax): Expression => this.joinable(context, inner, asItem(lower(inner)));
    const duration = this.dialect === "extended" && lowerDuration(context.report, this.source, syntax, lower);
    if (duration) return duration;
    switch (syntax.kind) {
      case "number":
        return literal(isExact(syntax.text) ? Number(syntax.text) : syntax.text, span);
      case "string": {
        const quoted = syntax.text.replace(/^r/, "");
        const quote = (quoted.length - stringBody(quoted).length) / 2;
        const text = lowerTemplate(
          context,
          partOf(this.source, syntax.end - quoted.length + quote, syntax.end - quote),
          (part) => (quoted === syntax.text ? decodeEscapes(part, "python") : part),
        );
        return text.kind === "literal" ? text : apply("show", [text], span);
      }
      case "formatted":
        return lowerFormatted(context.report, this.source, syntax, lower);
      case "spread": {
        const [first, ...others] = syntax.parts.map((part) =>
          syntax.makesMap || part.kind === "list"
            ? lower(part)
            : apply("iterate", [lower(part)], this.spanOf(part)),
        );
        if (first && syntax.makesMap && others.length === 0) return apply("asMap", [first], span);
        const operation = syntax.makesMap ? "merged" : "add";
        return others.reduce((whole, part) => apply(operation, [whole, part], span), first ?? invalid(span));
      }
      case "name":
        return context.bindings.get(syntax.text)?.(span) ?? this.name(context, syntax);
      case "slot":
        return this.operand(context, syntax, lowerSlot(context, this.source, syntax.slot));
      case "group":
        return lower(syntax.inner);
      case "list":
        return { kind: "list", items: syntax.items.map(item), span };
      case "map": {
        const entries = syntax.entries.map(([key, value]) => ({ key: item(key), value: item(value) }));
        return { kind: "map", entries, span };
      }
      case "unary": {
        const operand = lower(syntax.operand);
        if (syntax.operator === "not") return apply("not", [this.tested(operand)], span);
        if (syntax.operator === "+") return apply("asNumber", [operand], span);
        return operand.kind === "literal" && typeof operand.value === "number"
          ? literal(-operand.value, span)
          : apply("negate", [operand], span);
      }
      case "binary":
        return this.binary(context, syntax);
      case "conditional":
        return conditional(lower(syntax.test), item(syntax.whenTrue), item(syntax.whenFalse), span);
      case "attribute":
        return this.attribute(context, syntax);
      case "index": {
        const [of, key] = [lower(syntax.of), lower(syntax.key)];
        const name = key.kind === "literal" && typeof key.value === "string" ? key.value : undefined;
        return name === undefined
          ? apply("item", [this.container(of, syntax.of), key], span)
          : field(unwrapped(of), name, key.span);
      }
      case "slice": {
        const of = this.container(lower(syntax.of), syntax.of);
        const [from, to, step] = [syntax.from, syntax.to, syntax.step].map((part) => part && lower(part));
        const none = literal(null, span);
        return step
          ? apply("stride", [of, step, from ?? none, to ?? none], span)
          : apply("slice", [of, from ?? literal(0, span), ...(to ? [to] : [])], span);
      }
      case "call":
        return this.call(context, syntax);
      case "lambda":
        return this.reject(
          context,
          syntax,
          "A `lambda` can only be the `key` of `sorted`, `unique`, `group_by`, `min` or `max`.",
        );
      case "comprehension": {
        const list = this.comprehension(context, syntax.clauses, syntax.element, span);
        return syntax.makesMap ? apply("fromPairs", [list], span) : list;
      }
    }
  }

  /** `{{year}}-{{month}}` is text, unless its placeholders are typed as numbers. `computed` is its other reading. */
  joinable(context: ExpressionContext, syntax: Syntax, computed: Expression): Expression {
    if (!isJoined(syntax, this.source.text)) return computed;
    const text = lowerTemplate(context, partOf(this.source, syntax.start, syntax.end));
    return context.modules.joins.add(text, computed);
  }

  protected attribute(context: ExpressionContext, { of, name, end }: SyntaxOf<"attribute">): Expression {
    return field(this.lower(context, of), name, this.source.spanOf(end - name.length, end));
  }

  /** As in Python, the result is one of the operands. */
  private logical(operator: "and" | "or", left: Expression, right: Expression, span: Span): Expression {
    const [whenTrue, whenFalse] = operator === "or" ? [left, right] : [right, left];
    const isTest = (side: Expression): boolean =>
      side.kind === "apply" && signatureOf(side.operation, []).result === BOOLEAN;
    return isTest(left) && isTest(right)
      ? apply(operator, [left, right], span)
      : conditional(left, asItem(whenTrue), asItem(whenFalse), span);
  }

  /** An operand that is measured or indexed. */
  protected container(operand: Expression, syntax: Syntax): Expression {
    return unpacked(operand, syntax);
  }

  /** An operand of arithmetic. */
  protected term(operand: Expression, syntax: Syntax): Expression {
    return unpacked(operand, syntax);
  }

  /** An operand that is used as a condition. */
  protected tested(operand: Expression): Expression {
    return operand;
  }

  protected comparands(context: ExpressionContext, { left, right }: SyntaxOf<"binary">): Expression[] {
    return [this.lower(context, left), this.lower(context, right)];
  }

  protected spanOf({ start, end }: Syntax): Span {
    return this.source.spanOf(start, end);
  }

  protected reject(
    context: ExpressionContext,
    syntax: Syntax,
    message: string,
    details?: Details,
  ): Expression {
    context.report("expression-invalid", this.spanOf(syntax), message, details);
    return invalid(this.spanOf(syntax));
  }

  private binary(context: ExpressionContext, syntax: SyntaxOf<"binary">): Expression {
    const { operator } = syntax;
    const span = this.spanOf(syntax);
    if (operator === "and" || operator === "or") {
      const side = (inner: Syntax): Expression => this.tested(this.lower(context, inner));
      return this.logical(operator, side(syntax.left), side(syntax.right), span);
    }
    const operands = isComparison(operator)
      ? this.comparands(context, syntax).map((operand, index) => {
          const [side, other] = index === 0 ? [syntax.left, syntax.right] : [syntax.right, syntax.left];
          const isOfText = /[<>]/.test(operator) ? other.kind === "string" : other.kind !== "number";
          return isOfText ? this.joinable(context, side, operand) : operand;
        })
      : [syntax.left, syntax.right].map((side) => this.term(this.lower(context, side), side));
    const result = apply(lookUp(OPERATORS, operator) ?? "equals", operands, span);
    return NEGATED.has(operator) ? apply("not", [result], span) : result;
  }

  private call(context: ExpressionContext, syntax: SyntaxOf<"call">): Expression {
    const { callee, positional, named } = syntax;
    const name = functionName(callee, this.dialect);
    const isMethod = name === undefined && callee.kind === "attribute";
    const written = isMethod ? callee.name : (name ?? "");
    const builtins = isMethod ? METHODS : FUNCTIONS;
    const isTooNew = isMethod && this.dialect === "original" && !GUESSED_METHODS.includes(written);
    const builtin = isTooNew ? undefined : lookUp(builtins, written);
    if (!builtin) {
      const message =
        written === ""
          ? "This is not a function."
          : `There is no ${isMethod ? "method" : "function"} \`${written}\`.`;
      return this.reject(context, callee, message, {
        help:
          isTooNew && lookUp(builtins, written)
            ? "Only `let` and conditions have it."
            : suggest(written, Object.keys(builtins).toSorted()).help,
      });
    }
    const problem = callProblem(builtin, written, positional.length, [...named.keys()], isMethod ? 1 : 0);
    if (problem !== undefined) return this.reject(context, syntax, problem);

    const key = named.get("key");
    const lowered = builtin.lower({
      operands: [...(isMethod ? [callee.of] : []), ...positional].map((operand) => {
        const value = this.lower(context, operand);
        if (written === "len") return this.container(value, operand);
        return TAKING_JOINED_TEXT.includes(written) ? this.joinable(context, operand, value) : value;
      }),
      named: new Map(
        [...named]
          .filter(([keyword]) => keyword !== "key")
          .map(([keyword, value]) => [keyword, this.lower(context, value)]),
      ),
      keysOf: (list, isNeeded) =>
        key || isNeeded ? this.sortKeys(context, list, key ?? identity(syntax)) : undefined,
      span: this.spanOf(syntax),
      report: context.report,
      now: context.now,
    });
    if (lowered.kind !== "apply") return lowered;
    // What an operation takes as text must not be read as a number first, or `1.10` would lose its zero.
    const signature = signatureOf(lowered.operation, [ANY, ANY]);
    return {
      ...lowered,
      operands: lowered.operands.map((operand, index) =>
        operandKind(signature, index) === "text" ? unwrapped(operand) : operand,
      ),
    };
  }

  private sortKeys(context: ExpressionContext, source: Expression, key: Syntax): Expression {
    const span = this.spanOf(key);
    const binding = context.names.fresh(key.kind === "lambda" ? key.parameter : "item", "bound");
    const argument: Syntax = { ...key, kind: "name", text: binding.name };
    const body: Syntax =
      key.kind === "lambda"
        ? key.body
        : { ...key, kind: "call", callee: key, positional: [argument], named: new Map() };
    const element = this.lower(bindNames(context, [binding.name], binding), body);
    return { kind: "comprehension", binding, source, element, span };
  }

  private comprehension(
    context: ExpressionContext,
    [clause, ...later]: readonly Clause[],
    element: Syntax,
    span: Span,
  ): Expression {
    if (!clause) return this.joinable(context, element, asItem(this.lower(context, element)));
    const parts = clause.names.length > 1 ? clause.names : undefined;
    const binding = { ...context.names.fresh(clause.names.join("_"), "bound"), parts };
    const inner = bindNames(context, clause.names, binding);
    const list: Expression = {
      kind: "comprehension",
      binding,
      source: this.lower(context, clause.source),
      filter: clause.filter && this.lower(inner, clause.filter),
      element: this.comprehension(inner, later, element, span),
      span,
    };
    return later.length > 0 ? apply("flatten", [list], span) : list;
  }
}

/** `len` or `json.dumps`, as opposed to a method of some value. */
export function functionName(callee: Syntax, dialect: Dialect = "original"): string | undefined {
  if (callee.kind === "name") return callee.text;
  if (callee.kind !== "attribute" || callee.of.kind !== "name") return undefined;
  const name = `${callee.of.text}.${callee.name}`;
  return callee.of.text === "json" || (dialect === "extended" && lookUp(FUNCTIONS, name)) ? name : undefined;
}

function identity({ start, end }: Syntax): Syntax {
  return { kind: "lambda", parameter: "item", body: { kind: "name", text: "item", start, end }, start, end };
}

function callProblem(
  { arity, keywords = [] }: Builtin,
  name: string,
  count: number,
  given: readonly string[],
  receivers: number,
): string | undefined {
  const [min = 0, max = 0] = arity.map((bound) => bound - receivers);
  const unknown = given.find((keyword) => !keywords.includes(keyword));
  if (unknown !== undefined) return `\`${name}\` takes no \`${unknown}=\`.`;
  if (count >= min && count <= max) return undefined;
  const wanted = min === max ? `${min}` : max === Infinity ? `at least ${min}` : `${min} to ${max}`;
  return `\`${name}\` takes ${wanted} ${wanted.endsWith("1") ? "argument" : "arguments"}, but this call has ${count}.`;
}

/** `for key, value in` reads its names from the positions of one item. */
function bindNames(
  context: ExpressionContext,
  names: readonly string[],
  binding: Variable,
): ExpressionContext {
  return names.reduce(
    (inner, name, position) =>
      bind(inner, name, (span) =>
        names.length === 1
          ? read(binding, span)
          : apply("item", [read(binding, span), literal(position, span)], span),
      ),
    context,
  );
}

/** In arithmetic, `len` and indexing, a bare variable is parsed as a literal first, like a placeholder. */
export function unpacked(operand: Expression, syntax: Syntax): Expression {
  const isVariable =
    syntax.kind !== "index" &&
    (operand.kind === "field" || (operand.kind === "read" && operand.variable.role !== "bound"));
  return isVariable ? apply("unpack", [operand], operand.span) : operand;
}

/** A value that is stored rather than computed with is read as `save_as` would read it. */
export function asItem(operand: Expression): Expression {
  const inner = unwrapped(operand);
  return inner === operand ? operand : apply("literalOrText", [inner], operand.span);
}
