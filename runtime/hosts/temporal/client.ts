import { setTimeout as sleep } from "node:timers/promises";
import type { Client, WorkflowExecutionDescription } from "@temporalio/client";
import { messageOf } from "../../core/index.js";
import type { Env } from "../../files/env.js";
import { WORKFLOW_QUEUE, type Job, type Stop } from "./protocol.js";
import { connect, loadPeer, unlessNotFound } from "./sdk.js";

const POLL_MS = 250;
/** How long a run may go without a worker before that is reported. */
const PATIENCE_MS = 5000;
const NO_WORKER = "Waiting for a worker that serves this workflow. Start one with `spexc worker`.";

export interface Following {
  readonly signal: AbortSignal;
  /** The `version` of a pause that has been seen already. */
  readonly after?: string;
  /** Told why the run does not advance. */
  readonly notify: (message: string) => void;
}

/** A worker would not start the run, and changed nothing. */
export class Refused extends Error {
  constructor(
    message: string,
    readonly isUsage: boolean,
  ) {
    super(message);
  }
}

/** Starts, wakes and follows the workflows of runs. */
export class Runs {
  constructor(readonly client: Client) {}

  static async connect(address: string, env: Env): Promise<Runs> {
    const { Client, Connection } = loadPeer("@temporalio/client");
    return new Runs(new Client(await connect(address, env, (options) => Connection.connect(options))));
  }

  /** The run advances once more after this call, whether its workflow is new, open or about to close. */
  async start(workflowId: string, job: Job): Promise<void> {
    const options = { workflowId, taskQueue: WORKFLOW_QUEUE, args: [job], signal: "start" };
    await this.client.workflow.signalWithStart("spexcRun", options);
  }

  /** Has an open workflow look at the store again. */
  async wake(id: string): Promise<void> {
    await this.client.workflow.getHandle(id).signal("wake").catch(unlessNotFound);
  }

  /** Stops the run as Ctrl-C stops a local one. */
  async cancel(id: string): Promise<void> {
    await this.client.workflow.getHandle(id).cancel().catch(unlessNotFound);
  }

  /** Closes the workflow with no need of a worker. */
  async terminate(id: string, reason: string): Promise<void> {
    await this.client.workflow.getHandle(id).terminate(reason).catch(unlessNotFound);
  }

  /** Undefined unless the workflow is open. */
  async find(id: string): Promise<{ isCurrent: boolean; isWorking: boolean } | undefined> {
    const found = await this.describe(id).catch(unlessNotFound);
    if (found?.status.name !== "RUNNING") return undefined;
    const { pendingActivities = [], pendingChildren = [] } = found.raw;
    const isWorking = pendingActivities?.some(isStarted) || Boolean(pendingChildren?.length);
    return { isCurrent: found.taskQueue === WORKFLOW_QUEUE, isWorking };
  }

  /** Returns when the run waits or has ended. */
  async follow(id: string, following: Following): Promise<Stop & { version?: string }> {
    const over = new AbortController();
    const signal = AbortSignal.any([following.signal, over.signal]);
    const ended = this.client
      .withAbortSignal(signal, () => this.client.workflow.getHandle(id).result())
      .catch(stopAfter);
    return await Promise.race([ended, this.nextPause(id, { ...following, signal })]).finally(() =>
      over.abort(),
    );
  }

  close(): Promise<void> {
    return this.client.connection.close();
  }

  private async nextPause(
    id: string,
    { signal, after, notify }: Following,
  ): Promise<Stop & { version: string }> {
    let trouble: { message?: string; reportAt: number } = { reportAt: Infinity };
    for (;;) {
      await sleep(POLL_MS, undefined, { signal });
      let message: string | undefined;
      try {
        const found = await this.describe(id);
        const version = `${found.runId} ${found.historyLength}`;
        const pause = pauseIn(found);
        if (pause && version !== after) return { ...pause, version };
        const child = found.raw.pendingChildren?.[0]?.workflowId;
        message = troubleIn(child ? ((await this.describe(child).catch(unlessNotFound)) ?? found) : found);
      } catch (error) {
        message = `Waiting for Temporal, which does not answer: ${messageOf(error)}`;
      }
      if (message !== trouble.message)
        trouble = { message, reportAt: Date.now() + (message === NO_WORKER ? PATIENCE_MS : 0) };
      if (message === undefined || Date.now() < trouble.reportAt || signal.aborted) continue;
      trouble.reportAt = Infinity;
      notify(message);
    }
  }

  private describe(id: string): Promise<WorkflowExecutionDescription> {
    const { client } = this;
    return client.withDeadline(Date.now() + 2 * PATIENCE_MS, () => client.workflow.getHandle(id).describe());
  }
}

/** The state of a pending activity or workflow task that a worker has taken. */
function isStarted({ state }: { state?: number | null }): boolean {
  return (state ?? 0) > 1;
}

function pauseIn({ raw, status, memo }: WorkflowExecutionDescription): Stop | undefined {
  const isBusy = raw.pendingWorkflowTask ?? raw.pendingActivities?.[0] ?? raw.pendingChildren?.[0];
  // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- The workflow writes it.
  return status.name === "RUNNING" && !isBusy ? (memo?.["pause"] as Stop | undefined) : undefined;
}

function troubleIn({
  raw: { pendingActivities, pendingWorkflowTask },
}: WorkflowExecutionDescription): string | undefined {
  if ((pendingWorkflowTask?.attempt ?? 0) > 1)
    return "Waiting, since the workers fail to run the Temporal workflow. Their logs say why.";
  const pending = pendingActivities?.length ? pendingActivities : [pendingWorkflowTask ?? []].flat();
  if (pending.length === 0 || pending.some(isStarted)) return undefined;
  const failure = pendingActivities?.[0]?.lastFailure;
  if (!failure) return NO_WORKER;
  const reason = failure.timeoutFailureInfo ? "its worker stopped responding" : failure.message;
  return `Waiting for a worker to try the run again, since ${reason}.`;
}

function stopAfter(error: unknown): Stop {
  if (!(error instanceof Error && error.name === "WorkflowFailedError"))
    throw new Error(
      `lost the connection to Temporal: ${messageOf(error)}. The run continues there. Follow it with --resume`,
    );
  let cause: Partial<Error> & { type?: string; details?: Stop[] } = error;
  while (cause.cause) cause = cause.cause;
  const { name, type, details, message = "" } = cause;
  if (name === "CancelledFailure") return { status: "interrupted", message: "the run was stopped" };
  if (type === "Refused" || type === "UsageError") throw new Refused(message, type === "UsageError");
  const stop = type === "RunFailed" ? details?.[0] : undefined;
  return stop ?? { status: "failed", message: `Temporal ended the workflow: ${message}` };
}
