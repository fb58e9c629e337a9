import { isMap } from "../../values/value.js";
import type { ExternalAgent } from "../definition.js";
import { callAsAgent, specOf } from "../functions.js";
import { runGuardrails } from "../guardrails.js";
import { quit } from "../policies.js";
import { leave, type Next } from "../stack.js";
import type { Turn } from "../turn.js";

/** An external agent keeps the conversation until its function reports a status. */
export async function runExternal(turn: Turn, agent: ExternalAgent): Promise<Next> {
  await runGuardrails(turn);
  const { properties } = (await specOf(turn, agent.function)).parameters;
  const known = {
    ...turn.scope.valuesOf(agent),
    message: turn.text,
    history: turn.memory.transcript.flatMap((line) =>
      line.role === "tools" || line.isRepeated ? [] : { role: line.role, text: line.text },
    ),
    conversation: turn.shared.conversation,
  };
  const values = Object.entries(known).filter(
    ([name]) => isMap(properties) && Object.hasOwn(properties, name),
  );
  const status = await callAsAgent(turn, agent, Object.fromEntries(values));
  if (status === "quit") return await quit(turn, agent);
  if (status === "running") return "wait";
  return leave(turn, status);
}
