import {
  CODE_TOOLS,
  DECLINED,
  isCoveredBy,
  isLaterTry,
  POSTING_TOOLS,
  SESSION_TOOLS,
  toJson,
  type Start,
  type ToolResult,
  type ToolSpec,
} from "../../../core/index.js";
import { keyOf, type Question } from "../../../journal/entries.js";
import { callOf } from "../../../journal/history.js";
import type { RepeatFinder } from "../../../journal/repeats.js";
import { hasFailed, isUncertain, type SideEffect } from "../../../journal/side-effects.js";
import type { Call, RunState } from "../effects/handler.js";
import { mayWriteToMount } from "../mounts.js";
import { actsOncePerKey } from "./idempotency.js";

export const UNKNOWN =
  "the run was interrupted during this call, and its outcome is unknown: it may have been done in full, in part or not at all";
const SKIPPED = "the call was not run, since it would repeat an earlier one that has taken effect";

/** What becomes of a call. `earlier` is the side effect that it repeats, or would have. */
export type Decision =
  | { kind: "run"; earlier?: SideEffect }
  | { kind: "keep"; earlier: SideEffect; result: ToolResult }
  | { kind: "refuse"; earlier?: SideEffect; error: string };

export interface ToolCall extends Call<"tool"> {
  readonly spec: ToolSpec | undefined;
  /** It can change something outside the workspace, and is not safe to repeat. */
  readonly actsOutside: boolean;
}

/** Decides whether a tool call may be made, and asks a person where it needs approval or would act a second time. */
export class Permissions {
  constructor(
    private readonly run: RunState,
    private readonly sideEffects: RepeatFinder,
  ) {}

  /** The earlier call whose result is right for this one too. */
  resultFor(
    { effect, subject, spec, actsOutside }: ToolCall,
    workspaceHash: string,
  ): (Decision & { kind: "keep" }) | undefined {
    const earlier = actsOutside ? this.sideEffects.sameAs(subject) : undefined;
    const { name } = effect.request;
    if (!earlier?.result || isUncertain(earlier) || SESSION_TOOLS.includes(name)) return undefined;
    if (effect.step.kind === "tool" && hasFailed(earlier)) return undefined;
    // A tool may read the workspace, so the same arguments alone do not make it the same call.
    const { lastWriter = earlier } = this.sideEffects;
    const isUnchangedSinceCall =
      !earlier.isInherited &&
      (CODE_TOOLS.includes(name)
        ? keyOf(lastWriter) === keyOf(earlier)
        : isLaterTry(subject.step, lastWriter.step));
    const hasSameWorkspace =
      workspaceHash === earlier.workspace &&
      !earlier.beside &&
      (this.run.replay.hasSameMounts || !earlier.isInherited);
    return isUnchangedSinceCall || hasSameWorkspace || POSTING_TOOLS.includes(name) || spec?.isHttp
      ? { kind: "keep", earlier, result: earlier.result }
      : undefined;
  }

  async decide(call: ToolCall): Promise<Decision> {
    const { history } = this.run.recall;
    const { effect, subject, context, spec } = call;
    const { request, step } = effect;
    const approval =
      !globalThis.SPEXC_NO_LABELS && context.approvalAt
        ? context.approvalAt(startOf(call, this.run))
        : context.approval;
    // To repeat a call is to approve it, so each question says why it needs approval.
    const reason = approval?.reason ? ` ${approval.reason}` : "";
    const ask = (about: Question["about"], say: (shown: string) => string): Promise<string> => {
      const prompt = say(`${request.name} ${toJson(request.arguments, { ensureAscii: false })}`) + reason;
      return this.run.suspensions.require({ kind: "question", ...subject, about, prompt }, context.signal);
    };
    const earlier = call.actsOutside ? await this.repeatedBy(call) : undefined;
    // With the key of a call that has not succeeded, a repeat cannot act a second time. An earlier program may have sent none.
    const isSafeRepeat =
      actsOncePerKey(spec, request, context.purpose === "program") &&
      (!earlier ||
        (!earlier.isInherited &&
          !earlier.isOutdated &&
          callOf(earlier) === callOf(subject) &&
          (isUncertain(earlier) || hasFailed(earlier))));
    // An unknown outcome fails a `tool` step, and neither `retry` nor a resume may take that as permission to repeat it.
    const wasInterrupted =
      history.unknownOutcomes.get(keyOf(subject))?.hash === subject.hash ||
      (step.kind === "tool" && history.leftUnknown.has(callOf(subject)));
    if (!isSafeRepeat && (wasInterrupted || (earlier && isUncertain(earlier)))) {
      const answer = await ask("doubt", (shown) =>
        !earlier || earlier.hash === subject.hash
          ? `${shown} returned no result, but may have taken effect. Repeat it, or report its outcome as unknown?`
          : `${nameOf(earlier)} returned no result, but may have taken effect. Repeat it as ${shown}, or report its outcome as unknown?`,
      );
      history.leftUnknown[answer === "repeat" ? "delete" : "add"](callOf(subject));
      return answer === "repeat" ? { kind: "run", earlier } : { kind: "refuse", earlier, error: UNKNOWN };
    }
    // With `retry` around a `tool` step, the author has asked for a call that reports a failure to be made again.
    if (
      !isSafeRepeat &&
      earlier?.result &&
      (earlier.isInherited || step.kind !== "tool" || !hasFailed(earlier))
    ) {
      const how =
        earlier.hash !== subject.hash
          ? "with other arguments"
          : hasFailed(earlier)
            ? "and failed, but may have taken effect first"
            : "but its result may be outdated";
      const answer = await ask(
        "repeat",
        (shown) =>
          `${nameOf(earlier)} has run already, ${how}. Repeat it as ${shown}, keep its earlier result, or skip the call?`,
      );
      if (answer === "keep") return { kind: "keep", earlier, result: earlier.result };
      return answer === "repeat" ? { kind: "run", earlier } : { kind: "refuse", error: SKIPPED };
    }
    const { config } = context;
    const isApproved =
      !(approval ?? isCoveredBy(config.approve ?? [], request.name, !spec?.isConfined)) ||
      (await ask("approval", (shown) => `Run ${shown}?`)) === "yes";
    return isApproved ? { kind: "run", earlier } : { kind: "refuse", error: DECLINED };
  }

  private async repeatedBy({ effect, subject }: ToolCall): Promise<SideEffect | undefined> {
    const find = (): SideEffect | undefined =>
      this.sideEffects.sameAs(subject) ?? this.sideEffects.similarTo(subject, effect.request.name);
    // Another iteration of a concurrent loop may be about to make the earlier call itself.
    return find() && (await this.run.scheduler.idle("question").then(find));
  }
}

/** A run's start as far as one call can use it. A write to the workspace does not act, whatever else is mounted. */
function startOf({ effect, spec }: ToolCall, { setup, options }: RunState): Start {
  return {
    hasNetwork: spec?.isConfined === false,
    hasMount: setup.mounts !== undefined,
    hasWritableMount: mayWriteToMount(effect.request, setup, options),
  };
}

function nameOf({ tool = "A tool", step, isInherited }: SideEffect): string {
  return `${tool} in step ${step}${isInherited ? " of the replayed run" : ""}`;
}
