// oxlint-disable typescript/no-unsafe-type-assertion -- Servers deviate from the protocol, so every field is optional.
import type { CompletionUsage } from "openai/resources/completions";
import {
  assistantMessage,
  estimateTokens,
  isList,
  isMap,
  show,
  type ToolCall,
  type Value,
  type ValueMap,
} from "../../../core/index.js";
import type { Tokens } from "../../exchanges.js";
import { serverFailure } from "../errors.js";
import type { Decoder, Outcome } from "../protocol.js";

interface Chunk {
  id?: string;
  model?: string;
  choices?: { delta?: ValueMap; message?: ValueMap; finish_reason?: string | null; error?: Value }[];
  usage?: (Partial<CompletionUsage> & Bill & CacheWrites) | null;
}

interface CacheWrites {
  prompt_tokens_details?: { cache_write_tokens?: number };
}

/** What OpenRouter adds to the usage. */
interface Bill {
  cost?: number;
  is_byok?: boolean;
  cost_details?: { upstream_inference_cost?: number | null } | null;
}

/** Fields whose fragments are always concatenated. Any other text may be a label that each chunk repeats. */
const STREAMED_TEXT = new Set([
  "content",
  "refusal",
  "reasoning",
  "reasoning_content",
  "arguments",
  "text",
  "summary",
]);

/** The finish reasons of OpenAI and of compatible servers. Any other means that the reply is complete. */
const ENDINGS = [
  ["server-error", /^(error|abort|insufficient_system_resource)$|malformed/i],
  ["refused", /^refusal$/],
  ["filtered", /content_filter|safety|recitation|prohibited|blocklist|spii/i],
  ["truncated", /^(length|max_tokens|model_length)$/i],
] as const;

export class ChatDecoder implements Decoder {
  private message: ValueMap = {};
  private readonly calls: ValueMap[] = [];
  private finishReason: string | undefined;
  private head: Pick<Chunk, "id" | "model" | "usage"> = {};

  constructor(private readonly onText: (piece: string) => void) {}

  addEvent(event: unknown): void {
    const { id = this.head.id, model = this.head.model, usage, choices } = (event ?? {}) as Chunk;
    this.head = { id, model, usage: usage ?? this.head.usage };
    const { delta, message, finish_reason: finishReason, error } = choices?.[0] ?? {};
    if (error) throw serverFailure({ error });
    const { tool_calls: fragments, content, ...rest } = delta ?? message ?? {};
    const text = textOf(content);
    if (text) this.onText(text);
    this.message = merged(this.message, { ...rest, content: text });
    for (const fragment of isList(fragments) ? fragments.filter(isMap) : []) this.addCall(fragment);
    this.finishReason = finishReason || this.finishReason;
  }

  addWhole(body: unknown): void {
    this.addEvent(body);
    if ((body as Chunk | null)?.choices?.[0]?.message) this.finishReason ??= "stop";
  }

  counted(): Partial<Tokens> | undefined {
    if (this.calls.length === 0 && !Object.values(this.message).some(Boolean)) return undefined;
    const { role: _, content, ...others } = this.message;
    const text = [content, ...Object.values(others)].map(textOf).join("");
    return { output: estimateTokens([assistantMessage(text, this.calls.map(finished))]) };
  }

  result(): Outcome | undefined {
    const { finishReason, head } = this;
    if (finishReason === undefined) return undefined;
    const { role: _, content, refusal, extra_content: extra, ...extras } = this.message;
    const extra_content = withoutThoughtMark(extra);
    const calls = this.calls.map(finished);
    // Gemini may send the first call's signature as a delta of its own.
    if (calls[0] && extra_content)
      calls[0] = { ...calls[0], providerData: { extra_content, ...calls[0].providerData } };
    return {
      message: {
        ...assistantMessage(textOf(content), calls),
        ...withProviderData(extra_content && calls.length === 0 ? { ...extras, extra_content } : extras),
      },
      ending: ENDINGS.find(([, reasons]) => reasons.test(finishReason))?.[0] ?? "complete",
      finishReason,
      refusal: textOf(refusal) || undefined,
      tokens: tokensIn(head.usage),
      usd: dollarsIn(head.usage ?? {}),
      id: head.id,
      model: head.model,
    };
  }

  /** Fragments are keyed by `index`, but some servers leave it out or use the same one for every call. */
  private addCall(fragment: ValueMap): void {
    const { index, id, function: called } = fragment;
    const isKeyed = typeof index === "number";
    const isSignature = !isKeyed && !id && !called;
    const position = isSignature
      ? 0
      : this.calls.findLastIndex((call) => !isKeyed || call["index"] === index);
    const open = this.calls[position];
    const hasOtherId = id && open?.["id"] && id !== open["id"];
    const isNew = nameIn(fragment) && nameIn(open) && (hasOtherId || (!isKeyed && !id));
    if (!open || isNew) this.calls.push(merged({}, fragment));
    else this.calls[position] = merged(open, { ...fragment, id: open["id"] || (id ?? null) });
  }
}

/** Gemini marks the pieces of a reply that are thoughts. Sent back, the mark would make the whole answer one. */
function withoutThoughtMark(extra: Value | undefined): Value | undefined {
  if (!isMap(extra) || !isMap(extra["google"])) return extra;
  const { thought: _, ...google } = extra["google"];
  return Object.keys(google).length > 0 ? { ...extra, google } : undefined;
}

function nameIn(call: ValueMap | undefined): Value | undefined {
  return isMap(call?.["function"]) ? call["function"]["name"] : undefined;
}

function finished({ index: _index, type: _type, id, function: called, ...extras }: ValueMap): ToolCall {
  const { name, arguments: given } = isMap(called) ? called : ({} as ValueMap);
  const written = typeof given === "string" ? given.trim() : JSON.stringify(given ?? {});
  return {
    id: show(id ?? ""),
    name: show(name ?? ""),
    arguments: written || "{}",
    ...withProviderData(extras),
  };
}

function withProviderData(providerData: ValueMap): { providerData?: ValueMap } {
  return Object.keys(providerData).length > 0 ? { providerData } : {};
}

/** Adds a delta to what has come so far. */
function merged(soFar: ValueMap, delta: ValueMap): ValueMap {
  const result = { ...soFar };
  for (const [name, piece] of Object.entries(delta)) {
    const earlier = result[name];
    if (piece === null || (isList(piece) && piece.length === 0)) continue;
    if (typeof earlier === "string" && typeof piece === "string")
      result[name] = earlier === piece && !STREAMED_TEXT.has(name) ? earlier : earlier + piece;
    else if (isList(earlier) && isList(piece)) result[name] = piece.reduce(appended, earlier);
    else result[name] = isMap(earlier) && isMap(piece) ? merged(earlier, piece) : piece;
  }
  return result;
}

/** An item continues the last one if it has the same `index` and `type`, as OpenRouter's pieces of reasoning do. */
function appended(list: readonly Value[], item: Value): readonly Value[] {
  const last = list.at(-1);
  const continues =
    isMap(last) &&
    isMap(item) &&
    "index" in item &&
    last["index"] === item["index"] &&
    last["type"] === item["type"];
  return continues ? [...list.slice(0, -1), merged(last, item)] : [...list, item];
}

/** Some servers send a list of parts, with their thinking among them. */
function textOf(content: Value | undefined): string {
  if (isList(content)) return content.map((part) => (isMap(part) ? textOf(part["text"]) : "")).join("");
  return typeof content === "string" ? content : "";
}

/** With the user's own key, `cost` is only OpenRouter's fee, and the provider bills the rest. */
function dollarsIn({ cost, is_byok: hasOwnKey, cost_details: details }: Bill): number | undefined {
  if (!hasOwnKey) return cost;
  const upstream = details?.upstream_inference_cost;
  return typeof upstream === "number" ? upstream + (cost ?? 0) : undefined;
}

function tokensIn(usage: Chunk["usage"]): Tokens | undefined {
  const { prompt_tokens: input, completion_tokens: output, total_tokens: total = 0 } = usage ?? {};
  if (!input || typeof output !== "number") return undefined;
  return {
    input,
    // Gemini bills its thinking as output, but counts it only in the total.
    output: Math.max(output, total - input),
    cacheRead: usage?.prompt_tokens_details?.cached_tokens ?? undefined,
    cacheWrite: usage?.prompt_tokens_details?.cache_write_tokens ?? undefined,
    reasoning: usage?.completion_tokens_details?.reasoning_tokens ?? undefined,
  };
}
