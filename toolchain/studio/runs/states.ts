/** How each step of a run stands, where the results in its journal do not say. */

import {
  isList,
  isWithin,
  ITEM_FAILED,
  outwardsFrom,
  withoutTry,
  type Value,
} from "../../../runtime/core/index.js";
import { byPosition } from "../../../runtime/hosts/run/positions.js";
import type { History } from "../../../runtime/journal/index.js";
import type { LiveRun } from "./live.js";
import type { Row, StepStatus } from "./protocol.js";
import type { Trace, Visit } from "./retrace.js";

export interface StepState extends Partial<Pick<Row, "name" | "kind" | "start" | "end" | "error" | "item">> {
  readonly status: StepStatus;
  /** Of a `for_each`. */
  readonly items?: readonly Value[];
}

export interface Situation {
  readonly status: string;
  readonly history: History;
  /** In the run's own milliseconds. */
  readonly now: number;
  readonly trace?: Trace;
  /** Whether the trace is of this very history, and not of an earlier one. */
  readonly isCurrent: boolean;
  readonly live?: LiveRun;
}

/** The step that ended a failed run. For a value, the journal has at most the iteration or call around it. */
export function failedStepIn({ status, history, trace, isCurrent }: Situation): string | undefined {
  if (status !== "failed") return undefined;
  const named = history.end?.failedStep;
  if (!trace || !isCurrent) return named;
  const isInside = (id: string): boolean => named === undefined || isWithin(id, named);
  if (trace.failed !== undefined && isInside(trace.failed)) return trace.failed;
  // The results that broke a contract are withdrawn, so the trace stops at their step.
  const rejected = history.entries.at(-2);
  const entry = rejected?.kind === "withdrawal" && history.entries[(rejected.lines[0] ?? 0) - 1];
  return entry && "turn" in entry && trace.frontier.has(entry.step) && isInside(entry.step)
    ? entry.step
    : named;
}

export function statesOf(situation: Situation): Map<string, StepState> {
  const { status, history, now, trace, isCurrent, live } = situation;
  const states = new Map<string, StepState>();
  const set = (id: string, state: StepState): void => void states.set(id, { ...states.get(id), ...state });
  /** The failure shows on each step from its cause out to `scope`. */
  const fail = (scope: string, cause: string, status: StepStatus, error: string): void => {
    for (const id of outwardsFrom(cause)) if (id.length >= scope.length) set(id, { status });
    set(cause, { status, error });
  };

  const failed = failedStepIn(situation);
  const isRunning = status === "running" || status === "waiting";
  if (trace) {
    const hasBegun = status === "failed" ? begunBy(history, failed) : () => true;
    const atFrontier = new Set([...trace.frontier.keys()].flatMap((id) => [...outwardsFrom(id)]));
    for (const visit of trace.visits.values()) {
      const { id, watch, values } = visit;
      if (!hasBegun(visit) || (trace.frontier.has(id) && !isCurrent && !isRunning)) continue;
      const items = watch?.step.kind === "each" ? values.at(-1) : undefined;
      const known = { kind: watch?.step.kind ?? "return", items: isList(items) ? items : undefined };
      if (!trace.frontier.has(id))
        set(id, { ...known, status: trace.unfinished.has(id) && !atFrontier.has(id) ? "stopped" : "done" });
      else if (!live?.isRunning)
        set(id, { ...known, status: isRunning ? "running" : status === "failed" ? "stopped" : "paused" });
    }
    for (const [id, error] of trace.recovered) fail(id, trace.causes.get(id) ?? id, "recovered", error);
  }

  for (const entry of history.effects.values()) {
    if (entry.kind !== "failure" || entry.turn.includes("overflow")) continue;
    const { step, turn, item, unfinished, result } = entry;
    const only = unfinished.length === 1 ? withoutTry(unfinished[0]!.step) : undefined;
    const around = item?.step ?? step;
    const cause = [trace?.causes.get(step), only].find((id) => id !== undefined && isWithin(id, around));
    fail(step, cause ?? around, turn === ITEM_FAILED ? "failed" : "recovered", result);
    if (item) set(step, { status: "failed", item: item.label });
  }

  for (const [id, { name, since }] of live?.isRunning ? live.active : [])
    set(id, { status: "running", name, start: Math.max(0, now - (Date.now() - since)), end: now });
  if (failed !== undefined) fail("", failed, "failed", history.end?.message ?? "");
  if (status !== "cancelled")
    for (const { step } of [...history.waiting, ...history.waits.values()]) set(step, { status: "paused" });
  return states;
}

/** A trace goes on into iterations that the failure kept from beginning. They come after all that is recorded. */
function begunBy({ entries }: History, failed: string | undefined): (visit: Visit) => boolean {
  const recorded = new Set<string>([""]);
  let last = "";
  for (const step of [...entries.flatMap((entry) => ("step" in entry ? entry.step : [])), failed ?? ""]) {
    for (const id of outwardsFrom(step)) recorded.add(id);
    if (byPosition(step, last) > 0) last = step;
  }
  return ({ id, scope }) => recorded.has(scope) || byPosition(id, last) < 0;
}
