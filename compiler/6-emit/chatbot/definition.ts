import { DEFAULTS, entriesOf } from "../../../runtime/core/index.js";
import type { Setting } from "../../../runtime/tools/custom/definitions.js";
import type { Agent, Chatbot, ChatFunction, ModelSettings } from "../../3-ir/chatbot/index.js";
import { stepsOf, testsIn } from "../../3-ir/chatbot/walk.js";
import { envNeeded, keyVariables, toolsNamed } from "../../4-analyze/analyses/needs.js";
import {
  array,
  atom,
  lambda,
  method,
  object,
  options,
  print,
  string,
  type Code,
  type Property,
} from "../typescript/code.js";
import { emitValue } from "../typescript/expressions.js";
import { optional } from "./agents.js";
import { emitSetting } from "./expressions.js";
import type { ChatbotFile } from "./file.js";
import { toolsCalledBy, workflowsOf } from "./tools.js";

/** The argument of `defineChatbot`. */
export function emitDefinition(file: ChatbotFile, chatbot: Chatbot, agents: readonly Code[]): Code {
  const { settings, functions } = chatbot;
  const { chat } = settings;
  const model = chat.model && emitSetting(file, chat.model);
  const apiBase = optional(chat.server, (server) => emitSetting(file, [...server, "/v1"]));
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
    ...settingsOf(chat)
      .flatMap(variablesIn)
      .map((name) => ({ name })),
    ...workflows.flatMap(envNeeded).filter(({ input }) => input === undefined),
  ];
  const secrets = [chat, settings.embedding].flatMap((each) =>
    each ? [each.apiKey ?? [], ...Object.values(each.headers)] : [],
  );
  const keys = new Set([...secrets.flatMap(variablesIn), ...workflows.flatMap(keyVariables)]);
  const target = object([
    ["model", model ?? string(DEFAULTS.model)],
    ["apiBase", apiBase],
  ]);
  return object([
    ["name", string(chatbot.name)],
    ["agents", array(agents)],
    [
      "functions",
      options([...functions].map(([name, each]) => [name, emitFunction(file, chatbot, name, each)])),
    ],
    ["method", optional(settings.method, string)],
    [
      "config",
      fromEnvironment([
        ["model", model],
        ["apiBase", apiBase],
        ["temperature", optional(chat.temperature, emitValue)],
        ["modelKwargs", modelKwargs],
        ["maxToolCallsPerStep", optional(settings.maxToolCalls, emitValue)],
      ]),
    ],
    ["modelTimeout", optional(chat.timeoutSeconds, emitValue)],
    [
      "needs",
      fromEnvironment([
        [
          "models",
          workflows.length > 0 || [...chatbot.agents.values()].some(mayAskModel)
            ? array([target])
            : undefined,
        ],
        ["tools", tools.size > 0 ? emitValue([...tools].toSorted()) : undefined],
        ["env", env.length > 0 ? array(env.map((need) => emitValue({ ...need }))) : undefined],
      ]),
    ],
    ["keys", keys.size > 0 ? emitValue([...keys]) : undefined],
    [
      "connectors",
      fromEnvironment([
        ["slack", settings.slack && emitConnector(file, settings.slack)],
        ["facebook", settings.facebook && emitConnector(file, settings.facebook)],
      ]),
    ],
    ["outlines", options([...file.outlines])],
  ]);
}

function emitFunction(
  file: ChatbotFile,
  { pythonFiles }: Chatbot,
  name: string,
  definition: ChatFunction,
): Code {
  // TypeScript does not give the table's type to an entry such as `toString`.
  const kind = (text: string): Property => ["kind", name in {} ? atom(`"${text}" as const`) : string(text)];
  if (definition.kind === "workflow") {
    const workflow = file.module(definition.analysis.program.entry);
    return object([
      kind("workflow"),
      ["workflow", workflow],
      ["spec", emitValue(JSON.parse(JSON.stringify(definition.spec)))],
    ]);
  }
  if (definition.kind === "typescript") return object([kind("typescript")]);
  if (definition.kind !== "python")
    return object([
      kind("tool"),
      ["tool", name === definition.spec.name ? undefined : string(definition.spec.name)],
    ]);
  // A function may be defined, or have its replies written, in a file that its own imports.
  const source = pythonFiles.map(({ text }) => text).join("\n");
  // An f-string doubles its braces.
  const placeholders = new Set(
    Array.from(source.matchAll(/\$\{\{?([^{}\n]+)\}/g), ([, reference = ""]) => reference),
  );
  return object([
    kind("python"),
    ["placeholders", placeholders.size > 0 ? emitValue([...placeholders]) : undefined],
  ]);
}

/** A connector that is not in use needs none of its variables. */
function emitConnector(file: ChatbotFile, values: Readonly<Record<string, Setting>>): Code {
  const emit = (setting: Setting): Code => {
    const [only] = setting;
    const isVariable = setting.length === 1 && typeof only === "object" && !only.fallback;
    return isVariable ? method(atom("run"), "optionalEnv", string(only.name)) : emitSetting(file, setting);
  };
  return object(Object.entries(values).map(([name, setting]) => [name, emit(setting)]));
}

function fromEnvironment(properties: readonly Property[]): Code | undefined {
  const code = options(properties);
  return code && /\brun\.(optionalE|e)nv\(/.test(print(code.doc)) ? lambda(["run"], code) : code;
}

function settingsOf({ model = [], server = [], apiKey = [], headers }: ModelSettings): Setting[] {
  return [model, server, apiKey, ...Object.values(headers)];
}

/** Those that it cannot do without. */
function variablesIn(setting: Setting): string[] {
  return setting.flatMap((part) => (typeof part === "string" || part.fallback ? [] : part.name));
}

/** A program of plain flows runs with no key. */
function mayAskModel(agent: Agent): boolean {
  if (agent.fallback || agent.exit) return true;
  if (agent.kind !== "flow") return agent.kind !== "external";
  const tests = stepsOf(agent).flatMap(testsIn);
  return agent.args.length > 0 || tests.some(({ kind }) => kind === "intent" || kind === "prose");
}
