import { DEFAULTS } from "../config.js";
import type { Frame } from "../frame.js";
import type { ModelRequest } from "../host.js";
import { numberIn } from "../values/coerce.js";
import { isMap } from "../values/value.js";

export type RequestSettings = Pick<
  ModelRequest,
  "model" | "apiBase" | "temperature" | "fields" | "writtenFor"
>;

/** What the runtime decides, whatever `model_kwargs` says. */
const RESERVED_FIELDS = new Set([
  "model",
  "messages",
  "tools",
  "tool_choice",
  "n",
  "stream",
  "stream_options",
  "api_base",
  "timeout",
  "num_retries",
  "drop_params",
]);

/** The parts of a request that stay the same throughout a step. */
export function requestSettings(
  { config, kwargsModels = {}, shared }: Frame,
  stepModel: string | undefined,
): RequestSettings {
  const { temperature, ...kwargs } = config.modelKwargs ?? {};
  const fields = Object.fromEntries(Object.entries(kwargs).filter(([name]) => !RESERVED_FIELDS.has(name)));
  const { temperature: whileThinking, ...thinking } = isMap(fields["thinking"]) ? fields["thinking"] : {};
  if (whileThinking !== undefined) fields["thinking"] = Object.keys(thinking).length > 0 ? thinking : null;
  const model = shared.host.overrides.model ?? stepModel ?? config.model ?? DEFAULTS.model;
  const others = Object.entries(kwargsModels).flatMap(([name, other = model]) =>
    other !== model && Object.hasOwn(fields, name) ? [[name, other] as const] : [],
  );
  return {
    model,
    apiBase: config.apiBase,
    temperature: config.temperature ?? numberIn(temperature ?? whileThinking ?? null),
    fields,
    ...(others.length > 0 && { writtenFor: Object.fromEntries(others) }),
  };
}
