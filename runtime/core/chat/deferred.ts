/** A member keeps the conversation until it is done, so a message's second request may have to wait for a later turn. */

import type { Activation } from "./memory.js";
import type { Turn } from "./turn.js";

/** Runs at the end of a turn. */
export function deferRequests({ memory, progress, text }: Turn): void {
  for (const activation of memory.stack.slice(0, -1)) {
    if (!progress.withOpenRequest.has(activation.agent)) continue;
    const servedBy = [...progress.chosen, ...progress.finished.keys()];
    activation.deferred = [...(activation.deferred ?? []), { text, servedBy }];
  }
}

/** A user who leaves a member for something else no longer wants the requests that were waiting for it. */
export function dropDeferred({ memory }: Turn): void {
  const below = memory.stack.at(-1);
  if (below?.deferred) below.deferred = [];
}

export function hasOpenRequest({ progress }: Turn, { agent, deferred = [] }: Activation): boolean {
  return progress.withOpenRequest.has(agent) || deferred.length > 0;
}

/** Makes the oldest message that the ensemble on top has deferred the current one. False if there is none. */
export function resumeDeferred(turn: Turn): boolean {
  const { memory, progress } = turn;
  const activation = memory.stack.at(-1);
  const [oldest, ...rest] = activation?.deferred ?? [];
  if (!activation || !oldest) return false;
  activation.deferred = rest;
  turn.text = oldest.text;
  memory.transcript.push({ role: "user", text: oldest.text, isRepeated: true });
  for (const known of [progress.extracted, progress.intentResults, progress.proseResults]) known.clear();
  for (const name of oldest.servedBy)
    if (!progress.finished.has(name)) progress.finished.set(name, "success");
  progress.choice = undefined;
  return true;
}
