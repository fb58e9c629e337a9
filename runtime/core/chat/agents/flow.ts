import { entriesOf, lookUp } from "../../values/value.js";
import { catchUp, endReplay, isOutdated, replayAnswer, StateScope } from "../corrections.js";
import type { Agent } from "../definition.js";
import { queueUnserved, skipGreeting } from "../greeting.js";
import { runGuardrails } from "../guardrails.js";
import type { Activation } from "../memory.js";
import { Flow, type Transition } from "../script.js";
import { askAgain, enter, leave, scriptOf, taskOf, type Next } from "../stack.js";
import type { Turn } from "../turn.js";
import { readAnswerTo, readArgs } from "../understanding.js";

/** Runs one state of a flow, or of the `steps` of another kind of agent. */
export async function runScript(turn: Turn, agent: Agent, activation: Activation): Promise<Next> {
  const script = scriptOf(agent);
  const state = script && lookUp(script.states, activation.state ?? "");
  if (!state) throw new Error(`the agent ${agent.name} has no state ${activation.state}`);
  const { progress } = turn;
  const { isWaiting } = activation;
  if (isWaiting && turn.isOpening) return "wait";
  // An agent that a policy started has taken the message.
  if (isWaiting && progress.isConsumed) return askAgain(turn);
  if (isWaiting && isOutdated(turn)) {
    await runGuardrails(turn);
    return catchUp(turn);
  }
  if (turn.click === undefined) {
    const next = isWaiting && (await readAnswerTo(turn, agent, activation));
    if (next) return next;
    if (activation.state === "start") await readArgs(turn, agent, activation);
  }
  await runGuardrails(turn);
  if (isWaiting) {
    progress.isConsumed = true;
    activation.intro = undefined;
  }
  activation.isWaiting = false;
  activation.question = undefined;

  const scope = new StateScope(turn);
  const [replyCount, { calls }] = [turn.replies.length, activation];
  const functionCalls = turn.shared.counts["function calls"];
  const flow = new Flow(turn, agent, script, activation, scope);
  const transition = await state(flow, scope);
  if (transition.kind === "call") passArgs(turn, transition);
  scope.commit();
  // Whatever else has been said since, such as by an LLM agent, ends the read-out.
  const isAdjacent = turn.replies[replyCount - 1] === progress.question.at(-1);
  progress.question = [...(isAdjacent ? progress.question : []), ...turn.replies.slice(replyCount)];
  progress.hasTaskActed ||= activation.calls !== calls;
  const isFixedText = scope.reads.size === 0 && functionCalls === turn.shared.counts["function calls"];
  if (
    transition.kind === "next" &&
    (isFixedText || scope.hasClearedRefused) &&
    turn.replies.length > replyCount
  )
    activation.intro = [...(activation.intro ?? []), ...turn.replies.slice(replyCount)];
  if (flow.report) activation.intro = [...(activation.intro ?? []), flow.report];
  const next = follow(transition, turn, agent, activation);
  return next === "wait" && (await skipGreeting(turn, agent, activation)) ? "continue" : next;
}

function passArgs({ registry, scope, progress }: Turn, { agent, args }: Transition & { kind: "call" }): void {
  for (const [name, value] of entriesOf(args)) scope.set(`${agent}.${name}`, value);
  // A call that passes every arg leaves nothing to extract from the message.
  if (registry.agent(agent).args?.every((arg) => Object.hasOwn(args, arg))) progress.extracted.set(agent, {});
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
      if (transition.kind === "wait" && replayAnswer(turn)) return "continue";
      activation.isWaiting =
        (turn.isOpening && !turn.pendingReply) ||
        (transition.kind === "wait" && (progress.isAnswered || progress.isConsumed));
      progress.isConsumed = true;
      if (activation.isWaiting) activation.question = progress.question;
      // "No, that is all" may end only a list of items, so it closes nothing while the steps have more to ask.
      if (activation.isWaiting && progress.action?.kind === "exit") progress.action = undefined;
      return activation.isWaiting ? "wait" : "continue";
    case "subflow":
      activation.subflows = [...activation.subflows, { name: transition.name, returnTo: transition.state }];
      activation.state = transition.start;
      return "continue";
    case "call": {
      const callee = turn.registry.agent(transition.agent);
      if (callee.kind !== "flow") endReplay(turn);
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
  if (taskOf(turn).length <= 1) endReplay(turn);
  queueUnserved(turn, agent);
  // An ensemble starts routing whatever the outcome of its opening script.
  if (agent.kind === "flow" || (agent.kind === "llm" && outcome === "error"))
    return leave(turn, outcome, note);
  activation.state = null;
  activation.marks = activation.sets = undefined;
  turn.progress.question = [];
  return "continue";
}
