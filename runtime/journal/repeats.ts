import { CODE_TOOLS, isCoveredBy, isLaterTry, withoutTries } from "../core/index.js";
import { isInToolLoop, keyOf, type Subject } from "./entries.js";
import { hasFailed, idOf, isUncertain, SideEffects, type SideEffect } from "./side-effects.js";

/** Finds the side effect that a new call would repeat. */
export class RepeatFinder extends SideEffects {
  /** The ids of the calls that this process is making. They have no result yet, but none is lost. */
  readonly running = new Set<string>();

  /** The earlier call with the same request that this one would repeat. One that succeeded comes first. */
  sameAs(call: Subject): SideEffect | undefined {
    const own = this.all.get(idOf(call));
    if (own && isUncertain(own) && !this.running.has(own.id)) return own;
    let failed: SideEffect | undefined;
    for (const effect of this.candidatesFor(call)) {
      if (effect.hash !== call.hash || this.running.has(effect.id)) continue;
      // A failed item has yet to do what an item that succeeded has done for itself.
      const { iterations, isKept } = effect.retry ?? {};
      if (isKept && iterations?.hasFailed(iterations.around(call.step))) continue;
      const isRepeated =
        isUncertain(effect) ||
        (isAbandoned(effect, call) && !successorsFor(effect, call).some(({ hash }) => hash === call.hash));
      if (isRepeated && !hasFailed(effect)) return effect;
      if (isRepeated) failed ??= effect;
    }
    return failed;
  }

  /** The earlier call with other arguments that this one may be meant to replace. */
  similarTo(call: Subject, tool: string): SideEffect | undefined {
    const similar = [...this.candidatesFor(call)].filter((effect) => {
      const { result, tool: other = "" } = effect;
      const isSameTool = other === tool || (isCoveredBy([other], tool) && isCoveredBy([tool], other));
      if (!isSameTool || this.running.has(effect.id) || isOfOtherItem(effect, call)) return false;
      const successors = successorsFor(effect, call);
      if (!isUncertain(effect)) return isAbandoned(effect, call) && successors.length === 0;
      // A step that lost a call's result may retry it with other arguments. A model's next command is rarely such a
      // retry.
      const isUnanswered = !result || ("error" in result && result.outcome === "unknown");
      const isOtherCommand = CODE_TOOLS.includes(tool) && isInToolLoop(call);
      const isNextTry =
        isUnanswered && !isOtherCommand && withoutTries(effect.step) === withoutTries(call.step);
      return (isAbandoned(effect, call) || isNextTry) && !successors.some(({ hasRun }) => hasRun);
    });
    return similar.find(({ step }) => withoutTries(step) === withoutTries(call.step)) ?? similar[0];
  }

  private candidatesFor({ step }: Subject): Iterable<SideEffect> {
    return step === withoutTries(step) ? this.open : this.all.values();
  }
}

/** Whether the call belongs to work that is being redone: a replayed run, an earlier program or a failed attempt. */
function isAbandoned({ isInherited, isOutdated, step }: SideEffect, call: Subject): boolean {
  return isInherited || isOutdated || isLaterTry(call.step, step);
}

/** An edit may have moved the loop, so a call that differs only in its first number may be the same item's. */
function isOfOtherItem({ retry, step }: SideEffect, call: Subject): boolean {
  const inner = (id: string): string => withoutTries(id).replace(/^\d+/, "");
  return (
    retry?.iterations.around(step) !== retry?.iterations.around(call.step) && inner(step) !== inner(call.step)
  );
}

function successorsFor({ successors }: SideEffect, call: Subject): SideEffect["successors"] {
  return successors.filter((each) => !isLaterTry(call.step, each.step) && keyOf(each) !== keyOf(call));
}
