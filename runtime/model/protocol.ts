import {
  fixed,
  hasFiles,
  isList,
  isMap,
  schemaRequest,
  textOf,
  userMessage,
  type AssistantMessage,
  type Message,
  type ModelRequest,
  type Value,
  type ValueMap,
} from "../core/index.js";
import type { Tokens } from "./exchanges.js";
import { historyFor } from "./history.js";
import { acceptsTemperature } from "./models.js";
import type { Route } from "./route.js";

/** One way of talking to a server. */
export interface Protocol {
  path: string;
  body(request: Wording, route: Route): object;
  reader(onText: (piece: string) => void): Reader;
}

/** Puts a reply together from a stream's events, or from a body that came whole. */
export interface Reader {
  addEvent(event: unknown): void;
  addWhole(body: unknown): void;
  /** Undefined until the server has said that the reply is over. */
  result(): Outcome | undefined;
}

export interface Outcome {
  message: AssistantMessage;
  /** In the words of Chat Completions, or the server's own. */
  finishReason: string;
  refusal?: string;
  tokens?: Tokens;
  /** What the server says that the call cost. */
  usd?: number;
  id?: string;
  model?: string;
}

export function originOf({ provider, name, quirks }: Route): string {
  return `${provider.id} ${quirks.protocol} ${name}`;
}

/** A request as one server can take it, before a protocol gives it its shape. */
export interface Wording extends Pick<ModelRequest, "messages" | "tools" | "temperature"> {
  fields: ValueMap;
  cap?: Value;
  format?: { type: "json_object" } | { type: "json_schema"; name: string; strict: boolean; schema: ValueMap };
}

/** The fields of `model_kwargs` that go in the body, with the cap on the reply's tokens set apart. */
export function fieldsOf({ fields, tools }: ModelRequest): Pick<Wording, "fields" | "cap"> {
  const { extra_body: extra, extra_headers: _headers, api_key: _key, ...own } = fields;
  const set = Object.entries({ ...own, ...(isMap(extra) && extra) }).filter(
    ([name, value]) => value !== null && (name !== "parallel_tool_calls" || tools.length > 0),
  );
  const { max_tokens, max_completion_tokens, max_output_tokens, ...rest } = Object.fromEntries(set);
  return { fields: rest, cap: max_output_tokens ?? max_completion_tokens ?? max_tokens };
}

export function wordingOf(request: ModelRequest, route: Route): Wording {
  const { tools, temperature, format } = request;
  const messages = historyFor(request, route.quirks);
  const { formats, mostUnions = Infinity } = route.quirks;
  const strict = format !== undefined && isStrict(format);
  const takesSchema = formats === "all" || (formats === "strict" && strict && unionsIn(format) <= mostUnions);
  const takesTemperature = route.quirks.temperature && acceptsTemperature(route.name, temperature ?? 1);
  return {
    messages: format && !takesSchema ? withSchema(messages, format) : messages,
    tools,
    temperature: takesTemperature ? temperature : undefined,
    ...fieldsOf(request),
    ...(format && takesSchema && { format: { type: "json_schema", name: "reply", strict, schema: format } }),
    ...(format && formats === "object" && { format: { type: "json_object" } }),
  };
}

/** Strict mode cannot say "any value" or "any keys". */
function isStrict(schema: Value | undefined): boolean {
  if (!isMap(schema)) return false;
  const { type, anyOf, items, properties } = schema;
  if (isList(anyOf)) return anyOf.every(isStrict);
  if (type === "object") return isMap(properties) && Object.values(properties).every(isStrict);
  return type === "array" ? isStrict(items) : type !== undefined;
}

function unionsIn(schema: Value | undefined): number {
  const parts = isMap(schema) ? Object.values(schema) : isList(schema) ? schema : [];
  return parts.reduce<number>(
    (count, part) => count + unionsIn(part),
    Number(isMap(schema) && isList(schema["anyOf"])),
  );
}

function withSchema(messages: readonly Message[], format: ValueMap): readonly Message[] {
  const request = schemaRequest(format);
  const last = messages.at(-1);
  if (last?.role !== "user" || hasFiles(last)) return [...messages, userMessage(fixed(request))];
  if (textOf(last).includes(request)) return messages;
  return messages.with(-1, userMessage(...last.parts, fixed(`\n\n${request}`)));
}
