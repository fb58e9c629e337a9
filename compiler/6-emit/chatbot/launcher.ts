import type { Setting } from "../../../runtime/tools/custom/definitions.js";
import type { Knowledge } from "../../../runtime/tools/knowledge/index.js";
import type { Chatbot } from "../../3-ir/chatbot/index.js";
import { withUnsafeStartsInChatbot } from "../../4-analyze/unhinted-tools.js";
import { data, launchWithCustomTools } from "../bundle/custom-tools.js";
import { featuresOf } from "../bundle/features.js";
import type { Launcher } from "../bundle/index.js";
import { mayReachMessages } from "../bundle/protocols.js";
import { builtInNeeds, toolboxCode } from "../bundle/toolbox.js";
import { builtInsCalledBy, customToolsOf, workflowsOf } from "./tools.js";

/** What a chatbot's bundle holds beside its modules: only the kinds of tool that it uses. */
export function chatbotLauncher(chatbot: Chatbot, bases: Knowledge["bases"]): Launcher {
  const custom = launchWithCustomTools(withUnsafeStartsInChatbot(chatbot, customToolsOf(chatbot)), undefined);
  const imports = [...custom.imports];
  let shared = custom.toolbox;
  const use = (name: string, entry: string): string => (
    imports.push(`import { ${name} } from "spexc/runtime/tools/${entry}";`),
    name
  );

  const { chat } = chatbot.settings;
  const python = chatbot.pythonFiles;
  if (python.some(({ functions }) => functions.length > 0))
    shared = `${use("withPython", "custom/python")}(${data(python)}, ${shared})`;
  if (bases.length > 0) {
    const { embedding } = chatbot.settings;
    const extras = [
      embedding && use("Embeddings", "knowledge/embeddings"),
      bases.some(({ urls }) => urls.length > 0) && use("readPage", "knowledge/pages"),
    ];
    shared = `${use("withKnowledge", "knowledge")}(${data({ bases, embedding })}, { ${extras.filter(Boolean).join(", ")} }, ${shared})`;
  }

  const needs = workflowsOf(chatbot).map(builtInNeeds);
  const named = [...new Set([...builtInsCalledBy(chatbot), ...needs.flatMap((each) => each.named)])];
  const only = needs.every((each) => each.only) ? named : undefined;
  const builtIn = toolboxCode({ only, named, usesSandbox: needs.some(({ usesSandbox }) => usesSandbox) });
  const features = featuresOf(workflowsOf(chatbot), true);
  return {
    host: "spexc/runtime/chat",
    programName: "chatbot",
    statements: [builtIn ?? "", ...imports],
    parts: [shared && `openShared: ${shared}`, builtIn && "openToolbox"],
    guard: custom.guard,
    features: {
      ...features,
      TYPED_REPLIES: true,
      MESSAGES: features.MESSAGES || mayReachMessages(textIn(chat.model), textIn(chat.server)),
    },
  };
}

/** Undefined if the setting reads the environment. */
function textIn(setting: Setting = []): string | undefined {
  return setting.every((part) => typeof part === "string") ? setting.join("") : undefined;
}
