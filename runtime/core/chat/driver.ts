import { runEnsemble } from "./agents/ensemble.js";
import { runExternal } from "./agents/external.js";
import { runScript } from "./agents/flow.js";
import { runKb } from "./agents/kb.js";
import { runLlm } from "./agents/llm.js";
import { holdBack } from "./background.js";
import type { Agent } from "./definition.js";
import { queueGuardrails } from "./guardrails.js";
import type { Activation } from "./memory.js";
import { enter, type Next } from "./stack.js";
import type { Turn } from "./turn.js";

/** Runs the agent on top of the stack until one waits or the stack has shrunk to `base`. */
export async function runStack(turn: Turn, base: number = 0): Promise<Next> {
  const isOver = (): boolean => turn.isClosed || turn.isTaskHandedOver;
  for (let top; !isOver() && (top = turn.memory.stack.slice(base).at(-1));) {
    turn.count("moves");
    queueGuardrails(turn);
    if ((holdBack(turn, top) ?? (await runTopAgent(turn, top))) === "wait") return "wait";
  }
  return isOver() ? "wait" : "continue";
}

/** Runs an agent for a policy or as a guardrail, on top of the active agents. */
export async function runNested(turn: Turn, agent: Agent, canKeepConversation: boolean): Promise<void> {
  const { nestedBase } = turn;
  const base = (turn.nestedBase = turn.memory.stack.length);
  enter(turn, agent);
  if ((await runStack(turn, base)) === "wait" && !canKeepConversation) turn.memory.stack.splice(base);
  turn.nestedBase = nestedBase;
}

function runTopAgent(turn: Turn, activation: Activation): Promise<Next> {
  const agent = turn.registry.agent(activation.agent);
  if (agent.kind === "flow" || activation.state !== null) return runScript(turn, agent, activation);
  switch (agent.kind) {
    case "llm":
      return runLlm(turn, agent, activation);
    case "kb":
      return runKb(turn, agent);
    case "ensemble":
      return runEnsemble(turn, agent);
    case "external":
      return runExternal(turn, agent, activation);
  }
}
