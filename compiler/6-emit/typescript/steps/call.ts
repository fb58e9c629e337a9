import type { Argument, CallStep } from "../../../3-ir/step.js";
import { ANY } from "../../../3-ir/types.js";
import { awaited, call, method, object, options, spread, type Code } from "../code.js";
import { emit, emitAs, emitOptional, fitsAsItIs } from "../expressions.js";
import type { Scope } from "../scope.js";
import { ambientOptions, commonOptions, emitArguments, previousArgument } from "./options.js";

export function emitCall(scope: Scope, step: CallStep): Code {
  const { file, run } = scope;
  const settings = options({
    isolated: step.isolatedAt && true,
    ...commonOptions(scope, step),
    ...ambientOptions(file, step.ambient),
  });
  const position = step.id === "" && !settings ? run : method(run, "at", step.id, settings);
  const modules = [...step.modules.values()];
  const previous = previousArgument(file, modules, step.previousOutput);
  const inputOf = (given: readonly Argument[]): Code => object(emitArguments(file, [...given, ...previous]));
  const checked = (callee: Code, input: Code): Code => awaited(method(callee, "checked", position, input));
  const [module] = step.selector ? [] : modules;

  if (step.spread || !module) {
    const table = (): Code => object([...step.modules].map(([path, each]) => [path, file.module(each)]));
    const callee = module
      ? file.module(module)
      : file.helper("pickModule", table(), emitOptional(file, "text", step.selector));
    if (!step.spread) return checked(callee, inputOf(step.arguments));
    if (previous.length === 0) return checked(callee, emit(file, step.spread));
    return checked(callee, object(emitArguments(file, previous), spread(emitAs(file, "map", step.spread))));
  }

  const inputs = new Map(
    file.analysis.liveness.inputsOf(module).map(({ variable, type }) => [variable.name, type]),
  );
  const taken = step.arguments.filter(({ name }) => inputs.has(name));
  // To TypeScript every object has a `constructor`, so it cannot check a call that leaves such a parameter out.
  const isTyped =
    taken.every(({ name, value }) => fitsAsItIs(file, value, inputs.get(name) ?? ANY)) &&
    ![...inputs.keys()].some((name) => name in {});
  const input = inputOf(taken);
  return isTyped ? awaited(call(file.module(module), position, input)) : checked(file.module(module), input);
}
