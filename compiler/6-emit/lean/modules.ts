import type { Span } from "../../1-parse/source.js";
import type { Expression, Variable } from "../../3-ir/expression.js";
import type { Argument, Step } from "../../3-ir/step.js";
import { isFreeText, isSubtype, isText, isUnknown, type Type } from "../../3-ir/types.js";
import { preconditionsOf } from "../../3-ir/walk.js";
import type { Workflow } from "../../3-ir/workflow.js";
import type { Visit } from "../../4-analyze/cost/visits.js";
import { emitCondition, emitExpression, uninterpreted } from "./expressions.js";
import type { Scope } from "./file.js";
import { applied, comment, list, quoted, site } from "./text.js";

// Each step that runs a module must prove the module's `requires`, and may assume its `ensures`.

/** A module that a step may run. */
interface PossibleCall {
  readonly module: Workflow;
  readonly given: readonly Argument[];
  /** Whether it may get arguments that the source does not show. */
  readonly isOpen: boolean;
  /** The condition under which it runs, if there is one. */
  readonly when: string | undefined;
}

export function emitModules({ file }: Scope, step: Step, callees: readonly Visit[]): string {
  const indexes = callees.map((callee) =>
    file.table.indexOf(callee, file.marks?.calleeOf(step, callee.workflow)),
  );
  return list([...new Set(indexes)]);
}

export function emitPreconditions(
  scope: Scope,
  step: Step,
  calls: readonly PossibleCall[],
  callees: readonly Visit[],
): string[] {
  return calls
    .filter(({ module }) => callees.some(({ workflow }) => workflow === module))
    .flatMap(({ module, given, isOpen, when }) =>
      preconditionsOf(module).map(({ condition, text }) => {
        const required = asCallerSees(scope, module, condition, given, isOpen);
        const goal = when ? applied(".or", applied(".not", when), required) : required;
        return requirement(step.span, module.name, text, text, goal);
      }),
    );
}

/** A goal that a step must prove, with a comment for the reader and a label for Lean's message. */
export function requirement(span: Span, owner: string, note: string, label: string, goal: string): string {
  const term = applied(
    ".require",
    site(span),
    applied(".written", quoted(`\`${label}\`, which ${owner} requires,`)),
    goal,
  );
  return `${comment(`${owner} requires: ${note}`)}\n${term}`;
}

/** An argument is converted to its parameter's type, so the condition is about the argument only if that changes nothing. */
function asCallerSees(
  scope: Scope,
  module: Workflow,
  condition: Expression,
  given: readonly Argument[],
  isOpen: boolean,
): string {
  const { typing } = scope.file.analysis.types;
  const assumptions = new Set<string>();
  const binding = (variable: Variable, assumesText: boolean): string => {
    const parameter = module.parameters.find((each) => each.variable === variable);
    const value =
      given.find(({ name }) => name === variable.name)?.value ?? (isOpen ? undefined : parameter?.default);
    if (!parameter || !value) return uninterpreted(`${variable.name} of ${module.name}`);
    const term = emitExpression(scope, value);
    if (staysAsItIs(typing.of(value), parameter.type)) return term;
    if (!assumesText || !isText(parameter.type))
      return uninterpreted(`as ${variable.name} of ${module.name}`, [term]);
    assumptions.add(applied(".test", ".isText", term));
    return term;
  };
  const exact = emitCondition(scope, condition, (variable) => binding(variable, false));
  const ifText = emitCondition(scope, condition, (variable) => binding(variable, true));
  const shown = [...assumptions].reduce((all, assumption) => applied(".and", assumption, all), ifText);
  return assumptions.size === 0 ? exact : applied(".or", shown, exact);
}

/** Whether the check against a declared type returns the value unchanged. It converts only to and from text. */
export function staysAsItIs(type: Type, declared: Type): boolean {
  if (isSubtype(type, declared)) return true;
  if (isText(declared)) return isText(type) && isFreeText(declared);
  return !isText(type) && !isUnknown(type);
}
