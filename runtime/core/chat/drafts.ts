/**
 * Reads the replies in an answer that a model is still writing. Most clients can take such text back. Those that cannot
 * are sent only what is sure to be said.
 */

import { readPartial } from "../replies/partial.js";
import { isList, isMap, type Value, type ValueMap } from "../values/value.js";
import { taskOf } from "./stack.js";
import type { Turn } from "./turn.js";

/** The replies in an unfinished answer that are sure. It gives none while the rest could still drop or move them. */
export type Draft = (answer: ValueMap, format: ValueMap) => readonly string[] | undefined;

/** A turn's replies so far. */
export interface DraftReplies {
  readonly replies: readonly string[];
  /** The turn's replies will begin so, unless the model's stream breaks. */
  readonly isSure: boolean;
}

/** Tells the host how to read a step's unfinished text. */
export type WatchDraft = (stepId: string, read: (text: string) => DraftReplies | undefined) => void;

export function offerDraft(turn: Turn, stepId: string, format: ValueMap, draft?: Draft): void {
  const { watchDraft, written } = turn.shared;
  if (!watchDraft || mayBeReplaced(turn)) return;
  watchDraft(stepId, (text) => {
    const answer = readPartial(text, format);
    if (!isMap(answer) || (turn.checkpoint && answer["blocked"] !== false)) return undefined;
    const isWorded = !mayBeTranslated(turn, answer, format);
    const sure = isWorded ? draft?.(answer, format) : undefined;
    const own = (sure ?? likelyReplies(turn, answer, format)).filter(Boolean);
    const earlier = turn.replies.filter((line) => isWorded || written.has(line));
    return own.length > 0 ? { replies: [...earlier, ...own], isSure: sure !== undefined } : undefined;
  });
}

/** What is said if the answer ends as it has begun. A KB agent's text counts only once it has cited a passage. */
function likelyReplies({ registry }: Turn, answer: ValueMap, format: ValueMap): string[] {
  const replyIn = (item: ValueMap, cites: boolean): string => {
    const { bot, sources, status = "running" } = item;
    const isSaid = cites
      ? isList(sources) && sources.length > 0
      : status === "running" || status === "complete";
    return isSaid && typeof bot === "string" ? bot.trim() : "";
  };
  const { reply, action, requests } = answer;
  const routed = (isList(requests) ? requests : []).filter(isMap).flatMap((item, index, all) => {
    const kind = typeof item["agent"] === "string" ? registry.find(item["agent"])?.kind : undefined;
    // A later request puts off an agent's question.
    const isPutOff = kind === "llm" && item["status"] !== "complete" && index < all.length - 1;
    const callsFirst = isList(item["calls"]) && item["calls"].length > 0;
    return (kind === "llm" || kind === "kb") && !isPutOff && !callsFirst ? replyIn(item, kind === "kb") : [];
  });
  const aside = typeof reply === "string" && action !== "fallback" ? reply.trim() : "";
  return [aside, replyIn(answer, asks(format, "sources")), ...routed];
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
