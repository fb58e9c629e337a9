import { DEFAULTS, isList, numberIn, obtain, type Value } from "../../../runtime/core/index.js";
import { constantOf } from "../../3-ir/constant.js";
import { read, readsIn, type Expression, type Variable } from "../../3-ir/expression.js";
import { intervalOf } from "../../3-ir/limits.js";
import type { AssignStep, EachStep, EffectStep, Step, WhileStep } from "../../3-ir/step.js";
import { ANY, fieldsOf, isCollection, isNumeric, type Type } from "../../3-ir/types.js";
import { canSuspend, isLoop, isRestoring, stepsIn, writersByVariable } from "../../3-ir/walk.js";
import { constant, type Polynomial } from "../../4-analyze/cost/polynomial.js";
import { sizeOfValue } from "../../4-analyze/cost/sizes.js";
import type { Visit } from "../../4-analyze/cost/visits.js";
import { emitExpression, emitValue, isWrittenOut, itemsOf, uninterpreted } from "./expressions.js";
import type { LeanFile, Scope } from "./file.js";
import { applied, quoted, site } from "./text.js";

// The compiler's bounds on lists and numbers are claims. Each that a count of calls rests on is stated where it is
// used, and Lean proves it from the types, the constants and the claims before it.

type Measure = "length" | "amount" | "sign";
type Measured = readonly [Expression, Measure];

/** The sizes that the bounds of one visit rest on. */
export class NeededSizes {
  private readonly variables = new Map<Variable, Set<Measure>>();
  /** Those that each step uses. */
  private readonly bySteps = new Map<Step, Measured[]>();
  private readonly writers: ReadonlyMap<Variable, readonly Step[]>;

  constructor(
    private readonly visit: Visit,
    neededBy: (callee: Visit) => NeededSizes,
  ) {
    const { body } = visit.workflow;
    this.writers = writersByVariable(body);
    for (const step of stepsIn(body)) {
      if (isLoop(step) && stepsIn(step.body).some(canSuspend)) this.needCount(step);
      if (canSuspend(step) && step.retry) this.need(step, [step.retry, "amount"]);
      if (step.kind !== "call" && step.kind !== "model") continue;
      for (const { callee, values } of visit.callsOf(step))
        for (const [variable, value] of values)
          for (const [measure] of neededBy(callee).ofInput(variable)) this.need(step, [value, measure]);
    }
  }

  /** Nothing if no bound rests on the step. */
  at(step: Step): readonly Measured[] | undefined {
    return this.bySteps.get(step);
  }

  measuresOf(variable: Variable): Measure[] {
    return [...(this.variables.get(variable) ?? [])];
  }

  /** What the file assumes of an input, beyond its type. */
  ofInput(variable: Variable): [Measure, Polynomial][] {
    const measures = this.variables.get(variable);
    return (["length", "amount"] as const).flatMap((measure): [Measure, Polynomial][] => {
      const bound = measures?.has(measure) && this.visit.sizes.assumedOf(variable)[measure];
      return bound ? [[measure, bound]] : [];
    });
  }

  private needCount(loop: WhileStep | EachStep): void {
    if (loop.kind === "each") this.need(loop, [loop.source, "length"]);
    else if (loop.max) this.need(loop, [loop.max, "amount"]);
    else this.bySteps.set(loop, []);
  }

  /** The bound is proved where the first half of a split loop hands the value on. */
  private needCarried(variable: Variable, measure: Measure): void {
    for (const step of stepsIn(this.visit.workflow.body))
      for (const carried of step.kind === "yield" ? readsIn([step.value]) : [])
        if (carried.variable === variable) this.need(step, [carried, measure]);
  }

  private need(step: Step, measured: Measured): void {
    const own = obtain(this.bySteps, step, () => []);
    const [expression, measure] = measured;
    if (!boundOf(this.visit, measured)) return;
    const isLeaf = constantOf(expression) !== undefined || /^(read|field|map)$/.test(expression.kind);
    if (!isLeaf) return partsMeasured(measured).forEach((part) => this.need(step, part));
    own.push(measured);
    if (expression.kind !== "read") return;
    const measures = obtain(this.variables, expression.variable, () => new Set());
    if (measures.has(measure)) return;
    measures.add(measure);
    for (const writer of this.writers.get(expression.variable) ?? [])
      if (isRestoring(writer)) this.needCarried(expression.variable, measure);
      else if (writer.kind === "assign") this.need(writer, [writer.value, measure]);
      else if (writer.kind === "each" && writer.variable !== expression.variable) this.needCount(writer);
  }
}

/** The measures of an operation's operands that Lean's rule for it may use. */
function partsMeasured([expression, measure]: Measured): Measured[] {
  if (expression.kind === "comprehension") return [[expression.source, "length"]];
  if (expression.kind !== "apply") return [];
  const { operation, operands } = expression;
  const asNumber = (operand: Expression): Measured[] => [
    [operand, "amount"],
    [operand, "sign"],
  ];
  if (operation === "add") return operands.map((operand) => [operand, measure]);
  if (operation === "range" || operation === "multiply") return operands.flatMap(asNumber);
  const limits = operation === "limited" || operation === "slice" ? operands.slice(1) : [];
  return [...operands.slice(0, 1).map((first): Measured => [first, measure]), ...limits.flatMap(asNumber)];
}

/** A positive number has the sign 0, and zero has 1. */
function boundOf({ sizes }: Visit, [expression, measure]: Measured): Polynomial | undefined {
  const value = constantOf(expression);
  if (value !== undefined) return measureOf(value, measure);
  if (expression.kind === "map")
    return measure === "length" ? constant(expression.entries.length) : undefined;
  if (measure !== "sign") return sizes.of(expression)[measure];
  return sizes.isPositive(expression) ? constant(0) : undefined;
}

function measureOf(value: Value, measure: Measure): Polynomial | undefined {
  if (measure !== "sign") return sizeOfValue(value)[measure];
  const number = numberIn(value);
  return number === undefined ? undefined : constant(1 - Math.sign(number));
}

function fits({ table }: LeanFile, measure: Measure, bound: Polynomial, term: string): string {
  return applied(".unary", applied(".fits", `.${measure}`, table.bound(bound)), term);
}

/** The claims that a step uses, and those about the arguments that it passes. They go before it. */
export function emitSizeClaims(scope: Scope, step: Step): string[] {
  const { file } = scope;
  const [evaluated, claimed] = [new Set<string>(), new Set<string>()];
  for (const measured of file.needed?.at(step) ?? []) {
    const [expression, measure] = measured;
    const [value, bound] = [constantOf(expression), boundOf(file.visit, measured)];
    if (!bound || (value !== undefined && isWrittenOut(value))) continue;
    const claim = fits(file, measure, bound, emitExpression(scope, expression));
    claimed.add(claim);
    if (value !== undefined || expression.kind === "map") evaluated.add(claim);
  }
  const calls = step.kind === "call" || step.kind === "model" ? file.visit.callsOf(step) : [];
  const passed = calls.flatMap(({ callee, values }) =>
    [...values].flatMap(([variable, value]) =>
      (file.table.neededBy(callee)?.ofInput(variable) ?? []).map(([measure, bound]) =>
        fits(file, measure, bound, emitExpression(scope, value)),
      ),
    ),
  );
  const stating = (head: string, middle: string, claims: readonly string[]): string[] =>
    claims.length === 0
      ? []
      : [
          applied(
            head,
            site(step.span),
            middle,
            claims.reduce((a, b) => applied(".and", a, b)),
          ),
        ];
  return [
    ...stating(".ensures", "⟨[], []⟩", [...evaluated]),
    ...stating(".require", ".bound", [...claimed]),
    ...stating(".require", ".bound", passed),
  ];
}

/** What a module's callers prove of an input. For the entry's, it is what the size of that name means. */
export function sizesOfInput(file: LeanFile, variable: Variable): string[] {
  return (file.needed?.ofInput(variable) ?? []).map(([measure, bound]) =>
    fits(file, measure, bound, ".answer"),
  );
}

/** The ranges in a declared type, which the runtime checks. */
export function sizesOfType(file: LeanFile, type: Type, subject: string = ".answer"): string[] {
  if (!file.needed) return [];
  const { low, high } = intervalOf(type);
  const measure = isCollection(type) ? "length" : isNumeric(type) ? "amount" : undefined;
  const fields = [...(fieldsOf(type) ?? [])].filter(([, { isOptional }]) => !isOptional);
  return [
    ...(measure && Number.isFinite(high) ? [fits(file, measure, constant(high), subject)] : []),
    ...(measure === "amount" && low > 0 ? [fits(file, "sign", constant(0), subject)] : []),
    ...fields.flatMap(([name, field]) =>
      sizesOfType(file, field.type, applied(".field", subject, quoted(name))),
    ),
  ];
}

/** What the second half of a split loop knows of a value from the first. */
export function sizesOfRestored(
  file: LeanFile,
  {
    target: {
      variables: [variable],
    },
    span,
  }: AssignStep,
): string[] {
  if (!variable || !file.needed) return [];
  const value = read(variable, span);
  const proved = file.needed.measuresOf(variable).flatMap((measure) => {
    const bound = boundOf(file.visit, [value, measure]);
    return bound ? [fits(file, measure, bound, ".answer")] : [];
  });
  return [...proved, ...sizesOfType(file, file.visit.sizes.of(value).type ?? ANY)];
}

/** A loop collects at most one value in each iteration, and Lean proves the bound on its iterations. */
export function sizesOfCollected(file: LeanFile, loop: EachStep): string[] {
  const items = constantOf(loop.source);
  const bound = isList(items) ? constant(items.length) : file.visit.iterationsOf(loop);
  return bound && file.needed?.at(loop) ? [fits(file, "length", bound, ".answer")] : [];
}

export function emitLoopLimit(scope: Scope, loop: WhileStep | EachStep): string {
  const claim = scope.file.visit.iterationsOf(loop);
  if (loop.kind === "while") {
    const max = loop.max ? numberOf(scope, loop.max, 0) : emitValue(DEFAULTS.maxIterations);
    return emitLimit(scope, loop, "amount", max, claim);
  }
  const items = constantOf(loop.source);
  if (!isList(items))
    return emitLimit(scope, loop, "length", itemsOf(emitExpression(scope, loop.source)), claim);
  return isWrittenOut(items)
    ? emitLimit(scope, loop, "length", emitValue(items), claim)
    : emitLimit(scope, loop, "amount", emitValue(items.length), claim);
}

export function emitRetryLimit(scope: Scope, step: Step & EffectStep, retry: Expression): string {
  return emitLimit(scope, step, "amount", numberOf(scope, retry, 1), scope.file.visit.triesOf(step));
}

function numberOf(scope: Scope, expression: Expression, more: number): string {
  const value = constantOf(expression);
  const number = value === undefined ? undefined : numberIn(value);
  if (number !== undefined && isWrittenOut(number)) return emitValue(number + more);
  const term = emitExpression(scope, expression);
  return more === 0 ? term : uninterpreted("add", [term, emitValue(more)]);
}

function emitLimit({ file }: Scope, step: Step, measure: Measure, term: string, bound?: Polynomial): string {
  // With no theorem on bounds, the claim still guides the search for a recorded run.
  const claim =
    bound && (!file.needed || file.needed.at(step)) ? applied("some", file.table.bound(bound)) : "none";
  return `⟨${site(step.span)}, .${measure}, ${term}, ${claim}⟩`;
}
