import { obtain } from "../../../core/index.js";
import type { Route } from "../../../model/route.js";
import type { Account, Batching } from "../budget.js";
import { MAX_OUTPUT, type Cost, type PaidCall } from "../estimates.js";
import type { Settling } from "./settling.js";

/** Before a step's first reply. Few replies are longer, and most models allow it. */
const FIRST_CAP = 16_384;
const MIN_CAP = 256;
/** What a provider may add to a prompt, until a reply shows it. It is counted with the prompt's margin. */
const ADDED_TOKENS = 250;

/** The calls that are ready together and that an account has not admitted yet. They share what it has left. */
const SHARING = new WeakMap<Promise<void>, Map<Account, { count: number }>>();

/**
 * Keeps one try at a batched call within its share of a budget. No reply of a batch can be stopped, so the request is
 * sent with a cap on its output, which is no part of its hash.
 */
export class OutputCap implements Batching {
  private sharing = { count: 1 };

  constructor(
    readonly wasSent: boolean,
    private readonly settling: Settling,
    /** Absent if the request goes as it was written. */
    public tokens: number | undefined,
    /** A lower cap has cut the reply. It is infinite if the provider has refused one. */
    private readonly least: number,
  ) {}

  gather(account: Account): Promise<void> {
    const gathered = this.settling.gather();
    const byAccount = obtain(SHARING, gathered, () => new Map<Account, { count: number }>());
    this.sharing = obtain(byAccount, account, () => ({ count: 0 }));
    this.sharing.count += 1;
    return gathered;
  }

  fit(given: PaidCall, account: Account): PaidCall {
    const { estimates } = account;
    const longest = estimates.longestReply(given);
    const call =
      longest === undefined ? { ...given, promptTokens: given.promptTokens + ADDED_TOKENS } : given;
    const written = call.cap ?? MAX_OUTPUT;
    if (!this.wasSent) {
      const least = Math.max(this.least, longest === undefined ? FIRST_CAP : 2 * longest, MIN_CAP);
      const calls = this.sharing.count--;
      const share = { calls: 1, tokens: account.left("tokens") / calls, usd: account.left("usd") / calls };
      const affordable = outputWithin(share, (cap) => estimates.of({ ...call, cap }, share.usd < Infinity));
      const cap = Math.max(least, Math.min(affordable, FIRST_CAP));
      if (Math.max(cap, affordable) < written) this.tokens = Math.min(cap, this.tokens ?? cap);
    }
    return { ...call, cap: this.tokens ?? written };
  }

  /**
   * The encoded request is capped, since `max_tokens` in `model_kwargs` also sets how long a model thinks. Gives nothing
   * if the request's own cap is as low.
   */
  apply(body: object, { quirks }: Route): object | undefined {
    const fields = { chat: quirks.tokenCap, responses: "max_output_tokens", messages: "max_tokens" };
    const field = fields[quirks.protocol];
    const isLower = (this.tokens ?? Infinity) < Number(Reflect.get(body, field) ?? Infinity);
    return isLower ? { ...body, [field]: this.tokens } : undefined;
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
