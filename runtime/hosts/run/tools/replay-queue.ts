import type { ToolResult } from "../../../core/index.js";
import { isInToolLoop, type EntryOf } from "../../../journal/entries.js";
import type { Call, RunState } from "../effects/handler.js";
import type { Written } from "../log.js";
import type { Sample } from "../samples.js";
import type { WorkspaceRecord } from "./workspace-record.js";

type ToolSample = Sample<EntryOf<"tool">>;

interface Waiter extends Call<"tool"> {
  readonly resolve: (written: Written<ToolResult> | undefined) => void;
  readonly reject: (error: unknown) => void;
}

/** Replays tool calls. Parallel branches wrote in some order, so it lets them all arrive, and serves them in that order. */
export class ReplayQueue {
  private readonly waiters = new Set<Waiter>();
  private isServing = false;

  constructor(
    private readonly run: RunState,
    private readonly workspace: WorkspaceRecord,
  ) {}

  /** The recorded result, with its files restored, if the request and the workspace are as they were. */
  reuse(call: Call<"tool">): Promise<Written<ToolResult> | undefined> {
    const { scheduler } = this.run;
    return scheduler.blocked(
      () =>
        new Promise((resolve, reject) => {
          this.waiters.add({ ...call, resolve, reject });
          if (!this.isServing) void scheduler.run(() => this.serve());
        }),
    );
  }

  private async serve(): Promise<void> {
    this.isServing = true;
    while (this.waiters.size > 0) {
      await this.run.scheduler.idle("replayed tool call");
      try {
        await this.workspace.takeBaseline();
        await this.workspace.exclusively(() => this.serveEarliest());
      } catch (error) {
        for (const { reject } of this.waiters) reject(error);
        this.waiters.clear();
      }
    }
    this.isServing = false;
  }

  /** If no waiting call can be replayed, they are all made for real. */
  private async serveEarliest(): Promise<void> {
    const { replay } = this.run;
    const { hash } = this.workspace;
    const waiters = [...this.waiters];
    const offersFor = (state: string): { waiter: Waiter; sample: ToolSample }[] =>
      waiters.flatMap((waiter) => {
        const workspace = replay.hasSameMounts ? state : "other mounts";
        const sample = replay.find("tool", { ...waiter.subject, name: waiter.effect.step.name, workspace });
        return sample && this.suits(sample, waiter) ? [{ waiter, sample }] : [];
      });
    // The disk is looked at only if the record would allow a reuse.
    const offers = offersFor(hash).length > 0 ? offersFor(this.workspace.checkedHash()) : [];
    for (const { waiter, sample } of offers.toSorted((a, b) => a.sample.entry.line - b.sample.entry.line)) {
      const { files, beside = [] } = sample.entry;
      if (this.workspace.writers.size > 0 || !beside.every((other) => this.isRepeated(other))) continue;
      if (!files || (await this.workspace.restore(files, sample.runDir)))
        return this.settle(waiter, this.record(waiter, sample, hash));
    }
    for (const waiter of waiters) this.settle(waiter, undefined);
  }

  private suits(sample: ToolSample, call: Call<"tool">): boolean {
    // A result for a model may have been shortened.
    if (call.context.purpose === "program" && isInToolLoop(sample.entry)) return false;
    // A refusal is an answer, as is the approval of a module, and becomes outdated like any other.
    const isAnswer = sample.entry.declined === true || call.context.purpose === "module";
    return !isAnswer || this.run.replay.keepsAnswer(sample, call);
  }

  /** A call's files may include those of one that ran beside it, which are right only if that call is made again too. */
  private isRepeated(hash: string): boolean {
    return (
      this.run.replay.failedAgain.has(hash) || [...this.waiters].some(({ subject }) => subject.hash === hash)
    );
  }

  private record({ effect, subject }: Call<"tool">, sample: ToolSample, hash: string): Written<ToolResult> {
    const { result, files, beside, readOnly, declined, repeatable } = sample.entry;
    const line = this.workspace.record({
      kind: "tool",
      ...subject,
      name: effect.step.name,
      readOnly,
      workspace: hash,
      files,
      beside,
      declined,
      repeatable,
      repeats: readOnly || repeatable ? undefined : this.workspace.sideEffects.sameAs(subject)?.id,
      request: effect.request,
      result,
      reused: this.run.replay.use(sample, subject),
    });
    return { result, line, readOnly };
  }

  private settle(waiter: Waiter, written: Written<ToolResult> | undefined): void {
    this.waiters.delete(waiter);
    waiter.resolve(written);
  }
}
