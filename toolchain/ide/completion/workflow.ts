import { dirname } from "node:path";
import { isFunctionsPath, isYamlPath } from "../../../compiler/1-parse/sources.js";
import { entryOf, type YamlNode } from "../../../compiler/1-parse/yaml.js";
import { NAMED_TYPES } from "../../../compiler/3-ir/type-notation.js";
import { choicesOf, showType, type FieldType } from "../../../compiler/3-ir/types.js";
import type { Program, Workflow } from "../../../compiler/3-ir/workflow.js";
import { retirementOf } from "../../../runtime/core/index.js";
import { listedNames } from "../../../runtime/model/prices.js";
import { showSignature } from "../signature.js";
import { submodulesOf } from "../workflow/modules.js";
import { findTool, toolNamesOf } from "../workflow/tools.js";
import type { Site } from "./index.js";
import { words, type Completion } from "./item.js";
import { pathsFrom } from "./paths.js";
import { typeAt, variablesOf, variablesOrFields } from "./variables.js";

/** What to offer at the places that a pattern matches. See `dotted` for how places are spelt. */
export type Offers = readonly (readonly [RegExp, (site: Site) => Completion[]])[];

/** The maps whose keys are the author's, or another file's. */
export const WORKFLOW_KEYS: Offers = [
  [/\.(call|calls\.\*)\.parameters$|\.parameters_list\.\*$/, moduleParameters],
  [/\.tool\.arguments$/, (site) => parameters(calledTool(site)?.type.parameters ?? [])],
  [/\.switch\.cases$/, cases],
];

export const WORKFLOW_VALUES: Offers = [
  [/\.(call|parallel|calls\.\*)\.module$|^submodules\.[^.]+(\.(path|file|filepath))?$/, modulePaths],
  [/^tools(\.\*)?$/, functionFiles],
  [/(^|\.)(enabled_tools|approve)(\.\*)?$|\.tool\.name$/, tools],
  [/(^|\.)enabled_submodules(\.\*)?$/, submodules],
  [/\.(call|calls\.\*)\.return$/, moduleVariables],
  [/\.tool\.arguments\.[^.]+$/, argumentWords],
  [/\.(task|step)\.output(\.|$)|^inputs\.|^returns(\.|$)|^types\.(\*\.)?[^*]/, typeNames],
  [
    /^types(\.\*)?$/,
    ({ workspace, place, typed }) => pathsFrom(workspace.reader, [dirname(place.path)], typed, isYamlPath),
  ],
  [
    /^config\.model(_name)?$|\.(task|step)\.model$/,
    () => words(listedNames().flatMap(({ name }) => (retirementOf(name) ? [] : name))),
  ],
  [
    /(^|\.)(requires|ensures)(\.\*)?(\.condition)?$|\.(if|while)\.condition$|\.switch\.variable$|(^function|\*)\.return$|\*\.increment$/,
    bareVariables,
  ],
  [/\.(for_each\.(in|limit|concurrency)|while\.max_iterations|parallel\.parameters_list)$/, bareVariables],
];

function bareVariables({ workspace, place, typed }: Site): Completion[] {
  return variablesOrFields(workspace.view(place.path), place, typed);
}

function typeNames({ workspace, place }: Site): Completion[] {
  const own = workspace.view(place.path).workflowOf(place.path)?.types.keys() ?? [];
  return words([...own, ...Object.keys(NAMED_TYPES)], "type");
}

function modulePaths(site: Site): Completion[] {
  const { workspace, place, typed, at } = site;
  const isFromEntry = /^(modules|workflows)\//.test(typed) && at.steps[0] !== "submodules";
  const entry = isFromEntry ? programOf(site)?.entry.file.path : undefined;
  const isModule = (path: string): boolean =>
    isYamlPath(path) && path !== place.path && /^workflow:/m.test(workspace.file(path)?.text ?? "");
  return pathsFrom(workspace.reader, [dirname(place.path), dirname(entry ?? place.path)], typed, isModule);
}

function functionFiles({ workspace, place, typed }: Site): Completion[] {
  return pathsFrom(workspace.reader, [dirname(place.path)], typed, isFunctionsPath);
}

function tools(site: Site): Completion[] {
  const program = programOf(site);
  return toolNamesOf(program).flatMap((label) => {
    const tool = findTool(program, label);
    const detail = tool && showSignature(label, tool.type.parameters, tool.type.returns);
    return tool
      ? [{ label, kind: "tool", detail, description: tool.description, rank: tool.definition ? 0 : 1 }]
      : [];
  });
}

function submodules(site: Site): Completion[] {
  const program = programOf(site);
  return (program ? submodulesOf(site.at.parents.at(-1), program) : []).map(({ name, module }) => ({
    label: name,
    kind: "tool",
    description: module.tool?.spec.description,
  }));
}

function moduleParameters(site: Site): Completion[] {
  return parameters(
    (calledModule(site)?.parameters ?? []).map(({ variable, type, default: value }) => [
      variable.name,
      { type, isOptional: value !== undefined },
    ]),
  );
}

function moduleVariables(site: Site): Completion[] {
  const path = calledModule(site)?.file.path;
  return path === undefined
    ? []
    : variablesOf(site.workspace.view(site.place.path), { path, offset: Infinity });
}

function parameters(fields: Iterable<readonly [string, FieldType]>): Completion[] {
  return [...fields].map(([label, { type, isOptional }]) => ({
    label,
    kind: "key",
    detail: showType(type),
    rank: isOptional ? 1 : 0,
  }));
}

function cases(site: Site): Completion[] {
  const subject = nearby(site, "variable");
  if (subject?.kind !== "scalar") return [];
  const path = subject.text.replace(/[{}\s]/g, "").split(".");
  const type = typeAt(site.workspace.view(site.place.path), site.place, path);
  return words(type.kind === "enum" ? type.values : [], "key");
}

function argumentWords(site: Site): Completion[] {
  const type = calledTool(site)?.type.parameters.get(String(site.at.steps.at(-1)))?.type;
  return words((type && choicesOf(type)) ?? []);
}

function calledTool(site: Site): ReturnType<typeof findTool> {
  const name = entryOf(site.at.parents[1], "name")?.node;
  return name?.kind === "scalar" ? findTool(programOf(site), name.text) : undefined;
}

function calledModule(site: Site): Workflow | undefined {
  const { workspace, place } = site;
  const view = workspace.view(place.path);
  const written = nearby(site, "module");
  const path = written && view.symbols.at(place.path, site.unmarked(written.span.start))?.entity.home;
  return path === undefined ? undefined : view.workflowOf(path);
}

/** The value of a key of the step that holds the cursor. */
function nearby({ at }: Site, key: string): YamlNode | undefined {
  return at.parents
    .slice(at.isKey ? 1 : 0)
    .map((parent) => entryOf(parent, key)?.node)
    .find((node) => node);
}

function programOf({ workspace, place }: Site): Program | undefined {
  return workspace.view(place.path).checked.programs[0]?.analysis.program;
}
