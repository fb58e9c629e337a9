import { messageOf, type Usage } from "../../../core/index.js";
import type { Env } from "../../../files/env.js";
import { addCall } from "../../../journal/history.js";
import { RequestFailure } from "../../../model/failures.js";
import { BATCH_PRICE } from "../../../model/model.js";
import { loadMessages, PROTOCOL_NAMES, protocolOf } from "../../../model/protocols/index.js";
import { routeFor, type Route } from "../../../model/route.js";
import { listedUsage } from "../../../model/served.js";
import { settingsIn, type Settings } from "../../../model/settings.js";
import type { RunState } from "../effects/handler.js";
import { openBatchApi, outcomeIn } from "./provider.js";
import { BatchQueue, StillRunning } from "./queue.js";
import type { BatchedRequest, Member, Sent, Ticket } from "./request.js";
import type { Share, Tickets } from "./tickets.js";

/** Deals with the calls that were sent in a batch, and that the run has not come back for. */
export class Unclaimed {
  private readonly settings: Settings;
  private readonly cancelled = new Set<Share>();

  constructor(
    private readonly run: RunState,
    private readonly member: Member,
    private readonly tickets: Tickets,
    private readonly env: Env,
  ) {
    this.settings = settingsIn(env);
  }

  /** Cancels the batches that nothing waits for. What they have finished can still be claimed, and the rest is free. */
  async cancel(): Promise<void> {
    for (const { share, tickets } of this.tickets.unclaimed()) {
      const { id, size } = share.sent;
      if (!id || tickets.length < size || this.cancelled.has(share)) continue;
      this.cancelled.add(share);
      try {
        await openBatchApi({ route: this.routeOf(share.sent), fields: {} }, this.env, undefined).cancel(id);
        this.member.notify(`Cancelled ${id}, since no call waits for it.`);
      } catch {
        // It may have ended. `count` reports a batch that cannot be reached.
      }
    }
  }

  /** Waits for their batches to end, and adds what they cost to the run's spend. */
  async count(signal: AbortSignal | undefined): Promise<void> {
    await this.cancel();
    const counts = this.tickets.unclaimed().map(async ({ share: { sent }, tickets }) => {
      const queue = new BatchQueue(!this.run.options.pausesForBatches);
      const unpaid = tickets.filter(([, ticket]) => !this.tickets.paid.has(ticket));
      try {
        await allOver(unpaid.map(([name, ticket]) => this.countOne(queue, name, ticket, signal)));
      } catch (error) {
        if (error instanceof StillRunning || signal?.aborted) throw error;
        const message = `the cost of ${sent.id ?? "a batch"}, which no call waits for, is not counted: ${messageOf(error)}`;
        this.run.reporter.warn("", message);
      }
    });
    await allOver(counts);
  }

  /** For a run that is done. */
  async drop(signal: AbortSignal): Promise<void> {
    await this.count(signal);
    for (const { share, tickets } of this.tickets.unclaimed())
      if (tickets.every(([, ticket]) => this.tickets.paid.has(ticket)))
        await this.member.record({ token: share.sent.token, failed: tickets.map(([name]) => name) });
  }

  private async countOne(
    queue: BatchQueue,
    name: string,
    ticket: Ticket,
    signal: AbortSignal | undefined,
  ): Promise<void> {
    const { token, model = "" } = ticket.sent;
    const route = this.routeOf(ticket.sent);
    const request: BatchedRequest = {
      member: this.member,
      name,
      model,
      group: token,
      retries: this.settings.retries,
      open: (stop) => openBatchApi({ route, fields: {} }, this.env, stop),
    };
    let body: unknown;
    try {
      body = await queue.ask(request, ticket, signal);
    } catch (error) {
      // A call with no reply is not billed.
      if (error instanceof RequestFailure && !["key", "credit", "setup"].includes(error.kind)) return;
      throw error;
    }
    if (route.quirks.protocol === "messages") await loadMessages();
    const { tokens = { input: 0, output: 0 } } = outcomeIn(body, protocolOf(route));
    const listed = listedUsage({ model }, tokens, this.env);
    const usage: Usage = { ...listed, usd: listed.usd && listed.usd * BATCH_PRICE };
    this.run.account.spend = addCall(this.run.account.spend, usage);
    await this.member.record({ token, paid: name, usage });
  }

  private routeOf({ model, protocol: name }: Sent): Route {
    const protocol = PROTOCOL_NAMES.find((each) => each === name);
    if (!model || !protocol) throw new Error("it was sent with the step's own address or key");
    const route = routeFor({ model }, this.env, this.settings.overrides.get(model));
    return { ...route, quirks: { ...route.quirks, protocol } };
  }
}

/** Unlike `Promise.all`, it leaves nothing running that could write to the journal. */
async function allOver(work: readonly Promise<void>[]): Promise<void> {
  for (const each of await Promise.allSettled(work)) if (each.status === "rejected") throw each.reason;
}
