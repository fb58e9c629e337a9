import { entriesOf, lookUp } from "../../values/value.js";
import type { Agent } from "../definition.js";
import { passGuardrails } from "../guardrails.js";
import type { Activation } from "../memory.js";
import { close, quit } from "../policies.js";
import { Flow, type Move } from "../script.js";
import { enter, leave, scriptOf, type Next } from "../stack.js";
import type { Turn } from "../turn.js";
import { mayBeLeft, understand } from "../understanding.js";

/** Runs one state of a flow, or of the `steps` of another kind of agent. */
export async function runScript(turn: Turn, agent: Agent, activation: Activation): Promise<Next> {
  const script = scriptOf(agent);
  const state = script && lookUp(script.states, activation.state ?? "");
  if (!state) throw new Error(`the agent ${agent.name} has no state ${activation.state}`);
  const { isWaiting } = activation;
  if (isWaiting && turn.isOpening) return "wait";
  if (turn.click === undefined && (isWaiting || activation.state === "start")) {
    const mayLeave = isWaiting && !turn.facts.chosen.has(agent.name) && mayBeLeft(turn, agent);
    const wish = await understand(turn, agent, activation, { extract: agent.kind === "flow", mayLeave });
    if (wish === "exit") return await close(turn, agent.exit?.farewell);
    if (wish === "quit") {
      turn.memory.parked.push(activation);
      return await quit(turn, agent);
    }
  }
  await passGuardrails(turn);
  if (isWaiting) turn.facts.isTaken = true;
  activation.isWaiting = false;
  return make(await state(new Flow(turn, agent, script, activation), turn.scope), turn, agent, activation);
}

function make(move: Move, turn: Turn, agent: Agent, activation: Activation): Next {
  if (move.kind === "end") return end(move, turn, agent, activation);
  const { facts } = turn;
  activation.state = move.state;
  switch (move.kind) {
    case "next":
      return "go on";
    case "wait":
    case "take":
      activation.isWaiting =
        (turn.isOpening && !turn.pendingReply) ||
        (move.kind === "wait" && (facts.isAnswered || facts.isTaken));
      facts.isTaken = true;
      return activation.isWaiting ? "wait" : "go on";
    case "subflow":
      activation.subflows = [...activation.subflows, { name: move.name, returnTo: move.state }];
      activation.state = move.start;
      return "go on";
    case "call": {
      const callee = turn.cast.agent(move.agent);
      for (const [name, value] of entriesOf(move.args)) turn.scope.set(`${callee.name}.${name}`, value);
      // A call that gives every arg leaves nothing to look for in the message.
      if (callee.args?.every((arg) => Object.hasOwn(move.args, arg))) facts.read.add(callee.name);
      enter(turn, callee);
      return "go on";
    }
  }
}

function end(
  { outcome, note }: Move & { kind: "end" },
  turn: Turn,
  agent: Agent,
  activation: Activation,
): Next {
  const subflow = activation.subflows.at(-1);
  if (subflow) {
    turn.memory.outcomes.set(`${agent.name}.${subflow.name}`, outcome);
    Object.assign(activation, { state: subflow.returnTo, subflows: activation.subflows.slice(0, -1) });
    return "go on";
  }
  // An ensemble goes on routing however its opening script ends.
  if (agent.kind === "flow" || (agent.kind === "llm" && outcome === "error"))
    return leave(turn, outcome, note);
  activation.state = null;
  return "go on";
}
