import { DEFAULTS, entriesOf } from "../../../runtime/core/index.js";
import type { Setting } from "../../../runtime/tools/custom/definitions.js";
import type { Agent, ChatFunction, ModelSettings } from "../../3-ir/chatbot/index.js";
import { placeholdersIn, responsesOf, stepsOf, testsIn } from "../../3-ir/chatbot/walk.js";
import { innerTypes, type Type } from "../../3-ir/types.js";
import { envNeeded, keyVariables, toolsNamed } from "../../4-analyze/analyses/needs.js";
import {
  atom,
  lambda,
  method,
  nonEmpty,
  object,
  options,
  print,
  type Code,
  type Operand,
  type Properties,
  type Property,
} from "../typescript/code.js";
import { emitData, emitValue } from "../typescript/expressions.js";
import { emitChatRules, emitSetting } from "./expressions.js";
import type { ChatbotFile } from "./file.js";
import { emitQuoting, planOf } from "./flows.js";
import { toolsCalledBy, workflowsOf } from "./tools.js";

/** The argument of `defineChatbot`. */
export function emitDefinition(file: ChatbotFile, agents: readonly Code[]): Code {
  const { chatbot } = file;
  const { settings, functions, handOver, approvals } = chatbot;
  const { url, secret } = handOver?.webhook ?? {};
  const { chat } = settings;
  const model = chat.model && emitSetting(file, chat.model);
  const apiBase = chat.server && emitSetting(file, [...chat.server, "/v1"]);
  const modelKwargs = options([
    ...entriesOf(chat.fields).map(([name, value]): Property => [String(name), emitValue(value)]),
    ["api_key", chat.apiKey && emitSetting(file, chat.apiKey)],
    [
      "extra_headers",
      options(Object.entries(chat.headers).map(([name, value]) => [name, emitSetting(file, value)])),
    ],
  ]);
  const workflows = workflowsOf(chatbot);
  const tools = new Set([...toolsCalledBy(chatbot), ...workflows.flatMap(toolsNamed)]);
  const env = [
    ...variablesIn([chat.model, chat.server, url, secret, ...secretsOf(chat)]).map((name) => ({ name })),
    ...workflows.flatMap(envNeeded).filter(({ input }) => input === undefined),
  ];
  const secrets = variablesIn([...secretsOf(chat), ...secretsOf(settings.embedding), secret]);
  const asksModel = workflows.length > 0 || [...chatbot.agents.values()].some(mayAskModel);
  return object({
    name: chatbot.name,
    agents,
    functions: options([...functions].map(([name, each]) => [name, emitFunction(file, name, each)])),
    rules: emitChatRules(file),
    flows: file.chatFlows && file.helper("followFlows", emitData(planOf(file.chatFlows))),
    quote: emitQuoting(file),
    method: settings.method,
    translates: settings.translates,
    lines:
      asksModel && settings.translates !== false
        ? options([...chatbot.agents].map(([name, agent]) => [name, nonEmpty(scriptedLines(agent))]))
        : undefined,
    handOver:
      handOver &&
      object({
        ...handOver,
        function: handOver.function?.name,
        webhook: fromEnvironment({
          url: url && emitSetting(file, url),
          secret: secret && emitSetting(file, secret),
        }),
      }),
    approvals: options({ ...approvals }),
    hasDates:
      [...chatbot.agents.values()].some(({ args }) => args.some(({ type }) => type && hasDates(type))) ||
      undefined,
    config: fromEnvironment({
      model,
      apiBase,
      temperature: chat.temperature,
      modelKwargs,
      maxToolCallsPerStep: settings.maxToolCalls,
    }),
    modelTimeout: chat.timeoutSeconds,
    needs: fromEnvironment({
      models: asksModel ? [object({ model: model ?? DEFAULTS.model, apiBase })] : undefined,
      tools: nonEmpty([...tools].toSorted()),
      env: nonEmpty(env.map(emitData)),
    }),
    keys: nonEmpty([...new Set([...secrets, ...workflows.flatMap(keyVariables)])]),
    connectors: fromEnvironment({
      slack: settings.slack && emitConnector(file, settings.slack),
      facebook: settings.facebook && emitConnector(file, settings.facebook),
    }),
    page: options(Object.entries(settings.page ?? {})),
    outlines: options([...file.outlines]),
  });
}

/** With a numbered place for each reference. */
function scriptedLines(agent: Agent): string[] {
  const lines = [...stepsOf(agent), ...responsesOf(agent)].flatMap((each) => {
    if (each.kind !== "bot" && each.kind !== "say") return [];
    let places = 0;
    return each.text.map((part) => (typeof part === "string" ? part : `{${++places}}`)).join("");
  });
  return [...new Set(lines)];
}

function emitFunction(file: ChatbotFile, name: string, definition: ChatFunction): Code {
  // TypeScript does not give the table's type to an entry such as `toString`.
  const kind = (text: string): Operand => (name in {} ? atom(`"${text}" as const`) : text);
  const { spec } = definition;
  if (definition.kind === "workflow") {
    const workflow = file.module(definition.analysis.program.entry);
    return object({ kind: kind("workflow"), workflow, spec: emitData(spec) });
  }
  if (definition.kind === "typescript" || definition.kind === "hand-over")
    return object({ kind: kind(definition.kind) });
  if (definition.kind !== "python")
    return object({ kind: kind("tool"), tool: name === spec.name ? undefined : spec.name });
  return object({ kind: kind("python"), placeholders: nonEmpty(placeholdersIn(file.chatbot)) });
}

/** A connector that is not in use needs none of its variables. */
function emitConnector(file: ChatbotFile, values: Readonly<Record<string, Setting>>): Code {
  const emit = (setting: Setting): Code => {
    const [only] = setting;
    const isVariable = setting.length === 1 && typeof only === "object" && !only.fallback;
    return isVariable ? method(atom("run"), "optionalEnv", only.name) : emitSetting(file, setting);
  };
  return object(Object.entries(values).map(([name, setting]) => [name, emit(setting)]));
}

function fromEnvironment(properties: Properties): Code | undefined {
  const code = options(properties);
  return code && /\brun\.(optionalE|e)nv\(/.test(print(code.doc)) ? lambda(["run"], code) : code;
}

function hasDates(type: Type): boolean {
  return type.kind === "date" || type.kind === "datetime" || innerTypes(type).some(hasDates);
}

function secretsOf(settings: ModelSettings | undefined): (Setting | undefined)[] {
  return [settings?.apiKey, ...Object.values(settings?.headers ?? {})];
}

/** The environment variables that the settings require. */
function variablesIn(settings: readonly (Setting | undefined)[]): string[] {
  return settings.flat().flatMap((part) => (typeof part === "object" && !part.fallback ? part.name : []));
}

/** A program of plain flows runs with no key. */
function mayAskModel(agent: Agent): boolean {
  if (agent.fallback || agent.exit) return true;
  if (agent.kind !== "flow") return agent.kind !== "external";
  const tests = stepsOf(agent).flatMap(testsIn);
  return agent.args.length > 0 || tests.some(({ kind }) => kind === "intent" || kind === "prose");
}
