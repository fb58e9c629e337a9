import { collectionIn, isList, isMap, lengthOf, numberIn } from "../../../runtime/core/index.js";
import { constantOf } from "../../3-ir/constant.js";
import type { Expression, Variable } from "../../3-ir/expression.js";
import type { Step } from "../../3-ir/step.js";
import { savedBy, writersByVariable } from "../../3-ir/walk.js";
import type { Workflow } from "../../3-ir/workflow.js";
import { constant, larger, plus, times, valueOf, type Polynomial } from "./polynomial.js";
import { positiveInputsOf } from "./positive-inputs.js";

/** Upper bounds on a value, where there are any. */
export interface Size {
  /** How many items it has as a list or map. */
  readonly length?: Polynomial;
  /** How large it is as a number. */
  readonly amount?: Polynomial;
}

/** Bounds the lists and counts of one call of a file, from those of its arguments. */
export class Sizes {
  private readonly known = new Map<Variable, Size>();
  private readonly writers: ReadonlyMap<Variable, readonly Step[]>;
  private readonly positive: readonly Variable[];

  constructor(
    workflow: Workflow,
    private readonly given: ReadonlyMap<Variable, Size>,
  ) {
    this.writers = writersByVariable(workflow.body);
    this.positive = positiveInputsOf(workflow).filter((variable) => !this.writers.has(variable));
  }

  of(expression: Expression): Size {
    const value = constantOf(expression);
    if (value !== undefined) {
      const held = typeof value === "string" ? collectionIn(value) : value;
      const amount = numberIn(value);
      return {
        length: isList(held) || isMap(held) ? constant(lengthOf(held)) : undefined,
        amount: amount !== undefined && Number.isFinite(amount) ? constant(amount) : undefined,
      };
    }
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
      default:
        return {};
    }
  }

  private ofOperation({ operation, operands }: Expression & { kind: "apply" }): Size {
    const [first = {}, second = {}, third = {}] = operands.map((operand) => this.of(operand));
    const [start, low, high] = operands.map((operand) => constantOf(operand));
    // A limit of 0 keeps every item, and a negative one nearly all.
    const isPositive = operands.map((operand) => this.isPositive(operand));
    switch (operation) {
      case "unpack":
      case "literalOrText":
      case "asNumber":
        return first;
      case "asList":
      case "iterate":
      case "unique":
      case "sorted":
      case "reversed":
      case "enumerate":
      case "zip":
      case "keysOf":
      case "valuesOf":
      case "entriesOf":
      case "byPosition":
        return { length: first.length };
      case "limited":
        return {
          length:
            atMost(first.length, typeof low === "number" && low > 0 ? low : undefined) ??
            (isPositive[1] ? second.amount : undefined),
        };
      case "slice":
        return {
          length:
            atMost(first.length, typeof high === "number" && high >= 0 ? high : undefined) ??
            (isPositive[2] ? third.amount : undefined),
        };
      case "range":
        if (operands.length === 1) return { length: first.amount };
        return { length: operands.length === 2 && Number(start) >= 0 ? second.amount : undefined };
      case "add":
        return both(first, second, plus);
      case "multiply":
        return isPositive.includes(false) ? {} : { amount: both(first, second, times).amount };
      default:
        return {};
    }
  }

  private isPositive(expression: Expression): boolean {
    if (expression.kind === "literal") return typeof expression.value === "number" && expression.value > 0;
    if (expression.kind === "read") return this.positive.includes(expression.variable);
    return (
      expression.kind === "apply" &&
      /^(unpack|add|multiply)$/.test(expression.operation) &&
      expression.operands.every((operand) => this.isPositive(operand))
    );
  }

  /** The largest of all that the variable is ever given. One that feeds on itself has no bound. */
  private ofVariable(variable: Variable): Size {
    const known = this.known.get(variable);
    if (known) return known;
    this.known.set(variable, {});
    const start = this.given.get(variable);
    const sizes = [
      ...(start ? [start] : []),
      ...(this.writers.get(variable) ?? []).map((step) => this.writtenBy(step, variable)),
    ];
    const size =
      sizes.length === 0 || variable.name === "prev_output" ? {} : sizes.reduce((a, b) => both(a, b, larger));
    this.known.set(variable, size);
    return size;
  }

  private writtenBy(step: Step, variable: Variable): Size {
    if (!savedBy(step)?.variables.includes(variable)) return {};
    if (step.kind === "assign") return this.of(step.value);
    return step.kind === "each" ? { length: this.of(step.source).length } : {};
  }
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
