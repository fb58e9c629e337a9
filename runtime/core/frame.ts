import type { PlanFollower } from "./cache/plan.js";
import type { Config } from "./config.js";
import { Abandoned } from "./errors.js";
import type {
  Approval,
  Effect,
  EffectContext,
  EffectKind,
  EffectResult,
  Host,
  ItemFailure,
  StepInfo,
  ToolPurpose,
  ToolSpec,
} from "./host.js";
import type { StepLabels } from "./labels/follow.js";
import type { Probes } from "./probe.js";
import type { Rules } from "./rules.js";

/** The state of one run of one file, or of one iteration of a `map` in it. */
export interface Frame {
  readonly shared: SharedState;
  readonly caller?: Frame;
  /** 0 in the entry file. */
  readonly depth: number;
  readonly config: Config;
  /** For each field of `config.modelKwargs`, the model that its file names, if any. */
  readonly kwargsModels?: Readonly<Record<string, string | undefined>>;
  readonly defaultSystemPrompt: string;
  readonly cachePlan?: PlanFollower;
  /** Those of the steps that led to this file. */
  readonly rules?: Rules;
  /** Those of the step that called this file. */
  readonly labels?: StepLabels;
  readonly signal?: AbortSignal;
  /** Set when a branch fails. Its siblings finish the effects that they have begun, and begin no more. */
  isFailing: boolean;
  /** While branches run in this frame, how many there are. Those that take turns count as one. */
  branches?: number;
  /** The id of the innermost `map` around this frame in its file. */
  readonly loop?: string;
}

/** What all the files of one run share. */
export interface SharedState {
  readonly host: Host;
  readonly probes?: Probes;
  toolbox?: Promise<readonly ToolSpec[]>;
}

/** One attempt at one step. */
export interface StepContext {
  readonly frame: Frame;
  readonly step: StepInfo;
  /** The step's own, and those of its frame. */
  readonly rules?: Rules;
  readonly labels?: StepLabels;
  readonly signal?: AbortSignal;
  readonly fallback?: EffectContext["fallback"];
}

export async function perform<K extends EffectKind>(
  attempt: StepContext,
  kind: K,
  turn: string,
  request: Effect<K>["request"],
  purpose?: ToolPurpose,
  approval?: Approval,
): Promise<EffectResult<K>> {
  const { frame, step } = attempt;
  const context = effectContext(attempt, purpose, approval);
  context.throwIfCancelled();
  const effect: Effect<K> = { kind, key: `${step.id}#${turn}`, step, request };
  return await (!globalThis.SPEXC_NO_LABELS && attempt.labels
    ? attempt.labels.perform<K>(frame.shared.host, effect, context)
    : frame.shared.host.perform<K>(effect, context));
}

/** Journals a failure that the workflow survives, even if another branch is failing. Returns its first message. */
export function recordFailure(
  frame: Frame,
  step: StepInfo,
  key: string,
  message: string,
  item?: ItemFailure,
): Promise<string> {
  return frame.shared.host.perform(
    { kind: "failure", key, step, request: { message, item } },
    effectContext({ frame, step }),
  );
}

export function effectContext(
  { frame, step, signal, fallback }: StepContext,
  purpose?: ToolPurpose,
  approval?: Approval,
): EffectContext {
  const throwIfCancelled = (): void => {
    signal?.throwIfAborted();
    if (isFailing(frame)) throw new Abandoned("another branch has failed");
  };
  return {
    signal,
    throwIfCancelled,
    config: frame.config,
    stepPattern: patternOf(frame, step.id),
    purpose,
    approval,
    fallback,
  };
}

function patternOf(innermost: Frame, id: string): string {
  const parts = id.split(".");
  for (let frame: Frame | undefined = innermost; frame; frame = frame.caller)
    if (frame.loop !== undefined) parts[frame.loop.split(".").length] = "*";
  return parts.join(".");
}

/** A frame in which a failure cancels no effect outside it. */
export function frameWithin(frame: Frame): Frame {
  return { ...frame, caller: frame, isFailing: false, branches: undefined };
}

export function isFailing(frame: Frame | undefined): boolean {
  return frame !== undefined && (frame.isFailing || isFailing(frame.caller));
}

/** How many branches the fan-outs around a frame have in all. */
export function branchesAround(frame: Frame | undefined): number {
  return frame ? (frame.branches ?? 1) * branchesAround(frame.caller) : 1;
}

/** The tools of this run, listed on first need. */
export function toolboxOf(frame: Frame): Promise<readonly ToolSpec[]> {
  const step: StepInfo = { id: "", kind: "run" };
  return (frame.shared.toolbox ??= frame.shared.host.perform(
    { kind: "toolbox", key: "#toolbox", step, request: null },
    effectContext({ frame, step }),
  ));
}

export function warn({ shared }: Frame, stepId: string, message: string): void {
  shared.host.report({ kind: "warning", stepId, message });
}
