import type { Route } from "../../../model/route.js";
import { MAX_OUTPUT, type Batching, type Cost, type Estimates, type PaidCall } from "../estimates.js";

/** Before a step's first reply. Few replies are longer, and most models allow it. */
const FIRST_CAP = 16_384;
const MIN_CAP = 256;
/** What a provider may add to a prompt, until a reply shows it. It is counted with the prompt's margin. */
const ADDED_TOKENS = 250;

/**
 * Keeps one try at a batched call within its share of a budget. No reply of a batch can be stopped, so the request is
 * sent with a cap on its output, which is no part of its hash.
 */
export class OutputCap implements Batching {
  constructor(
    readonly wasSent: boolean,
    readonly gather: () => Promise<void>,
    /** Absent if the request goes as it was written. */
    public tokens: number | undefined,
    /** A lower cap has cut the reply. It is infinite if the provider has refused one. */
    private readonly least: number,
  ) {}

  fit(given: PaidCall, share: Cost, estimates: Estimates): PaidCall {
    const longest = estimates.longestReply(given);
    const call =
      longest === undefined ? { ...given, promptTokens: given.promptTokens + ADDED_TOKENS } : given;
    const written = call.cap ?? MAX_OUTPUT;
    if (!this.wasSent) {
      const least = Math.max(this.least, longest === undefined ? FIRST_CAP : 2 * longest, MIN_CAP);
      const affordable = outputWithin(share, (cap) => estimates.of({ ...call, cap }, share.usd < Infinity));
      const cap = Math.max(least, Math.min(affordable, FIRST_CAP));
      if (Math.max(cap, affordable) < written) this.tokens = Math.min(cap, this.tokens ?? cap);
    }
    return { ...call, cap: this.tokens ?? written };
  }

  /** The encoded request is capped, since `max_tokens` in `model_kwargs` also sets how long a model thinks. */
  apply(body: object, { quirks }: Route): object {
    if (this.tokens === undefined) return body;
    const fields = { chat: quirks.tokenCap, responses: "max_output_tokens", messages: "max_tokens" };
    const field = fields[quirks.protocol];
    return { ...body, [field]: Math.min(this.tokens, Number(Reflect.get(body, field) ?? Infinity)) };
  }
}

/** The longest reply that costs no more than `share`. */
function outputWithin(share: Cost, costWith: (cap: number) => Cost): number {
  let [low, high] = [0, MAX_OUTPUT];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    const { tokens, usd } = costWith(middle);
    if (tokens <= share.tokens && usd <= share.usd) low = middle;
    else high = middle - 1;
  }
  return low;
}
