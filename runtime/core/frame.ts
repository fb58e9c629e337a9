import type { Config } from "./config.js";
import { Abandoned } from "./errors.js";
import type { Effect, EffectKind, EffectResult, Host, StepInfo, ToolSpec, ToolRequest } from "./host.js";

/** The state of one run of one file, or of one round of a `map` in it. */
export interface Frame {
  readonly shared: SharedState;
  readonly caller?: Frame;
  /** 0 in the entry file. */
  readonly depth: number;
  readonly config: Config;
  /** For each field of `config.modelKwargs`, the model that its file names, if any. */
  readonly kwargsModels?: Readonly<Record<string, string | undefined>>;
  readonly defaultSystemPrompt: string;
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
  toolbox?: Promise<readonly ToolSpec[]>;
}

/** One attempt at one step. */
export interface StepContext {
  readonly frame: Frame;
  readonly step: StepInfo;
  readonly signal?: AbortSignal;
}

export async function perform<K extends EffectKind>(
  { frame, step, signal }: StepContext,
  kind: K,
  turn: string,
  request: Effect<K>["request"],
  isHeld?: boolean,
): Promise<EffectResult<K>> {
  const checkWanted = (): void => {
    signal?.throwIfAborted();
    if (isFailing(frame)) throw new Abandoned("another branch has failed");
  };
  checkWanted();
  const origin = (): string => originOf(frame, step.id);
  const effect: Effect<K> = { kind, key: `${step.id}#${turn}`, step, request, checkWanted, origin, isHeld };
  if (request && "name" in request) {
    effect.request = { ...request, ...callerOf(frame, step.id) };
    effect.approve = frame.config.approve;
  }
  return await frame.shared.host.perform(effect, signal);
}

/** What a tool is told of the place that calls it. */
function callerOf(frame: Frame, id: string): Pick<ToolRequest, "branch" | "modelOverride"> {
  const { model } = frame.shared.host.overrides;
  const branch = branchOf(frame, id);
  return {
    ...(model && { modelOverride: { model, apiBase: frame.config.apiBase } }),
    ...(branch && { branch }),
  };
}

function originOf(innermost: Frame, id: string): string {
  const parts = id.split(".");
  for (let frame: Frame | undefined = innermost; frame; frame = frame.caller)
    if (frame.loop !== undefined) parts[frame.loop.split(".").length] = "*";
  return parts.join(".");
}

/** The step's id up to its innermost iteration of a `map`, or branch of a `parallel` or `gather`. */
function branchOf(frame: Frame, id: string): string {
  const parts = originOf(frame, id).split(".");
  const end = parts.findLastIndex((part) => /^(\*|[pg]\d+)$/.test(part));
  return id.split(".", end + 1).join(".");
}

/** A frame whose failing stops no effect outside it. */
export function frameWithin(frame: Frame): Frame {
  return { ...frame, caller: frame, isFailing: false, branches: undefined };
}

export function isFailing(frame: Frame | undefined): boolean {
  return frame !== undefined && (frame.isFailing || isFailing(frame.caller));
}

/** How many branches the fan-outs around a frame have in all. */
export function breadthOf(frame: Frame | undefined): number {
  return frame ? (frame.branches ?? 1) * breadthOf(frame.caller) : 1;
}

/** The tools of this run, listed on first need. */
export function toolboxOf({ shared }: Frame): Promise<readonly ToolSpec[]> {
  const step: StepInfo = { id: "", kind: "run" };
  return (shared.toolbox ??= shared.host.perform({ kind: "toolbox", key: "#toolbox", step, request: null }));
}

export function warn({ shared }: Frame, stepId: string, message: string): void {
  shared.host.report({ kind: "warning", stepId, message });
}
