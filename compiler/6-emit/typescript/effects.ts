import type { Expression } from "../../3-ir/expression.js";
import type {
  Argument,
  CallStep,
  Contract,
  EffectStep,
  InputStep,
  ModelStep,
  ModuleOffer,
  ToolStep,
} from "../../3-ir/step.js";
import { ANY, type Type } from "../../3-ir/types.js";
import type { Workflow } from "../../3-ir/workflow.js";
import { scriptIn } from "../../4-analyze/scripts/index.js";
import {
  array,
  atom,
  awaited,
  braces,
  call,
  lambda,
  method,
  object,
  options,
  spread,
  statement,
  string,
  type Code,
  type Property,
  type Statement,
} from "./code.js";
import { conformed, emit, emitAs, emitOptional, fitsAsItIs } from "./expressions.js";
import type { ModuleFile } from "./file.js";
import { camelCase } from "./identifiers.js";
import type { Scope } from "./scope.js";
import { emitScript } from "./scripts.js";
import { schemaOf } from "./types.js";

/** The awaited call that does a step's work. */
export function emitEffect(scope: Scope, step: ModelStep | ToolStep | CallStep | InputStep): Code {
  switch (step.kind) {
    case "model":
      return awaited(emitModelStep(scope, step));
    case "tool":
      return awaited(emitToolStep(scope, step));
    case "call":
      return awaited(emitCall(scope, step));
    case "input": {
      const { file, run } = scope;
      const settings = options([
        ...commonOptions(file, step),
        ["default", emitOptional(file, "value", step.default)],
      ]);
      return awaited(method(run, "input", string(step.id), emitAs(file, "text", step.prompt), settings));
    }
  }
}

export function emitContract(
  file: ModuleFile,
  role: "requires" | "ensures",
  { condition, text, message }: Contract,
  about?: Code,
): Statement {
  const reason = message ? lambda([], emitAs(file, "text", message)) : string(text);
  return statement(file.helper(role, emitAs(file, "truth", condition), reason, about).doc);
}

function emitModelStep({ file, run }: Scope, step: ModelStep): Code {
  const [id, conversation, instruction] = [
    string(step.id),
    emitOptional(file, "value", step.conversation),
    emitAs(file, "text", step.instruction),
  ];
  file.analysis.types.typing.bindAs(step.reply, step.output?.type ?? ANY);
  const checks = step.ensures.map((contract) => emitContract(file, "ensures", contract));
  const settings = options([
    ...commonOptions(file, step),
    ["model", emitOptional(file, "text", step.model)],
    ["system", emitOptional(file, "text", step.system)],
    ["tools", step.tools && array(step.tools.map(({ name }) => string(name)))],
    [
      "submodules",
      step.submodules.length > 0 ? array(step.submodules.map((offer) => emitOffer(file, offer))) : undefined,
    ],
    ...ambientOptions(file, step.ambient),
    ["output", step.output && schemaOf(file, step.output.type)],
    [
      "ensures",
      checks.length > 0 ? atom([`(${file.identifiers.of(step.reply)}) => `, braces(checks)]) : undefined,
    ],
  ]);
  return method(run, conversation ? "step" : "task", id, conversation, instruction, settings);
}

function emitOffer(file: ModuleFile, { module, context, previousOutput }: ModuleOffer): Code {
  const given = [...context, ...previousArgument(file, [module], previousOutput)];
  return method(
    file.module(module),
    "asTool",
    options(given.map(({ name, value }) => [name, emit(file, value)])),
  );
}

function emitToolStep({ file, run }: Scope, step: ToolStep): Code {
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
  const readsFailure = file.analysis.readsFailureOf(step);
  return method(
    run,
    "tool",
    string(step.id),
    string(step.tool.name),
    given,
    options([...commonOptions(file, step), ["readsFailure", readsFailure ? atom("true") : undefined]]),
  );
}

function emitCall({ file, run }: Scope, step: CallStep): Code {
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

function previousArgument(file: ModuleFile, modules: readonly Workflow[], value: Expression): Argument[] {
  return modules.some((module) => file.analysis.liveness.takesPreviousOutput(module))
    ? [{ name: "prev_output", span: value.span, value }]
    : [];
}

function commonOptions(file: ModuleFile, { name, retry, timeout }: EffectStep): Property[] {
  return [
    ["name", emitOptional(file, "text", name)],
    ["retry", emitOptional(file, "number", retry)],
    ["timeout", emitOptional(file, "number", timeout)],
  ];
}

function ambientOptions(file: ModuleFile, ambient: readonly Argument[]): Property[] {
  return ambient.map(({ name, value }) => [camelCase(name), emit(file, value)]);
}
