import type { Argument, ToolStep } from "../../../3-ir/step.js";
import { ANY, type Type } from "../../../3-ir/types.js";
import { scriptIn } from "../../../4-analyze/scripts/index.js";
import { atom, awaited, method, object, options, string, type Code } from "../code.js";
import { conformed, emit, emitAs, fitsAsItIs } from "../expressions.js";
import type { Scope } from "../scope.js";
import { emitScript } from "../scripts.js";
import { commonOptions } from "./options.js";

export function emitToolStep({ file, run }: Scope, step: ToolStep): Code {
  const parameters = step.type?.parameters;
  const asParameter = (argument: Argument, type: Type): Code => {
    const { name, value } = argument;
    const script = scriptIn(step, argument);
    if (script) return emitScript(file, script);
    if (type.kind === "string") return emitAs(file, "text", value);
    return fitsAsItIs(file, value, type)
      ? emit(file, value)
      : conformed(file, emit(file, value), type, `the argument \`${name}\``);
  };
  const given = object(
    step.arguments.map((argument) => [
      argument.name,
      asParameter(argument, parameters?.get(argument.name)?.type ?? ANY),
    ]),
  );
  const readsFailure = file.analysis.readsFailureOf(step) ? atom("true") : undefined;
  const settings = options([...commonOptions(file, step), ["readsFailure", readsFailure]]);
  return awaited(method(run, "tool", string(step.id), string(step.tool.name), given, settings));
}
