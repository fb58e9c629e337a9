import type { Named } from "../../../1-parse/source.js";
import type { Agent } from "../../../3-ir/chatbot/index.js";
import { agentsNamed, calleesOf, policyAgentsOf } from "../../../3-ir/chatbot/walk.js";
import { quoteAll } from "../../../diagnostics/suggest.js";
import { cyclesOf } from "../../../support/components.js";
import { reached } from "../../../support/graphs.js";
import { graphOf, nodesFrom } from "../graph.js";
import type { Subject } from "./subject.js";

/** An agent has one position and one set of args, so it cannot be started while it is active. */
export function checkCallCycles(subject: Subject): void {
  const { agents, chatbot, report } = subject;
  const below = (agent: Agent): Agent[] => agentsNamed(chatbot, calleesOf(agent));
  // Only an ensemble is still active while its fallback runs, but whatever ran the agent is.
  const edgesOf = (agent: Agent): Named[] => [
    ...calleesOf(agent),
    ...policyAgentsOf({ ...agent, fallback: undefined }),
    ...policyAgentsOf({ ...agent, exit: undefined }).filter(
      (named) =>
        agent.kind === "ensemble" || reached(agentsNamed(chatbot, [named]).flatMap(below), below).has(agent),
    ),
  ];
  for (const cycle of cyclesOf([...agentsNamed(chatbot, [{ name: "main" }]), ...agents], (agent) =>
    agentsNamed(chatbot, edgesOf(agent)),
  )) {
    const edges = cycle
      .flatMap((agent) => edgesOf(agent).map((edge) => ({ agent, ...edge })))
      .filter(({ name }) => cycle.some((agent) => agent.name === name))
      .toSorted((a, b) => a.span.start - b.span.start);
    // The edge to blame is the one that leads back towards `main`.
    const closing = edges.findLast(({ name }) => name === cycle[0]?.name) ?? edges[0];
    const names = quoteAll(cycle.map(({ name }) => name));
    if (!closing) continue;
    report(
      "call-cycle",
      closing.span,
      cycle.length > 1 ? `These agents run each other: ${names}.` : `${names} runs itself.`,
      {
        related: edges
          .filter((edge) => edge !== closing)
          .map(({ agent, name, span }) => ({ span, message: `\`${agent.name}\` runs \`${name}\`` })),
        help: "An agent cannot start while it is active. Let it finish, or repeat steps with `label` and `next`.",
      },
    );
  }
  for (const agent of agents) checkSubflows(subject, agent);
}

function checkSubflows({ report }: Subject, agent: Agent): void {
  if (agent.kind !== "flow" || agent.subflows.length === 0) return;
  const reported = new Set<unknown>();
  for (const node of nodesFrom(graphOf(agent).entry)) {
    const start = node.next[2];
    if (node.kind !== "call" || !start || reported.has(node)) continue;
    const inside = reached([start], ({ next }) => next);
    if (!inside.has(node)) continue;
    for (const each of inside) reported.add(each);
    report(
      "call-cycle",
      node.callee.span,
      `\`${node.callee.name}\` can come back to this call before it has ended.`,
      {
        help: "Let the subflow end, or go to it with `next`.",
      },
    );
  }
}
