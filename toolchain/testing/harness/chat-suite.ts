import { dirname, join } from "node:path";
import type { Agent, Chatbot } from "../../../compiler/3-ir/chatbot/index.js";
import { builtInsCalledBy, workflowsOf } from "../../../compiler/6-emit/chatbot/tools.js";
import type { CheckedChatbot } from "../../../compiler/project.js";
import { loadProgram } from "../../system/load.js";
import { readChatTests } from "../chat/chat-test.js";
import { ChatSites } from "../chat/sites.js";
import type { Coverage } from "../coverage.js";
import type { Suite } from "../suite.js";
import { ChatRun, type ChatSubject } from "./chat-run.js";
import type { Runnable, SuiteParts } from "./suites.js";
import { builtInSpecs, toolsOffered } from "./tool-specs.js";

/** A test is run under the program's own method, and then under each other that it names. */
export function chatTests(
  suite: Suite,
  checked: CheckedChatbot,
  { sources, coverage, report }: SuiteParts,
): Runnable[] {
  let loading: Promise<ChatSubject> | undefined;
  const own = checked.chatbot.settings.method ?? "merging";
  return readChatTests(suite, checked.chatbot, sources, report).map((test) => ({
    name: test.name,
    span: test.span,
    async run(folder) {
      const subject = await (loading ??= load(checked, coverage));
      let unused = test.ownRules;
      for (const method of [undefined, ...(test.otherMethods ?? []).filter((each) => each !== own)]) {
        const run = new ChatRun(subject, test, join(folder, method ?? own), method);
        const failures = (await run.failures()).map((each) =>
          method ? { ...each, message: `Under ${method}: ${each.message}` } : each,
        );
        if (failures.length > 0) return { failures, unused };
        unused = unused.filter((rule) => !run.used.has(rule));
      }
      return { failures: [], unused };
    },
  }));
}

async function load(checked: CheckedChatbot, coverage: Coverage): Promise<ChatSubject> {
  const sites = new ChatSites();
  const program = withoutNetwork(checked.chatbot);
  return {
    ...(await loadProgram({ ...checked, chatbot: program }, sites)),
    program,
    folder: dirname(checked.path),
    builtIn: await builtInSpecs([
      ...builtInsCalledBy(program),
      ...workflowsOf(program).flatMap(toolsOffered),
    ]),
    reach: coverage.track(sites.all),
  };
}

/** Removes every URL, so that a search cannot fetch a page or request embeddings. */
function withoutNetwork(chatbot: Chatbot): Chatbot {
  const { method, chat } = chatbot.settings;
  const offline = (agent: Agent): Agent =>
    agent.kind === "kb" ? { ...agent, sources: agent.sources.filter(({ kind }) => kind !== "url") } : agent;
  return {
    ...chatbot,
    agents: new Map([...chatbot.agents].map(([name, agent]) => [name, offline(agent)])),
    settings: { method, chat: { ...chat, server: undefined, apiKey: undefined, headers: {} } },
  };
}
