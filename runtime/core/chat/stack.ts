import type { Agent, Script } from "./definition.js";
import type { Activation, Outcome } from "./memory.js";
import type { Turn } from "./turn.js";

/** Whether the turn continues, or waits for the user. */
export type Next = "continue" | "wait";

export function scriptOf(agent: Agent): Script | undefined {
  return "script" in agent ? agent.script : undefined;
}

/** Passes the conversation to an agent. A parked flow resumes, with the message as the answer that it was waiting for. */
export function enter({ memory, progress, isOpening }: Turn, agent: Agent): void {
  if (memory.stack.some((active) => active.agent === agent.name))
    throw new Error(`the agent ${agent.name} was called while it was active`);
  const parked = memory.parked.find((each) => each.agent === agent.name);
  memory.parked = memory.parked.filter((each) => each !== parked);
  const isAnswer =
    !isOpening && !progress.isAnswered && !progress.isConsumed && !progress.finished.has(agent.name);
  if (parked && isAnswer) return void memory.stack.push(parked);
  const script = memory.opened.has(agent.name) ? undefined : scriptOf(agent);
  if (agent.kind === "ensemble") memory.opened.add(agent.name);
  memory.stack.push(freshActivation(agent, script));
}

export function freshActivation({ name }: Agent, script: Script | undefined): Activation {
  return {
    agent: name,
    state: script ? "start" : null,
    subflows: [],
    tries: [],
    calls: [],
    isWaiting: false,
  };
}

/** Ends the agent on top. The note is shown to the model that chooses the next agent. */
export function leave(turn: Turn, outcome: Outcome, note: string = ""): Next {
  const { agent } = turn.memory.stack.pop() ?? { agent: "main" };
  turn.memory.outcomes.set(agent, outcome);
  turn.progress.finished.set(agent, `${outcome}${note && `: ${note}`}`);
  if (outcome === "success") turn.progress.isFulfilled = true;
  return "continue";
}

/** Drops the agents above the innermost ensemble, whose steps cannot continue. */
export function abandonFlows({ memory, registry }: Pick<Turn, "memory" | "registry">): void {
  const router = memory.stack.findLast(({ agent }) => registry.find(agent)?.kind === "ensemble");
  memory.stack.length = router ? memory.stack.indexOf(router) + 1 : 0;
  if (router) router.state = null;
}
