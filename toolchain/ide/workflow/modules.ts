import { dirname, resolve } from "node:path";
import type { Span } from "../../../compiler/1-parse/source.js";
import { entryOf, namesIn, type YamlNode } from "../../../compiler/1-parse/yaml.js";
import { declarationsIn } from "../../../compiler/2-lower/agentspex/submodules.js";
import { constantOf } from "../../../compiler/3-ir/constant.js";
import type { CallStep, Step } from "../../../compiler/3-ir/step.js";
import { savedBy } from "../../../compiler/3-ir/walk.js";
import type { Program, Workflow } from "../../../compiler/3-ir/workflow.js";
import { show } from "../../../runtime/core/index.js";
import { showSignature } from "../signature.js";
import { mentionOf, type Entity } from "../symbols.js";
import type { IndexedFile } from "./file.js";

/** The file as a module, the modules that it uses, and the variables of theirs that it names. */
export function indexModules(file: IndexedFile): void {
  const { symbols, workflow } = file;
  symbols.add(moduleOf(file, workflow), { span: workflow.span, role: "declares", spelling: "alias" });
  indexResult(file, workflow, file.top("function", "return"));
  // The calls of a written-out `parameters_list` have their keys in the step that holds them.
  const holders = new Map<Step, Step>();
  for (const step of file.steps) {
    if (step.kind === "parallel" && file.keyOf(step, "parameters_list"))
      for (const call of step.branches.flat()) holders.set(call, step);
    if (step.kind === "parallel" && file.keyOf(step, "save_results_as"))
      for (const { name } of step.branches.flat().flatMap((call) => savedBy(call)?.variables ?? []))
        file.variable(name).pinned = "its name is a key of the map that `save_results_as` saves";
    if (step.kind === "call") indexCall(file, step, holders.get(step) ?? step);
  }
  indexSubmodules(file);
}

/** The modules that a file offers to the model, by their names as tools. */
export function submodulesOf(
  root: YamlNode | undefined,
  { workflows }: Program,
): { name: string; path: Span; module: Workflow }[] {
  return declarationsIn(entryOf(root, "submodules")?.node, () => {}).flatMap(({ name, path }) => {
    const wanted = resolve(dirname(path.span.file.path), path.text);
    const module = workflows.find((each) => each.file.path === wanted);
    return module ? [{ name: name?.text ?? module.tool?.spec.name ?? "", path: path.span, module }] : [];
  });
}

function indexCall(file: IndexedFile, step: CallStep, holder: Step): void {
  const { symbols, workflow, typing } = file;
  const modules = [...step.modules.values()];
  for (const module of modules) {
    indexResult(file, module, file.keyOf(holder, "return"));
    for (const { name, span, value } of step.arguments) {
      const parameter = file.variable(name, module);
      const type = module.parameters.find(({ variable }) => variable.name === name)?.type ?? typing.of(value);
      symbols.add(parameter, { ...mentionOf(name, span), role: "passes", type: () => type, workflow, step });
      symbols.link(parameter, file.variable(name, modules[0]));
    }
    for (const { variable } of step.spread ? module.parameters : [])
      file.variable(variable.name, module).pinned = "a `parameters_list` passes it by a name that is data";
  }
  const path = file.keyOf(holder, "module");
  if (path) for (const module of modules) mention(file, module, path.span);
}

function indexResult(file: IndexedFile, module: Workflow, node: YamlNode | undefined): void {
  if (node?.kind !== "scalar" || node.value === null) return;
  file.symbols.add(file.variable(node.text, module), { ...mentionOf(node.text, node.span), role: "reads" });
}

function indexSubmodules(file: IndexedFile): void {
  const submodules = submodulesOf(file.root, file.analysis.program);
  if (submodules.length === 0) return;
  const filters = file.settings("enabled_submodules").flatMap(namesIn);
  for (const { name, path, module } of submodules) {
    for (const span of [path, ...filters.filter((each) => each.name === name).map(({ span }) => span)])
      mention(file, module, span);
    for (const copied of module.tool?.context ?? [])
      file.symbols.link(file.variable(copied.name), file.variable(copied.name, module));
  }
}

function mention(file: IndexedFile, module: Workflow, span: Span): void {
  file.symbols.add(moduleOf(file, module), { span, role: "reads", spelling: "alias" });
}

function moduleOf({ symbols, analysis }: IndexedFile, module: Workflow): Entity {
  const entity = symbols.entity("module", module.name, module.file.path);
  const parameters = analysis.liveness
    .inputsOf(module)
    .map(({ variable, type, default: value }) => [variable.name, { type, isOptional: !!value }] as const);
  entity.signature ??= showSignature(module.name, new Map(parameters), analysis.types.resultOf(module));
  entity.description = show(constantOf(module.goal) ?? "");
  entity.pinned = "a module is identified by its file's path";
  return entity;
}
