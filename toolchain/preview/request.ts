import {
  estimateJsonTokens,
  estimateTokens,
  modelsIn,
  textOf,
  userMessage,
  type FileValue,
  type Message,
  type Value,
} from "../../runtime/core/index.js";
import type { Env } from "../../runtime/files/env.js";
import { readContent } from "../../runtime/hosts/files/index.js";
import { mapTexts } from "../../runtime/journal/search.js";
import { Secrets } from "../../runtime/journal/secrets.js";
import { foreignFields } from "../../runtime/model/kwargs.js";
import { prepare } from "../../runtime/model/prepare.js";
import { routeFor } from "../../runtime/model/route.js";
import { servedModel } from "../../runtime/model/served.js";
import { settingsIn } from "../../runtime/model/settings.js";
import { localStore } from "../../runtime/storage/folder.js";
import type { Captured } from "./capture.js";
import type { ShownRequest } from "./shown.js";

/** Adapts the request to its provider, with the code that does so in a run. The files' content is in `runDir`. */
export async function showRequest(
  { request: given, env: real }: Captured,
  runDir: string,
): Promise<ShownRequest> {
  const env = withAnyKey(real);
  // The others of a list are asked only if the first is unavailable.
  const [first] = modelsIn(given.model);
  const foreign = foreignFields({ ...given, model: first });
  const request = {
    ...given,
    model: first,
    fields: Object.fromEntries(Object.entries(given.fields).filter(([name]) => !foreign.includes(name))),
  };
  const route = routeFor(request, env, settingsIn(env).overrides.get(first));
  const { messages, tools, toolChoice, temperature, cap, fields, format } = prepare(request, route);

  const schema = typeof format === "object" ? format.schema : null;
  const files = messages.flatMap(filesOf);
  const inputTokens =
    estimateTokens(messages.map(withoutFiles)) +
    estimateJsonTokens([...tools, schema ?? {}]) +
    (await tokensIn(files, runDir));
  const model = servedModel(env);
  const [input, perThousandOutputTokens] = [
    { input: inputTokens, output: 0 },
    { input: 0, output: 1000 },
  ].map((tokens) => model.priceOf?.(request, tokens));
  const secrets = new Secrets(real);
  const settings: [string, Value | undefined][] = [
    ["temperature", temperature],
    ["max_tokens", cap],
    ["tools", toolChoice],
    ["json_mode", format === "object" || undefined],
    ...Object.entries(fields),
  ];
  return {
    model: request.model,
    host: route.address.host,
    settings: Object.fromEntries(
      settings.flatMap(([name, value]) =>
        value === undefined ? [] : [[name, mapTexts(value, (text) => secrets.mask(text))]],
      ),
    ),
    messages: messages.map((message) => ({
      role: message.role,
      text: secrets.mask(textOf(message)),
      attachments: filesOf(message).map(({ name, media_type, size }) => ({ name, media_type, size })),
      calls:
        message.role === "assistant"
          ? message.calls.map((call) => ({ name: call.name, arguments: call.arguments }))
          : [],
    })),
    tools: tools.map(({ name, description, parameters }) => ({ name, description, parameters })),
    outputSchema: schema,
    inputTokens,
    usd:
      input === undefined || perThousandOutputTokens === undefined
        ? null
        : { input, perThousandOutputTokens },
  };
}

/** Nothing is sent, so a missing key must not stop the choice of a route. */
export function withAnyKey(env: Env): Env {
  return new Proxy(env, {
    get: (_, name) =>
      typeof name === "string" ? env[name] || (name.endsWith("_API_KEY") ? "none" : env[name]) : undefined,
  });
}

export function filesOf(message: Message): FileValue[] {
  return message.role === "user"
    ? message.parts.flatMap((part) => (part.kind === "file" ? part.file : []))
    : [];
}

function withoutFiles(message: Message): Message {
  return message.role === "user"
    ? userMessage(...message.parts.filter(({ kind }) => kind !== "file"))
    : message;
}

async function tokensIn(files: readonly FileValue[], runDir: string): Promise<number> {
  if (files.length === 0) return 0;
  const { openAttachments } = await import("../../runtime/media/index.js");
  return (await openAttachments(files, (file) => readContent(localStore, runDir, file))).tokens;
}
