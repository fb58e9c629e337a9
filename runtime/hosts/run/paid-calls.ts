import pLimit, { type LimitFunction } from "p-limit";
import type { Effect, ModelReply, RunEvent, ToolResult } from "../../core/index.js";
import type { Env } from "../../files/env.js";
import type { Subject } from "../../journal/entries.js";
import type { Model } from "../../model/model.js";
import { modelAskedBy } from "../../tools/paid.js";
import type { Account, Purchase } from "./budget.js";
import type { Clock } from "./clock.js";
import type { Log, Written } from "./log.js";
import type { HostEvent, RunOptions } from "./options.js";

export interface PaidCallParts {
  readonly options: Pick<RunOptions, "sharedAccount">;
  readonly account: Account;
  readonly concurrency: number;
  readonly model: Model;
  readonly env: Env;
  readonly log: Log;
  readonly clock: Clock;
  readonly emit: (event: HostEvent) => void;
  readonly report: (event: RunEvent) => void;
}

/** Makes the calls that ask a model, within the run's budget and its limit on concurrency. */
export class PaidCalls {
  private readonly limit: LimitFunction;

  constructor(private readonly parts: PaidCallParts) {
    this.limit = pLimit(parts.concurrency);
  }

  askModel(
    effect: Effect<"model">,
    subject: Subject,
    outer: AbortSignal | undefined,
  ): Promise<Written<ModelReply>> {
    const { account, model, log, clock, emit, report } = this.parts;
    const { request, step } = effect;
    const listener = {
      onText: (piece: string) => emit({ kind: "text", step, piece }),
      onWarning: (message: string) => report({ kind: "warning", stepId: step.id, message }),
    };
    return this.limit(async () => {
      await log.sync();
      let start = 0;
      const result = await account.pay(effect, outer, (signal) => {
        effect.checkWanted?.();
        start = clock.now();
        return clock.during("working", () => model.ask(effect, signal, listener));
      });
      const ms = Math.round(clock.now() - start);
      const line = log.append({ kind: "model", ...subject, name: step.name, ms, request, result });
      emit({ kind: "spend", spend: account.spend });
      return { result, line };
    });
  }

  /** A tool that asks no model is called at once. One that does is safe to repeat, so a pause leaves no doubt. */
  callTool(
    effect: Effect<"tool">,
    outer: AbortSignal | undefined,
    call: Purchase<ToolResult>,
  ): Promise<ToolResult> {
    const { account, env, options, emit } = this.parts;
    const target = modelAskedBy(effect.request, env);
    if (!target) return call(outer);
    return this.limit(async () => {
      const result = await account.payForTool(effect, target, outer, (signal) => {
        effect.checkWanted?.();
        return options.sharedAccount?.payForTool(effect, target, signal, call) ?? call(signal);
      });
      emit({ kind: "spend", spend: account.spend });
      return result;
    });
  }
}
