import { hash } from "node:crypto";
import pLimit from "p-limit";
import type { Effect, ModelReply, StepInfo } from "../../../core/index.js";
import { formerKeysIn, marking } from "../../../journal/format-1.js";
import { RequestHasher } from "../../../journal/hash.js";
import type { Model, ReplyListener } from "../../../model/model.js";
import type { Toolbox } from "../../../tools/toolbox.js";
import type { HomeCall } from "../protocol.js";
import type { Confinement } from "./commands/confinement.js";
import { CommandSender } from "./commands/sender.js";
import { Dispatcher, labelOf } from "./dispatcher.js";
import { MOST_PENDING } from "./fan-outs.js";
import { RequestSender } from "./model-calls.js";
import type { CallParts } from "./parts.js";
import { Series } from "./series.js";

/** Gives the journaled host a model and a toolbox whose calls are activities. */
export class Calls {
  readonly dispatcher: Dispatcher;
  private readonly limit = pLimit(MOST_PENDING);
  private readonly series = new Series();
  private readonly hasher: RequestHasher;
  private readonly requests: RequestSender;
  private count = 0;

  constructor(private readonly parts: CallParts) {
    this.dispatcher = new Dispatcher(parts, this.series);
    // A reply that a worker of spexc 0.1.0 left in the store is found under this hash too.
    const { env, keys } = parts.parcels.secrets;
    this.hasher = new RequestHasher({
      forHash: (effect) => effect,
      mark: marking(formerKeysIn(env, [...keys]), env),
    });
    this.requests = new RequestSender(parts.parcels);
  }

  model(model: Model): Model {
    return {
      ...model,
      ask: (effect, signal, listener) =>
        this.limit(() =>
          this.isQuickChain(effect.step)
            ? this.atHome("series", effect.step, effect.request.model, signal, (own) =>
                model.ask(effect, own, listener),
              )
            : this.anywhere(effect, signal, listener),
        ),
    };
  }

  /** But for a large fan-out's commands, tools run at the home, which has the workspace, the terminal and the open pages. */
  toolbox(home: Confinement): Toolbox {
    const { toolbox } = home;
    const commands = new CommandSender(this.parts, this.dispatcher, home);
    return {
      checkReady: (names) => toolbox.checkReady(names),
      list: home.list,
      close: () => toolbox.close(),
      call: (request, signal, caller) =>
        this.limit(
          async () =>
            (await commands.offer(request, caller, signal)) ??
            (await this.atHome(
              this.isQuickChain(caller.step) ? "series" : "tool",
              caller.step,
              request.name,
              signal,
              (own) => home.call(request, own, caller),
            )),
        ),
    };
  }

  private isQuickChain(step: StepInfo): boolean {
    return this.limit.activeCount === 1 && this.series.isWorthwhile && !this.dispatcher.isInBranch(step);
  }

  private async anywhere(
    effect: Effect<"model">,
    signal: AbortSignal | undefined,
    listener: ReplyListener | undefined,
  ): Promise<ModelReply> {
    const { epoch, commit, lose } = this.parts;
    const id = hash("sha256", `${epoch} ${effect.key} ${this.hasher.of(effect)}`).slice(0, 32);
    const [request] = await Promise.all([this.requests.send(effect).catch(lose), commit()]);
    const call = { kind: "model", id, request, label: labelOf(effect.step, effect.request.model) } as const;
    const asked = performance.now();
    const parcel = await this.dispatcher.dispatch(call, effect.step, signal, () =>
      this.requests.fetchReply(id).catch(lose),
    );
    this.series.noteCall(parcel.ms);
    this.series.noteActivity(Math.max(0, performance.now() - asked - parcel.ms));
    return RequestSender.open(parcel, listener);
  }

  private atHome<T>(
    kind: HomeCall["kind"],
    step: StepInfo,
    what: string,
    outer: AbortSignal | undefined,
    work: (signal: AbortSignal) => Promise<T>,
  ): Promise<T> {
    const own = new AbortController();
    const stop = (): void => void (this.parts.isLeaving() || own.abort(outer?.reason));
    if (outer?.aborted) stop();
    outer?.addEventListener("abort", stop);
    this.count += 1;
    return this.dispatcher
      .dispatch({ kind, id: `${this.count}`, label: labelOf(step, what) }, step, own.signal, async () => {
        await this.parts.commit();
        own.signal.throwIfAborted();
        const start = performance.now();
        return await work(own.signal).finally(() => this.series.noteCall(performance.now() - start));
      })
      .finally(() => outer?.removeEventListener("abort", stop));
  }
}
