import { basename, dirname, resolve } from "node:path";
import { isFunctionsPath, isPromptPath, isYamlPath } from "../../../compiler/1-parse/sources.js";
import { entryOf, type YamlNode } from "../../../compiler/1-parse/yaml.js";
import { NAMED_TYPES } from "../../../compiler/3-ir/type-notation.js";
import { choicesOf, showType, type FieldType } from "../../../compiler/3-ir/types.js";
import type { Program, Workflow } from "../../../compiler/3-ir/workflow.js";
import { isIgnoredPath } from "../../../compiler/support/paths.js";
import { retirementOf } from "../../../runtime/core/index.js";
import { listedNames } from "../../../runtime/model/prices.js";
import { showSignature } from "../signature.js";
import { submodulesOf } from "../workflow/modules.js";
import { findTool, toolNamesOf } from "../workflow/tools.js";
import { expressionNames } from "./expression.js";
import type { Site } from "./index.js";
import { words, type Completion } from "./item.js";
import { typeAt, variablesOf, variablesOrFields } from "./variables.js";

/** What to offer at the places that a pattern matches. See `dotted` for how places are withKeys. */
export type Offers = readonly (readonly [RegExp, (site: Site) => Completion[]])[];

/** The maps whose keys are the author's, or another file's. */
export const WORKFLOW_KEYS: Offers = [
  [/\.(call|calls\.\*)\.parameters$|\.parameters_list\.\*$/, moduleParameters],
  [/\.tool\.arguments$/, (site) => parameters(calledTool(site)?.type.parameters ?? [])],
  [/\.switch\.cases$/, cases],
  [/^config\.bind$/, (site) => tools(site).map((each) => ({ ...each, kind: "key" }))],
  [
    /^config\.bind\.[^.]+$/,
    (site) => parameters(findTool(programOf(site), String(site.at.steps.at(-1)))?.type.parameters ?? []),
  ],
];

export const WORKFLOW_VALUES: Offers = [
  [/\*\.let\./, expressionNames],
  [/\.(call|parallel|calls\.\*)\.module$|^submodules\.[^.]+(\.(path|file|filepath))?$/, modulePaths],
  [/(instruction|prompt)\.file$/, (site) => paths(site, isPromptPath)],
  [/\.task\.examples$/, (site) => paths(site, (path) => path.endsWith(".jsonl"))],
  [/\.task\.messages$/, variablesOrFields],
  [/^tools(\.\*)?$/, (site) => paths(site, isFunctionsPath)],
  [/(^|\.)(enabled_tools|approve)(\.\*)?$|\.tool\.name$/, tools],
  [/^config\.(approve|allow)\.\*\.tool$/, tools],
  [/^config\.(approve|allow)\.\*\.when$/, guardNames],
  [/^(untrusted|trusted|private|public)(\.\*)?$/, labelled],
  [/(^|\.)enabled_submodules(\.\*)?$/, submodules],
  [/\.(call|calls\.\*)\.return$/, moduleVariables],
  [/\.tool\.arguments\.[^.]+$/, argumentWords],
  [/\.(task|step)\.output(\.|$)|^inputs\.|^returns(\.|$)|^types\.(\*\.)?[^*]/, typeNames],
  [/^types(\.\*)?$/, (site) => paths(site, isYamlPath)],
  [
    /(^config\.model(_name)?|\.(task|step)\.model)(\.\*)?$/,
    () => words(listedNames().flatMap(({ name }) => (retirementOf(name) ? [] : name))),
  ],
  [
    /(^|\.)(requires|ensures)(\.\*)?(\.condition)?$|\.(if|while)\.condition$|\.switch\.variable$|(^function|\*)\.return$|\*\.increment$/,
    variablesOrFields,
  ],
  [
    /\.(for_each\.(in|limit|concurrency)|while\.max_iterations|parallel\.parameters_list|(task|step)\.attach(\.\*)?)$/,
    variablesOrFields,
  ],
];

function typeNames({ view, place }: Site): Completion[] {
  const own = view.workflowOf(place.path)?.types.keys() ?? [];
  return words([...own, ...Object.keys(NAMED_TYPES)], "type");
}

function modulePaths(site: Site): Completion[] {
  const { workspace, place, typed, at } = site;
  const isFromEntry = /^(modules|workflows)\//.test(typed) && at.steps[0] !== "submodules";
  const entry = isFromEntry ? programOf(site)?.entry.file.path : undefined;
  const isModule = (path: string): boolean =>
    isYamlPath(path) && path !== place.path && /^workflow:/m.test(workspace.file(path)?.text ?? "");
  return paths(site, isModule, entry);
}

/** The files and folders that may follow the last `/` typed, relative to this file or to `entry`. */
export function paths(
  { workspace: { reader }, place, typed }: Pick<Site, "workspace" | "place" | "typed">,
  isWanted: (path: string) => boolean,
  entry: string = place.path,
): Completion[] {
  const folder = typed.slice(0, typed.lastIndexOf("/") + 1);
  return [...new Set([place.path, entry].map(dirname))]
    .flatMap((base) => reader.list(resolve(base, folder)))
    .filter((path) => !isIgnoredPath(path))
    .flatMap((path): Completion[] => {
      if (isWanted(path)) return [{ label: basename(path), kind: "file" }];
      return reader.list(path).length > 0 ? [{ label: `${basename(path)}/`, kind: "folder", rank: 1 }] : [];
    });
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

function guardNames(site: Site): Completion[] {
  const name = nearby(site, "tool");
  const tool =
    name?.kind === "scalar" && !site.typed.includes(".") ? findTool(programOf(site), name.text) : undefined;
  const own = parameters(tool?.type.parameters ?? []).map((each): Completion => ({
    ...each,
    kind: "variable",
    rank: 0,
  }));
  return [...own, ...expressionNames(site)];
}

function labelled(site: Site): Completion[] {
  const inputs = site.view.workflowOf(site.place.path)?.parameters.map(({ variable }) => variable.name);
  const servers = programOf(site)?.customTools.servers.map(({ server }) => server.name);
  return [...words(inputs ?? [], "variable"), ...words(servers ?? [], "tool"), ...tools(site)];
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
  return path === undefined ? [] : variablesOf(site.view, { path, offset: Infinity });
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
  const type = typeAt(site.view, site.place, path);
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
  const { view, place } = site;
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

function programOf({ view }: Site): Program | undefined {
  return view.checked.programs[0]?.analysis.program;
}
