import { CHAT_PRELUDE, emitChatbotLean } from "../../compiler/6-emit/lean/chatbot.js";
import { Names } from "../../compiler/6-emit/lean/text.js";
import type { Report } from "../../compiler/diagnostics/diagnostic.js";
import type { CheckedChatbot } from "../../compiler/project.js";
import { auditTheorems, type Lean } from "./lean.js";

/** Has Lean check that each turn of each chatbot ends or waits, and returns for each whether it was proved. */
export async function checkTurns(
  lean: Lean,
  chatbots: readonly CheckedChatbot[],
  report: Report,
): Promise<boolean[]> {
  if (chatbots.length === 0) return [];
  const namespaces = new Names();
  const theorems = ["endsOrWaits"];
  const subjects = chatbots.map((each) => ({ ...each, ...emitChatbotLean(each, namespaces), theorems }));
  const audits = await auditTheorems(lean, CHAT_PRELUDE, subjects);
  return subjects.map(({ chatbot, busyLoops }, index) => {
    const { proved = [], error } = audits[index] ?? {};
    if (proved.length > 0) return true;
    const message = "A turn can repeat this loop any number of times without waiting for the user.";
    const help =
      "Put a `user` step inside the loop, or give the jump `tries`. The proof trusts no flag across a call.";
    for (const span of busyLoops) report("proof-failed", span, message, { help });
    const main = chatbot.agents.get("main")?.span ?? chatbot.file.span(0, 0);
    if (busyLoops.length === 0)
      report("proof-failed", main, "Lean did not accept the theorem `endsOrWaits`.", { help: error });
    return false;
  });
}
