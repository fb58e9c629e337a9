import { show } from "../../../runtime/core/index.js";
import type { Expression, Variable } from "../../3-ir/expression.js";
import type { EffectStep, Step } from "../../3-ir/step.js";
import { savedBy } from "../../3-ir/walk.js";
import { emitRetryLimit } from "./bounds.js";
import { emitExpression, emitValue, inScope } from "./expressions.js";
import { namesIn, readsOf, temporary, type Scope } from "./file.js";
import { constantIn } from "./rulings.js";
import { applied, branchOn, site, stacked } from "./text.js";

/** A step's value: where it comes from, and what is known of it. */
export interface Source {
  /** Without one, the value may be anything. */
  readonly action?: string;
  readonly reads?: readonly Expression[];
  readonly facts?: readonly string[];
}

export function emitSet(
  scope: Scope,
  step: Pick<Step, "span">,
  source: Source,
  saves: readonly Variable[],
): string {
  const { action = ".anything", reads = [], facts = [] } = source;
  const kept = saves.filter(({ role }) => role !== "discarded");
  const opening = applied(".step", site(step.span), readsOf(scope, reads), action, namesIn(scope, kept));
  return facts.length === 0 ? `${opening} []` : stacked(opening, `[${facts.join(",\n ")}]`);
}

/** Saves a value under the step's `save_as`, and in the `others`. */
export function emitSaving(scope: Scope, step: Step, source: Source, others: readonly Variable[]): string[] {
  const { variables = [], computedName } = savedBy(step) ?? {};
  const value = computedName && constantIn(scope, computedName);
  const known = value === undefined ? undefined : show(value);
  if (!computedName || known !== undefined) {
    const saved = variables.filter(({ name }) => !computedName || name === known);
    return [emitSet(scope, step, source, [...saved, ...others])];
  }
  if (scope.decisions.get(step)?.name !== undefined) scope.file.leaveUnproved(variables);
  const result = temporary(scope, "value");
  const copy: Source = { action: applied(".compute", inScope(scope)(result)) };
  const name = emitExpression(scope, computedName);
  return [
    emitSet(scope, step, source, [result, ...others]),
    ...variables.map((variable) => {
      const test = branchOn(step.span, applied(".binary", ".equals", name, emitValue(variable.name)));
      return stacked(test, emitSet(scope, step, copy, [variable]), ".skip");
    }),
  ];
}

/** `prev_output`, if the step sets it and something reads it. */
export function outputOf({ file }: Scope, step: Step): Variable[] {
  return step.previous && file.analysis.liveness.isLiveAfter(step, step.previous) ? [step.previous] : [];
}

export function emitOutput(scope: Scope, step: Step, source: Source): string[] {
  const output = outputOf(scope, step);
  return output.length === 0 ? [] : [emitSet(scope, step, source, output)];
}

/** Does what a suspending step asks of the host, as often as its `retry` allows. */
export function emitEffect(
  scope: Scope,
  step: Step & EffectStep,
  source: Source,
  outputs: readonly Variable[] = outputOf(scope, step),
): string[] {
  const { file } = scope;
  const once = emitSaving(
    scope,
    step,
    { ...source, reads: file.analysis.liveness.operandsOf(step) },
    outputs,
  );
  if (!step.retry) return once;
  return [stacked(applied(".tries", emitRetryLimit(scope, step, step.retry)), file.block(once))];
}
