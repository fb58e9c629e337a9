import type { Argument, ToolStep } from "../../../3-ir/step.js";
import { ANY } from "../../../3-ir/types.js";
import { awaited, method, object, options, type Code } from "../code.js";
import type { Scope } from "../scope.js";
import { commonOptions } from "./options.js";
import { emitToolArgument } from "./tool-argument.js";

export function emitToolStep(scope: Scope, step: ToolStep): Code {
  const { file, run } = scope;
  const emitArgument = (argument: Argument): Code =>
    emitToolArgument(file, step.tool, argument, step.type?.parameters.get(argument.name)?.type ?? ANY);
  const given = object(step.arguments.map((argument) => [argument.name, emitArgument(argument)]));
  const readsFailure = file.analysis.readsFailureOf(step) || undefined;
  const settings = options({ ...commonOptions(scope, step), readsFailure });
  return awaited(method(run, "tool", step.id, step.tool.name, given, settings));
}
