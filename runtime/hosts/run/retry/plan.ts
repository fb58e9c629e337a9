import { isWithin } from "../../../core/index.js";
import type { EffectEntry, Retry } from "../../../journal/entries.js";
import { FailedIterations, loopOf } from "../../../journal/failed-iterations.js";
import type { History } from "../../../journal/history.js";

/**
 * The entry that makes a run do its failed items again, if it has any. It withdraws all that was done since the first
 * loop with a failure began, so that the journal again holds one execution of the program once the run has ended.
 */
export function retryOf({ effects, questions, waits }: History): Retry | undefined {
  const done = [...effects.values()].filter(({ kind }) => kind !== "toolbox");
  /** By iteration: the step that failed, or the whole iteration if a value did, since any result may be the cause. */
  const causes = new Map(
    done.flatMap((entry) =>
      entry.kind === "failure" && entry.item ? [[entry.step, entry.item.step ?? entry.step] as const] : [],
    ),
  );
  const failed = new FailedIterations([...causes.keys()]);
  const first = done.find(({ step }) => failed.around(step) !== undefined);
  if (!first) return undefined;
  const loops = [...causes.keys()].map(loopOf).filter((loop) => isWithin(first.step, loop));
  const loop = loops.reduce((outer, each) => (each.length < outer.length ? each : outer));

  const fateOf = (entry: EffectEntry): "kept" | "reusable" | "dropped" => {
    const iteration = failed.around(entry.step);
    const cause = causes.get(iteration ?? "");
    if (cause !== undefined)
      return entry.kind === "model" && !isWithin(entry.step, cause) ? "reusable" : "dropped";
    if (entry.data !== undefined) return "kept";
    if (!isWithin(entry.step, loop)) return "reusable";
    return failed.isClean(iteration) ? "kept" : "dropped";
  };
  const withdrawn = done.filter(({ line }) => line >= first.line);
  const asked = [...questions.values(), ...waits.values()].filter(({ line }) => line >= first.line);
  const linesThatAre = (fate: string): number[] =>
    withdrawn.filter((entry) => fateOf(entry) === fate).map(({ line }) => line);
  return {
    kind: "withdrawal",
    reason: "retry",
    lines: [...withdrawn, ...asked].map(({ line }) => line),
    loop,
    items: [...causes.keys()],
    kept: linesThatAre("kept"),
    reusable: linesThatAre("reusable"),
  };
}
