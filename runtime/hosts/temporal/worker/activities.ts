import type { Context } from "@temporalio/activity";
import type { RunRequest } from "../run-request.js";
import type {
  OwnerActivities,
  Job,
  LeaseEnd,
  ProgramActivities,
  RelocatableCall,
  WorkerLease,
} from "../protocol.js";
import { HostedRun } from "./hosted-run.js";
import { MAX_OUTAGE_MS } from "./signals.js";
import { RequestServer } from "./model-calls.js";
import type { WorkerProgram } from "./program.js";

export const HEARTBEAT_MS = 1000;
const MAX_RUN_REQUESTS = 256;

interface OwnedRun {
  readonly hosted: HostedRun;
  attempts: number;
  eviction?: NodeJS.Timeout;
}

/** A worker's activities, and the runs that it owns. */
export class Activities {
  private readonly ownedRuns = new Map<string, OwnedRun>();
  private readonly runRequests = new Map<string, RunRequest>();
  private readonly requests = new RequestServer();
  private isClosing = false;

  constructor(
    private readonly ownerQueue: string,
    private readonly programsByQueue: ReadonlyMap<string, WorkerProgram>,
    private readonly currentContext: () => Context,
    private readonly say: (message: string) => void,
  ) {}

  forProgram(program: WorkerProgram): ProgramActivities {
    const serve = (job: Job, lease: WorkerLease, call: RelocatableCall): Promise<boolean> =>
      this.withHeartbeat(async ({ cancellationSignal: signal }) => {
        const request = await this.runRequestOf(program, job);
        if (call.kind === "command") await program.commandsOf(job.run, request).serve(call, signal);
        else await this.requests.serve(program.payloadsOf(job.run), program.modelFor(request), call, signal);
        const hosted = this.ownedRuns.get(lease.id)?.hosted;
        await hosted?.requester.proceed(call.id);
        return hosted !== undefined;
      });
    return { findHome: async () => this.ownerQueue, askModel: serve, runCommand: serve };
  }

  forOwner(): OwnerActivities {
    const withRun = (lease: WorkerLease, action: (hosted: HostedRun) => Promise<void>): Promise<void> =>
      this.withHeartbeat(async () => {
        const hosted = this.ownedRuns.get(lease.id)?.hosted;
        if (hosted) await action(hosted);
      });
    return {
      runProgram: (job, lease, isNew) => this.withHeartbeat(() => this.runProgram(job, lease, isNew)),
      deliverReply: (lease, id) => withRun(lease, ({ requester }) => requester.proceed(id)),
      deliverAnswer: (lease, answer) => withRun(lease, ({ questionRelay }) => questionRelay.answer(answer)),
      callTool: (lease, id) => withRun(lease, ({ requester }) => requester.proceed(id)),
      callSeries: (lease, id) => withRun(lease, ({ requester }) => requester.proceedInSeries(id)),
    };
  }

  /** Hands every run over to another worker. */
  async close(): Promise<void> {
    this.isClosing = true;
    const hostedRuns = [...this.ownedRuns.values()].map(({ hosted }) => hosted);
    for (const hosted of hostedRuns) hosted.leave();
    await Promise.all(hostedRuns.map(({ leaseEnd }) => leaseEnd));
  }

  private async runProgram(job: Job, lease: WorkerLease, isNew: boolean): Promise<LeaseEnd> {
    const context = this.currentContext();
    const program = this.programsByQueue.get(job.queue);
    if (isNew && program && !this.ownedRuns.has(lease.id) && !this.isClosing) {
      this.say(`${job.run}: started on this worker`);
      const hosted = new HostedRun(program, job, lease.id);
      void hosted.leaseEnd.then((leaseEnd) => this.say(`${job.run}: ${describe(leaseEnd)}`));
      this.ownedRuns.set(lease.id, { hosted, attempts: 0 });
    }
    const owned = this.ownedRuns.get(lease.id);
    if (!owned) return { kind: "left", reason: "its worker no longer has it" };
    clearTimeout(owned.eviction);
    owned.attempts += 1;
    // Any other cancellation says only that this attempt, or this execution of the workflow, is over.
    const cancelled = context.cancelled.catch(async (error: unknown) => {
      if (!context.cancellationDetails?.cancelRequested) throw error;
      owned.hosted.stop();
      return await owned.hosted.leaseEnd;
    });
    try {
      return await Promise.race([owned.hosted.leaseEnd, cancelled]);
    } finally {
      owned.attempts -= 1;
      if (owned.attempts === 0)
        owned.eviction = setTimeout(() => this.evict(lease.id), MAX_OUTAGE_MS).unref();
    }
  }

  private evict(lease: string): void {
    this.ownedRuns.get(lease)?.hosted.abandon("its workflow has gone");
    this.ownedRuns.delete(lease);
  }

  private async runRequestOf(program: WorkerProgram, job: Job): Promise<RunRequest> {
    if (this.runRequests.size > MAX_RUN_REQUESTS) this.runRequests.clear();
    const runRequest =
      this.runRequests.get(job.order) ?? (await program.payloadsOf(job.run).fetch<RunRequest>(job.order));
    this.runRequests.set(job.order, runRequest);
    return runRequest;
  }

  private async withHeartbeat<T>(action: (context: Context) => Promise<T>): Promise<T> {
    const context = this.currentContext();
    const timer = setInterval(() => context.heartbeat(), HEARTBEAT_MS);
    try {
      return await action(context);
    } finally {
      clearInterval(timer);
    }
  }
}

function describe(leaseEnd: LeaseEnd): string {
  if (leaseEnd.kind === "ended") return leaseEnd.status;
  return leaseEnd.kind === "left"
    ? `handed over, since ${leaseEnd.reason}`
    : `refused, since ${leaseEnd.message}`;
}
