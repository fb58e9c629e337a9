import { isPlainKey, type Value } from "../../../../runtime/core/index.js";
import { constantOf } from "../../../3-ir/constant.js";
import { isDatePart } from "../../../3-ir/dates.js";
import { childrenOf, type Expression, type ExpressionOf } from "../../../3-ir/expression.js";
import { ANY, itemType, join, type Type } from "../../../3-ir/types.js";
import { Typing } from "../../../3-ir/typing.js";
import { assume, byOutcome } from "./assumptions.js";
import { factOf, worse, type Gap, type State } from "./facts.js";
import { possibleResult } from "./possible-results.js";
import {
  expanded,
  fieldOf,
  INTEGER,
  itemsOf,
  listOf,
  NONE,
  pairOf,
  possibleOfLiteral,
  union,
  unionOver,
  UNKNOWN,
  withinLimit,
  type Possible,
} from "./possible-types.js";
import { remainingOf } from "./remaining.js";

/** What is known of a variable at one read, with all the paths to it joined. */
export interface Reading {
  readonly type: Type;
  /** A path on which it is unset. */
  readonly gap?: Gap;
  readonly constant?: Value;
}

/** Visits expressions in evaluation order, and records what each part may be. */
export class Evaluator {
  readonly readings = new Map<Expression, Reading>();
  readonly results = new Map<Expression, Possible>();
  readonly typing = new Typing(
    (read) => this.readings.get(read)?.type ?? ANY,
    undefined,
    (read, type) => remainingOf(type, this.results.get(read)),
  );

  /** `mayBeSet` has the reads that are not reported when no earlier step sets their variable. */
  constructor(private readonly mayBeSet: ReadonlySet<Expression>) {}

  evaluate(expression: Expression, state: State): Possible {
    const possible = expanded(this.compute(expression, state));
    this.results.set(expression, union(this.results.get(expression) ?? possible, possible));
    return possible;
  }

  private compute(expression: Expression, state: State): Possible {
    if (expression.kind === "read") return this.read(expression, state);
    if (expression.kind === "conditional") return this.conditional(expression, state);
    if (expression.kind === "comprehension") return this.comprehension(expression, state);
    if (expression.kind === "apply" && /^(and|or)$/.test(expression.operation)) {
      let rest = state;
      for (const [index, operand] of expression.operands.entries()) {
        this.evaluate(operand, rest);
        if (index < expression.operands.length - 1)
          rest = this.assuming(rest, operand, expression.operation === "and");
      }
      return [{ kind: "boolean" }];
    }
    const parts = childrenOf(expression).map((part) => this.evaluate(part, state));
    switch (expression.kind) {
      case "literal":
        return possibleOfLiteral(expression.value);
      case "list":
        return parts[0] && parts[1] && parts.length === 2
          ? pairOf(parts[0], parts[1])
          : listOf(unionOver(parts, (part) => part));
      case "text":
        return expression.isStrict ? [{ kind: "string" }] : templateOf(expression, parts);
      case "map":
        return withinLimit(recordOf(expression, parts));
      case "field":
        if (isDatePart(expression, this.typing)) return INTEGER;
        return fieldOf(parts[0] ?? UNKNOWN, expression.name, expression.isLenient ? NONE : []);
      case "apply":
        return possibleResult(expression, parts, () => this.typing.of(expression));
      case "env":
      case "invalid":
        return UNKNOWN;
    }
  }

  private read(read: ExpressionOf<"read">, state: State): Possible {
    const fact = state.get(read.variable);
    const start: Gap | undefined = this.mayBeSet.has(read)
      ? undefined
      : { kind: "start", span: read.span, when: "here" };
    const { possible, gap } = fact ? state.lookUp(fact) : { possible: UNKNOWN, gap: start };
    if (read.variable.role === "bound") return possible;
    const [type, known] = [fact?.type ?? ANY, this.readings.get(read)];
    this.readings.set(read, {
      type: known ? join(known.type, type) : type,
      gap: worse(known?.gap, gap),
      constant: !known || known.constant === fact?.constant ? fact?.constant : undefined,
    });
    return possible;
  }

  private conditional(expression: ExpressionOf<"conditional">, state: State): Possible {
    const { test, whenTrue, whenFalse } = expression;
    const tested = this.evaluate(test, state);
    const taken = this.typing.possibleBranches(expression);
    return unionOver([true, false], (outcome) => {
      const branch = outcome ? whenTrue : whenFalse;
      // `a or b` returns `a` itself.
      const possible =
        branch === test
          ? byOutcome(outcome)(tested)
          : this.evaluate(branch, this.assuming(state, test, outcome));
      return taken.includes(branch) ? possible : [];
    });
  }

  private comprehension(expression: ExpressionOf<"comprehension">, state: State): Possible {
    const { binding, source, filter, element } = expression;
    const item = itemsOf(this.evaluate(source, state));
    this.typing.bind(expression);
    const inner = state.copy().set(binding, factOf(itemType(this.typing.of(source)), item));
    if (filter) this.evaluate(filter, inner);
    const kept = filter ? this.assuming(inner, filter, true) : inner;
    return listOf(this.evaluate(element, kept));
  }

  private assuming(state: State, condition: Expression, outcome: boolean): State {
    return assume(state.copy(), condition, outcome, this.typing);
  }
}

/** `parts` has each key and its value in turn. */
function recordOf({ entries }: ExpressionOf<"map">, parts: readonly Possible[]): Possible {
  const fields = entries.flatMap(({ key }, index) => {
    const name = key.kind === "literal" ? constantOf(key) : undefined;
    return typeof name === "string" && isPlainKey(name)
      ? [[name, { possible: parts[2 * index + 1] ?? UNKNOWN, isOptional: false }] as const]
      : [];
  });
  if (fields.length === entries.length) return [{ kind: "record", fields: new Map(fields) }];
  return [
    { kind: "map", item: unionOver(parts.entries(), ([index, part]) => (index % 2 === 1 ? part : [])) },
  ];
}

/** Words around known values make plain text. Anything else may parse as a number, a list or a map. */
function templateOf({ parts }: ExpressionOf<"text">, values: readonly Possible[]): Possible {
  if (values.some((value) => value.some(({ kind }) => kind === "unknown"))) return UNKNOWN;
  const written = parts.map((part) => (typeof part === "string" ? part : "1")).join("");
  const isPlain =
    /[\p{L} ]/u.test(written.trim()) && !/[[{]/.test(written) && possibleOfLiteral(written) !== UNKNOWN;
  return isPlain ? [{ kind: "string" }] : UNKNOWN;
}
