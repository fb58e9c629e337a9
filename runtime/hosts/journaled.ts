// oxlint-disable typescript/no-unsafe-type-assertion
import { Interruption, type Effect, type EffectKind, type EffectResult, type Host } from "../core/index.js";
import { digestOf, type Journal } from "../journal/journal.js";

/** What does each kind of effect for real. */
export type Performers = {
  readonly [K in EffectKind]: (effect: Effect<K>, signal?: AbortSignal) => Promise<EffectResult<K>>;
};

/** The part of a host that answers from the journal where it can, and records all else before anything depends on it. */
export function journaled(
  journal: Journal,
  performers: Performers,
): Pick<Host, "perform" | "recordedFailure"> {
  return {
    async perform<K extends EffectKind>(effect: Effect<K>, signal?: AbortSignal): Promise<EffectResult<K>> {
      const { key, kind, request } = effect as Effect;
      const digest = digestOf(effect as Effect);
      const recorded = journal.entries.get(key);
      if (recorded && recorded.digest !== digest)
        throw new Interruption(`step ${effect.step.id} no longer makes the request that was recorded`);
      if (recorded) return (kind === "failure" ? null : recorded.result) as EffectResult<K>;
      const result = await performers[effect.kind](effect, signal);
      await journal.append({ key, digest, result: kind === "failure" ? request.message : result });
      return result;
    },
    recordedFailure(key) {
      const result = journal.entries.get(key)?.result;
      return typeof result === "string" ? result : undefined;
    },
  };
}
