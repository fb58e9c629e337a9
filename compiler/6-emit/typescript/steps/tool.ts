import type { Argument, ToolStep } from "../../../3-ir/step.js";
import { ANY } from "../../../3-ir/types.js";
import { scriptIn } from "../../../4-analyze/scripts/index.js";
import { awaited, method, object, options, type Code } from "../code.js";
import { emitAs, emitChecked } from "../expressions.js";
import type { Scope } from "../scope.js";
import { emitScript } from "../scripts.js";
import { commonOptions } from "./options.js";

export function emitToolStep({ file, run }: Scope, step: ToolStep): Code {
  const emitArgument = (argument: Argument): Code => {
    const { name, value } = argument;
    const script = scriptIn(step, argument);
    if (script) return emitScript(file, script);
    const type = step.type?.parameters.get(name)?.type ?? ANY;
    if (type.kind === "string") return emitAs(file, "text", value);
    return emitChecked(file, value, type, `the argument \`${name}\``);
  };
  const given = object(step.arguments.map((argument) => [argument.name, emitArgument(argument)]));
  const readsFailure = file.analysis.readsFailureOf(step) || undefined;
  const settings = options({ ...commonOptions(file, step), readsFailure });
  return awaited(method(run, "tool", step.id, step.tool.name, given, settings));
}
