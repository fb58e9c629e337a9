import { CHAT_PRELUDE, emitChatbotLean } from "../../compiler/6-emit/lean/chatbot.js";
import { Names } from "../../compiler/6-emit/lean/text.js";
import type { Report } from "../../compiler/diagnostics/diagnostic.js";
import type { CheckedChatbot } from "../../compiler/project.js";
import { reportLeak } from "./leaks.js";
import { auditTheorems, printed, type Lean } from "./lean.js";

export interface ChatVerdict extends CheckedChatbot {
  readonly endsOrWaits: boolean;
  /** Absent if there is nothing to prove. */
  readonly guardsUntrusted: boolean | undefined;
}

/** Has Lean check the theorems of all the chatbots, and reports where each that fails does so. */
export async function proveChatbots(
  lean: Lean,
  chatbots: readonly CheckedChatbot[],
  report: Report,
): Promise<ChatVerdict[]> {
  if (chatbots.length === 0) return [];
  const namespaces = new Names();
  const subjects = chatbots.map((checked) => {
    const emitted = emitChatbotLean(checked, namespaces);
    return { checked, ...emitted, theorems: ["endsOrWaits", ...(emitted.flows ? ["guardsUntrusted"] : [])] };
  });
  const audits = await auditTheorems(lean, CHAT_PRELUDE, subjects);
  const scripts = subjects.map(({ namespace, flows }, index) =>
    flows && !audits[index]?.proved.includes("guardsUntrusted")
      ? `namespace ${namespace}\n${flows.definitions}\n#eval flows.leaks.forM IO.println\nend ${namespace}`
      : "",
  );
  const [, ...explained] = scripts.some(Boolean) ? await lean.check([CHAT_PRELUDE, ...scripts]) : [];
  return subjects.map(({ checked, busyLoops, flows }, index) => {
    const { proved = [], error } = audits[index] ?? {};
    const { agents, file } = checked.chatbot;
    const unexplained = (theorem: string): void =>
      report(
        "proof-failed",
        agents.get("main")?.span ?? file.span(0, 0),
        `Lean did not accept the theorem \`${theorem}\`.`,
        { help: error },
      );
    const endsOrWaits = proved.includes("endsOrWaits");
    if (!endsOrWaits) {
      const message = "A turn can repeat this loop any number of times without waiting for the user.";
      const help =
        "Put a `user` step inside the loop, or give the jump `tries`. The proof trusts no flag across a call.";
      for (const span of busyLoops) report("proof-failed", span, message, { help });
      if (busyLoops.length === 0) unexplained("endsOrWaits");
    }
    const guardsUntrusted = flows && proved.includes("guardsUntrusted");
    if (flows && !guardsUntrusted) {
      const leaks = printed<number>(explained[index]).flatMap((number) => flows.sinks[number] ?? []);
      for (const { flow, site } of leaks) reportLeak(flow, site.function, report);
      if (leaks.length === 0) unexplained("guardsUntrusted");
    }
    return { ...checked, endsOrWaits, guardsUntrusted };
  });
}
