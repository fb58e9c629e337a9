import { candidatesIn, route, type Choice } from "../routing.js";
import { hasOpenRequest, resumeDeferred } from "../deferred.js";
import type { EnsembleAgent } from "../definition.js";
import { runGuardrails } from "../guardrails.js";
import { close, fallBack, respond, fallbackOwner } from "../policies.js";
import { enter, leave, type Next } from "../stack.js";
import { bestOf, firstToAccept } from "../trials.js";
import type { Turn } from "../turn.js";

/** Routes the message to a member, or applies a policy. It runs again each time a member finishes. */
export async function runEnsemble(turn: Turn, ensemble: EnsembleAgent): Promise<Next> {
  if (turn.isOpening) return "wait";
  // A click is not a request, but it may have finished the member that a deferred request was waiting for.
  if (turn.click !== undefined && !(turn.progress.isFulfilled && resumeDeferred(turn))) return "wait";
  const choice = await choose(turn, ensemble);
  if (typeof choice === "string") return choice;
  await runGuardrails(turn);
  switch (choice.kind) {
    case "member":
      return delegateTo(turn, ensemble, choice);
    case "clarify":
      turn.say(choice.text ?? "");
      return "wait";
    case "exit":
      return await close(turn, ensemble.exit?.farewell ?? ensemble.exit?.whenDone);
    case "fallback":
    case "none":
      return await handleUnrouted(turn, ensemble, choice);
  }
}

export function delegateTo(turn: Turn, ensemble: EnsembleAgent, choice: Choice & { kind: "member" }): Next {
  const { progress, memory } = turn;
  const { member, answer, hasMore } = choice;
  progress.chosen.add(member.name);
  progress.withOpenRequest[hasMore ? "add" : "delete"](ensemble.name);
  progress.choice = hasMore ? undefined : { kind: "none", ensemble };
  memory.lastMember = member.name;
  if (member.kind === "flow" && answer) {
    turn.scope.storeExtracted(member, answer["data"]);
    progress.extracted.add(member.name);
  } else progress.preparedAnswer = answer;
  enter(turn, member);
  return "continue";
}

/** Returns `Next` if a member was chosen by a trial, since it has then already run. */
async function choose(turn: Turn, ensemble: EnsembleAgent): Promise<Choice | Next> {
  const { progress, memory } = turn;
  const candidates = candidatesIn(turn, ensemble);
  const { choice } = progress;
  progress.choice = undefined;
  const isStale = choice?.kind === "member" && !candidates.includes(choice.member);
  if (choice?.ensemble === ensemble && !isStale) return choice;
  if (candidates.length === 0 && (progress.isFulfilled || !ensemble.exit)) return { kind: "none" };

  const { method } = turn.shared;
  if (method === "first-success" || method === "best-of-n") {
    const next = await (method === "best-of-n" ? bestOf : firstToAccept)(turn, ensemble, candidates);
    // Only the ensemble can tell that the user is saying goodbye.
    if (next || !ensemble.exit || progress.isFulfilled) return next ?? { kind: "none" };
    for (const { name } of candidates) progress.finished.set(name, "declined");
  }
  const llmMembers = candidates.filter((member) => member.kind === "llm" && !member.script);
  const llmMember = llmMembers.find(({ name }) => name === memory.lastMember) ?? llmMembers[0];
  if (method === "autonomous" && llmMember && progress.finished.size === 0) {
    const next = await firstToAccept(turn, ensemble, [llmMember]);
    if (!next) progress.finished.set(llmMember.name, "declined");
    return next ?? "continue";
  }
  return await route(turn, ensemble);
}

/** No member wants the message, or what is left of it. */
async function handleUnrouted(
  turn: Turn,
  ensemble: EnsembleAgent,
  { kind, text }: Choice & { text?: string },
): Promise<Next> {
  const { progress } = turn;
  const hasFulfilled = progress.isFulfilled && ensemble.members.some((name) => progress.finished.has(name));
  if (hasFulfilled && resumeDeferred(turn)) return "continue";
  if (hasFulfilled && turn.memory.stack.slice(0, -1).some((outer) => hasOpenRequest(turn, outer)))
    return leave(turn, "success");
  if (hasFulfilled && ensemble.exit?.whenDone) await respond(turn, ensemble.exit.whenDone);
  if (hasFulfilled || progress.isAnswered || progress.fellBack.size > 0) return "wait";
  const isNested = turn.active.some((agent) => agent !== ensemble && agent.kind === "ensemble");
  if (isNested && !(ensemble.fallback && progress.chosen.has(ensemble.name))) {
    progress.choice = undefined;
    return leave(turn, "error", "the message is outside its scope");
  }
  const agent = fallbackOwner(turn, ensemble);
  await fallBack(turn, agent, kind === "fallback" && agent === ensemble ? text : undefined);
  return "wait";
}
