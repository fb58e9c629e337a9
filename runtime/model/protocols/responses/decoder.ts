// oxlint-disable typescript/no-unsafe-type-assertion -- The events are JSON from a server, read by OpenAI's own types.
import type {
  Response,
  ResponseOutputItem,
  ResponseOutputMessage,
  ResponseStreamEvent,
} from "openai/resources/responses/responses";
import { assistantMessage, estimateTokens, type ToolCall, type Value } from "../../../core/index.js";
import type { Tokens } from "../../exchanges.js";
import { serverFailure } from "../errors.js";
import type { Decoder, Outcome } from "../protocol.js";

export class ResponsesDecoder implements Decoder {
  /** From `output_item.done`, since the copies in other events may lack the encrypted reasoning. */
  private readonly items: ResponseOutputItem[] = [];
  private response: Response | undefined;
  /** The text, reasoning and arguments so far. It is absent until the first item begins. */
  private written: string | undefined;

  constructor(private readonly onText: (piece: string) => void) {}

  addEvent(given: unknown): void {
    const event = given as ResponseStreamEvent;
    if (event.type === "response.output_item.added") this.written ??= "";
    if ("delta" in event) this.written = (this.written ?? "") + event.delta;
    if (event.type === "response.output_text.delta") this.onText(event.delta);
    else if (event.type === "response.output_item.done") this.items.push(event.item);
    else if (event.type === "error") throw serverFailure(given as Value);
    else if (/^response\.(completed|incomplete|failed)$/.test(event.type) && "response" in event)
      this.addWhole(event.response);
  }

  /** The first events come before the prompt has been read. */
  hasBegun(event: unknown): boolean {
    return !/^response\.(created|queued|in_progress)$/.test((event as ResponseStreamEvent).type);
  }

  addWhole(body: unknown): void {
    const response = body as Response;
    if (response.status === "failed") throw serverFailure(body as Value);
    if (response.status === "completed" || response.status === "incomplete") this.response = response;
  }

  counted(): Partial<Tokens> | undefined {
    return this.written === undefined
      ? undefined
      : { output: estimateTokens([assistantMessage(this.written)]) };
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
    const isFiltered = cutOff?.reason === "content_filter";
    const [ending, finishReason] =
      status === "completed"
        ? (["complete", calls.length > 0 ? "tool_calls" : "stop"] as const)
        : isFiltered
          ? (["filtered", "content_filter"] as const)
          : (["truncated", "length"] as const);
    const cache: { cached_tokens?: number; cache_write_tokens?: number } = usage?.input_tokens_details ?? {};
    return {
      message,
      ending,
      finishReason,
      refusal: parts.find((part) => part.type === "refusal")?.refusal,
      id,
      model,
      tokens: usage && {
        input: usage.input_tokens,
        output: usage.output_tokens,
        cacheRead: cache.cached_tokens,
        cacheWrite: cache.cache_write_tokens,
        reasoning: usage.output_tokens_details?.reasoning_tokens,
      },
    };
  }
}

/** The message that is the reply's text. Those before it are commentary. */
export function answerIn(items: readonly ResponseOutputItem[]): ResponseOutputMessage | undefined {
  return items.findLast((item) => item.type === "message");
}

export function withText(message: ResponseOutputMessage, text: string): ResponseOutputMessage {
  const [first] = message.content.filter((part) => part.type === "output_text");
  return { ...message, content: [{ type: "output_text", annotations: [], ...first, text }] };
}
