import {
  isSafeToRepeat,
  OUTSIDE_TOOLS,
  Paused,
  sizeOf,
  type ToolResult,
  type ToolSpec,
} from "../../../core/index.js";
import type { EntryOf, FileChanges } from "../../../journal/entries.js";
import { withoutDigests } from "../../../journal/references.js";
import { mapTexts } from "../../../journal/search.js";
import { idOf } from "../../../journal/side-effects.js";
import type { Touched } from "../../../sandbox/workspace.js";
import type { Written } from "../log.js";
import { mayWriteToMount } from "../mounts.js";
import type { PaidCalls } from "../paid-calls.js";
import { ownLine } from "../samples.js";
import { Permissions, UNKNOWN, type Decision, type ToolCall } from "../tools/permissions.js";
import { ReplayQueue } from "../tools/replay-queue.js";
import type { WorkspaceRecord } from "../tools/workspace-record.js";
import type { Call, Handler, RunState } from "./handler.js";
import { resolve, type Resolver } from "./resolve.js";
import type { ToolboxHandler } from "./toolbox.js";

const MAX_RESULT_SIZE = 16_000_000;

/** Runs tool calls or reuses them, and records what each does to the workspace. */
export class ToolHandler implements Handler<"tool">, Resolver<"tool"> {
  private readonly permissions: Permissions;
  private readonly replayQueue: ReplayQueue;

  constructor(
    private readonly run: RunState,
    private readonly paid: PaidCalls,
    private readonly tools: ToolboxHandler,
    private readonly workspace: WorkspaceRecord,
  ) {
    this.permissions = new Permissions(run, workspace.sideEffects);
    this.replayQueue = new ReplayQueue(run, workspace);
  }

  async perform(call: Call<"tool">): Promise<ToolResult> {
    const { failures, options, redaction, reporter } = this.run;
    const { step, key: id, request } = call.effect;
    const about = options.reportsCalls && { step, id, name: request.name };
    if (about) {
      const masked = mapTexts(request.arguments, (text) => redaction.inRecordedMessage(text));
      reporter.emit({ kind: "tool-call", ...about, arguments: masked });
    }
    const { result, line, readOnly } = await resolve(this.run, call, this);
    if (about) {
      const told =
        "error" in result ? { error: withoutDigests(result.error) } : { value: withoutDigests(result.value) };
      reporter.emit({ kind: "tool-result", ...about, ...told });
    }
    if (readOnly) failures.noteRepeatable(step.id);
    if (step.kind === "tool") failures.noteResult(step.id, line);
    else failures.noteToolUse(step.id);
    return result;
  }

  async reuse(call: Call<"tool">): Promise<Written<ToolResult> | undefined> {
    if (call.context.purpose === "approval") return undefined;
    const kept = this.run.replay.kept?.take("tool", call.subject);
    if (!kept) return await this.replayQueue.reuse(call);
    await this.workspace.takeBaseline();
    return this.workspace.redone.has(kept.line) ? undefined : await this.recordAgain(call, kept);
  }

  async execute(given: Call<"tool">): Promise<Written<ToolResult>> {
    const { setup, options, scheduler, drain } = this.run;
    const { workspace } = this;
    const { request } = given.effect;
    const specs = given.context.purpose === "module" ? [] : await this.tools.list();
    const spec = specs.find(({ name }) => name === request.name);
    const isConfined = spec?.isConfined && !mayWriteToMount(request, setup, options);
    const actsOutside = spec !== undefined && !isSafeToRepeat(spec, request) && !isConfined;
    const call = { ...given, spec, actsOutside };
    await workspace.takeBaseline();
    const kept = actsOutside && workspace.sideEffects.sameAs(call.subject) && (await this.keepIfSame(call));
    if (kept) return kept;
    const decision = await this.permissions.decide(call);
    pauseIfOnlyApproving(call);
    return await (decision.kind === "keep"
      ? workspace.exclusively(() => this.keep(call, decision))
      : scheduler.blocked(() => drain.call(() => this.make(call, decision))));
  }

  files(): Promise<FileChanges> {
    return this.workspace.files();
  }

  describe({ effect }: Call<"tool">): string {
    return `call of ${effect.request.name} on this workspace`;
  }

  private async make(
    call: ToolCall,
    decision: Exclude<Decision, { kind: "keep" }>,
  ): Promise<Written<ToolResult>> {
    const { effect, subject, spec, actsOutside } = call;
    const { request } = effect;
    const { signal } = call.context;
    const { workspace, paid } = this;
    const { sideEffects, writers } = workspace;
    const { toolbox } = this.tools;
    const isModule = call.context.purpose === "module";
    const refusal = decision.kind === "refuse" ? decision.error : undefined;
    const repeats = decision.earlier?.id;
    // A tool that is not there does nothing, and neither does one that was declined.
    const readOnly = refusal !== UNKNOWN && (refusal !== undefined || !spec || spec.readOnly === true);
    sideEffects.running.add(idOf(subject));
    try {
      if (refusal === undefined) {
        signal?.throwIfAborted();
        if (spec && !isSafeToRepeat(spec, request))
          workspace.record({
            kind: "begin",
            ...subject,
            tool: actsOutside ? request.name : undefined,
            repeats,
          });
        await this.run.log.sync();
      }
      const start = this.run.clock.now();
      let touched: readonly Touched[] | undefined;
      const onTouched = (more: readonly Touched[]): void => void (touched = [...(touched ?? []), ...more]);
      const idempotencyKey = (spec?.isHttp ?? spec?.keyParameter) ? workspace.keys.of(subject) : undefined;
      const told = { onTouched, idempotencyKey, masksForGood: spec?.isHttp };
      if (!readOnly) writers.add(subject);
      const result: ToolResult =
        refusal === undefined && isModule
          ? { value: null }
          : refusal === undefined && toolbox
            ? bounded(
                await paid.callTool(call, {
                  call: (given, stop, caller) => toolbox.call(given, stop, { ...caller, ...told }),
                }),
              )
            : {
                error: refusal ?? `the tool ${request.name} is not available`,
                ...(refusal === UNKNOWN && { outcome: "unknown" as const }),
              };
      // A call that was aborted may report that as its error, which says nothing of what it did.
      if ("error" in result) signal?.throwIfAborted();
      const ms = Math.round(this.run.clock.now() - start);
      return await workspace.exclusively(async () => {
        const line = workspace.record({
          kind: "tool",
          ...subject,
          name: effect.step.name,
          ms,
          readOnly: readOnly || undefined,
          ...(await workspace.changesBy(subject, readOnly, touched)),
          declined: (readOnly && refusal !== undefined) || undefined,
          repeatable: (!readOnly && (!actsOutside || didNothing(spec, result))) || undefined,
          repeats: refusal === undefined ? undefined : repeats,
          request,
          result,
        });
        return { result, line, readOnly };
      });
    } finally {
      workspace.leave(subject);
      sideEffects.running.delete(idOf(subject));
    }
  }

  /** For a call of an item that succeeded, whose files are still in the workspace. */
  private async recordAgain(
    { effect, subject }: Call<"tool">,
    kept: EntryOf<"tool">,
  ): Promise<Written<ToolResult>> {
    const { workspace } = this;
    const { result, readOnly, declined, repeatable } = kept;
    return await workspace.exclusively(async () => {
      const line = workspace.record({
        kind: "tool",
        ...subject,
        name: effect.step.name,
        readOnly,
        ...(await workspace.changesBy(subject, true)),
        declined,
        repeatable,
        repeats: readOnly || repeatable ? undefined : (kept.repeats ?? idOf(kept)),
        request: effect.request,
        result,
        reused: ownLine(kept),
      });
      return { result, line, readOnly };
    });
  }

  /** The lookup and the entry are one exclusive action, so that two identical calls cannot both take one result. */
  private keepIfSame(call: ToolCall): Promise<Written<ToolResult> | undefined> {
    const { workspace } = this;
    return workspace.exclusively(async () => {
      const decision = this.permissions.resultFor(call, workspace.checkedHash());
      if (!decision) return undefined;
      pauseIfOnlyApproving(call);
      return { ...(await this.keep(call, decision)), isKept: true };
    });
  }

  /** Reuses an earlier call's result, and restores its files unless the workspace has them already. */
  private async keep(
    { effect: { request, step }, subject }: ToolCall,
    { earlier, result }: Decision & { kind: "keep" },
  ): Promise<Written<ToolResult>> {
    const { workspace } = this;
    const { hash } = workspace;
    const wanted = earlier.isInherited || earlier.workspace === hash ? earlier.files : undefined;
    const isRestored =
      wanted &&
      ((await workspace.restore(wanted, this.run.options.runDir)) ||
        (await workspace.restore(wanted, this.run.replay.oldRunDir)));
    const line = workspace.record({
      kind: "tool",
      ...subject,
      name: step.name,
      workspace: hash,
      files: isRestored ? wanted : undefined,
      repeats: earlier.id,
      request,
      result,
      reused: ownLine(earlier),
    });
    return { result, line };
  }
}

function pauseIfOnlyApproving({ context }: ToolCall): void {
  if (context.purpose === "approval") throw new Paused("an earlier call waits");
}

/** A built-in tool's error says whether it may have acted. A function or a server can act first, and then fail. */
function didNothing(spec: ToolSpec | undefined, result: ToolResult): boolean {
  const isBuiltIn = !spec || spec.isConfined !== undefined || OUTSIDE_TOOLS.includes(spec.name);
  return isBuiltIn && "error" in result && result.outcome === undefined;
}

function bounded(result: ToolResult): ToolResult {
  if (sizeOf("error" in result ? result.error : result.value) <= MAX_RESULT_SIZE) return result;
  return {
    error: `the tool ran, but its result has more than ${MAX_RESULT_SIZE} items and characters`,
    outcome: "done",
  };
}
