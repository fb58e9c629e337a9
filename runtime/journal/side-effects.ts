import { failureIn, type ToolResult } from "../core/index.js";
import {
  keyOf,
  type Draft,
  type Footprint,
  type Inherited,
  type Retry,
  type Subject,
  type Withdrawal,
} from "./entries.js";
import { FailedIterations } from "./failed-iterations.js";
import type { History } from "./history.js";
import { packValue, unpackValue, withValue } from "./values.js";

/** A call that acted outside the workspace, or may have. */
export interface SideEffect extends Subject, Partial<Pick<Footprint, "workspace" | "files" | "beside">> {
  readonly id: string;
  readonly line: number;
  /** Absent if spexc 0.1.0 began the call and recorded no result. */
  readonly tool?: string;
  /** Absent if the call was interrupted. */
  readonly result?: ToolResult;
  /** It was made by the run that this one replays, or by one before that. */
  readonly isInherited?: boolean;
  /** The program has changed since the call was interrupted, or it has been withdrawn. */
  isOutdated?: boolean;
  /** The line of the last call that reused its result. */
  reusedAt?: number;
  /** Present once a retry of failed items has withdrawn the call. */
  retry?: { iterations: FailedIterations; isKept: boolean };
  /** The later calls that reused its result, or repeated it with a person's permission. */
  readonly successors: (Subject & { hasRun: boolean })[];
}

/** The side effects of a run and of those that it replays. */
export class SideEffects {
  /** The last tool call that changed the workspace. */
  lastWriter: Subject | undefined;
  private program: string | undefined;
  protected readonly all = new Map<string, SideEffect>();
  /** Those that a call outside any retry could repeat. It is empty in most runs, which keeps a call cheap. */
  protected readonly open = new Set<SideEffect>();

  constructor(entries: Iterable<Draft & { line: number }>) {
    for (const entry of entries) this.follow(entry);
  }

  /** The entries with which a replay of this run starts. */
  get inherited(): Inherited[] {
    return [...this.all.values()].map(
      ({ step, turn, hash, tool, result, workspace, files, beside, line }) => ({
        kind: "inherited",
        step,
        turn,
        hash,
        tool,
        result: result && withValue(result, packValue),
        workspace,
        files,
        beside,
        from: line,
      }),
    );
  }

  follow(entry: Draft & { line: number }): void {
    if (entry.kind === "inherited") {
      const result = entry.result && withValue(entry.result, unpackValue);
      return this.add({ ...entry, id: `replayed ${entry.from}`, result, isInherited: true });
    }
    if (entry.kind === "session") return this.followProgram(entry.setup.program);
    if (!globalThis.SPEXC_NO_TOOLS && entry.kind === "withdrawal" && entry.reason !== "rejected")
      return reopen(this.all.values(), this.open, entry);
    if (entry.kind !== "begin" && entry.kind !== "tool") return;
    const { step, turn, hash, repeats } = entry;
    const id = idOf(entry);
    const earlier = repeats === undefined ? undefined : this.all.get(repeats);
    earlier?.successors.push({ step, turn, hash, hasRun: entry.kind === "begin" });
    if (entry.kind === "begin") {
      if (earlier?.hash === hash) this.remove(earlier.id);
      return this.add({ ...entry, id });
    }
    if (entry.files) this.lastWriter = entry;
    if (earlier) earlier.reusedAt = entry.line;
    if (earlier?.hash === hash && !isUncertain(earlier)) this.open.delete(earlier);
    if (repeats !== undefined || entry.readOnly) return;
    if (entry.repeatable) this.remove(id);
    else this.add({ ...entry, id, tool: entry.request.name });
  }

  /** A changed program may reach an interrupted call from any step, and with any arguments. */
  private followProgram(program: string): void {
    if (program !== this.program) for (const effect of this.open) effect.isOutdated = true;
    this.program = program;
  }

  private add(facts: Omit<SideEffect, "successors">): void {
    const effect = { ...facts, successors: [] };
    this.remove(effect.id);
    this.all.set(effect.id, effect);
    if (effect.isInherited || isUncertain(effect)) this.open.add(effect);
  }

  private remove(id: string): void {
    const effect = this.all.get(id);
    if (effect) this.open.delete(effect);
    this.all.delete(id);
  }
}

/** Whether a run has made a call that is not read-only, or may have. */
export function hasActed({ effects, unknownOutcomes }: History): boolean {
  return (
    unknownOutcomes.size > 0 ||
    [...effects.values()].some((entry) => entry.kind === "tool" && !entry.readOnly)
  );
}

export function idOf(call: Subject): string {
  return `${keyOf(call)} ${call.hash}`;
}

/** Whether the call returned no result, though it has acted or may have. */
export function isUncertain({ result }: SideEffect): boolean {
  return !result || ("error" in result && result.outcome !== undefined);
}

/** Whether the tool itself reported a failure. */
export function hasFailed(effect: SideEffect): boolean {
  const { result, tool = "" } = effect;
  if (!result || isUncertain(effect)) return false;
  return "error" in result || failureIn(tool, result.value) !== undefined;
}

/** The side effects among the withdrawn lines belong to work that is being redone. */
function reopen(effects: Iterable<SideEffect>, open: Set<SideEffect>, entry: Withdrawal | Retry): void {
  const retry = entry.reason === "retry" && {
    iterations: new FailedIterations(entry.items),
    kept: new Set(entry.kept),
  };
  const lines = new Set(entry.lines);
  for (const effect of effects) {
    const line = effect.reusedAt ?? effect.line;
    if (retry ? line < (entry.lines[0] ?? Infinity) : !lines.has(line)) continue;
    effect.isOutdated = true;
    if (retry) effect.retry = { iterations: retry.iterations, isKept: retry.kept.has(line) };
    effect.successors.length = 0;
    open.add(effect);
  }
}
