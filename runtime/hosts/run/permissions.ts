import {
  CODE_TOOLS,
  isCoveredBy,
  isLaterTry,
  POSTING_TOOLS,
  SESSION_TOOLS,
  toJson,
  type Effect,
  type ToolResult,
  type ToolSpec,
} from "../../core/index.js";
import { keyOf, type Question, type Subject } from "../../journal/entries.js";
import { callOf, type History } from "../../journal/history.js";
import { hasFailed, isUncertain, type SideEffect, type SideEffects } from "../../journal/side-effects.js";
import type { Questions } from "./questions.js";

export const DECLINED = "a person declined this call, so it was not run";
export const UNKNOWN =
  "the run was interrupted during this call, and its outcome is unknown: it may have been done in full, in part or not at all";
const SKIPPED = "the call was not run, since it would repeat an earlier one that has taken effect";

/** What becomes of a call. `earlier` is the side effect that it repeats, or would have. */
export type Decision =
  | { kind: "run"; earlier?: SideEffect }
  | { kind: "keep"; earlier: SideEffect; result: ToolResult }
  | { kind: "refuse"; earlier?: SideEffect; error: string };

export interface ToolCall {
  readonly effect: Effect<"tool">;
  readonly subject: Subject;
  readonly spec: ToolSpec | undefined;
  /** It can change something outside the workspace, and is not safe to repeat. */
  readonly actsOutside: boolean;
}

/** Decides whether a tool call may be made, and asks a person where it needs approval or would act a second time. */
export class Permissions {
  constructor(
    private readonly history: History,
    private readonly sideEffects: SideEffects,
    private readonly questions: Questions,
    /** Waits until the other branches have taken the recorded results that they can. */
    private readonly idle: () => Promise<void>,
  ) {}

  /** The earlier call whose result is right for this one too. */
  resultFor(
    { effect, subject, actsOutside }: ToolCall,
    workspace: { hash: string; hasOldMounts: boolean },
  ): Decision | undefined {
    const earlier = actsOutside ? this.sideEffects.sameAs(subject) : undefined;
    const { name } = effect.request;
    if (!earlier?.result || isUncertain(earlier) || SESSION_TOOLS.includes(name)) return undefined;
    if (effect.step.kind === "tool" && hasFailed(earlier)) return undefined;
    // A tool may read the workspace, so the same arguments alone do not make it the same call.
    const { lastWriter = earlier } = this.sideEffects;
    const isAsLeft =
      !earlier.isInherited &&
      (CODE_TOOLS.includes(name)
        ? keyOf(lastWriter) === keyOf(earlier)
        : isLaterTry(subject.step, lastWriter.step));
    const isAsFound =
      workspace.hash === earlier.workspace &&
      !earlier.beside &&
      (workspace.hasOldMounts || !earlier.isInherited);
    return isAsLeft || isAsFound || POSTING_TOOLS.includes(name)
      ? { kind: "keep", earlier, result: earlier.result }
      : undefined;
  }

  async decide(call: ToolCall, signal: AbortSignal | undefined): Promise<Decision> {
    const { history, questions } = this;
    const { effect, subject, spec } = call;
    const { request, step, approve = [] } = effect;
    const ask = (about: Question["about"], say: (shown: string) => string): Promise<string> => {
      const prompt = say(`${request.name} ${toJson(request.arguments, { ensureAscii: false })}`);
      return questions.require({ kind: "question", ...subject, about, prompt }, signal);
    };
    const earlier = call.actsOutside ? await this.repeatedBy(call) : undefined;
    // An unknown outcome fails a `tool` step, and neither `retry` nor a resume may take that for leave to repeat it.
    const wasCutShort =
      history.inDoubt.get(keyOf(subject))?.hash === subject.hash ||
      (step.kind === "tool" && history.leftUnknown.has(callOf(subject)));
    if (wasCutShort || (earlier && isUncertain(earlier))) {
      const answer = await ask("doubt", (shown) =>
        !earlier || earlier.hash === subject.hash
          ? `${shown} gave no result, but may have taken effect. Repeat it, or report its outcome as unknown?`
          : `${nameOf(earlier)} gave no result, but may have taken effect. Repeat it as ${shown}, or report its outcome as unknown?`,
      );
      history.leftUnknown[answer === "repeat" ? "delete" : "add"](callOf(subject));
      return answer === "repeat" ? { kind: "run", earlier } : { kind: "refuse", earlier, error: UNKNOWN };
    }
    // With `retry` around a `tool` step, the author has asked for a call that reports a failure to be made again.
    if (earlier?.result && (earlier.isInherited || step.kind !== "tool" || !hasFailed(earlier))) {
      const how =
        earlier.hash !== subject.hash
          ? "with other arguments"
          : hasFailed(earlier)
            ? "and failed, but may have taken effect first"
            : "but its result may no longer hold";
      const answer = await ask(
        "repeat",
        (shown) =>
          `${nameOf(earlier)} has run already, ${how}. Repeat it as ${shown}, keep its earlier result, or skip the call?`,
      );
      if (answer === "keep") return { kind: "keep", earlier, result: earlier.result };
      return answer === "repeat" ? { kind: "run", earlier } : { kind: "refuse", error: SKIPPED };
    }
    const isApproved =
      !isCoveredBy(approve, request.name, !spec?.isConfined) ||
      (await ask("approval", (shown) => `Run ${shown}?`)) === "yes";
    return isApproved ? { kind: "run", earlier } : { kind: "refuse", error: DECLINED };
  }

  private async repeatedBy({ effect, subject }: ToolCall): Promise<SideEffect | undefined> {
    const find = (): SideEffect | undefined =>
      this.sideEffects.sameAs(subject) ?? this.sideEffects.similarTo(subject, effect.request.name);
    // Another round of a concurrent loop may be about to make the earlier call itself.
    return find() && (await this.idle().then(find));
  }
}

function nameOf({ tool = "A tool", step, isInherited }: SideEffect): string {
  return `${tool} in step ${step}${isInherited ? " of the replayed run" : ""}`;
}
