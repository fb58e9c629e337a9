import type { Agent, Script } from "./definition.js";
import type { Activation, Outcome } from "./memory.js";
import type { Turn } from "./turn.js";

/** What an agent leaves the turn to do next. */
export type Next = "go on" | "wait";

export function scriptOf(agent: Agent): Script | undefined {
  return "script" in agent ? agent.script : undefined;
}

/** Gives the conversation to an agent. A flow that the user left takes the message as the answer that it waited for. */
export function enter({ memory, facts, isOpening }: Turn, agent: Agent): void {
  if (memory.stack.some((active) => active.agent === agent.name))
    throw new Error(`the agent ${agent.name} was called while it was active`);
  const parked = memory.parked.find((each) => each.agent === agent.name);
  memory.parked = memory.parked.filter((each) => each !== parked);
  const isAnswer = !isOpening && !facts.isAnswered && !facts.isTaken && !facts.finished.has(agent.name);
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

/** Ends the agent on top. The note is for whoever chooses the next. */
export function leave(turn: Turn, outcome: Outcome, note: string = ""): Next {
  const { agent } = turn.memory.stack.pop() ?? { agent: "main" };
  turn.memory.outcomes.set(agent, outcome);
  turn.facts.finished.set(agent, `${outcome}${note && `: ${note}`}`);
  if (outcome === "success") turn.facts.isServed = true;
  return "go on";
}

/** Drops the agents above the innermost ensemble, whose steps cannot go on from where they stand. */
export function abandonFlows({ memory, cast }: Pick<Turn, "memory" | "cast">): void {
  const router = memory.stack.findLast(({ agent }) => cast.find(agent)?.kind === "ensemble");
  memory.stack.length = router ? memory.stack.indexOf(router) + 1 : 0;
  if (router) router.state = null;
}
