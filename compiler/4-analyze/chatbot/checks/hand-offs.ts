import type { Agent } from "../../../3-ir/chatbot/index.js";
import { quoteAll } from "../../../diagnostics/suggest.js";
import { cyclesOf } from "../../../support/components.js";
import { handOffsIn } from "../hand-offs.js";
import { unlatchedCalls } from "./latches.js";
import type { Subject } from "./subject.js";

/**
 * Agents that can pass the user back and forth forever. Finishing, quitting and an ensemble's choice are not edges,
 * since they follow a new request, and neither is an opening script, which runs once.
 */
export function checkHandOffs(subject: Subject): void {
  const { agents, chatbot, report } = subject;
  const prose = handOffsIn(chatbot).map((edge) => ({ ...edge, isProse: true }));
  if (prose.length === 0) return;
  const calls = agents.flatMap((from) =>
    unlatchedCalls(subject, from).flatMap(({ name, span }) => {
      const to = chatbot.agents.get(name);
      return to ? [{ from, to, span, isProse: false }] : [];
    }),
  );
  const edges = [...prose, ...calls].toSorted((a, b) => a.span.start - b.span.start);
  const targetsOf = (agent: Agent): Agent[] => edges.filter(({ from }) => from === agent).map(({ to }) => to);
  for (const cycle of cyclesOf(agents, targetsOf)) {
    const inner = edges.filter(({ from, to }) => cycle.includes(from) && cycle.includes(to));
    const closing = inner.findLast(({ isProse }) => isProse);
    if (!closing) continue;
    const names = quoteAll(cycle.map(({ name }) => name));
    report(
      "hand-off-cycle",
      closing.span,
      `These agents can pass the user back and forth forever: ${names}.`,
      {
        related: inner
          .filter((edge) => edge !== closing)
          .map(({ from, to, span, isProse }) => ({
            span,
            message: `\`${from.name}\` ${isProse ? "hands off to" : "calls"} \`${to.name}\``,
          })),
        help: `Here \`${closing.from.name}\` hands off to \`${closing.to.name}\`. Let it finish instead, and the user can ask for what comes next.`,
      },
    );
  }
}
