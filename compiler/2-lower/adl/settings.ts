import { join } from "node:path";
import { mapOf, METHODS } from "../../../runtime/core/index.js";
import type { Setting } from "../../../runtime/tools/custom/definitions.js";
import { seconds } from "../../1-parse/durations.js";
import { readFields, type Fields } from "../../1-parse/fields.js";
import type { SourceFile } from "../../1-parse/source.js";
import type { Sources } from "../../1-parse/sources.js";
import { parseEnvText } from "../../1-parse/template.js";
import { entriesIn, entryOf, parseYaml, type YamlNode, type YamlScalar } from "../../1-parse/yaml.js";
import type { ModelSettings, Settings } from "../../3-ir/chatbot/index.js";
import type { Report } from "../../diagnostics/diagnostic.js";
import { reportRetirement } from "../../diagnostics/retired-model.js";
import { suggest } from "../../diagnostics/suggest.js";
import { settingOf } from "../custom-tools/servers.js";
import { withoutSecrets } from "./config-secrets.js";
import { CHAT, CONFIG, EMBEDDING, FACEBOOK, MODELS, PAGE, SAMPLING, SLACK } from "./schema.js";

const DEFAULTS: Settings = { chat: { headers: {}, fields: {} } };

/** Reads `config.yml` or `config.yaml`, if the folder has one. */
export function readSettings(
  folder: string,
  sources: Sources,
  report: Report,
): { name?: string; settings: Settings; file?: SourceFile } {
  const [path, other] = ["config.yml", "config.yaml"]
    .map((name) => join(folder, name))
    .filter((each) => sources.open(each));
  if (path === undefined) return { settings: DEFAULTS };
  const file = withoutSecrets(path, sources, report);
  if (file && other !== undefined)
    report("key-duplicate", file.span(0, 0), "This folder has both `config.yml` and `config.yaml`.", {
      help: "Keep one of them.",
    });
  const root = file && parseYaml(file, report);
  if (!root) return { settings: DEFAULTS, file };

  const fields = readFields(root, CONFIG, "a chatbot's configuration", report);
  if (fields.unsafe_mode?.value === false) {
    report("key-ineffective", fields.unsafe_mode.span, "`unsafe_mode` has no effect here.", {
      help: "Python functions are the program's own code, and run with all of its rights. Remove the key.",
    });
  }
  const settings = {
    method: fields.orchestration && methodIn(fields.orchestration, report),
    translates: fields.translate && fields.translate.value === true,
    maxToolCalls: fields.max_tool_calls_per_step && Number(fields.max_tool_calls_per_step.value),
    ...readModels(fields, report),
    page: fields.page && pageIn(fields.page, report),
    slack: fields.slack && settingsIn(readFields(fields.slack, SLACK, "`slack`", report)),
    facebook: fields.facebook && settingsIn(readFields(fields.facebook, FACEBOOK, "`facebook`", report)),
  };
  return { name: fields.bot_name?.text || undefined, settings, file };
}

function methodIn({ text, span }: YamlScalar, report: Report): Settings["method"] {
  const method = METHODS.find((each) => each === text.toLowerCase().replace(/[ _]/g, "-"));
  if (!method) report("value-invalid", span, `There is no method \`${text}\`.`, suggest(text, METHODS));
  return method;
}

function pageIn(node: YamlNode, report: Report): Settings["page"] {
  const { title, color, url } = readFields(node, PAGE, "`page`", report);
  const entry = entryOf(node, "color");
  if (entry?.node.value === null)
    report("value-invalid", entry.key.span, "`color` is empty.", {
      help: 'A `#` starts a comment, so put the colour in quotes: `color: "#2456d6"`.',
    });
  return { title: title?.text, color: color?.text, url: url?.text };
}

function readModels(
  { llm, llm_config: older }: Fields<typeof CONFIG>,
  report: Report,
): Pick<Settings, "chat" | "embedding"> {
  // The oldest form has the chat model's keys directly under `llm`.
  const isFlat =
    !entryOf(llm, "chat") && entriesIn(llm).some(({ key }) => Object.hasOwn(CHAT.shape, key.text));
  const models: Fields<typeof MODELS> = isFlat ? { chat: llm } : readFields(llm, MODELS, "`llm`", report);
  if (models.chat && older)
    report("key-ineffective", older.span, "`llm_config` has no effect beside `llm.chat`.", {
      help: "Keep one of them.",
    });
  const chat = readFields(models.chat ?? older, CHAT, "`llm.chat`", report);
  const sampling = Object.entries(chat).filter(([name]) => Object.hasOwn(SAMPLING, name));
  const { embedding } = models;
  return {
    chat: {
      ...modelIn(chat, report),
      temperature: chat.temperature && Number(chat.temperature.value),
      fields: mapOf(sampling.map(([name, { value }]) => [name, Number(value)])),
    },
    embedding: embedding && modelIn(readFields(embedding, EMBEDDING, "`llm.embedding`", report), report),
  };
}

function modelIn(fields: Fields<typeof EMBEDDING>, report: Report): ModelSettings {
  const { provider, server, headers, model } = fields;
  if (model && !server) reportRetirement(model.text, model.span, report);
  if (provider?.text === "custom" && !server?.text)
    report("key-missing", provider.span, "The provider `custom` needs the key `server`.");
  if (server?.text && !server.text.includes("${") && !/^https?:\/\/[^\s/]/i.test(server.text))
    report("value-invalid", server.span, "`server` must be an http or https URL.");
  for (const { node } of entriesIn(headers))
    if (node.kind !== "scalar") report("value-invalid", node.span, "A header's value must be text.");
  return {
    model: settingIn(model),
    server: server && settingIn({ ...server, text: server.text.replace(/(\/v1)?\/?$/, "") }),
    apiKey: settingIn(fields.api_key),
    headers: settingsIn(Object.fromEntries(entriesIn(headers).map(({ key, node }) => [key.text, node]))),
    timeoutSeconds: seconds(fields.timeout, report),
  };
}

function settingsIn(fields: Readonly<Record<string, YamlNode | undefined>>): Record<string, Setting> {
  return Object.fromEntries(
    Object.entries(fields).flatMap(([name, node]) => {
      const setting = settingIn(node);
      return setting ? [[name, setting]] : [];
    }),
  );
}

function settingIn(node: YamlNode | undefined): Setting | undefined {
  return node?.kind === "scalar" && node.value !== null && node.text !== ""
    ? settingOf(parseEnvText(node.text))
    : undefined;
}
