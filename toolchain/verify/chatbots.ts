import { CHAT_PRELUDE, emitChatbotLean } from "../../compiler/6-emit/lean/chatbot.js";
import { Names } from "../../compiler/6-emit/lean/text.js";
import type { Report } from "../../compiler/diagnostics/diagnostic.js";
import type { CheckedChatbot } from "../../compiler/project.js";
import { isError, printed, type Lean } from "./lean.js";
import { restsOnStandardAxioms } from "./obligations.js";

/** Has Lean check that each turn of each chatbot ends or waits, and tells which of them it proved that for. */
export async function checkTurns(
  lean: Lean,
  chatbots: readonly CheckedChatbot[],
  report: Report,
): Promise<boolean[]> {
  if (chatbots.length === 0) return [];
  const namespaces = new Names();
  const subjects = chatbots.map((checked) => ({ ...checked, ...emitChatbotLean(checked, namespaces) }));
  const [opening, ...said] = await lean.check([
    CHAT_PRELUDE,
    ...subjects.map(({ body }) => body),
    ...subjects.map(({ namespace }) => `#print axioms ${namespace}.endsOrWaits`),
  ]);
  printed(opening);
  return subjects.map(({ chatbot, spins }, index) => {
    if (restsOnStandardAxioms(said[subjects.length + index] ?? [])) return true;
    for (const span of spins) {
      report(
        "proof-failed",
        span,
        "A turn can repeat this loop any number of times without waiting for the user.",
        {
          help: "Put a `user` step inside the loop, or give the jump `tries`. The proof trusts no flag across a call.",
        },
      );
    }
    if (spins.length === 0) {
      const span = chatbot.agents.get("main")?.span ?? chatbot.file.span(0, 0);
      report("proof-failed", span, "Lean did not accept the theorem `endsOrWaits`.", {
        help: said[index]?.find(isError)?.data,
      });
    }
    return false;
  });
}
