/** `spexc/runtime/provider-batches`: sends a run's calls through its providers' batch interfaces. */

import { modelsIn, type ModelReply, type ModelRequest } from "../../../core/index.js";
import type { Env } from "../../../files/env.js";
import { addCall } from "../../../journal/history.js";
import { RequestFailure } from "../../../model/failures.js";
import { headersIn, keyIn } from "../../../model/kwargs.js";
import type { AskOptions, Attachments, Model } from "../../../model/model.js";
import type { BatchApi } from "../../../model/protocols/batch-api.js";
import { withoutStaleThinking } from "../../../model/protocols/messages/client.js";
import { headersFor } from "../../../model/protocols/openai/access.js";
import type { Call as WireCall, Outcome, Protocol } from "../../../model/protocols/protocol.js";
import { wellFormed } from "../../../model/send.js";
import { settingsIn } from "../../../model/settings.js";
import type { BilledCall } from "../budget.js";
import type { Call, RunState } from "../effects/handler.js";
import type { Written } from "../log.js";
import { OutputCap } from "./output-cap.js";
import { openBatchApi, outcomeIn } from "./provider.js";
import { BatchQueue, StillRunning } from "./queue.js";
import { placeOf, type BatchedRequest, type Member, type Ticket } from "./request.js";
import { withBatchMarks } from "./shared-prefixes.js";
import { nameOf, Tickets, type Share } from "./tickets.js";
import { Unclaimed } from "./unclaimed.js";

/** This module may come from the installed package, which has its own copy of each class, so the run makes its errors. */
type MakePause = (message: string) => Error;

/** One try at a call, which the budget admits and charges. */
interface Try {
  readonly call: Call<"model">;
  readonly attachments: Attachments | undefined;
  readonly cap: OutputCap;
  /** From an earlier process. It serves the first request. */
  ticket: Ticket | undefined;
  /** Set if the cap stood in the way of a reply: the least that the next try needs. */
  needs?: number;
}

/** The provider has rejected a request for a cap that the author did not write. */
class CapRefused extends Error {}

const AT_ONCE = "Calls that share a long prefix are made at once wherever the cache saves more than a batch.";

export class BatchedCalls implements Member {
  private readonly queue: BatchQueue;
  private readonly tickets: Tickets;
  /** Those of the run that this one replays. */
  private readonly inherited: Tickets;
  private readonly unclaimed: Unclaimed;
  private readonly retries: number;
  /** By token, for the batches that this process has read. */
  private readonly apis = new Map<string, () => BatchApi>();
  private counted: Promise<void> | undefined;
  private counting: Promise<void> | undefined;

  constructor(
    private readonly run: RunState,
    private readonly model: Model,
    private readonly env: Env,
    private readonly paused: MakePause,
  ) {
    const { options, recall, log, scheduler, clock } = run;
    this.tickets = new Tickets(recall.history.entries);
    this.inherited = new Tickets(run.replay.old?.entries ?? []);
    this.unclaimed = new Unclaimed(run, this, this.tickets, env);
    this.retries = settingsIn(env).retries;
    this.queue = options.joinBatches?.() ?? new BatchQueue(!options.pausesForBatches);
    const unwatch: () => void = this.queue.settling.watch(async () => {
      // This fails once the run is over.
      await log.sync().catch(unwatch);
      return scheduler.isActive || clock.isWorking;
    });
  }

  /** Resolves once the budget counts all that was sent and that no call waits for. */
  countSent(): Promise<void> {
    const { account, options } = this.run;
    return (this.counted ??= Promise.all([this.queue.settling.first(), this.counting]).then(async () => {
      const { calls, tokens, usd } = account.budget;
      if ((calls ?? tokens ?? usd) !== undefined)
        await (this.counting = this.pausing(this.unclaimed.count(options.signal)));
    }));
  }

  /** Cancels and counts what a run that is done has sent in vain. */
  async finish(signal: AbortSignal): Promise<void> {
    const { options, recall, scheduler } = this.run;
    if (options.offline) return;
    await scheduler.run(() => recall.review());
    await this.pausing(this.unclaimed.drop(signal));
  }

  /** Asks the model within the budget, and gives the reply to `write`. A call that belongs in no batch is asked at once. */
  async pay(
    call: Call<"model">,
    read: () => Promise<Attachments | undefined>,
    write: (reply: ModelReply) => Written<ModelReply>,
    askAtOnce: () => Promise<Written<ModelReply>>,
  ): Promise<Written<ModelReply>> {
    const name = nameOf(call.subject);
    if (this.counting) await this.counting;
    try {
      const ticket = this.claim(name);
      if (!ticket) await this.countSent();
      if (!ticket && !call.context.config.batch) return await askAtOnce();
      const { request } = call.effect;
      this.model.checkBatch?.(request);
      const attachments = await read();
      const cached =
        !ticket &&
        (await this.queue.cachedCalls.askIfCheaper(request, attachments, this.env, () => {
          this.queue.say(this, AT_ONCE);
          return askAtOnce();
        }));
      if (cached) return cached;
      const written = write(await this.payUntilWhole(call, attachments, ticket));
      await this.run.scheduler.run(() => this.removeSpent(this.tickets.close(name)));
      return written;
    } finally {
      this.tickets.release(name);
      // As after the timeout of a module around its loop, the request may still be billed.
      if (call.context.signal?.aborted) this.counted = undefined;
    }
  }

  /** A ticket that was another step's, or that has been counted, is journaled again for the call that takes it. */
  private claim(name: string): Ticket | undefined {
    const found = this.tickets.hold(name);
    if (!found) return this.inherit(name);
    const { sent, index, cap } = found.ticket;
    const refund = this.tickets.paid.get(found.ticket);
    if (refund) this.run.account.spend = addCall(this.run.account.spend, refund, -1);
    if (refund || found.name !== name)
      this.append({ token: sent.token, failed: [found.name], calls: [placeOf(name, index, cap)], refund });
    return found.ticket;
  }

  /** A replay collects what the old run has sent and not yet collected. */
  private inherit(name: string): Ticket | undefined {
    const found = this.inherited.hold(name);
    this.inherited.release(name);
    if (!found) return undefined;
    this.inherited.close(found.name);
    // An earlier process of this run has taken it.
    if (this.tickets.wasGiven(found.ticket)) return this.inherit(name);
    const { sent, index, cap } = found.ticket;
    const { token, date, size, model, protocol, id } = sent;
    this.append({ token, date, size, model, protocol, id, calls: [placeOf(name, index, cap)] });
    return found.ticket;
  }

  private async payUntilWhole(
    given: Call<"model">,
    attachments: Attachments | undefined,
    earlier: Ticket | undefined,
  ): Promise<ModelReply> {
    const { account, options } = this.run;
    const { settling } = this.queue;
    for (let [ticket, least] = [earlier, 0]; ; ticket = undefined) {
      const request = ticket ? given.effect.request : await withBatchMarks(given.effect.request, settling);
      const call = { ...given, effect: { ...given.effect, request } };
      const cap = new OutputCap(ticket !== undefined, settling, ticket?.cap, least);
      const attempt: Try = { call, attachments, cap, ticket };
      const billed = { ...call, attachedTokens: attachments?.tokens, batch: cap };
      const ask: BilledCall<ModelReply> = (signal) => this.ask(attempt, signal);
      try {
        const reply = await account.pay(
          billed,
          call.context.signal,
          (signal) => options.sharedAccount?.pay(billed, signal, ask) ?? ask(signal),
        );
        if (attempt.needs === undefined) return reply;
        least = attempt.needs;
        const name = nameOf(call.subject);
        this.queue.say(this, "Replies that were longer than their share of the budget are asked for again.");
        const cut = { token: this.tickets.tokenOf(name), failed: [name], usage: reply.usage };
        await this.run.scheduler.run(() => this.record(cut));
      } catch (error) {
        if (!(error instanceof CapRefused)) throw error;
        least = Infinity;
      }
    }
  }

  /** The call counts as active until its request is in the queue. A batch outlasts an outage, so it needs no fallback. */
  private async ask(attempt: Try, signal: AbortSignal | undefined): Promise<ModelReply> {
    const { request, step } = attempt.call.effect;
    const [model] = modelsIn(request.model);
    const effect = { ...attempt.call.effect, request: { ...request, model } };
    const options: AskOptions = {
      attachments: attempt.attachments,
      onWarning: (message) => this.run.reporter.warn(step.id, message),
      batch: (protocol, wire) =>
        withoutStaleThinking(wire, (each) => this.send(attempt, protocol, each, signal)),
    };
    const reply = await this.run.scheduler.run(() => this.model.ask(effect, signal, options));
    return model === request.model ? reply : { ...reply, model };
  }

  async record(record: Parameters<Member["record"]>[0]): Promise<void> {
    const spent = this.append(record);
    await this.run.log.sync();
    await this.removeSpent(spent);
    // The run has come to a new batch without them.
    if (record.id) await this.unclaimed.cancel();
  }

  noteRead(token: string, open: () => BatchApi): void {
    this.apis.set(token, open);
  }

  notify(message: string): void {
    this.run.reporter.emit({ kind: "notice", message: this.run.redaction.inMessage(message) });
  }

  private append(record: Parameters<Member["record"]>[0]): Share[] {
    this.run.log.append({ kind: "batch", ...record });
    return this.tickets.follow(record);
  }

  /** A provider's copy goes only once the journal has all the outcomes. */
  private async removeSpent(shares: readonly Share[]): Promise<void> {
    for (const { sent, indices } of shares) {
      // The run that is replayed may still be resumed.
      const open = !this.inherited.hasBatch(sent) && this.apis.get(sent.token);
      await this.run.log.sync();
      if (open) await this.queue.release(sent, indices.size, open(), this);
    }
  }

  private async send(
    attempt: Try,
    protocol: Protocol,
    { route, fields, body }: Omit<WireCall, "fetch">,
    signal: AbortSignal | undefined,
  ): Promise<Outcome> {
    const { call, attachments, cap, ticket } = attempt;
    if (route.quirks.protocol !== "messages" && route.provider.quirks?.protocol === "messages")
      throw new RequestFailure(
        "setup",
        "its batches take only Messages, and this call needs Chat Completions",
      );
    const { model } = call.effect.request;
    const capped = cap.apply(body, route);
    const request: BatchedRequest = {
      member: this,
      name: nameOf(call.subject),
      model: route.name,
      group: JSON.stringify([route.address, route.name, route.quirks.protocol, headersFor(route, fields)]),
      retries: this.retries,
      open: (stop) => openBatchApi({ route, fields }, this.env, stop),
      content: {
        cap: cap.tokens,
        origin: hasOwnAccess(call.effect.request)
          ? {}
          : { model: modelsIn(model)[0], protocol: route.quirks.protocol },
        line(api, id) {
          const line = wellFormed(api.line(id, capped ?? body));
          const whole = { length: Buffer.byteLength(line), [Symbol.iterator]: () => [line].values() };
          return attachments?.piecesOf(line) ?? whole;
        },
        throwIfCancelled: () => call.context.throwIfCancelled(),
      },
    };
    attempt.ticket = undefined;
    const reply = await this.run.scheduler
      .blocked(() => this.pausing(this.queue.ask(request, ticket, signal)))
      .catch((error: unknown) => {
        throw capped && isAboutCap(error) ? new CapRefused() : error;
      });
    const outcome = outcomeIn(reply, protocol);
    if (capped && outcome.ending === "truncated") attempt.needs = 2 * cap.tokens!;
    return outcome;
  }

  private pausing<T>(work: Promise<T>): Promise<T> {
    return work.catch((error: unknown) => {
      throw error instanceof StillRunning ? this.paused(error.message) : error;
    });
  }
}

/** These may be secret, so the journal cannot say how to reach such a batch. */
function hasOwnAccess({ apiBase, fields }: ModelRequest): boolean {
  return Boolean(apiBase ?? keyIn(fields)) || Object.keys(headersIn(fields)).length > 0;
}

function isAboutCap(error: unknown): boolean {
  if (!(error instanceof RequestFailure)) return false;
  return error.kind === "overflow" || (error.kind === "rejected" && /max_\w*tokens/.test(error.message));
}
