import { collectionIn, isList, isMap, lengthOf, numberIn, type Value } from "../../../runtime/core/index.js";
import { constantOf } from "../../3-ir/constant.js";
import type { Expression, Variable } from "../../3-ir/expression.js";
import { intervalOf } from "../../3-ir/limits.js";
import { operandKind, signatureOf, type OperationName } from "../../3-ir/operations.js";
import { isVerbatim } from "../../3-ir/origins.js";
import type { Step } from "../../3-ir/step.js";
import { ANY, fieldIn, isCollection, isNumeric, itemType, type Type } from "../../3-ir/types.js";
import type { Typing } from "../../3-ir/typing.js";
import { isRestoring, preconditionsOf, savedBy, writersByVariable } from "../../3-ir/walk.js";
import type { Workflow } from "../../3-ir/workflow.js";
import { constant, larger, plus, times, valueOf, type Polynomial } from "./polynomial.js";

/** Upper bounds on a value, where there are any. */
export interface Size {
  /** How many items it has as a list or map. */
  readonly length?: Polynomial;
  /** How large it is as a number. */
  readonly amount?: Polynomial;
  /** Its declared type, whose fields and items may have ranges too. */
  readonly type?: Type;
}

/** The operations whose result is no larger, or no longer, than their first operand. */
const KEEP_SIZE = new Set<OperationName>(["unpack", "literalOrText", "asNumber"]);
const KEEP_LENGTH = new Set<OperationName>([
  "asList",
  "iterate",
  "unique",
  "sorted",
  "reversed",
  "enumerate",
  "zip",
  "keysOf",
  "valuesOf",
  "entriesOf",
  "byPosition",
]);

/** Whether the size of an operation's result may follow from those of its operands. */
export function carriesSize(operation: OperationName): boolean {
  return (
    KEEP_SIZE.has(operation) ||
    KEEP_LENGTH.has(operation) ||
    /^(limited|slice|range|add|multiply)$/.test(operation)
  );
}

/** Whether `+` may join two texts of these types. The result then has no bound: "9" + "9" counts as 99. */
export function mayJoinTexts(types: readonly Type[]): boolean {
  const kind = operandKind(signatureOf("add", types), 0);
  return (kind !== "number" && kind !== "list") || types.some(isVerbatim);
}

/** Bounds the lists and counts of one call of a file, from those of its arguments. */
export class Sizes {
  private readonly known = new Map<Variable, Size>();
  private readonly given: ReadonlyMap<Variable, Size>;
  private readonly writers: ReadonlyMap<Variable, readonly Step[]>;
  /** The integer inputs that the file's own `requires` keeps above 0, as `breadth >= 1` does. */
  private readonly positive: readonly Variable[];

  constructor(
    workflow: Workflow,
    private readonly passed: ReadonlyMap<Variable, Size>,
    private readonly typing: Typing,
  ) {
    this.given = new Map(
      workflow.parameters.map(({ variable, type }) => [variable, withType(passed.get(variable) ?? {}, type)]),
    );
    this.writers = writersByVariable(workflow.body);
    const shown = preconditionsOf(workflow).flatMap(({ condition }) => shownPositive(condition));
    const integers = workflow.parameters.flatMap(({ variable, type }) =>
      type.kind === "integer" ? variable : [],
    );
    this.positive = integers.filter((variable) => shown.includes(variable) && !this.writers.has(variable));
  }

  /** The bounds on an input that come from its callers, and not from its type. */
  assumedOf(input: Variable): Size {
    const [passed = {}, { length, amount } = {}] = [this.passed.get(input), this.given.get(input)];
    return {
      length: length === passed.length ? length : undefined,
      amount: amount === passed.amount ? amount : undefined,
    };
  }

  of(expression: Expression): Size {
    const value = constantOf(expression);
    if (value !== undefined) return sizeOfValue(value);
    switch (expression.kind) {
      case "list":
        return { length: constant(expression.items.length) };
      case "map":
        return { length: constant(expression.entries.length) };
      case "read":
        return this.ofVariable(expression.variable);
      case "comprehension":
        return { length: this.of(expression.source).length };
      case "apply":
        return this.ofOperation(expression);
      case "field": {
        const field = fieldIn(this.of(expression.of).type, expression.name);
        return field && !field.isOptional ? withType({}, field.type) : {};
      }
      case "literal":
      case "env":
      case "text":
      case "conditional":
      case "invalid":
        return {};
    }
  }

  private ofOperation({ operation, operands }: Expression & { kind: "apply" }): Size {
    const [first = {}, second = {}, third = {}] = operands.map((operand) => this.of(operand));
    const [start, low, high] = operands.map((operand) => constantOf(operand));
    // A limit of 0 keeps every item, and a negative one nearly all.
    const isPositive = operands.map((operand) => this.isPositive(operand));
    if (KEEP_SIZE.has(operation)) return first;
    if (/^(asList|iterate)$/.test(operation) && first.type?.kind === "list") return first;
    if (KEEP_LENGTH.has(operation)) return { length: first.length };
    if (operation === "limited") {
      const limit = typeof low === "number" && low > 0 ? low : undefined;
      return { length: atMost(first.length, limit) ?? (isPositive[1] ? second.amount : undefined) };
    }
    if (operation === "slice") {
      const end = typeof high === "number" && high >= 0 ? high : undefined;
      return { length: atMost(first.length, end) ?? (isPositive[2] ? third.amount : undefined) };
    }
    if (operation === "range" && operands.length === 1) return { length: first.amount };
    if (operation === "range" && operands.length === 2 && Number(start) >= 0)
      return { length: second.amount };
    if (operation === "add")
      return mayJoinTexts(operands.map((operand) => this.typing.of(operand)))
        ? {}
        : both(first, second, plus);
    if (operation === "multiply" && !isPositive.includes(false))
      return { amount: both(first, second, times).amount };
    return {};
  }

  isPositive(expression: Expression): boolean {
    if (expression.kind === "literal") return typeof expression.value === "number" && expression.value > 0;
    const { type } = expression.kind === "apply" ? {} : this.of(expression);
    if (type?.kind === "integer" && intervalOf(type).low > 0) return true;
    if (expression.kind === "read") return this.positive.includes(expression.variable);
    return (
      expression.kind === "apply" &&
      /^(unpack|add|multiply)$/.test(expression.operation) &&
      expression.operands.every((operand) => this.isPositive(operand))
    );
  }

  /** The largest of all the variable's values. One that is computed from itself has no bound. */
  private ofVariable(variable: Variable): Size {
    const known = this.known.get(variable);
    if (known) return known;
    this.known.set(variable, {});
    const start = this.given.get(variable);
    const sizes = [
      ...(start ? [start] : []),
      ...(this.writers.get(variable) ?? [])
        .filter((step) => !isRestoring(step))
        .map((step) => this.writtenBy(step, variable)),
    ];
    const size =
      sizes.length === 0 || variable.name === "prev_output" ? {} : sizes.reduce((a, b) => both(a, b, larger));
    this.known.set(variable, size);
    return size;
  }

  private writtenBy(step: Step, variable: Variable): Size {
    if (step.kind === "each" && step.variable === variable)
      return withType({}, itemType(this.of(step.source).type ?? ANY));
    if (!savedBy(step)?.variables.includes(variable)) return {};
    if (step.kind === "model") return withType({}, step.output?.type ?? ANY);
    if (step.kind === "call" && step.modules.size === 1 && !step.selector)
      return withType({}, [...step.modules.values()][0]?.returns?.type ?? ANY);
    if (step.kind === "assign") return this.of(step.value);
    return step.kind === "each" ? { length: this.of(step.source).length } : {};
  }
}

export function sizeOfValue(value: Value): Size {
  const held = typeof value === "string" ? collectionIn(value) : value;
  const amount = numberIn(value);
  return {
    length: isList(held) || isMap(held) ? constant(lengthOf(held)) : undefined,
    amount: amount !== undefined && Number.isFinite(amount) ? constant(amount) : undefined,
  };
}

/** The run checks a value against its declared range, so that is a bound. */
function withType({ length, amount }: Size, type: Type): Size {
  const { high } = intervalOf(type);
  const limit = Number.isFinite(high) ? high : undefined;
  return {
    length: isCollection(type) ? atMost(length, limit) : length,
    amount: isNumeric(type) ? atMost(amount, limit) : amount,
    type,
  };
}

function both(a: Size, b: Size, combine: (x: Polynomial, y: Polynomial) => Polynomial): Size {
  return {
    length: a.length && b.length && combine(a.length, b.length),
    amount: a.amount && b.amount && combine(a.amount, b.amount),
  };
}

function atMost(length: Polynomial | undefined, limit: number | undefined): Polynomial | undefined {
  if (limit === undefined) return length;
  const count = length && valueOf(length);
  return count !== undefined && count < limit ? length : constant(limit);
}

function shownPositive(condition: Expression): Variable[] {
  if (condition.kind !== "apply") return [];
  const { operation, operands } = condition;
  if (operation === "and") return operands.flatMap(shownPositive);
  if (!/^[<>]=?$/.test(operation)) return [];
  const [low, high] = operation.startsWith("<") ? operands : operands.toReversed();
  const least = low && constantOf(low);
  const isAboveZero = typeof least === "number" && (operation.endsWith("=") ? least > 0 : least >= 0);
  return isAboveZero && high?.kind === "read" ? [high.variable] : [];
}
