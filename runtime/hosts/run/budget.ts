import {
  Interruption,
  messageOf,
  modelsIn,
  Paused,
  withinTime,
  type Budget,
  type ModelReply,
  type ModelRequest,
  type ToolResult,
  type Usage,
} from "../../core/index.js";
import { addCall, type Spend } from "../../journal/history.js";
import type { Model, Target } from "../../model/model.js";
import { estimatedTokens } from "../../model/reply.js";
import { counted } from "../figures.js";
import type { Clock } from "./clock.js";
import type { Call } from "./effects/handler.js";
import { Estimates, modelCallOf, toolCallOf, type Cost, type ModelCall, type PaidCall } from "./estimates.js";

const AMOUNTS = ["calls", "tokens", "usd"] as const;
export type BilledCall<T> = (signal: AbortSignal | undefined) => Promise<T>;

/** How a call in a provider's batch is admitted. */
export interface Batching {
  /** An earlier process has sent it, so it is paid for, whatever is left of the budget. */
  readonly wasSent: boolean;
  /** Resolves once the other calls that are ready have come to the account too. */
  gather(account: Account): Promise<void>;
  /** Caps the call's output to suit its share of what is left, and returns the call as it will be sent. */
  fit(call: PaidCall, account: Account): PaidCall;
}

export class BudgetSpent extends Paused {
  constructor(
    readonly limit: keyof Budget,
    allowed: number,
    used: number,
  ) {
    const show = (amount: number): string =>
      limit === "usd"
        ? `$${Number(amount.toPrecision(4))}`
        : limit === "time"
          ? `${Number(amount.toFixed(1))} s`
          : counted(Number(amount.toFixed(1)), limit.slice(0, -1));
    super(`the budget of ${show(allowed)} is spent: the run has used ${show(used)}`);
  }
}

/** One account for all the branches of a run. */
export class Account {
  readonly estimates: Estimates;
  /** What each call in flight can cost. */
  private readonly reserved = new Set<Cost>();
  /** Their sum, until one ends. Thousands of calls may wait for those of one batch. */
  private reservedInAll: Partial<Record<keyof Cost, number>> = {};
  private waiting: (() => void)[] = [];
  /** Set once a batch outlasts this process. Its calls keep what they have reserved, so none can wait for that. */
  private pause: Paused | undefined;

  constructor(
    readonly budget: Budget,
    public spend: Spend,
    private readonly clock: Clock,
    private readonly model: Model,
    private readonly isScripted: boolean,
  ) {
    this.estimates = new Estimates(model);
  }

  /** `scope` tells apart the programs that share an account, since their steps have the same ids. */
  async pay(
    call: ModelCall,
    outer: AbortSignal | undefined,
    ask: BilledCall<ModelReply>,
    scope: string = "",
  ): Promise<ModelReply> {
    const { request } = call.effect;
    checkPrice(this.budget, this.model, request);
    const paid = this.countsCost ? modelCallOf(call, scope) : undefined;
    return await this.admit(
      paid,
      outer,
      async (signal) => {
        const reply = await ask(signal);
        return { ...reply, usage: this.charge(paid, reply.usage ?? this.estimate(request, reply)) };
      },
      call.batch,
    );
  }

  /** For a tool that asks a model. A result with no usage means that it made no request. */
  async payForTool(
    call: Call<"tool">,
    target: Target,
    outer: AbortSignal | undefined,
    run: BilledCall<ToolResult>,
    scope: string = "",
  ): Promise<ToolResult> {
    try {
      checkPrice(this.budget, this.model, target);
    } catch (error) {
      // A model may have chosen the name, and can choose another.
      return { error: messageOf(error) };
    }
    const paid = this.countsCost ? toolCallOf(call, target, scope) : undefined;
    return await this.admit(paid, outer, async (signal) => {
      const result = await run(signal);
      if (result.usage) this.charge(paid, result.usage);
      return result;
    });
  }

  checkTime(): void {
    if (this.clock.now() >= (this.budget.time ?? Infinity) * 1000) throw this.outOfTime();
  }

  private get countsCost(): boolean {
    return this.budget.tokens !== undefined || this.budget.usd !== undefined;
  }

  /** A call starts only if those in flight cannot use up the budget, so only the last one to start can exceed it. */
  private async admit<T>(
    call: PaidCall | undefined,
    outer: AbortSignal | undefined,
    make: BilledCall<T>,
    batch?: Call["batch"],
  ): Promise<T> {
    if (!batch?.wasSent)
      for (;;) {
        if (call && batch) await batch.gather(this);
        if (this.hasRoom()) break;
        if (this.pause) throw this.pause;
        await new Promise<void>((resolve) => this.waiting.push(resolve));
      }
    const sent = call && (batch?.fit(call, this) ?? call);
    const cost = sent
      ? this.estimates.of(sent, this.budget.usd !== undefined)
      : { calls: 1, tokens: 0, usd: 0 };
    this.reserved.add(cost);
    for (const amount of AMOUNTS)
      if (this.reservedInAll[amount] !== undefined) this.reservedInAll[amount] += cost[amount];
    try {
      const left = (this.budget.time ?? Infinity) - this.clock.now() / 1000;
      return await withinTime(left, () => this.outOfTime(), outer, make);
    } catch (error) {
      if (batch && error instanceof Paused) {
        this.pause = error;
        this.reserved.add({ ...cost });
      }
      throw error;
    } finally {
      this.reserved.delete(cost);
      this.reservedInAll = {};
      for (const wake of this.waiting.splice(0)) wake();
    }
  }

  private charge(call: PaidCall | undefined, usage: Usage | undefined): Usage | undefined {
    this.spend = addCall(this.spend, usage);
    if (call && usage) this.estimates.note(call, usage);
    return usage;
  }

  private hasRoom(): boolean {
    this.checkTime();
    if (this.budget.usd !== undefined && this.spend.usd === undefined)
      throw new Interruption(
        "the budget in dollars cannot be enforced, since the cost of a call in this run is unknown",
      );
    const used = amountsOf(this.spend);
    for (const amount of AMOUNTS) {
      const limit = this.budget[amount] ?? Infinity;
      if (used[amount] >= limit) throw new BudgetSpent(amount, limit, used[amount]);
    }
    return AMOUNTS.every((amount) => this.left(amount) > 0);
  }

  /** What the calls in flight are sure to leave. */
  left(amount: keyof Cost): number {
    const limit = this.budget[amount];
    if (limit === undefined) return Infinity;
    this.reservedInAll[amount] ??= [...this.reserved].reduce((sum, cost) => sum + cost[amount], 0);
    return limit - (amountsOf(this.spend)[amount] + this.reservedInAll[amount]);
  }

  private outOfTime(): BudgetSpent {
    const { time = 0 } = this.budget;
    this.clock.advanceTo(time * 1000);
    return new BudgetSpent("time", time, this.clock.now() / 1000);
  }

  /** A server that reports no usage must not bypass a budget of tokens. Scripted replies cost nothing. */
  private estimate(request: ModelRequest, { message }: ModelReply): Usage | undefined {
    if (this.budget.tokens === undefined && !this.isScripted) return undefined;
    const { input, output } = estimatedTokens(request, message);
    return { inputTokens: input, outputTokens: output, usd: this.isScripted ? 0 : undefined };
  }
}

export function checkPrice({ usd }: Budget, model: Model, target: Target): void {
  if (usd === undefined) return;
  const unpriced = modelsIn(target.model).find((name) => !model.hasPrice({ ...target, model: name }));
  if (unpriced !== undefined)
    throw new Interruption(
      `the price of ${unpriced} is unknown, so a budget in dollars cannot be kept. Limit tokens or calls instead`,
    );
}

function amountsOf({ calls, inputTokens, outputTokens, usd = 0 }: Spend): Cost {
  // Sums of prices gather rounding errors, which must not allow one more call.
  return { calls, tokens: inputTokens + outputTokens, usd: Number(usd.toFixed(10)) };
}
