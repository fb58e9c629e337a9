import type { Argument, CallStep } from "../../../3-ir/step.js";
import { ANY } from "../../../3-ir/types.js";
import { awaited, call, method, object, options, spread, string, type Code, type Property } from "../code.js";
import { emit, emitAs, emitOptional, fitsAsItIs } from "../expressions.js";
import type { Scope } from "../scope.js";
import { ambientOptions, commonOptions, previousArgument } from "./options.js";

export function emitCall(scope: Scope, step: CallStep): Code {
  return awaited(invocation(scope, step));
}

function invocation({ file, run }: Scope, step: CallStep): Code {
  const settings = options([...commonOptions(file, step), ...ambientOptions(file, step.ambient)]);
  const position = step.id === "" && !settings ? run : method(run, "at", string(step.id), settings);
  const modules = [...step.modules.values()];
  const previous = previousArgument(file, modules, step.previousOutput);
  const properties = (given: readonly Argument[]): Property[] =>
    [...given, ...previous].map(({ name, value }) => [name, emit(file, value)]);
  const [module] = modules;

  if (step.selector || step.spread || !module) {
    const callee =
      module && !step.selector
        ? file.module(module)
        : file.helper(
            "pickModule",
            object([...step.modules].map(([path, each]) => [path, file.module(each)])),
            emitOptional(file, "text", step.selector),
          );
    if (!step.spread) return method(callee, "checked", position, object(properties(step.arguments)));
    return method(
      callee,
      "checked",
      position,
      previous.length === 0
        ? emit(file, step.spread)
        : object(properties([]), spread(emitAs(file, "map", step.spread))),
    );
  }

  const inputs = new Map(
    file.analysis.liveness.inputsOf(module).map(({ variable, type }) => [variable.name, type]),
  );
  const taken = step.arguments.filter(({ name }) => inputs.has(name));
  // To TypeScript every object has a `constructor`, so it cannot check a call that leaves such a parameter out.
  const isTyped =
    taken.every(({ name, value }) => fitsAsItIs(file, value, inputs.get(name) ?? ANY)) &&
    ![...inputs.keys()].some((name) => name in {});
  const given = object(properties(taken));
  return isTyped
    ? call(file.module(module), position, given)
    : method(file.module(module), "checked", position, given);
}
