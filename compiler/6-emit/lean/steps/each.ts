import { isList, type Value } from "../../../../runtime/core/index.js";
import { constantOf } from "../../../3-ir/constant.js";
import { readsIn, type Variable } from "../../../3-ir/expression.js";
import type { EachStep } from "../../../3-ir/step.js";
import { itemType, type Type } from "../../../3-ir/types.js";
import { hasControl, isRestoring, operandsOf, savedBy, stepsIn, writtenIn } from "../../../3-ir/walk.js";
import type { Decisions } from "../../../4-analyze/analyses/paths/facts.js";
import { sharingOf } from "../../../4-analyze/analyses/writes.js";
import { emitLoopLimit, sizesOfCollected, sizesOfType } from "../bounds.js";
import { emitExpression, emitValue, factsOf, itemsOf, MAX_TEXT_LENGTH } from "../expressions.js";
import { idOf, nameIn, namesIn, temporary, withCopies, type Scope } from "../file.js";
import { emitSaving, emitSet, outputOf } from "../saving.js";
import { emitBlock, emitSteps } from "../statements.js";
import { applied, list, site, stacked } from "../text.js";

/** The maximum number of items of a written list that are listed as the type of its item. */
const MAX_LISTED_ITEMS = 64;

export function emitEach(scope: Scope, step: EachStep): string[] {
  const items = constantOf(step.source);
  const iterations = scope.decisions.get(step)?.iterations;
  const loop =
    isList(items) && iterations && itemDecides(step, iterations)
      ? [emitUnrolled(scope, step, items, iterations)]
      : emitIterations({ ...scope, decisions: iterations?.[0] ?? scope.decisions }, step, items);
  const collected = { facts: [applied(".test", ".isList", ".answer")] };
  const failures = step.failures ? [emitSet(scope, step, collected, step.failures.variables)] : [];
  const saving = step.target
    ? emitSaving(
        scope,
        step,
        { facts: [...collected.facts, ...sizesOfCollected(scope.file, step)] },
        outputOf(scope, step),
      )
    : [];
  return [...loop, ...saving, ...failures];
}

/** The loop is unrolled where the item decides a branch or a name, since its iterations then differ. */
function emitUnrolled(
  scope: Scope,
  step: EachStep,
  items: readonly Value[],
  iterations: readonly Decisions[],
): string {
  const isItemKept = !writtenIn(step.body).includes(step.variable);
  const written = iterations.map((decisions, index) => {
    const known = isItemKept ? new Map([...scope.items, [step.variable, items[index] ?? null]]) : scope.items;
    const inner = { ...scope, decisions, items: known, prefix: `${scope.prefix}${step.id}.${index + 1}.` };
    const take = emitSet(scope, step, { action: applied(".compute", emitValue(items[index] ?? null)) }, [
      step.variable,
    ]);
    return stacked(".continuable", scope.file.block([take, ...emitSteps(inner, step.body)]));
  });
  return stacked(".breakable", scope.file.block(written));
}

function itemDecides({ variable, body }: EachStep, iterations: readonly Decisions[]): boolean {
  const [first = "", ...others] = new Set(iterations.map(describe));
  const deciding = stepsIn(body).flatMap((step) =>
    hasControl(step, "branch") || step.kind === "while"
      ? operandsOf(step)
      : (savedBy(step)?.computedName ?? []),
  );
  return (
    others.length > 0 ||
    (/true|"name"/.test(first) && readsIn(deciding).some((read) => read.variable === variable))
  );
}

function describe(decisions: Decisions): string {
  return JSON.stringify(
    [...decisions].map(([{ span }, { iterations, ...rest }]) => [
      span.start,
      rest,
      iterations?.map(describe),
    ]),
  );
}

function emitIterations(scope: Scope, step: EachStep, items: Value | undefined): string[] {
  const { file } = scope;
  const rest = temporary(scope, "rest");
  const source = applied(".compute", itemsOf(emitExpression(scope, step.source)));
  const start = emitSet(scope, step, { action: source, reads: file.analysis.liveness.operandsOf(step) }, [
    rest,
  ]);
  const isWords =
    isList(items) &&
    items.length <= MAX_LISTED_ITEMS &&
    items.every((item): item is string => typeof item === "string" && item.length <= MAX_TEXT_LENGTH);
  const type: Type = isWords ? { kind: "enum", values: items } : itemType(file.flow.typing.of(step.source));
  const head = (inner: Scope): string =>
    `{ site := ${site(step.span)}, id := ${idOf(scope, step)}, limit := ${emitLoopLimit(scope, step)},\n` +
    `  item := ${nameIn(inner, step.variable)}, rest := ${nameIn(scope, rest)}, facts := ${list([...factsOf(type), ...sizesOfType(file, type)])} }`;
  const emitBody = (inner: Scope): string => {
    const body = emitBlock(inner, step.body);
    return step.failures ? stacked(".attempt", body, ".skip") : body;
  };
  if (!step.concurrency)
    return [start, stacked("Each.inTurn", head(scope), emitBody({ ...scope, prefix: "" }))];

  const failed = nameIn(scope, temporary(scope, "failed"));
  const own: Variable[] = [];
  const inner = withCopies(
    { ...scope, prefix: "", owners: [...scope.owners, own] },
    ownVariables(scope, step),
  );
  const body = emitBody(inner);
  return [start, stacked("Each.together", head(inner), failed, namesIn(inner, own), body)];
}

/** Each concurrent iteration has its own copy of the variables that it does not share. A split loop's second half sets those that outlive it. */
function ownVariables({ file }: Scope, step: EachStep): Set<Variable> {
  const { liveness } = file.analysis;
  const isOwn = (variable: Variable): boolean =>
    !sharingOf(liveness, step, variable) ||
    (!liveness.crosses(step.body, variable) && (file.writers.get(variable) ?? []).some(isRestoring));
  return new Set(
    [step.variable, ...writtenIn(step.body)].filter(
      (variable) => variable.role !== "discarded" && isOwn(variable),
    ),
  );
}
