import { randomBytes } from "node:crypto";
import { messageOf, obtain } from "../../../core/index.js";
import type { BatchPlace, BatchRecord } from "../../../journal/entries.js";
import { counted } from "../../figures.js";
import { RequestFailure } from "../../../model/failures.js";
import {
  forWholeBatch,
  itemId,
  QueueFull,
  unanswered,
  type BatchApi,
} from "../../../model/protocols/batch-api.js";
import { MAX_WAIT_MS, pause } from "../../../model/time.js";
import { CachedCalls } from "./cached-calls.js";
import { placeOf, type BatchedRequest, type Member, type Sent, type Ticket, type Waiter } from "./request.js";
import {
  backoffMs,
  dueAt,
  failureIn,
  FIRST_POLL_MS,
  isTemporary,
  MAX_POLL_MS,
  mayStillRun,
  readResults,
  withRetries,
} from "./results.js";
import { Settling } from "./settling.js";

/** Stands for an id when a line is measured. */
const LONGEST_ID = "x".repeat(64);

/** The run is to pause until its batches have ended. */
export class StillRunning extends Error {}

/** Collects the requests of one run, or of all the runs of an evaluation, sends them as batches, and hands out the replies. */
export class BatchQueue {
  readonly settling = new Settling();
  readonly cachedCalls = new CachedCalls(this.settling);
  private readonly waiters = new Set<Waiter>();
  /** For a group whose provider has refused a larger batch. It then has one batch at a time. */
  private readonly sizes = new Map<string, number>();
  private readonly said = new Set<string>();
  /** By token, how many of a batch's calls have their outcomes in a journal. */
  private readonly released = new Map<string, number>();
  /** The submissions in a row that met a rate limit. */
  private refusals = 0;
  private arrivals = 0;
  private stopper: AbortController | undefined;
  private wake: AbortController | undefined;
  /** Once it is set, nothing more is sent. */
  private paused: StillRunning | undefined;

  constructor(private readonly waits: boolean) {}

  /** The body of the reply. With a `ticket`, an earlier process has sent the request. */
  ask(
    request: BatchedRequest,
    ticket: Ticket | undefined,
    signal: AbortSignal | undefined,
  ): Promise<unknown> {
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      if (this.paused) throw this.paused;
      const abort = (): void => waiter.reject(signal?.reason);
      const leave = (): void => {
        signal?.removeEventListener("abort", abort);
        this.settling.noteChange();
        if (!this.waiters.delete(waiter) || this.waiters.size > 0) return;
        this.stopper?.abort();
        this.stopper = undefined;
      };
      const waiter: Waiter = {
        request,
        ticket,
        resolve: (body) => (leave(), resolve(body)),
        reject: (error) => (leave(), reject(error)),
      };
      signal?.addEventListener("abort", abort);
      this.waiters.add(waiter);
      this.arrivals += 1;
      this.settling.noteChange();
      this.wake?.abort();
      if (this.stopper) return;
      const stop = (this.stopper = new AbortController()).signal;
      this.work(stop).catch((error: unknown) => {
        if (!stop.aborted) for (const each of this.waiters) each.reject(error);
      });
    });
  }

  /** Says that a run is done with its `count` calls of a batch. After the last, the provider's copy is deleted. */
  async release({ token, id, size }: Sent, count: number, api: BatchApi, member: Member): Promise<void> {
    const released = (this.released.get(token) ?? 0) + count;
    this.released.set(token, released);
    if (released !== size || id === undefined) return;
    await api.remove?.(id).catch((error: unknown) => {
      member.notify(`The files of ${id} were not deleted: ${messageOf(error)}.`);
    });
  }

  /** Runs until `stop` says that no call waits. */
  private async work(stop: AbortSignal): Promise<void> {
    await this.settling.first();
    for (let interval = FIRST_POLL_MS; ; interval = Math.min(interval * 2, MAX_POLL_MS)) {
      await this.settling.next();
      stop.throwIfAborted();
      const { arrivals } = this;
      for (const batch of this.nextBatches()) {
        await this.submit(batch, stop);
        interval = FIRST_POLL_MS;
      }
      let hasEnded = false;
      for (const [sent, waiters] of this.sentBatches())
        if (await this.poll(sent, waiters, stop)) hasEnded = true;
      stop.throwIfAborted();
      if (hasEnded || arrivals !== this.arrivals) continue;
      if (!this.waits) throw (this.paused = this.stillRunning());
      this.wake = new AbortController();
      const wake = (): void => this.wake?.abort();
      stop.addEventListener("abort", wake);
      await pause(interval, this.wake.signal).catch(() => {});
      stop.removeEventListener("abort", wake);
    }
  }

  /** The unsent requests, by model and account, within the provider's limits. */
  private nextBatches(): Waiter[][] {
    const groups = new Map<string, Waiter[]>();
    for (const waiter of this.waiters) obtain(groups, waiter.request.group, () => []).push(waiter);
    return [...groups].flatMap(([group, waiters]) => {
      const size = this.sizes.get(group);
      const unsent = waiters.filter((waiter) => !waiter.ticket && this.mayStart(waiter));
      if (size === undefined) return withinLimits(unsent);
      return waiters.some(({ ticket }) => ticket) ? [] : withinLimits(unsent.slice(0, size)).slice(0, 1);
    });
  }

  private sentBatches(): Map<Sent, Waiter[]> {
    // Each run has read its own record of a batch.
    const byToken = new Map<string, Sent>();
    const batches = new Map<Sent, Waiter[]>();
    for (const waiter of this.waiters) {
      const sent = waiter.ticket?.sent;
      const first = sent && obtain(byToken, sent.token, () => sent);
      if (first) obtain(batches, first, () => []).push(waiter);
    }
    return batches;
  }

  /** The journals have the batch before it is sent, so that a resumed run can look for it. */
  private async submit(given: readonly Waiter[], stop: AbortSignal): Promise<void> {
    const waiters = given.filter((waiter) => this.mayStart(waiter));
    const [first] = waiters;
    if (!first) return;
    const token = randomBytes(12).toString("hex");
    const sent: Sent = {
      token,
      date: new Date().toISOString(),
      size: waiters.length,
      ...first.request.content!.origin,
    };
    const members = new Map<Member, BatchPlace[]>();
    for (const [index, waiter] of waiters.entries()) {
      waiter.ticket = { sent, index };
      const { member, name, content } = waiter.request;
      obtain(members, member, () => []).push(placeOf(name, index, content!.cap));
    }
    await Promise.all([...members].map(([member, calls]) => member.record({ ...sent, calls })));
    const api = first.request.open(stop);
    try {
      const lines = waiters.map(({ request }, index) =>
        [...request.content!.line(api, itemId(token, index))].join(""),
      );
      sent.id = await api.submit(token, lines);
    } catch (error) {
      stop.throwIfAborted();
      const failure = failureIn(error);
      if (!isTemporary(failure)) return await this.fail(waiters, forWholeBatch(failure));
      if (failure.kind === "rate-limit") return await this.backOff(waiters, failure, stop);
      // The batch may have been made all the same, which `poll` finds out.
      sent.lostAt = Date.now();
      this.say(first.request.member, `A batch may not have been sent: ${failure.message}.`);
      return await pause(Math.min(failure.details.waitMs ?? 1000, MAX_WAIT_MS), stop);
    }
    this.refusals = 0;
    await recordForAll(waiters, { token, id: sent.id });
    first.request.member.notify(
      `Sent ${counted(sent.size, "call")} to ${first.request.model} as ${sent.id}.`,
    );
  }

  /** No batch was made. Each call is tried again, as often as a single one would be. */
  private async backOff(
    waiters: readonly Waiter[],
    failure: RequestFailure,
    stop: AbortSignal,
  ): Promise<void> {
    await this.forget(waiters);
    const { waitMs = backoffMs(this.refusals++) } = failure.details;
    this.say(waiters[0]!.request.member, `A batch was not accepted yet: ${failure.message}.`);
    if (waitMs <= MAX_WAIT_MS) await pause(waitMs, stop);
    for (const waiter of waiters) waiter.reject(failure);
  }

  private mayStart(waiter: Waiter): boolean {
    try {
      if (!waiter.request.content) throw unanswered("the queue was full");
      waiter.request.content.throwIfCancelled();
    } catch (error) {
      waiter.reject(error);
    }
    return this.waiters.has(waiter);
  }

  /** Hands out the replies of a batch that has ended, and returns whether it has. */
  private async poll(sent: Sent, waiters: readonly Waiter[], stop: AbortSignal): Promise<boolean> {
    const first = waiters[0]!;
    const api = first.request.open(stop);
    const left = new Map(waiters.map((waiter) => [itemId(sent.token, waiter.ticket!.index), waiter]));
    const failures = new Map<Waiter, RequestFailure>();
    for (const member of membersOf(waiters)) member.noteRead(sent.token, () => first.request.open());
    try {
      const read = (): Promise<boolean> => readResults(api, sent, left, failures);
      if (!(await withRetries(read, sent, first.request.retries, stop))) {
        if (sent.isMissing) await recordForAll(waiters, { token: sent.token, isMissing: false });
        if (this.waits) this.say(first.request.member, WAITING);
        return false;
      }
    } catch (error) {
      stop.throwIfAborted();
      if (error instanceof QueueFull) return (await this.sendInHalves(sent, waiters, error), true);
      const failure = failureIn(error);
      if (isTemporary(failure) && !mayStillRun(sent)) {
        const cause = sent.id === undefined ? "a batch could not be sent" : `${sent.id} cannot be read`;
        throw new RequestFailure("setup", `${cause}, so resume later; ${failure.message}`);
      }
      if (isTemporary(failure))
        return (this.say(first.request.member, `A batch cannot be read yet: ${failure.message}.`), false);
      // Unless the provider has no such batch, it is still to be collected.
      if (failure.details.status !== 404 || sent.id === undefined) throw forWholeBatch(failure);
      if (!sent.isMissing) {
        await recordForAll(waiters, { token: sent.token, isMissing: true });
        throw new RequestFailure("setup", `it has no batch ${sent.id}. ${MISSING}`);
      }
    }
    for (const waiter of left.values()) failures.set(waiter, unanswered("it has no result for this call"));
    const again = [...failures.values()].filter(isTemporary);
    if (again[0])
      first.request.member.notify(`${counted(again.length, "call")} failed: ${again[0].message}.`);
    await this.forget([...failures.keys()]);
    for (const [waiter, failure] of failures) waiter.reject(failure);
    return true;
  }

  private async sendInHalves({ size }: Sent, waiters: readonly Waiter[], { message }: Error): Promise<void> {
    const { group, member } = waiters[0]!.request;
    if (size === 1 && this.sizes.has(group))
      return await this.fail(waiters, new RequestFailure("setup", message));
    this.sizes.set(group, Math.ceil(size / 2));
    member.notify(`Sending smaller batches, one at a time: ${message}`);
    await this.forget(waiters);
  }

  private async fail(waiters: readonly Waiter[], failure: RequestFailure): Promise<void> {
    await this.forget(waiters);
    for (const waiter of waiters) waiter.reject(failure);
  }

  /** Records that these requests got no reply, so that a resumed run sends them again. */
  private async forget(waiters: readonly Waiter[]): Promise<void> {
    const members = new Map<Member, { token: string; failed: string[] }>();
    for (const waiter of waiters) {
      const { request, ticket } = waiter;
      if (!ticket || !this.waiters.has(waiter)) continue;
      obtain(members, request.member, () => ({ token: ticket.sent.token, failed: [] })).failed.push(
        request.name,
      );
      waiter.ticket = undefined;
    }
    await Promise.all([...members].map(([member, line]) => member.record(line)));
  }

  private stillRunning(): StillRunning {
    const batches = [...this.sentBatches().keys()];
    const last = new Date(Math.max(0, ...batches.map(dueAt)));
    const ids = batches.map(({ id }) => id ?? "a batch").join(", ");
    const deadline = `${last.toISOString().slice(0, 16).replace("T", " ")} UTC`;
    return new StillRunning(
      `${ids} ${batches.length === 1 ? "has" : "have"} not ended. Most batches take under an hour, and the replies are due by ${deadline}`,
    );
  }

  /** Says each message once, however many runs there are. */
  say(member: Member, message: string): void {
    if (!this.said.has(message)) member.notify(message);
    this.said.add(message);
  }
}

const WAITING =
  "Waiting for the replies, which may take 24 hours. You can stop this process and resume later.";

const MISSING =
  "Check that the key is of the account that sent it. If a resume cannot find it either, its calls are sent again";

function membersOf(waiters: readonly Waiter[]): Member[] {
  return [...new Set(waiters.map(({ request }) => request.member))];
}

async function recordForAll(waiters: readonly Waiter[], record: Omit<BatchRecord, "kind">): Promise<void> {
  await Promise.all(membersOf(waiters).map((member) => member.record(record)));
}

/** A request that is too large for any batch fails alone. */
function withinLimits(waiters: readonly Waiter[]): Waiter[][] {
  const batches: Waiter[][] = [];
  const api = waiters[0]?.request.open();
  let bytes = Infinity;
  for (const waiter of waiters) {
    const size = waiter.request.content!.line(api!, LONGEST_ID).length + 1;
    if (size > api!.maxBytes) {
      waiter.reject(new RequestFailure("rejected", "the request is too large for a batch"));
      continue;
    }
    if (bytes + size > api!.maxBytes || batches.at(-1)?.length === api!.maxRequests) {
      batches.push([]);
      bytes = 0;
    }
    batches.at(-1)!.push(waiter);
    bytes += size;
  }
  return batches;
}
