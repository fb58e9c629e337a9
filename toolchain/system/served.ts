import { constantOf } from "../../compiler/3-ir/constant.js";
import { definitionsFor, jsonSchemaOf, objectOf } from "../../compiler/3-ir/json-schema.js";
import { FILE_TITLE } from "../../compiler/3-ir/type-kinds/file.js";
import type { CheckedChatbot, CheckedProgram } from "../../compiler/project.js";
import { show, type ValueMap } from "../../runtime/core/index.js";
import { locate } from "../../runtime/hosts/cli/locate.js";
import type { ServedChatbot, ServedWorkflow, WorkflowVersion } from "../../runtime/hosts/server/served.js";
import { loadEnv } from "../../runtime/hosts/setup/environment.js";
import { loadProgram, type LoadedChatbot, type LoadedProgram } from "./load.js";
import { loadStored, storedForm } from "./stored-program.js";

export async function loadWorkflow(program: CheckedProgram): Promise<ServedWorkflow & LoadedProgram> {
  const { path, analysis } = program;
  const { entry } = analysis.program;
  const loaded = await loadProgram(program);
  const [given, result] = [
    analysis.liveness.inputsOf(entry),
    entry.returns?.type ?? analysis.types.resultOf(entry),
  ];
  const inputs = given.map(({ variable, type, default: fallback, paths }) => {
    const value = fallback && constantOf(fallback);
    const schema = { ...withUploads(jsonSchemaOf(type)), ...(value !== undefined && { default: value }) };
    return { name: variable.name, schema, isOptional: (fallback ?? paths) !== undefined };
  });
  return {
    ...versionOf(loaded, path),
    stored: storedForm(loaded, program),
    name: entry.name.replace(/[^\p{L}\p{N}_-]+/gu, "_"),
    description: show(constantOf(entry.goal) ?? entry.name).trim(),
    inputs: {
      ...objectOf(inputs),
      additionalProperties: false,
      ...withUploads(definitionsFor(given.map(({ type }) => type))),
    },
    result: { ...jsonSchemaOf(result), ...definitionsFor([result]) },
    schedules: entry.triggers.flatMap((each) => (each.kind === "schedule" ? each.schedule : [])),
    webhooks: entry.triggers.flatMap((each) => (each.kind === "webhook" ? each.webhook : [])),
  };
}

export async function loadStoredWorkflow(stored: string): Promise<WorkflowVersion> {
  const loaded = await loadStored<LoadedProgram>(stored);
  return versionOf(loaded, loaded.source);
}

function versionOf(loaded: LoadedProgram, source: string): WorkflowVersion & LoadedProgram {
  return {
    ...loaded,
    source,
    env: (runId) => loadEnv(source, runId),
    placeOf(site) {
      const place = locate(site, loaded.bundle.bundleUrl);
      return place && `${place.file}:${place.line}`;
    },
  };
}

/** A caller gives a file's content, where a result has a file value. */
function withUploads(schema: ValueMap): ValueMap {
  const upload = { type: "string", description: "A file, as data:TYPE;name=NAME;base64,CONTENT" };
  return JSON.parse(
    JSON.stringify(schema, (_, part: ValueMap | null) => (part?.["title"] === FILE_TITLE ? upload : part)),
  );
}

export async function loadChatbot(program: CheckedChatbot): Promise<ServedChatbot> {
  const loaded = await loadProgram(program);
  const source = program.path;
  return {
    ...loaded,
    name: loaded.chatbot.definition.name,
    source,
    stored: storedForm(loaded, program),
    env: (runId) => loadEnv(source, runId),
  };
}

export async function loadStoredChatbot(stored: string): Promise<LoadedChatbot> {
  return await loadStored<LoadedChatbot>(stored);
}
