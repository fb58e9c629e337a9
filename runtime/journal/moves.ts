import { outwardsFrom } from "../core/index.js";
import type { Entry, EntryOf } from "./entries.js";

/**
 * Gives the entries before a move their new steps, so that the journal reads as if the edited program had written it.
 * A step whose id another has taken is set aside under one that no program has.
 */
export function applyMove(earlier: readonly Entry[], { steps, line }: EntryOf<"move">): void {
  const moved = new Map(steps);
  if (!globalThis.SPEXC_NO_CHILDREN) moveWithForks(earlier, moved);
  const taken = new Set(moved.values());
  const idOf = (step: string): string => moved.get(step) ?? (taken.has(step) ? setAsideId(step, line) : step);
  for (const entry of earlier) {
    if (!("step" in entry) || entry.kind === "inherited") continue;
    if (entry.kind === "question") entry.firstStep ??= entry.step;
    for (const each of [entry, ...(entry.kind === "failure" ? entry.unfinished : [])])
      each.step = idOf(each.step);
    if ("repeats" in entry) entry.repeats &&= entry.repeats.replace(/^[^#]*/, idOf);
    if (!globalThis.SPEXC_NO_FAILURES && entry.kind === "failure" && entry.item?.step)
      entry.item = { ...entry.item, step: idOf(entry.item.step) };
  }
}

export function setAsideId(step: string, line: number): string {
  return `${step}.was${line}`;
}

export function isSetAside(step: string): boolean {
  return step.includes(".was");
}

/** What a run has asked or waited for on behalf of a child moves with that child. */
function moveWithForks(earlier: readonly Entry[], moved: Map<string, string>): void {
  const forks = new Map(
    earlier.flatMap((entry) => (entry.kind === "fork" ? [[entry.step, moved.get(entry.step)]] : [])),
  );
  for (const entry of forks.size > 0 ? earlier : []) {
    if (!("turn" in entry)) continue;
    const from = [...outwardsFrom(entry.step)].find((id) => forks.get(id) !== undefined);
    if (from === undefined) continue;
    moved.set(entry.step, forks.get(from) + entry.step.slice(from.length));
    // They name the old steps. The child's next round lists them again.
    if (entry.kind === "fork" && entry.stop) entry.stop.needs = undefined;
  }
}
