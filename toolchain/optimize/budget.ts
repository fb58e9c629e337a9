import type { Budget } from "../../runtime/core/index.js";
import { addCall, addSpend, NO_SPEND, type Spend } from "../../runtime/journal/history.js";
import type { DataItem } from "../eval/data/index.js";
import { sum } from "../eval/report/statistics.js";
import { meanSpendOf, type Candidate } from "./candidate.js";
import type { Replies } from "./replies.js";

/** The held-out items may cost more than those seen so far. */
const MARGIN = 1.1;

const AMOUNTS = {
  calls: ({ calls }: Spend) => calls,
  tokens: ({ inputTokens, outputTokens }: Spend) => inputTokens + outputTokens,
  usd: ({ usd = 0 }: Spend) => usd,
};

/**
 * Plans the search so that the budget still covers the held-out test. It counts each distinct request that the search has
 * used, whichever command paid for it, so a resumed search decides as the first one did.
 */
export class Ledger {
  spend: Spend = NO_SPEND;
  private readonly keys = new Set<string>();

  constructor(
    private readonly budget: Budget,
    private readonly original: Candidate,
    private readonly testSize: number,
  ) {}

  /** `usage` is that of the whole run, and `calls` are its calls to models. A run that is not the search's own is free. */
  add(usage: Spend, calls: ReturnType<Replies["callsIn"]>, isFree: boolean = false): void {
    const repeated = calls.filter(({ key }) => this.keys.size === this.keys.add(key).size);
    const own = repeated.reduce((left, { entry }) => addCall(left, entry.result.usage, -1), usage);
    if (!isFree) this.spend = addSpend(this.spend, own);
  }

  /** Whether the candidates can be scored on the items `times` over, `more` be spent, and any of them then be tested. */
  covers(
    candidates: readonly Candidate[],
    items: readonly DataItem[],
    times: number = 1,
    more: readonly Spend[] = [],
  ): boolean {
    return (["calls", "tokens", "usd"] as const).every((amount) => {
      const costOf = (candidate: Candidate): number => AMOUNTS[amount](this.costOfTrial(candidate));
      const planned = candidates.map(
        (each) => costOf(each) * items.filter((item) => !each.trials.has(item)).length,
      );
      const test = this.testSize * (costOf(this.original) + Math.max(...candidates.map(costOf)));
      const needed = sum([this.spend, ...more].map(AMOUNTS[amount])) + times * sum(planned) + MARGIN * test;
      return needed <= (this.budget[amount] ?? Infinity);
    });
  }

  /** Until a candidate has run, it is taken to cost what the original does. */
  costOfTrial(candidate: Candidate): Spend {
    const { trials } = candidate.trials.size > 0 ? candidate : this.original;
    return meanSpendOf([...trials.values()].map(({ usage, judgeUsage }) => addSpend(usage, judgeUsage)));
  }
}
