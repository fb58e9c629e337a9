import { MAX_CALLS_PER_REPLY } from "../../../runtime/core/index.js";
import { lineOf } from "../../1-parse/source.js";
import type { Expression, Variable } from "../../3-ir/expression.js";
import type { CallStep, InputStep, ModelStep, Step, ToolStep } from "../../3-ir/step.js";
import { ANY, STRING } from "../../3-ir/types.js";
import { savedBy } from "../../3-ir/walk.js";
import { toolsOf } from "../../4-analyze/analyses/needs.js";
import { emitObligations, factsOfResult } from "./calls.js";
import {
  emitCondition,
  emitExpression,
  emitValue,
  factsOf,
  inScope,
  TEXT_PREDICATES,
} from "./expressions.js";
import { namesIn, readsOf, temporary, type Scope } from "./file.js";
import { applied, comment, list, quoted, site, stacked } from "./text.js";
import { checkedResultOf, emitToolObligations } from "./tools.js";

/** A step's value: where it comes from, and what is known of it. */
export interface Source {
  readonly action: string;
  readonly reads?: readonly Expression[];
  readonly facts?: readonly string[];
}

export const ANYTHING: Source = { action: ".anything" };

export function emitEffect(scope: Scope, step: ModelStep | ToolStep | CallStep | InputStep): string[] {
  const { visit, around } = scope.file;
  const callees = step.kind === "model" || step.kind === "call" ? visit.calleesOf(step) : [];
  const modules = list([...new Set(callees.map((callee) => around.indexOf(callee)))]);
  const source = { ...sourceOf(scope, step, modules), reads: around.analysis.liveness.operandsOf(step) };
  const isUntypedReply = step.kind === "model" && !step.output;
  const once = emitSaving(scope, step, source, isUntypedReply ? [] : outputOf(scope, step));
  const owed =
    step.kind === "model" || step.kind === "call"
      ? emitObligations(
          scope,
          step,
          callees.map(({ workflow }) => workflow),
        )
      : step.kind === "tool"
        ? emitToolObligations(scope, step)
        : [];
  return [
    ...owed,
    ...(step.retry
      ? [stacked(applied(".tries", around.bound(visit.triesOf(step))), scope.file.block(once))]
      : once),
    ...(isUntypedReply ? emitOutput(scope, step, { ...ANYTHING, facts: factsOfRawReply(step) }) : []),
  ];
}

function sourceOf(scope: Scope, step: ModelStep | ToolStep | CallStep | InputStep, modules: string): Source {
  const id = quoted(scope.prefix + step.id);
  switch (step.kind) {
    case "model":
      return {
        action: applied(".model", id, emitDialogue(scope, step, modules)),
        facts: factsOfReply(scope, step),
      };
    case "tool":
      return {
        action: applied(".tool", id, quoted(step.tool.name)),
        facts: factsOf(checkedResultOf(step)),
      };
    case "call":
      return { action: applied(".call", id, modules), facts: factsOfResult(scope, step) };
    case "input":
      return { action: applied(".person", id), facts: step.default ? [] : factsOf(STRING) };
  }
}

function emitDialogue({ file }: Scope, step: ModelStep, modules: string): string {
  const { workflow, settings } = file.visit;
  const { turns = Number.MAX_SAFE_INTEGER, answers } = file.visit.requestsOf(step);
  const tools = emitTools(turns === 0 ? [] : toolsOf({ step, workflow, settings }));
  return file.define(
    "dialogue",
    "Dialogue",
    `{ turns := ${turns}, callsPerTurn := ${MAX_CALLS_PER_REPLY}, answers := ${answers}, tools := ${tools}, modules := ${modules} }`,
  );
}

export function emitTools(names: readonly string[] | undefined): string {
  return names ? applied(".only", list(names.map(quoted))) : ".any";
}

function factsOfReply(scope: Scope, step: ModelStep): string[] {
  const type = step.output?.type ?? ANY;
  scope.file.around.analysis.types.typing.bindAs(step.reply, type);
  const binding = (variable: Variable): string =>
    variable === step.reply ? ".answer" : inScope(scope)(variable);
  return [...factsOf(type), ...step.ensures.map(({ condition }) => emitCondition(scope, condition, binding))];
}

/** `ensures` is about the reply as it is saved, with any quotes read off. `prev_output` keeps them. */
function factsOfRawReply({ ensures, reply }: ModelStep): string[] {
  const isNonEmpty = ensures.some(({ condition }) => {
    const [subject] =
      condition.kind === "apply" && TEXT_PREDICATES.has(condition.operation) ? condition.operands : [];
    return subject?.kind === "read" && subject.variable === reply;
  });
  return [applied(".test", isNonEmpty ? ".isNonEmptyString" : ".isText", ".answer")];
}

export function emitSet(
  scope: Scope,
  step: Pick<Step, "span">,
  source: Source,
  saves: readonly Variable[],
): string {
  const { action, reads = [], facts = [] } = source;
  const opening = applied(".step", site(step.span), readsOf(scope, reads), action, namesIn(scope, saves));
  return facts.length === 0 ? `${opening} []` : stacked(opening, `[${facts.join(",\n ")}]`);
}

/** Saves a value under the step's `save_as`, and in the `others`. */
export function emitSaving(scope: Scope, step: Step, source: Source, others: readonly Variable[]): string[] {
  const { variables = [], computedName } = savedBy(step) ?? {};
  const spelt = scope.decisions.get(step)?.name;
  if (!computedName || spelt !== undefined) {
    const saved = variables.filter(({ name }) => !computedName || name === spelt);
    return [emitSet(scope, step, source, [...saved, ...others])];
  }
  const value = temporary(scope, "value");
  const copy: Source = { action: applied(".compute", inScope(scope)(value)) };
  const name = emitExpression(scope, computedName);
  return [
    emitSet(scope, step, source, [value, ...others]),
    ...variables.map((variable) =>
      stacked(
        applied(
          ".branch",
          site(step.span),
          "⟨[], []⟩",
          applied(".binary", ".equals", name, emitValue(variable.name)),
        ),
        emitSet(scope, step, copy, [variable]),
        ".skip",
      ),
    ),
  ];
}

/** `prev_output`, if the step sets it and something reads it. */
export function outputOf({ file }: Scope, step: Step): Variable[] {
  return step.previous && file.around.analysis.liveness.isLiveAfter(step, step.previous)
    ? [step.previous]
    : [];
}

export function emitOutput(scope: Scope, step: Step, source: Source): string[] {
  const output = outputOf(scope, step);
  return output.length === 0 ? [] : [emitSet(scope, step, source, output)];
}

export function contractComments({ ensures }: ModelStep): string[] {
  return ensures.map(({ text, condition: { span } }) => comment(`line ${lineOf(span)}: ensures ${text}`));
}
