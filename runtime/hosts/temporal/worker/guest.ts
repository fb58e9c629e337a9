import { mkdirSync, mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { asMap, Interruption, messageOf } from "../../../core/index.js";
import { keyOf } from "../../../journal/entries.js";
import type { History } from "../../../journal/history.js";
import { isRun, readRun } from "../../../journal/reader.js";
import { Snapshots } from "../../../journal/snapshots.js";
import { unpackValue } from "../../../journal/values.js";
import { localStore } from "../../../storage/folder.js";
import { locate } from "../../cli/locate.js";
import { mountsIn, privatePathsIn } from "../../cli/tool-setup.js";
import { UsageError } from "../../exit.js";
import { runWorkflow, type Outcome, type RunOptions } from "../../run/index.js";
import { loadEnv } from "../../setup/environment.js";
import type { Order } from "../order.js";
import type { Ending, Job, Parting } from "../protocol.js";
import { Mirror } from "../store/mirror.js";
import type { Parcels } from "../store/parcels.js";
import { within } from "../../../storage/store.js";
import { Asker } from "./asker.js";
import { Calls } from "./calls.js";
import type { Dispatcher } from "./dispatcher.js";
import { Feed } from "./feed.js";
import { Line } from "./line.js";
import { removeScratch } from "./scratch.js";
import type { Site } from "./site.js";

const FLUSH_MS = 200;
const LONGEST_MESSAGE = 10_000;
const MOST_QUESTIONS = 5000;

/** A run at its home: the journaled host, in a scratch folder that is restored from the store and mirrored to it. */
export class Guest {
  readonly dispatcher: Dispatcher;
  readonly asker: Asker;
  readonly parting: Promise<Parting>;
  private readonly runDir = mkdtempSync(join(tmpdir(), "spexc-worker-"));
  private readonly stopper = new AbortController();
  private readonly calls: Calls;
  private readonly mirror: Mirror;
  private readonly parcels: Parcels;
  private readonly line: Line;
  private readonly feed: Feed;
  private isLeaving = false;
  private trouble: string | undefined;

  constructor(
    private readonly site: Site,
    private readonly job: Job,
    private readonly stay: string,
  ) {
    this.mirror = new Mirror(within(site.store, job.run), this.runDir);
    this.parcels = site.parcelsOf(job.run);
    this.line = new Line(site.client, job.run, stay, (error) => this.abandon(messageOf(error)));
    this.feed = new Feed(this.parcels, stay);
    const parts = {
      epoch: job.epoch,
      runDir: this.runDir,
      line: this.line,
      mirror: this.mirror,
      parcels: this.parcels,
      commit: () => this.commit(),
      lose: (error: unknown) => this.lose(error),
      isLeaving: () => this.isLeaving,
    };
    this.calls = new Calls(parts);
    this.dispatcher = this.calls.dispatcher;
    this.asker = new Asker(parts);
    this.parting = this.run()
      .catch((error: unknown): Parting => ({
        kind: "left",
        reason: this.trouble ?? this.brief(messageOf(error)),
      }))
      .finally(() => removeScratch(this.runDir));
  }

  /** As Ctrl-C stops a local run. */
  stop(): void {
    this.stopper.abort();
  }

  /** Lets the tools that are running finish, so that the next home has no call in doubt. */
  leave(): void {
    this.isLeaving ||= !this.stopper.signal.aborted;
    this.stop();
  }

  /** The run may have another home by now, so nothing more is written. */
  abandon(reason: string): void {
    this.trouble ??= this.brief(reason);
    this.stop();
  }

  private lose(error: unknown): never {
    this.abandon(messageOf(error));
    throw new Interruption(this.trouble);
  }

  private async commit(): Promise<void> {
    if (this.trouble !== undefined) this.lose(this.trouble);
    await this.mirror.push().catch((error: unknown) => this.lose(error));
  }

  private async run(): Promise<Parting> {
    await this.mirror.pull();
    const timer = setInterval(() => void this.flush().catch(() => {}), FLUSH_MS);
    let outcome: Outcome;
    try {
      const order = await this.parcels.fetch<Order>(this.job.order);
      const history = (await isRun(localStore, this.runDir))
        ? await readRun(localStore, this.runDir)
        : undefined;
      // The journal knows the workspace only from the first tool call on. Until then it is as the caller sent it.
      if (order.files.length > 0 && !history?.files.length) await this.furnish(order);
      outcome = await runWorkflow(this.site.program.workflow, this.optionsFor(order, history));
    } catch (error) {
      if (this.trouble !== undefined) throw error;
      return { kind: "refused", message: this.brief(messageOf(error)), isUsage: error instanceof UsageError };
    } finally {
      clearInterval(timer);
    }
    await this.flush();
    await this.line.flush();
    if (this.isLeaving && outcome.status === "interrupted")
      return { kind: "left", reason: "its worker was stopped" };
    return this.endingOf(outcome);
  }

  private async flush(): Promise<void> {
    await Promise.all([this.commit(), this.feed.flush()]);
  }

  private async furnish({ files }: Order): Promise<void> {
    const workspace = join(this.runDir, "workspace");
    mkdirSync(workspace, { mode: 0o700 });
    await this.mirror.pullFiles(JSON.stringify(files)).catch((error: unknown) => this.lose(error));
    const snapshots = new Snapshots(workspace, this.runDir, []);
    if (!snapshots.canRestore(files, this.runDir))
      throw new Error("the store lacks some of the workspace's files");
    await snapshots.restore(files, this.runDir);
  }

  private optionsFor(order: Order, history: History | undefined): RunOptions {
    const { site, calls, feed } = this;
    const { flags, program } = site;
    const { given: answers = [], lines } = order.answers ?? {};
    const areNew = answers.length > 0 && history?.entries.length === lines;
    return {
      runDir: this.runDir,
      resume: history !== undefined,
      runId: order.runId,
      program: program.hash,
      inputs: asMap(unpackValue(order.inputs)),
      overrides: order.overrides,
      budget: order.budget,
      answers: areNew ? answers : undefined,
      concurrency: order.concurrency,
      replies: order.replies?.path,
      mounts: mountsIn(flags),
      privatePaths: privatePathsIn(flags),
      signal: this.stopper.signal,
      env: (runId) => {
        const given = Object.entries(order.variables).filter(([name]) => !site.secrets.has(name));
        return { ...loadEnv(program.source, runId), ...Object.fromEntries(given) };
      },
      openModel: () => calls.model(site.modelFor(order)),
      openTools: ({ AGENTSPEX_RUN_ID: runId = "" }, workspace, mounts, { warn }) => {
        const tools = site.openTools(runId, feed.progress, workspace, mounts, warn);
        return tools && calls.toolbox(tools);
      },
      ask: (question, signal) => this.asker.ask(question, signal),
      onEvent: (event) => {
        if (event.kind === "start" || event.kind === "end") calls.dispatcher.follow(event);
        feed.progress.report(event);
      },
    };
  }

  private endingOf({
    status,
    message,
    failure,
    spentLimit,
    isResumable,
    reused,
    questions,
  }: Outcome): Ending {
    const place = failure && locate(failure.site, this.site.program.bundle.bundleUrl);
    return {
      kind: "ended",
      stay: this.stay,
      status,
      message: message && this.brief(message),
      failure: failure && { step: failure.step, site: {}, place },
      spentLimit,
      isResumable,
      reused,
      waitsFor: questions.slice(0, MOST_QUESTIONS).map(keyOf),
    };
  }

  private brief(message: string): string {
    return this.site.secrets.mask(message).slice(0, LONGEST_MESSAGE);
  }
}
