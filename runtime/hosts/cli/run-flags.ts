import { durationIn, type Budget } from "../../core/index.js";
import { localStore } from "../../storage/folder.js";
import type { Store } from "../../storage/store.js";
import { findRun } from "../run-folders.js";
import { UsageError } from "../exit.js";
import type { RunOptions } from "../run/index.js";
import { numberFlag, onlyGiven, overridesIn, wholeFlag, type Flags } from "./flags.js";

/** The journal records these flags, or they are for one process only. A resume needs the others again. */
const NOT_REPEATED =
  /^(params?|model|temperature|max-.*|batch|run-dir|resume|retry-failed|answer|replay.*|budget-.*|workspace-dir|replies|source|.*-path|plan-.*|mcp-.*)$/;
/** Of those, the ones that a replay needs again. */
const SETTINGS = /^(params?|model|temperature|max-.*|replies)$/;

/** The options that flags alone decide. */
export async function optionsIn(flags: Flags, store: Store = localStore): Promise<Partial<RunOptions>> {
  const steps = wholeFlag(flags, "replay-steps", 0);
  if (flags.replay !== undefined && flags.resume)
    throw new UsageError("--replay starts a new run. To continue a replay, use --resume without it");
  if (flags.replay === undefined && steps !== undefined)
    throw new UsageError("--replay-steps needs --replay");
  if (flags.replay === undefined && flags.offline && !flags.resume)
    throw new UsageError("--offline needs --replay or --resume");
  if (flags["retry-failed"] && !flags.resume) throw new UsageError("--retry-failed needs --resume");
  if (flags["retry-failed"] && flags.offline)
    throw new UsageError("--retry-failed makes calls, so it cannot be used with --offline");
  return {
    resume: flags.resume,
    retryFailed: flags["retry-failed"],
    overrides: overridesIn(flags),
    budget: budgetIn(flags),
    replay: flags.replay === undefined ? undefined : { runDir: await findRun(store, flags.replay), steps },
    offline: flags.offline,
    pausesForBatches: flags["no-wait"],
    workspace: flags["workspace-dir"],
    replies: flags.replies,
    concurrency: wholeFlag(flags, "concurrency", 1),
    answers: flags.answer?.map((pair) => {
      const [, id, text = pair] = /^(\d[\w.#]*)=(.*)$/s.exec(pair) ?? [];
      return { id, text };
    }),
  };
}

/** The flags that a command needs to resume this run, or to replay it. */
export function flagsToRepeat(flags: Flags, isReplay: boolean): string[] {
  const all = Object.entries(flags);
  const settings = all.filter(([name]) => isReplay && SETTINGS.test(name));
  return [...settings, ...all.filter(([name]) => !NOT_REPEATED.test(name))].flatMap(([name, given]) =>
    [given ?? []].flat().flatMap((each) => (typeof each === "string" ? [`--${name}`, each] : [`--${name}`])),
  );
}

function budgetIn(flags: Flags): Budget {
  const written = flags["budget-time"];
  const time = written === undefined ? undefined : (durationIn(written) ?? -1);
  if (time !== undefined && time < 0)
    throw new UsageError(
      `--budget-time must be seconds or a duration such as 90s, 5m or 1h, but it is "${written}"`,
    );
  return onlyGiven({
    usd: numberFlag(flags, "budget-usd", 0),
    tokens: wholeFlag(flags, "budget-tokens", 0),
    calls: wholeFlag(flags, "budget-calls", 0),
    time,
  });
}
