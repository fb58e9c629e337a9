import type { EnsembleAgent } from "../definition.js";
import { fallBack, respond, fallbackOwner } from "../policies.js";
import { candidatesIn, route } from "../routing.js";
import { leave, type Next } from "../stack.js";
import { dispatch } from "../tasks.js";
import { bestOf, firstToAccept } from "../trials.js";
import type { Turn } from "../turn.js";

/** Routes the message to its members, or applies a policy. It runs again each time a member finishes or is paused. */
export async function runEnsemble(turn: Turn, ensemble: EnsembleAgent): Promise<Next> {
  if (turn.isOpening) return "wait";
  // A click is not a request, but it may have finished the task that a paused one was waiting for.
  if (turn.click !== undefined) return (await dispatch(turn)) ?? "wait";
  const chosen = turn.progress.routed.has(ensemble.name) ? undefined : await choose(turn, ensemble);
  return chosen ?? (await dispatch(turn)) ?? (await handleUnrouted(turn, ensemble));
}

/** The only place where the methods differ. Returns `Next` if a trial chose a member, which has then already run. */
async function choose(turn: Turn, ensemble: EnsembleAgent): Promise<Next | undefined> {
  const { progress, memory } = turn;
  const { method } = turn.shared;
  const candidates = candidatesIn(turn, ensemble);
  if (candidates.length === 0 && (progress.isFulfilled || progress.declinedBy.size > 0)) return undefined;

  const llmMembers = candidates.filter((member) => member.kind === "llm" && !member.script);
  const llmMember = llmMembers.find(({ name }) => name === memory.lastMember) ?? llmMembers[0];
  const isAutonomous = method === "autonomous" && llmMember !== undefined && progress.finished.size === 0;
  if (isAutonomous || method === "first-success" || method === "best-of-n") {
    const tried = isAutonomous ? [llmMember] : candidates;
    const next = await (method === "best-of-n" ? bestOf : firstToAccept)(turn, tried);
    if (next) return next;
    for (const { name } of tried) progress.finished.set(name, "declined");
  }
  // Even if every member has declined it, the message may be a greeting, a goodbye or a wish for a person.
  if (!progress.routed.has(ensemble.name)) await route(turn, ensemble);
  return undefined;
}

/** No member wants the message, or what is left of it. */
async function handleUnrouted(turn: Turn, ensemble: EnsembleAgent): Promise<Next> {
  const { progress } = turn;
  const hasFulfilled = progress.isFulfilled && ensemble.members.some((name) => progress.finished.has(name));
  if (hasFulfilled && ensemble.exit?.whenDone) await respond(turn, ensemble.exit.whenDone);
  if (hasFulfilled || progress.isAnswered || progress.fellBack.size > 0) return "wait";
  const isNested = turn.active.some((agent) => agent !== ensemble && agent.kind === "ensemble");
  if (isNested && !(ensemble.fallback && progress.chosen.has(ensemble.name)))
    return leave(turn, "error", "the message is outside its scope");
  const agent = fallbackOwner(turn, ensemble);
  const { action } = progress;
  await fallBack(turn, agent, action?.kind === "fallback" && agent === ensemble ? action.text : undefined);
  return "wait";
}
