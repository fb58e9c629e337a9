// oxlint-disable typescript/no-unsafe-type-assertion -- The events are JSON from a server, read by OpenAI's own types.
import type {
  Response,
  ResponseOutputItem,
  ResponseOutputMessage,
  ResponseStreamEvent,
} from "openai/resources/responses/responses";
import {
  assistantMessage,
  hasFiles,
  isMap,
  textOf,
  type AssistantMessage,
  type Message,
  type ToolCall,
  type Value,
} from "../core/index.js";
import { serverFailure } from "./failures.js";
import { originOf, type Outcome, type Protocol, type Reader } from "./protocol.js";
import { offeredSchema } from "./tool-schema.js";
import { OPENAI_MODELS_WITHOUT_REASONING } from "./providers.js";

/** Fields that Responses lacks. A request that sets one goes over Chat Completions. */
export const CHAT_ONLY_FIELDS = [
  "stop",
  "seed",
  "frequency_penalty",
  "presence_penalty",
  "logit_bias",
  "logprobs",
  "response_format",
  "web_search_options",
];

/** About the shortest prefix that OpenAI caches. */
const CACHED_CHARACTERS = 4096;

/** OpenAI's Responses, with nothing stored at the server: the journal alone is enough to resume. */
export const RESPONSES: Protocol = {
  path: "responses",
  reader: (onText) => new ResponsesReader(onText),
  body({ messages, tools, temperature, fields, cap, format }, route) {
    const { reasoning_effort: effort, verbosity, reasoning, text, ...rest } = fields;
    return {
      prompt_cache_key: cacheKeyOf(messages),
      ...rest,
      model: route.name,
      input: messages.flatMap((message) => itemsOf(message, originOf(route))),
      store: false,
      temperature,
      max_output_tokens: cap,
      reasoning: effort ? { ...(isMap(reasoning) && reasoning), effort } : reasoning,
      text:
        format || verbosity ? { ...(isMap(text) && text), ...(verbosity && { verbosity }), format } : text,
      ...(route.quirks.stream && { stream: true }),
      ...(!OPENAI_MODELS_WITHOUT_REASONING.test(route.name) && { include: ["reasoning.encrypted_content"] }),
      ...(tools.length > 0 && {
        tools: tools.map(({ name, description, parameters }) => ({
          type: "function",
          name,
          description,
          parameters: offeredSchema(parameters),
          strict: false,
        })),
      }),
    };
  },
};

/** Requests that begin alike get the same key, which sends them to the same cache. */
function cacheKeyOf(messages: readonly Message[]): string {
  const opening = messages.slice(0, 2).map(textOf);
  return process.getBuiltinModule("node:crypto").hash("sha256", opening.join("").slice(0, CACHED_CHARACTERS));
}

function itemsOf(message: Message, origin: string): readonly object[] {
  if (message.role === "tool")
    return [{ type: "function_call_output", call_id: message.callId, output: message.text }];
  if (message.role === "assistant") return replyItems(message, origin);
  if (!hasFiles(message)) return [{ role: message.role, content: textOf(message) }];
  const content = message.parts.map((part) =>
    part.kind === "text"
      ? { type: "input_text", text: part.text }
      : { type: "input_image", image_url: part.url, detail: "auto" },
  );
  return [{ role: message.role, content }];
}

function replyItems(
  { role, text: content, calls, providerData, origin: from }: AssistantMessage,
  origin: string,
): object[] {
  const items = providerData?.["items"] as readonly ResponseOutputItem[] | undefined;
  const callItems = calls.map(({ id, name, arguments: given }) => ({
    type: "function_call",
    call_id: id,
    name,
    arguments: given,
  }));
  if (!items || from !== origin)
    return [...(content || calls.length === 0 ? [{ role, content }] : []), ...callItems];
  const answer = answerIn(items);
  return items.map((item) => {
    if (item.type === "function_call") return { ...item, ...callItems.shift() };
    return item === answer ? withText(answer, content) : item;
  });
}

/** The message that is the reply's text. Those before it are commentary. */
function answerIn(items: readonly ResponseOutputItem[]): ResponseOutputMessage | undefined {
  return items.findLast((item) => item.type === "message");
}

function withText(message: ResponseOutputMessage, text: string): ResponseOutputMessage {
  const [first] = message.content.filter((part) => part.type === "output_text");
  return { ...message, content: [{ type: "output_text", annotations: [], ...first, text }] };
}

class ResponsesReader implements Reader {
  /** From `output_item.done`, since the copies in other events may lack the encrypted reasoning. */
  private readonly items: ResponseOutputItem[] = [];
  private response: Response | undefined;

  constructor(private readonly onText: (piece: string) => void) {}

  addEvent(given: unknown): void {
    const event = given as ResponseStreamEvent;
    if (event.type === "response.output_text.delta") this.onText(event.delta);
    else if (event.type === "response.output_item.done") this.items.push(event.item);
    else if (event.type === "error") throw serverFailure(given as Value);
    else if (/^response\.(completed|incomplete|failed)$/.test(event.type) && "response" in event)
      this.addWhole(event.response);
  }

  addWhole(body: unknown): void {
    const response = body as Response;
    if (response.status === "failed") throw serverFailure(body as Value);
    if (response.status === "completed" || response.status === "incomplete") this.response = response;
  }

  result(): Outcome | undefined {
    if (!this.response) return undefined;
    const { id, model, status, usage, output, incomplete_details: cutOff } = this.response;
    const items = this.items.length > 0 ? this.items : output;
    const answer = answerIn(items);
    const parts = answer?.content ?? [];
    const calls = items
      .filter((item) => item.type === "function_call")
      .map(({ call_id, name, arguments: given }): ToolCall => ({
        id: call_id,
        name,
        arguments: given || "{}",
      }));
    // The message holds the text and the arguments already.
    const emptied = items.map((item): unknown => {
      if (item.type === "function_call") return { ...item, arguments: "" };
      return item === answer ? withText(answer, "") : item;
    });
    const text = parts.map((part) => ("text" in part ? part.text : "")).join("");
    const message = { ...assistantMessage(text, calls), providerData: { items: emptied as Value } };
    const cutReason = cutOff?.reason === "content_filter" ? "content_filter" : "length";
    return {
      message,
      finishReason: status === "incomplete" ? cutReason : calls.length > 0 ? "tool_calls" : "stop",
      refusal: parts.find((part) => part.type === "refusal")?.refusal,
      id,
      model,
      tokens: usage && {
        input: usage.input_tokens,
        output: usage.output_tokens,
        cacheRead: usage.input_tokens_details?.cached_tokens,
        cacheWrite: usage.input_tokens_details?.cache_write_tokens,
        reasoning: usage.output_tokens_details?.reasoning_tokens,
      },
    };
  }
}
