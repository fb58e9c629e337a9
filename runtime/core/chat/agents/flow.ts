import { entriesOf, lookUp } from "../../values/value.js";
import type { Agent } from "../definition.js";
import { runGuardrails } from "../guardrails.js";
import type { Activation } from "../memory.js";
import { close, quit } from "../policies.js";
import { Flow, type Transition } from "../script.js";
import { enter, leave, scriptOf, type Next } from "../stack.js";
import type { Turn } from "../turn.js";
import { canUserLeave, understand } from "../understanding.js";

/** Runs one state of a flow, or of the `steps` of another kind of agent. */
export async function runScript(turn: Turn, agent: Agent, activation: Activation): Promise<Next> {
  const script = scriptOf(agent);
  const state = script && lookUp(script.states, activation.state ?? "");
  if (!state) throw new Error(`the agent ${agent.name} has no state ${activation.state}`);
  const { isWaiting } = activation;
  if (isWaiting && turn.isOpening) return "wait";
  if (turn.click === undefined && (isWaiting || activation.state === "start")) {
    const canLeave = isWaiting && !turn.progress.chosen.has(agent.name) && canUserLeave(turn, agent);
    const decision = await understand(turn, agent, activation, { extract: agent.kind === "flow", canLeave });
    if (decision === "exit") return await close(turn, agent.exit?.farewell);
    if (decision === "quit") {
      turn.memory.parked.push(activation);
      return await quit(turn, agent);
    }
  }
  await runGuardrails(turn);
  if (isWaiting) turn.progress.isConsumed = true;
  activation.isWaiting = false;
  return follow(await state(new Flow(turn, agent, script, activation), turn.scope), turn, agent, activation);
}

function follow(transition: Transition, turn: Turn, agent: Agent, activation: Activation): Next {
  if (transition.kind === "end") return end(transition, turn, agent, activation);
  const { progress } = turn;
  activation.state = transition.state;
  switch (transition.kind) {
    case "next":
      return "continue";
    case "wait":
    case "take":
      activation.isWaiting =
        (turn.isOpening && !turn.pendingReply) ||
        (transition.kind === "wait" && (progress.isAnswered || progress.isConsumed));
      progress.isConsumed = true;
      return activation.isWaiting ? "wait" : "continue";
    case "subflow":
      activation.subflows = [...activation.subflows, { name: transition.name, returnTo: transition.state }];
      activation.state = transition.start;
      return "continue";
    case "call": {
      const callee = turn.registry.agent(transition.agent);
      for (const [name, value] of entriesOf(transition.args)) turn.scope.set(`${callee.name}.${name}`, value);
      // A call that passes every arg leaves nothing to extract from the message.
      if (callee.args?.every((arg) => Object.hasOwn(transition.args, arg)))
        progress.extracted.add(callee.name);
      enter(turn, callee);
      return "continue";
    }
  }
}

function end(
  { outcome, note }: Transition & { kind: "end" },
  turn: Turn,
  agent: Agent,
  activation: Activation,
): Next {
  const subflow = activation.subflows.at(-1);
  if (subflow) {
    turn.memory.outcomes.set(`${agent.name}.${subflow.name}`, outcome);
    Object.assign(activation, { state: subflow.returnTo, subflows: activation.subflows.slice(0, -1) });
    return "continue";
  }
  // An ensemble starts routing whatever the outcome of its opening script.
  if (agent.kind === "flow" || (agent.kind === "llm" && outcome === "error"))
    return leave(turn, outcome, note);
  activation.state = null;
  return "continue";
}
