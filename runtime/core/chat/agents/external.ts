import type { ExternalAgent } from "../definition.js";
import { callAsAgent, declaredBy } from "../functions.js";
import { runGuardrails } from "../guardrails.js";
import { spokenLines, type Activation } from "../memory.js";
import { quit } from "../policies.js";
import { leave, waitAfter, type Next } from "../stack.js";
import type { Turn } from "../turn.js";

/** An external agent keeps the conversation until its function reports a status. */
export async function runExternal(turn: Turn, agent: ExternalAgent, activation: Activation): Promise<Next> {
  await runGuardrails(turn);
  const values = await declaredBy(turn, agent.function, {
    ...turn.scope.valuesOf(agent),
    message: turn.text,
    history: spokenLines(turn.memory.transcript),
    conversation: turn.shared.conversation,
  });
  const replyCount = turn.replies.length;
  const status = await callAsAgent(turn, agent, values);
  if (status === "quit") return await quit(turn, agent);
  if (status === "running") return waitAfter(turn, activation, replyCount);
  return leave(turn, status);
}
