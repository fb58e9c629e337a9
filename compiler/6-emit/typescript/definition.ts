import type { CachePlan } from "../../../runtime/core/index.js";
import { partsOf, type Expression } from "../../3-ir/expression.js";
import { exampleFilesOf } from "../../3-ir/prompt.js";
import type { ExampleFile } from "../../3-ir/steps/model.js";
import { answerStepsOf } from "../../4-analyze/analyses/answer-steps.js";
import { hasChildren } from "../../4-analyze/analyses/children.js";
import { eventsOf, hasWaits } from "../../4-analyze/analyses/events.js";
import { usesFiles } from "../../4-analyze/analyses/files.js";
import type { Input } from "../../4-analyze/analyses/liveness.js";
import {
  envNeeded,
  keyVariables,
  mayUseAnyTool,
  modelsNeeded,
  toolsNamed,
} from "../../4-analyze/analyses/needs.js";
import { sameWordsIn } from "../../4-analyze/analyses/same-words.js";
import { withUnsafeStarts } from "../../4-analyze/unhinted-tools.js";
import { cachePlanOf } from "../../5-optimize/cache/plan.js";
import {
  atom,
  braces,
  lambda,
  method,
  nonEmpty,
  object,
  options,
  print,
  returning,
  type Code,
} from "./code.js";
import { emit, emitData, emitOptional } from "./expressions.js";
import type { ModuleFile } from "./file.js";
import { schemaOf } from "./types.js";

/** Replaced by the version once all modules are emitted. It has the same length, so lines break in the same places. */
export const VERSION_MARK = "????????";

/** The first argument of `defineWorkflow`: what a host or a caller has to know without running the body. */
export function emitDefinition(file: ModuleFile, inputs: readonly Input[]): Code {
  const { name, goal, config, tool, isEntry } = file.workflow;
  const settings = options([...config].map(([key, value]) => [key, emit(file, value)]));
  return object({
    name,
    version: isEntry ? VERSION_MARK : undefined,
    goal: fromEnvironment(file, emit(file, goal), [goal]),
    inputs: options(inputs.map((input) => [input.variable.name, schemaOfInput(file, input)])),
    config: settings && fromEnvironment(file, settings, [...config.values()]),
    tool: tool && !isEntry ? emitData(tool.spec) : undefined,
    needs: isEntry ? emitNeeds(file) : undefined,
    keys: isEntry ? nonEmpty(keyVariables(file.analysis)) : undefined,
    usesFiles: (isEntry && usesFiles(file.analysis)) || undefined,
    hasChildren: (isEntry && hasChildren(file.analysis.program)) || undefined,
    hasWaits: (isEntry && hasWaits(file.analysis.program)) || undefined,
    events: isEntry
      ? nonEmpty(eventsOf(file.analysis.program).map((event) => emitData({ ...event })))
      : undefined,
    sameWords: isEntry
      ? options([...sameWordsIn(file.analysis.program)].map(([words, steps]) => [words, emitData(steps)]))
      : undefined,
    answerSteps: isEntry ? nonEmpty(answerStepsOf(file.workflow)) : undefined,
    defaultFiles: emitDefaultFiles(file),
    exampleFiles: exampleFilesIn(file).length > 0 ? atom(exampleFilesName(file)) : undefined,
    ownTools: ownToolsIn(file) && atom(ownToolsName(file)),
    cachePlan: cachePlanIn(file) && atom(cachePlanName(file)),
  });
}

function emitDefaultFiles(file: ModuleFile): Code | undefined {
  return options(
    file.workflow.parameters.map(({ variable, paths }) => [
      variable.name,
      paths && fromEnvironment(file, emit(file, paths), [paths]),
    ]),
  );
}

/** Any value may replace a text default, and becomes text. */
function schemaOfInput(file: ModuleFile, { variable, type, default: fallback, paths }: Input): Code {
  const isOptional = (fallback ?? paths) !== undefined;
  if (type.kind !== "untyped-text" || !file.analysis.writesJson(variable))
    return schemaOf(file, type, isOptional);
  const text = method(file.runtime("z"), "text", file.runtime("asText"));
  return isOptional ? method(file.runtime("z"), "optional", text) : text;
}

/** The function that describes the program's own tools. It is long, so it goes last in the file. */
export function emitOwnTools(file: ModuleFile): string | undefined {
  const data = ownToolsIn(file);
  return data && print([`function ${ownToolsName(file)}(): object `, braces([returning(data)])]);
}

function ownToolsIn({ workflow, analysis }: ModuleFile): Code | undefined {
  if (!workflow.isEntry) return undefined;
  const { servers, files } = withUnsafeStarts(analysis);
  return options({
    servers: nonEmpty(servers.map(({ server }) => emitData(server))),
    functions: nonEmpty(files.flatMap(({ tools }) => tools.map(emitData))),
  });
}

function ownToolsName({ identifiers }: ModuleFile): string {
  return identifiers.claim("ownTools", "own tools");
}

/** The function that holds the content of the examples' files. It goes last too. */
export function emitExampleFiles(file: ModuleFile): string | undefined {
  const files = exampleFilesIn(file).map(({ value, bytes }) => [
    value,
    Buffer.from(bytes).toString("base64"),
  ]);
  if (files.length === 0) return undefined;
  const signature = `function ${exampleFilesName(file)}(): [${file.runtimeType("FileValue")}, string][] `;
  return print([signature, braces([returning(emitData(files))])]);
}

function exampleFilesIn({ workflow, analysis }: ModuleFile): ExampleFile[] {
  const all = workflow.isEntry ? analysis.configuredSteps.flatMap(({ step }) => exampleFilesOf(step)) : [];
  return [...new Map(all.map((each) => [each.value.digest + each.value.name, each])).values()];
}

function exampleFilesName({ identifiers }: ModuleFile): string {
  return identifiers.claim("exampleFiles", "example files");
}

/** The function that returns the cache plan. It goes last too. */
export function emitCachePlan(file: ModuleFile): string | undefined {
  const plan = cachePlanIn(file);
  if (!plan) return undefined;
  const signature = `function ${cachePlanName(file)}(): ${file.runtimeType("CachePlan")} `;
  return `/** For each step, the prefixes of its prompt that other requests read. */\n${print([signature, braces([returning(emitData(plan))])])}`;
}

function cachePlanIn({ workflow, analysis }: ModuleFile): CachePlan | undefined {
  return workflow.isEntry ? cachePlanOf(analysis) : undefined;
}

function cachePlanName({ identifiers }: ModuleFile): string {
  return identifiers.claim("cachePlan", "cache plan");
}

function emitNeeds(file: ModuleFile): Code | undefined {
  const { analysis } = file;
  const models = modelsNeeded(analysis);
  const codes = models.map(({ model, apiBase, isBatched }) =>
    object({
      model: emit(file, model),
      apiBase: emitOptional(file, "text", apiBase),
      batch: isBatched || undefined,
    }),
  );
  const distinct = [...new Map(codes.map((code) => [print(code.doc), code])).values()];
  const needs = options({
    models: nonEmpty(distinct),
    tools: nonEmpty(toolsNamed(analysis)),
    anyTool: mayUseAnyTool(analysis) || undefined,
    env: nonEmpty(envNeeded(analysis).map(emitData)),
  });
  const sources = models.flatMap(({ model, apiBase }) => (apiBase ? [model, apiBase] : [model]));
  return needs && fromEnvironment(file, needs, sources);
}

function fromEnvironment(file: ModuleFile, code: Code, sources: readonly Expression[]): Code {
  return partsOf(sources).some(({ kind }) => kind === "env") ? lambda([print(file.run.doc)], code) : code;
}
