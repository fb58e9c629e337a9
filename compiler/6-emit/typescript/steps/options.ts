import type { Expression } from "../../../3-ir/expression.js";
import type { WithRules } from "../../../3-ir/rules.js";
import type { Argument, EffectStep, Step } from "../../../3-ir/step.js";
import type { Workflow } from "../../../3-ir/workflow.js";
import type { Code, Property } from "../code.js";
import { emit, emitOptional } from "../expressions.js";
import type { ModuleFile } from "../file.js";
import { camelCase } from "../identifiers.js";
import { emitStepRules } from "./rules.js";
import { followStep } from "../labels.js";
import type { Scope } from "../scope.js";

type Options = Record<string, Code | undefined>;

/** The options of a step that can suspend, other than those of its kind. */
export function commonOptions(scope: Scope, step: Step & EffectStep & WithRules): Options {
  const { file } = scope;
  const { name, retry, timeout } = step;
  return {
    name: emitOptional(file, "text", name),
    retry: emitOptional(file, "number", retry),
    timeout: emitOptional(file, "number", timeout),
    rules: emitStepRules(file, step),
    labels: followStep(scope, step),
  };
}

export function ambientOptions(file: ModuleFile, ambient: readonly Argument[]): Options {
  return Object.fromEntries(ambient.map(({ name, value }) => [camelCase(name), emit(file, value)]));
}

export function emitArguments(file: ModuleFile, given: readonly Argument[]): Property[] {
  return given.map(({ name, value }) => [name, emit(file, value)]);
}

export function previousArgument(
  file: ModuleFile,
  modules: readonly Workflow[],
  value: Expression,
): Argument[] {
  return modules.some((module) => file.analysis.liveness.takesPreviousOutput(module))
    ? [{ name: "prev_output", span: value.span, value }]
    : [];
}
