import { estimateJsonTokens, estimateTokens, numberIn, type Usage } from "../../core/index.js";
import { BATCH_PRICE, type Model, type Target } from "../../model/model.js";
import { fieldsOf } from "../../model/kwargs.js";
import type { Call } from "./effects/handler.js";

/** `estimateTokens` suits prose, at four characters a token. Digits or encoded data can take a token for each. */
const PROMPT_MARGIN = 4;
/** The longest reply that current models write. */
export const MAX_OUTPUT = 128_000;
/** A few short replies say little about the next one, so what a step has written counts with a margin. */
const OUTPUT_MARGIN = { factor: 2, min: 4096 };

/** No model's output costs more than this many times its input. */
const OUTPUT_PRICE_RATIO = 10;

/** A call that a budget pays for. */
export interface PaidCall {
  /** The same for the calls of one step in all the iterations of a fan-out. */
  readonly group: string;
  readonly target: Target;
  readonly promptTokens: number;
  /** The request's `max_tokens`. */
  readonly cap?: number;
  readonly isBatched?: boolean;
}

export interface Cost {
  readonly calls: number;
  readonly tokens: number;
  readonly usd: number;
}

/** The largest of each figure among the calls of one group. */
interface Peaks {
  readonly input: number;
  readonly output: number;
  readonly usd: number;
  readonly usdPerToken: number;
}

/** As much of a call as its cost depends on. */
export interface ModelCall extends Pick<Call<"model">, "effect" | "batch"> {
  readonly context: Pick<Call["context"], "stepPattern">;
  readonly attachedTokens?: number;
}

export function modelCallOf(
  { effect: { request }, context, batch, attachedTokens = 0 }: ModelCall,
  scope: string,
): PaidCall {
  return {
    group: `${scope} ${context.stepPattern} ${request.model}`,
    target: request,
    isBatched: batch !== undefined,
    promptTokens:
      attachedTokens +
      estimateTokens(request.messages) +
      estimateJsonTokens([...request.tools, request.format ?? {}]),
    cap: numberIn(fieldsOf(request).cap ?? null),
  };
}

export function toolCallOf(
  { effect: { request }, context }: Call<"tool">,
  target: Target,
  scope: string,
): PaidCall {
  return {
    group: `${scope} ${context.stepPattern} ${request.name} ${target.model}`,
    target,
    promptTokens: estimateJsonTokens([request.arguments]),
  };
}

/** The maximum cost of a call, from its prompt and from its cap or the earlier calls of its step. */
export class Estimates {
  private readonly peaks = new Map<string, Peaks>();

  constructor(private readonly model: Model) {}

  of({ group, target, promptTokens, cap, isBatched }: PaidCall, needsPrice: boolean): Cost {
    const seen = this.peaks.get(group);
    const uncapped = seen
      ? Math.max(OUTPUT_MARGIN.min, seen.output * OUTPUT_MARGIN.factor)
      : Math.min(MAX_OUTPUT, this.model.contextWindow(target.model));
    // A server may add to the prompt, and may not count reasoning against the cap.
    const input = Math.max(promptTokens * PROMPT_MARGIN, seen?.input ?? 0);
    const output = Math.max(cap ?? uncapped, seen?.output ?? 0);
    const tokens = input + output;
    if (!needsPrice) return { calls: 1, tokens, usd: 0 };
    // A reseller has no listed price, and says in each reply what it charged.
    const usd =
      this.model.priceOf?.(target, { input, output }) ??
      (input + output * OUTPUT_PRICE_RATIO) * (seen?.usdPerToken ?? Infinity);
    return { calls: 1, tokens, usd: Math.max(isBatched ? usd * BATCH_PRICE : usd, seen?.usd ?? 0) };
  }

  longestReply({ group }: PaidCall): number | undefined {
    return this.peaks.get(group)?.output;
  }

  note({ group }: PaidCall, { inputTokens, outputTokens, usd = 0 }: Usage): void {
    const seen = this.peaks.get(group);
    this.peaks.set(group, {
      input: Math.max(inputTokens, seen?.input ?? 0),
      output: Math.max(outputTokens, seen?.output ?? 0),
      usd: Math.max(usd, seen?.usd ?? 0),
      usdPerToken: Math.max(usd / Math.max(1, inputTokens + outputTokens), seen?.usdPerToken ?? 0),
    });
  }
}
