import pLimit, { type LimitFunction } from "p-limit";
import {
  DEFAULTS,
  Interruption,
  messageOf,
  Paused,
  type ModelReply,
  type ToolResult,
} from "../../core/index.js";
import type { Env } from "../../files/env.js";
import { importInstalled } from "../../files/installed.js";
import type { Attachments, Model } from "../../model/model.js";
import { modelAskedBy } from "../../tools/paid.js";
import type { Toolbox } from "../../tools/toolbox.js";
import { attachmentsIn } from "./attachments.js";
import type { BilledCall } from "./budget.js";
import type { Call, RunState } from "./effects/handler.js";
import type { Written } from "./log.js";
import { branchOf } from "./positions.js";
import type { BatchedCalls } from "./provider-batches/index.js";

/** Makes real calls. Those that ask a model stay within the run's budget and its limit on concurrency. */
export class PaidCalls {
  readonly limit: LimitFunction;
  private batches: Promise<BatchedCalls> | undefined;
  /** A batch may be out that no call waits for, which the budget has to count before any new call. */
  private hasSent: boolean;

  constructor(
    private readonly run: RunState,
    readonly model: Model,
    private readonly env: Env,
  ) {
    this.limit = pLimit(run.options.concurrency ?? DEFAULTS.concurrency);
    this.hasSent = run.recall.history.entries.some(({ kind }) => kind === "batch");
  }

  /** Journals the reply before the next queued call can start. */
  askModel(call: Call<"model">): Promise<Written<ModelReply>> {
    return (call.context.config.batch ?? this.hasSent) && this.model.checkBatch
      ? this.askInBatch(call)
      : this.askAtOnce(call);
  }

  /** For a run that is done, whose batches may hold calls that it did not need. */
  async finish(signal: AbortSignal): Promise<void> {
    if (this.hasSent) await (await this.joinBatches()).finish(signal);
  }

  private askAtOnce(call: Call<"model">): Promise<Written<ModelReply>> {
    const { account, clock, drain, files, log, options, reporter } = this.run;
    const { effect, context } = call;
    const { request, step } = effect;
    let start = 0;
    let attachments: Attachments | undefined;
    const ask: BilledCall<ModelReply> = async (signal) => {
      const ready = log.sync().then(() => {
        context.throwIfCancelled();
        start = clock.now();
      });
      // The request is built during the flush, if the model can hold it back until the end of that.
      if (this.model.awaitsReady) ready.catch(() => {});
      else await ready;
      const watcher = options.watchReply?.(effect);
      const reply = await this.model.ask(effect, signal, {
        ready,
        attachments,
        onText(piece) {
          reporter.emit({ kind: "text", step, piece });
          watcher?.add(piece);
        },
        onRestart: () => watcher?.restart(),
        onWarning: (message) => reporter.warn(step.id, message),
      });
      if (reply.message.calls.length > 0) watcher?.restart();
      else watcher?.end(reply.message.text);
      return reply;
    };
    return this.limit(async () => {
      // Only the calls in flight hold content, and a bad file fails before anything is paid.
      if (!globalThis.SPEXC_NO_ATTACHMENTS && files) attachments = await attachmentsIn(request, files);
      const billed = attachments ? { ...call, attachedTokens: attachments.tokens } : call;
      const result = await account.pay(billed, context.signal, (signal) => {
        context.throwIfCancelled();
        return drain.call(() =>
          clock.during("working", () => options.sharedAccount?.pay(billed, signal, ask) ?? ask(signal)),
        );
      });
      return this.record(call, result, start);
    });
  }

  /** Also for a call that an earlier process may have put in a batch. The limit on concurrency applies only to reading its files. */
  private async askInBatch(call: Call<"model">): Promise<Written<ModelReply>> {
    const { clock, files, scheduler } = this.run;
    const start = clock.now();
    const batches = await this.joinBatches();
    const read = async (): Promise<Attachments | undefined> =>
      !globalThis.SPEXC_NO_ATTACHMENTS && files
        ? await scheduler.run(() => this.limit(attachmentsIn, call.effect.request, files))
        : undefined;
    return batches.pay(
      call,
      read,
      (reply) => this.record(call, reply, start),
      () => this.askAtOnce(call),
    );
  }

  private afterSent<T>(pay: () => Promise<T>): Promise<T> {
    return this.hasSent
      ? this.joinBatches()
          .then((batches) => batches.countSent())
          .then(pay)
      : pay();
  }

  private joinBatches(): Promise<BatchedCalls> {
    return this.run.scheduler.run(() => (this.batches ??= this.openBatches()));
  }

  private async openBatches(): Promise<BatchedCalls> {
    this.hasSent = true;
    const { BatchedCalls } = await (
      globalThis.SPEXC_NO_PROVIDER_BATCHES
        ? importInstalled<typeof import("./provider-batches/index.js")>("provider-batches")
        : import("./provider-batches/index.js")
    ).catch((error: unknown) => {
      throw new Interruption(`no batch can be sent, since ${messageOf(error)}`);
    });
    return new BatchedCalls(this.run, this.model, this.env, (message) => new Paused(message));
  }

  private record({ effect, subject }: Call<"model">, result: ModelReply, start: number): Written<ModelReply> {
    const { account, clock, log, reporter } = this.run;
    const { request, step } = effect;
    const ms = Math.round(clock.now() - start);
    const line = log.append({ kind: "model", ...subject, name: step.name, ms, request, result });
    // The flush runs while the program works out its next request. A tool call writes its own line first.
    if (result.message.calls.length === 0) log.sync().catch(() => {});
    reporter.emit({ kind: "spend", spend: account.spend, usage: result.usage });
    return { result, line };
  }

  /** A tool that asks no model is called at once. One that does is safe to repeat, so the budget may pause it. */
  callTool(call: Call<"tool">, toolbox: Pick<Toolbox, "call">): Promise<ToolResult> {
    const { account, clock, options, reporter, setup } = this.run;
    const { effect, context } = call;
    const { request, step } = effect;
    const { model } = setup.overrides;
    const caller = {
      step,
      branch: branchOf(step.id, context.stepPattern),
      fullOutput: context.purpose === "program",
      modelOverride: model ? { model, apiBase: context.config.apiBase } : undefined,
    };
    const make: BilledCall<ToolResult> = (signal) =>
      clock.during("working", () => toolbox.call(request, signal, caller));
    const target = !globalThis.SPEXC_NO_TOOLS && modelAskedBy(request, this.env, caller.modelOverride);
    // In a batch, no loop limits how many iterations run.
    if (!target) return context.config.batch ? this.limit(make, context.signal) : make(context.signal);
    const pay = async (): Promise<ToolResult> => {
      const result = await account.payForTool(call, target, context.signal, (signal) => {
        context.throwIfCancelled();
        return options.sharedAccount?.payForTool(call, target, signal, make) ?? make(signal);
      });
      reporter.emit({ kind: "spend", spend: account.spend, usage: result.usage });
      return result;
    };
    return this.afterSent(() => this.limit(pay));
  }
}
