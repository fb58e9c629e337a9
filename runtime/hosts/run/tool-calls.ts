import {
  isSafeToRepeat,
  OUTSIDE_TOOLS,
  Paused,
  sizeOf,
  type Effect,
  type ToolResult,
  type ToolSpec,
} from "../../core/index.js";
import { isInToolLoop, type Draft, type EntryOf, type Setup, type Subject } from "../../journal/entries.js";
import { idOf, SideEffects } from "../../journal/side-effects.js";
import type { Toolbox } from "../../tools/toolbox.js";
import type { Clock } from "./clock.js";
import type { Written } from "./log.js";
import { mayWriteToMount } from "./mounts.js";
import type { RunOptions } from "./options.js";
import type { PaidCalls } from "./paid-calls.js";
import { Permissions, UNKNOWN, type Decision, type ToolCall } from "./permissions.js";
import type { Questions } from "./questions.js";
import type { Sample } from "./samples.js";
import { WorkspaceRecord, type WorkspaceParts } from "./workspace-record.js";

const LARGEST_RESULT = 16_000_000;

export interface ToolCallParts extends WorkspaceParts {
  readonly options: RunOptions;
  readonly setup: Setup;
  readonly toolbox: Toolbox | undefined;
  readonly questions: Questions;
  readonly clock: Clock;
  readonly idle: () => Promise<void>;
  readonly paid: PaidCalls;
}

interface Waiter {
  readonly effect: Effect<"tool">;
  readonly subject: Subject;
  readonly settle: (written: Promise<Written<ToolResult>> | undefined) => void;
}

type ToolSample = Sample & { entry: EntryOf<"tool"> };

/** Runs tool calls or reuses them, and records what each does to the workspace. */
export class ToolCalls {
  private specs: Promise<readonly ToolSpec[]> | undefined;
  private readonly writing = new Set<Subject>();
  private readonly waiters = new Set<Waiter>();
  /** The hashes of the calls that a replay has made to fail as they did before. */
  readonly failedAgain = new Set<string>();
  private isServing = false;
  private readonly workspace: WorkspaceRecord;
  private readonly sideEffects: SideEffects;
  private readonly permissions: Permissions;

  constructor(private readonly parts: ToolCallParts) {
    const { history, setup, replay, questions } = parts;
    this.workspace = new WorkspaceRecord(parts);
    this.sideEffects = new SideEffects(history.entries);
    this.sideEffects.follow({ kind: "session", date: history.date, setup, line: 0 });
    this.permissions = new Permissions(history, this.sideEffects, questions, () => this.idle());
    for (const entry of replay.inheritance) this.record(entry);
  }

  /** Waits until no branch can go further on recorded results, whose files may take time to restore. */
  async idle(): Promise<void> {
    do await this.parts.idle();
    while (this.isServing || this.workspace.isBusy);
  }

  list(): Promise<readonly ToolSpec[]> {
    return (this.specs ??= this.parts.toolbox?.list() ?? Promise.resolve([]));
  }

  /** The recorded result, with its files restored, if the request and the workspace are as they were. */
  reuse(effect: Effect<"tool">, subject: Subject): Promise<Written<ToolResult> | undefined> {
    return new Promise((settle) => {
      this.waiters.add({ effect, subject, settle });
      if (!this.isServing) void this.serveWaiters();
    });
  }

  async run(
    effect: Effect<"tool">,
    subject: Subject,
    signal: AbortSignal | undefined,
  ): Promise<Written<ToolResult>> {
    const { setup, options } = this.parts;
    const { request } = effect;
    const spec = (await this.list()).find(({ name }) => name === request.name);
    const isConfined = spec?.isConfined && !mayWriteToMount(request, setup, options.runDir);
    const actsOutside = spec !== undefined && !isSafeToRepeat(spec, request) && !isConfined;
    const call = { effect, subject, spec, actsOutside };
    await this.workspace.takeBaseline();
    const kept = actsOutside && this.sideEffects.sameAs(subject) && (await this.keepIfSame(call));
    if (kept) return kept;
    const decision = await this.permissions.decide(call, signal);
    if (effect.isHeld) throw new Paused("an earlier call waits");
    if (decision.kind === "keep") return await this.workspace.inTurn(() => this.keep(call, decision));
    return await this.make(call, decision, signal);
  }

  private async make(
    { effect, subject, spec, actsOutside }: ToolCall,
    decision: Exclude<Decision, { kind: "keep" }>,
    signal: AbortSignal | undefined,
  ): Promise<Written<ToolResult>> {
    const { toolbox, log, clock, snapshots, paid } = this.parts;
    const { request } = effect;
    const refusal = decision.kind === "refuse" ? decision.error : undefined;
    const repeats = decision.earlier?.id;
    // A tool that is not there does nothing, and neither does one that was declined.
    const readOnly = refusal !== UNKNOWN && (refusal !== undefined || !spec || spec.readOnly === true);
    this.sideEffects.running.add(idOf(subject));
    try {
      if (refusal === undefined) {
        signal?.throwIfAborted();
        if (spec && !isSafeToRepeat(spec, request))
          this.record({ kind: "begin", ...subject, tool: actsOutside ? request.name : undefined, repeats });
        await log.sync();
      }
      const start = clock.now();
      if (!readOnly) this.writing.add(subject);
      const called =
        refusal === undefined &&
        toolbox &&
        (await paid.callTool(effect, signal, (own) =>
          clock.during("working", () => toolbox.call(request, own, effect.step)),
        ));
      const result = (called && bounded(called)) || {
        error: refusal ?? `the tool ${request.name} is not available`,
        ...(refusal === UNKNOWN && { outcome: "unknown" as const }),
      };
      // A call that was stopped may report that as its error, which says nothing of what it did.
      if ("error" in result) signal?.throwIfAborted();
      const ms = Math.round(clock.now() - start);
      return await this.workspace.inTurn(async () => {
        const workspace = snapshots.hash;
        const beside = [...this.writing].filter((other) => other !== subject).map(({ hash }) => hash);
        const files = await this.workspace.changesAfter(readOnly);
        this.writing.delete(subject);
        const footprint = files.length > 0 && { files, beside: beside.length > 0 ? beside : undefined };
        const facts = { ...subject, name: effect.step.name, ms, readOnly: readOnly || undefined, workspace };
        const line = this.record({
          kind: "tool",
          ...facts,
          ...footprint,
          declined: (readOnly && refusal !== undefined) || undefined,
          repeatable: (!readOnly && (!actsOutside || didNothing(spec, result))) || undefined,
          repeats: refusal === undefined ? undefined : repeats,
          request,
          result,
        });
        return { result, line, readOnly };
      });
    } finally {
      this.writing.delete(subject);
      this.sideEffects.running.delete(idOf(subject));
    }
  }

  /** The lookup and the entry take one turn, so that two identical calls cannot both take one result. */
  private keepIfSame(call: ToolCall): Promise<Written<ToolResult> | undefined> {
    const { snapshots, replay } = this.parts;
    return this.workspace.inTurn(async () => {
      const decision = this.permissions.resultFor(call, {
        hash: snapshots.hash,
        hasOldMounts: replay.hasSameMounts,
      });
      if (decision?.kind !== "keep") return undefined;
      if (call.effect.isHeld) throw new Paused("an earlier call waits");
      return { ...(await this.keep(call, decision)), isKept: true };
    });
  }

  /** Gives a call the result of an earlier one, and that one's files unless the workspace has them already. */
  private async keep(
    { effect: { request, step }, subject }: ToolCall,
    { earlier, result }: Decision & { kind: "keep" },
  ): Promise<Written<ToolResult>> {
    const { snapshots, replay, options } = this.parts;
    const workspace = snapshots.hash;
    const wanted = earlier.isInherited || earlier.workspace === workspace ? earlier.files : undefined;
    const source =
      wanted &&
      [options.runDir, replay.oldRunDir].find((runDir) => runDir && snapshots.canRestore(wanted, runDir));
    if (source) await snapshots.restore(wanted, source);
    const facts = { ...subject, name: step.name, workspace, files: source ? wanted : undefined };
    const reused = { line: earlier.line, isOwn: true } as const;
    return {
      result,
      line: this.record({ kind: "tool", ...facts, repeats: earlier.id, request, result, reused }),
    };
  }

  private record(draft: Draft): number {
    const line = this.parts.log.append(draft);
    this.sideEffects.follow({ ...draft, line });
    return line;
  }

  /** Parallel branches wrote in some order, so a replay lets them all arrive, and then serves them in that order. */
  private async serveWaiters(): Promise<void> {
    this.isServing = true;
    while (this.waiters.size > 0) {
      const serving = this.parts.idle().then(async () => {
        await this.workspace.takeBaseline();
        await this.workspace.inTurn(() => this.serveOne());
      });
      await serving.catch((error: unknown) => this.dismissAll(() => Promise.reject(error)));
    }
    this.isServing = false;
  }

  private async serveOne(): Promise<void> {
    const { replay, snapshots } = this.parts;
    const workspace = replay.hasSameMounts ? snapshots.hash : "other mounts";
    const offers = [...this.waiters].flatMap((waiter) => {
      const wanted = { ...waiter.subject, name: waiter.effect.step.name, workspace };
      const sample = replay.find("tool", wanted);
      return sample && isTool(sample) && this.suits(sample, waiter.effect) ? [{ waiter, sample }] : [];
    });
    const offer = offers
      .toSorted((a, b) => a.sample.entry.line - b.sample.entry.line)
      .find(({ sample }) => this.canReuse(sample));
    if (!offer) return this.dismissAll(() => undefined);
    const { waiter, sample } = offer;
    const { result, files, beside, readOnly, declined, repeatable } = sample.entry;
    const facts = { ...waiter.subject, name: waiter.effect.step.name, readOnly, workspace: snapshots.hash };
    if (files) await snapshots.restore(files, sample.runDir);
    const { request } = waiter.effect;
    const line = this.record({
      kind: "tool",
      ...facts,
      files,
      beside,
      declined,
      repeatable,
      repeats: readOnly || repeatable ? undefined : this.sideEffects.sameAs(waiter.subject)?.id,
      request,
      result,
      reused: replay.use(sample),
    });
    this.waiters.delete(waiter);
    waiter.settle(Promise.resolve({ result, line, readOnly }));
  }

  private suits(sample: ToolSample, effect: Effect<"tool">): boolean {
    // A result for a model may have been shortened.
    if (effect.request.isWhole && isInToolLoop(sample.entry)) return false;
    // A refusal is an answer, and holds no longer than any other.
    return !sample.entry.declined || this.parts.replay.keepsAnswer(sample, effect);
  }

  private canReuse({ entry: { files = [], beside = [] }, runDir }: ToolSample): boolean {
    // Its files may include another call's, which are right only if that call is made again too.
    const hasCompany = beside.every(
      (hash) => this.failedAgain.has(hash) || [...this.waiters].some(({ subject }) => subject.hash === hash),
    );
    return this.writing.size === 0 && hasCompany && this.parts.snapshots.canRestore(files, runDir);
  }

  private dismissAll(outcome: () => Promise<never> | undefined): void {
    for (const { settle } of this.waiters) settle(outcome());
    this.waiters.clear();
  }
}

/** A built-in tool's error says whether it may have acted. A function or a server can act first, and then fail. */
function didNothing(spec: ToolSpec | undefined, result: ToolResult): boolean {
  const isBuiltIn = !spec || spec.isConfined !== undefined || OUTSIDE_TOOLS.includes(spec.name);
  return isBuiltIn && "error" in result && result.outcome === undefined;
}

function bounded(result: ToolResult): ToolResult {
  if (sizeOf("error" in result ? result.error : result.value) <= LARGEST_RESULT) return result;
  return {
    error: `the tool ran, but its result has more than ${LARGEST_RESULT} items and characters`,
    outcome: "done",
  };
}

function isTool(sample: Sample): sample is ToolSample {
  return sample.entry.kind === "tool";
}
