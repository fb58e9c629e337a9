import { lookUp } from "../values/value.js";
import type { Agent, EnsembleAgent, Script } from "./definition.js";
import { clearAbandoned } from "./extraction.js";
import type { Activation, Outcome } from "./memory.js";
import type { Registry } from "./registry.js";
import type { Turn } from "./turn.js";

/** Whether the turn continues, or waits for the user. */
export type Next = "continue" | "wait";

export function scriptOf(agent: Agent): Script | undefined {
  return "script" in agent ? agent.script : undefined;
}

/** Whether a model decides a branch before the agent next waits, as it does after a yes or no. */
export function hasTestsAhead(registry: Registry, { agent, state }: Activation): boolean {
  return lookUp(scriptOf(registry.agent(agent))?.expects ?? {}, state ?? "") !== undefined;
}

/** The ensembles that route messages, innermost first. One that is still in its opening steps does not. */
export function routersOf({ memory, registry }: Turn): EnsembleAgent[] {
  return memory.stack
    .flatMap(({ agent, state }) => (state === null ? registry.agent(agent) : []))
    .filter((agent) => agent.kind === "ensemble")
    .toReversed();
}

/** The agents above the innermost of those ensembles, outermost first. */
export function taskOf(turn: Turn): Activation[] {
  const { stack } = turn.memory;
  const [router] = routersOf(turn);
  return stack.slice(stack.findIndex(({ agent }) => agent === router?.name) + 1);
}

/** Passes the conversation to an agent. */
export function enter({ memory }: Turn, agent: Agent): void {
  if (memory.stack.some((active) => active.agent === agent.name))
    throw new Error(`the agent ${agent.name} was called while it was active`);
  const script = memory.opened.has(agent.name) ? undefined : scriptOf(agent);
  if (agent.kind === "ensemble") memory.opened.add(agent.name);
  memory.stack.push(freshActivation(agent, script));
}

/** For an agent with no script, whose question is the last of the replies after the first `count`. */
export function waitAfter({ progress, replies }: Turn, activation: Activation, count: number): Next {
  activation.question = progress.question = replies.slice(count).slice(-1);
  return "wait";
}

/** Repeats the open question, with all that was read out for it. That is no answer to the message. */
export function askAgain(turn: Turn): Next {
  const { progress, memory, replies } = turn;
  const { question = [] } = memory.stack.at(-1) ?? {};
  const { isAnswered } = progress;
  if (replies.at(-1) !== question.at(-1)) for (const line of question) turn.say(line);
  Object.assign(progress, { isAnswered, question });
  return "wait";
}

/** The message leaves the open question unanswered. Its requests come before the task. */
export function interrupt(turn: Turn): Next {
  turn.progress.isInterrupted = true;
  return askAgain(turn);
}

export function freshActivation({ name }: Agent, script: Script | undefined): Activation {
  return {
    agent: name,
    state: script ? "start" : null,
    subflows: [],
    tries: [],
    calls: [],
    marks: [],
    isWaiting: false,
  };
}

/** Ends the agent on top. The note is shown to the model that chooses the next agent. */
export function leave(turn: Turn, outcome: Outcome, note: string = ""): Next {
  const { agent } = turn.memory.stack.pop() ?? { agent: "main" };
  turn.memory.outcomes.set(agent, outcome);
  turn.progress.finished.set(agent, `${outcome}${note && `: ${note}`}`);
  if (outcome === "success") turn.progress.isFulfilled = true;
  else if (turn.progress.isCancelled) clearAbandoned(turn, turn.registry.agent(agent));
  return "continue";
}

/** Drops the agents above the innermost ensemble, whose steps cannot continue. */
export function abandonFlows({ memory, registry }: Pick<Turn, "memory" | "registry">): void {
  const router = memory.stack.findLast(({ agent }) => registry.find(agent)?.kind === "ensemble");
  memory.stack.length = router ? memory.stack.indexOf(router) + 1 : 0;
  if (router) router.state = null;
}
