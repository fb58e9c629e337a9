import { Interruption, type EffectKind, type EffectResult } from "../../../core/index.js";
import { asksOutside, type EffectEntry } from "../../../journal/entries.js";
import type { Written } from "../log.js";
import type { Source } from "../options.js";
import { ownLine, type EntryFor } from "../samples.js";
import type { Call, RunState } from "./handler.js";

/** The part of `resolve` that differs between kinds of effect. Both methods journal the result that they return. */
export interface Resolver<K extends EffectKind> {
  /** Takes a result from the replayed run, if one fits. */
  reuse(call: Call<K>): Promise<Written<EffectResult<K>> | undefined>;
  /** Makes the real call. */
  execute(call: Call<K>): Promise<Written<EffectResult<K>>>;
  /** Names the request in a message, if its kind does not say enough. */
  describe?(call: Call<K>): string;
}

/** Takes an effect's result from the run's own journal, or else from a replayed run, or else from a real call. */
export async function resolve<K extends EffectKind>(
  run: RunState,
  call: Call<K>,
  resolver: Resolver<K>,
): Promise<Written<EffectResult<K>>> {
  const { signal } = call.context;
  try {
    const [source, written] = await find(run, call, resolver);
    run.reporter.noteSource(call.effect, source);
    return written;
  } catch (error) {
    run.failures.noteUnfinished(call.subject);
    // Each client library throws its own error when it is aborted.
    throw signal?.aborted && !(error instanceof Interruption) ? signal.reason : error;
  }
}

async function find<K extends EffectKind>(
  run: RunState,
  call: Call<K>,
  resolver: Resolver<K>,
): Promise<[Source, Written<EffectResult<K>>]> {
  const { recall, replay } = run;
  const { effect, subject } = call;
  const recorded = await recall.find(call);
  if (!globalThis.SPEXC_NO_LABELS && call.context.isInOrder && recorded)
    await run.scheduler.idle("recorded answer", recorded.line);
  if (recorded) return ["journal", recorded];
  await repeatFailure(run, recall.failureAround(subject.step));
  await recall.review();
  if (!globalThis.SPEXC_NO_LABELS && call.context.isInOrder && recall.history.effects.size > 0)
    await run.scheduler.idle("review");

  const failed = replay.failures.of(subject);
  if (failed !== undefined) {
    replay.failedAgain.add(subject.hash);
    await repeatFailure(run, failed);
  }
  const reused = replay.isActive && (await resolver.reuse(call));
  if (reused) return ["replay", reused];
  if (run.options.offline) {
    await repeatFailure(run, replay.failures.around(subject.step));
    const { id, name } = effect.step;
    const what = resolver.describe?.(call) ?? `${effect.kind} request`;
    throw new Interruption(
      `the run is offline, and no recorded result matches the ${what} in step ${id}${name ? ` (${name})` : ""}`,
    );
  }

  run.account.checkTime();
  if (!globalThis.SPEXC_NO_WAITS && asksOutside(effect)) recall.called.add(subject.step);
  const written = await resolver.execute(call);
  if (!written.isKept) replay.newWork.add(subject.step);
  return [written.isKept ? "replay" : "live", written];
}

/** An answer, an event or a time from an earlier run, which is reused only if all that led up to it is. */
export async function reusedAnswer<K extends "input" | "wait" | "now">(
  { replay, scheduler }: RunState,
  kind: K,
  call: Call,
): Promise<{ entry: EntryFor<K>; reused: EffectEntry["reused"] } | undefined> {
  const kept = replay.kept?.take(kind, call.subject);
  if (kept) return { entry: kept, reused: ownLine(kept) };
  await scheduler.idle("question");
  const sample = replay.find(kind, { ...call.subject, name: call.effect.step.name });
  if (!sample || !replay.keepsAnswer(sample, call)) return undefined;
  return { entry: sample.entry, reused: replay.use(sample, call.subject) };
}

/** Throws the recorded failure with this message, if there is one. */
export async function repeatFailure({ scheduler }: RunState, message: string | undefined): Promise<void> {
  if (message === undefined) return;
  await scheduler.idle("recorded failure");
  throw new Error(message);
}
