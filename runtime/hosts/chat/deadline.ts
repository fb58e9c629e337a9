import { NoReply, withinTime } from "../../core/index.js";
import type { Model } from "../../model/model.js";

/**
 * The model for one turn, whose calls fail once the turn has waited this long for them, retries included. A function's
 * time does not count, so that the user can still be told what it did.
 */
export function withDeadline(model: Model, seconds: number): Model {
  const tooSlow = (): Error =>
    new NoReply(`the turn has waited ${seconds} s for its model, which is the limit (--turn-timeout)`);
  let [left, inFlight, since] = [seconds, 0, 0];
  const countWaiting = (): void => {
    const now = performance.now() / 1000;
    if (inFlight > 0) left -= now - since;
    since = now;
  };
  return {
    ...model,
    async ask(effect, signal, options) {
      countWaiting();
      if (left <= 0) throw tooSlow();
      inFlight += 1;
      try {
        return await withinTime(left, tooSlow, signal, (signal) => model.ask(effect, signal, options));
      } finally {
        countWaiting();
        inFlight -= 1;
      }
    },
  };
}
