import { mkdirSync, mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { asMap, Interruption, messageOf } from "../../../core/index.js";
import { keyOf } from "../../../journal/entries.js";
import type { History } from "../../../journal/history.js";
import { readRunIfAny } from "../../../journal/reader.js";
import { Snapshots } from "../../../journal/snapshots.js";
import { unpackValue } from "../../../journal/values.js";
import { localStore } from "../../../storage/folder.js";
import { locate } from "../../cli/locate.js";
import { mountsIn, privatePathsIn } from "../../cli/tool-setup.js";
import { UsageError } from "../../exit.js";
import { runWorkflow, type Outcome, type RunOptions } from "../../run/index.js";
import { loadEnv } from "../../setup/environment.js";
import type { RunRequest } from "../run-request.js";
import type { Ending, Job, LeaseEnd } from "../protocol.js";
import { Mirror } from "../store/mirror.js";
import type { Payloads } from "../store/payloads.js";
import { within } from "../../../storage/store.js";
import { pass } from "../../waits/time.js";
import { QuestionRelay } from "./question-relay.js";
import { Calls } from "./calls.js";
import type { ActivityRequester } from "./activity-requester.js";
import { ProgressLog } from "./progress-log.js";
import { WorkflowSignals } from "./signals.js";
import { removeScratch } from "./scratch.js";
import type { WorkerProgram } from "./program.js";

const FLUSH_MS = 200;
const MAX_MESSAGE_LENGTH = 10_000;
const MAX_QUESTIONS = 5000;

/** A run on its owner: the journaled host, in a scratch folder that is restored from the store and mirrored to it. */
export class HostedRun {
  readonly requester: ActivityRequester;
  readonly questionRelay: QuestionRelay;
  readonly leaseEnd: Promise<LeaseEnd>;
  private readonly runDir = mkdtempSync(join(tmpdir(), "spexc-worker-"));
  private readonly stopper = new AbortController();
  private readonly calls: Calls;
  private readonly mirror: Mirror;
  private readonly payloads: Payloads;
  private readonly signals: WorkflowSignals;
  private readonly progressLog: ProgressLog;
  private isLeaving = false;
  private abandonReason: string | undefined;

  constructor(
    private readonly worker: WorkerProgram,
    private readonly job: Job,
    private readonly lease: string,
  ) {
    this.mirror = new Mirror(within(worker.store, job.run), this.runDir);
    this.payloads = worker.payloadsOf(job.run);
    this.signals = new WorkflowSignals(worker.client, job.run, lease, (error) =>
      this.abandon(messageOf(error)),
    );
    this.progressLog = new ProgressLog(this.payloads, lease);
    const parts = {
      epoch: job.epoch,
      runDir: this.runDir,
      signals: this.signals,
      mirror: this.mirror,
      payloads: this.payloads,
      commit: () => this.commit(),
      lose: (error: unknown) => this.lose(error),
      isLeaving: () => this.isLeaving,
    };
    this.calls = new Calls(parts);
    this.requester = this.calls.requester;
    this.questionRelay = new QuestionRelay(parts);
    this.leaseEnd = this.run()
      .catch((error: unknown): LeaseEnd => ({
        kind: "left",
        reason: this.abandonReason ?? this.brief(messageOf(error)),
      }))
      .finally(() => removeScratch(this.runDir));
  }

  /** As Ctrl-C stops a local run. */
  stop(): void {
    this.stopper.abort();
  }

  /** Lets running tools finish, so that the next owner finds no call with an unknown outcome. */
  leave(): void {
    this.isLeaving ||= !this.stopper.signal.aborted;
    this.stop();
  }

  /** The run may have another owner, so nothing more is written. */
  abandon(reason: string): void {
    this.abandonReason ??= this.brief(reason);
    this.stop();
  }

  private lose(error: unknown): never {
    this.abandon(messageOf(error));
    throw new Interruption(this.abandonReason);
  }

  private async commit(): Promise<void> {
    if (this.abandonReason !== undefined) this.lose(this.abandonReason);
    await this.mirror.push().catch((error: unknown) => this.lose(error));
  }

  private async run(): Promise<LeaseEnd> {
    await this.mirror.pull();
    const timer = setInterval(() => void this.flush().catch(() => {}), FLUSH_MS);
    let outcome: Outcome;
    try {
      const runRequest = await this.payloads.fetch<RunRequest>(this.job.order);
      const history = await readRunIfAny(localStore, this.runDir);
      // The journal knows the workspace only from the first tool call on. Until then it is as the caller sent it.
      if (runRequest.files.length > 0 && !history?.files.length) await this.restoreWorkspace(runRequest);
      await this.mirror
        .pullFiles(JSON.stringify(runRequest.inputs))
        .catch((error: unknown) => this.lose(error));
      outcome = await runWorkflow(this.worker.program.workflow, this.optionsFor(runRequest, history));
    } catch (error) {
      if (this.abandonReason !== undefined) throw error;
      return { kind: "refused", message: this.brief(messageOf(error)), isUsage: error instanceof UsageError };
    } finally {
      clearInterval(timer);
    }
    await this.flush();
    await this.signals.flush();
    if (this.isLeaving && outcome.status === "interrupted")
      return { kind: "left", reason: "its worker was stopped" };
    return this.endingOf(outcome);
  }

  private async flush(): Promise<void> {
    await Promise.all([this.commit(), this.progressLog.flush()]);
  }

  private async restoreWorkspace({ files }: RunRequest): Promise<void> {
    const workspace = join(this.runDir, "workspace");
    mkdirSync(workspace, { mode: 0o700 });
    await this.mirror.pullFiles(JSON.stringify(files)).catch((error: unknown) => this.lose(error));
    if (!(await new Snapshots(workspace, this.runDir).restore(files)))
      throw new Error("the store lacks some of the workspace's files");
  }

  private optionsFor(runRequest: RunRequest, history: History | undefined): RunOptions {
    const { worker, calls, progressLog } = this;
    const { flags, program } = worker;
    const { given: answers = [], lines } = runRequest.answers ?? {};
    const areNew = answers.length > 0 && history?.entries.length === lines;
    const variables = Object.entries(runRequest.variables).filter(([name]) => !worker.secrets.has(name));
    return {
      runDir: this.runDir,
      resume: history !== undefined,
      runId: runRequest.runId,
      program: program.hash,
      inputs: asMap(unpackValue(runRequest.inputs)),
      overrides: runRequest.overrides,
      budget: runRequest.budget,
      answers: areNew ? answers : undefined,
      concurrency: runRequest.concurrency,
      replies: runRequest.replies?.path,
      mounts: mountsIn(flags),
      privatePaths: privatePathsIn(flags),
      signal: this.stopper.signal,
      env: (runId) => ({ ...loadEnv(program.source, runId), ...Object.fromEntries(variables) }),
      openModel: () => calls.model(worker.modelFor(runRequest)),
      openTools: ({ AGENTSPEX_RUN_ID: runId = "" }, workspace, mounts, { warn }) => {
        const notify = (message: string): void => progressLog.progress.say(message);
        const tools = worker.openTools(runId, { workspace, mounts, warn, notify });
        return tools && calls.toolbox(tools);
      },
      wait: (suspension, signal) => this.questionRelay.wait(suspension, signal),
      time: {
        now: Date.now,
        // The deadline is in the store before the worker sleeps, so that another worker keeps it.
        sleep: async (until = Infinity, signal) => {
          await this.commit();
          await pass(until - Date.now(), signal);
          return true;
        },
      },
      onEvent: (event) => {
        if (event.kind === "start" || event.kind === "end") calls.requester.fanOuts.follow(event);
        progressLog.progress.report(event);
      },
    };
  }

  private endingOf(outcome: Outcome): Ending {
    const { status, message, failure, spentLimit, isResumable, reused, questions } = outcome;
    const place = failure && locate(failure.site, this.worker.program.bundle.bundleUrl);
    return {
      kind: "ended",
      stay: this.lease,
      status,
      message: message && this.brief(message),
      failure: failure && { step: failure.step, site: {}, place },
      spentLimit,
      isResumable,
      reused,
      waitsFor: questions.slice(0, MAX_QUESTIONS).map(keyOf),
    };
  }

  private brief(message: string): string {
    return this.worker.secrets.mask(message).slice(0, MAX_MESSAGE_LENGTH);
  }
}
