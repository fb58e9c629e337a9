import {
  estimateJsonTokens,
  estimateTokens,
  type AssistantMessage,
  type ModelRequest,
  type Value,
} from "../core/index.js";
import type { Tokens } from "./exchanges.js";
import type { Outcome } from "./protocol.js";

/** Finish reasons by which a server says, inside a 200, that it broke down. */
export const BREAKDOWNS = /^(error|abort|insufficient_system_resource)$|malformed/i;
const TRUNCATIONS = /^(length|max_tokens|model_length)$/i;
const FILTERS = /content_filter|safety|recitation|prohibited/i;
/** No server's window is smaller than this, so a smaller count says nothing about a cut. */
const SMALLEST_WINDOW = 512;

/** Why a finished reply is not a value, if it is not. */
export function flawIn(
  { message, finishReason, refusal, tokens }: Outcome,
  cap: Value | undefined,
): string | undefined {
  if (refusal !== undefined || finishReason === "refusal")
    return `the model refused${refusal ? `: ${refusal}` : ""}`;
  if (FILTERS.test(finishReason)) return "the provider's content filter stopped the reply";
  // vLLM says `tool_calls` of a call that the cap has cut in half.
  const isAtCap = message.calls.length > 0 && tokens && tokens.output >= Number(cap ?? Infinity);
  if (!isAtCap && !TRUNCATIONS.test(finishReason)) return undefined;
  const limit = typeof cap === "number" ? `the cap of ${cap} tokens` : "the model's limit";
  return `the reply was truncated at ${limit}. Set a higher max_tokens in model_kwargs, or ask for less`;
}

/** The message to journal: each call has an id of its own, and fields beyond the standard have an origin. */
export function keptMessage(message: AssistantMessage, position: number, origin: string): AssistantMessage {
  const calls = message.calls.map((call, index, all) =>
    call.id && all.findIndex(({ id }) => id === call.id) === index
      ? call
      : { ...call, id: `call_${position}_${index}` },
  );
  const hasProviderData = [message, ...calls].some(({ providerData }) => providerData);
  return { ...message, calls, ...(hasProviderData && { origin }) };
}

/** For a server that reports no usage, since a budget must not take that for zero. */
export function estimatedTokens({ messages, tools }: ModelRequest, reply: AssistantMessage): Tokens {
  return { input: estimateTokens(messages) + estimateJsonTokens(tools), output: estimateTokens([reply]) };
}

/**
 * Ollama may cut a prompt that is too long and answer as if nothing had happened. Another server may just leave cached
 * tokens out of its count, so there the count must also be the size of a window for the cut to be certain.
 */
export function promptCutIn(
  { messages }: ModelRequest,
  { input }: Tokens,
  cutsPrompts: boolean,
): { message: string; isCertain: boolean } | undefined {
  if (input < SMALLEST_WINDOW) return undefined;
  const sent = estimateTokens(messages);
  const fillsWindow = Math.abs(input - 2 ** Math.round(Math.log2(input))) <= 4 && input > 2000;
  if (input >= sent * (fillsWindow ? 0.75 : 0.5)) return undefined;
  return {
    message: `the server read only ${input} tokens of a prompt of about ${sent}. Raise its context length`,
    isCertain: fillsWindow || cutsPrompts,
  };
}
