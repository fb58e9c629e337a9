/** Says when a reply that a model is still writing is sure to be said, since a client cannot take text back. */

import { readPartial } from "../replies/partial.js";
import { isList, isMap, type Value, type ValueMap } from "../values/value.js";
import { taskOf } from "./stack.js";
import type { Turn } from "./turn.js";

/** The replies in an unfinished answer. It gives none while the rest of the answer could still drop or move them. */
export type Draft = (answer: ValueMap, format: ValueMap) => readonly string[] | undefined;

/** Tells the host how to read a step's unfinished text as the turn's replies so far. */
export type WatchDraft = (stepId: string, read: (text: string) => readonly string[] | undefined) => void;

export function offerDraft(turn: Turn, stepId: string, format: ValueMap, draft: Draft | undefined): void {
  const { watchDraft } = turn.shared;
  if (!watchDraft || !draft || mayBeReplaced(turn)) return;
  watchDraft(stepId, (text) => {
    const answer = readPartial(text, format);
    if (!isMap(answer) || (turn.checkpoint && answer["blocked"] !== false)) return undefined;
    const own = mayBeTranslated(turn, answer, format) ? undefined : draft(answer, format);
    return own && [...turn.replies, ...own.filter(Boolean)];
  });
}

/** Whether the model is writing this field, and has finished those of `earlier` that it was asked for. */
export function isWriting(field: string, answer: ValueMap, format: ValueMap, ...earlier: string[]): boolean {
  return (
    Object.keys(answer).at(-1) === field && earlier.every((name) => name in answer || !asks(format, name))
  );
}

/** Whether the message wants nothing else, which would put off the task's question. */
export function wantsNothingElse({ progress }: Turn, answer: ValueMap): boolean {
  const lists: Value[] = [answer["requests"] ?? [], answer["cancelled"] ?? []];
  return (
    (answer["action"] ?? "none") === "none" &&
    lists.every((list) => isList(list) && list.length === 0) &&
    progress.action === undefined &&
    progress.requests.length + progress.cancelled.length + progress.waiting === 0
  );
}

/** Whether steps may follow the active agent and wait for an approval, which holds back the whole turn's replies. */
export function mayPauseLater(turn: Turn, mayRequestMore: boolean = false): boolean {
  const { rules, flows, config } = turn.registry.definition;
  const goesOn = taskOf(turn).length > 1 || turn.memory.paused.length + turn.progress.requests.length > 0;
  const needsApprovals = rules ?? flows ?? (typeof config === "function" || config?.approve);
  return (goesOn || mayRequestMore) && Boolean(needsApprovals);
}

function mayBeReplaced({ isTrial, nestedBase, progress, registry }: Turn): boolean {
  // The guardrails of an ensemble that the turn enters later judge its earlier replies too.
  const isGuarded = registry.definition.agents.some(
    (agent) => agent.kind === "ensemble" && agent.guardrails?.after?.length,
  );
  return isTrial || isGuarded || nestedBase !== undefined || progress.replay !== undefined;
}

/** Whether a scripted line that comes first may be sent in another language. */
function mayBeTranslated(turn: Turn, answer: ValueMap, format: ValueMap): boolean {
  const { replies, shared, registry, memory } = turn;
  if (registry.definition.translates === false || replies.every((line) => shared.written.has(line)))
    return false;
  if (asks(format, "language")) return answer["language"] !== "same";
  return memory.language !== undefined && !memory.language.isOwn;
}

function asks({ properties }: ValueMap, field: string): boolean {
  return isMap(properties) && field in properties;
}
