import { builders } from "prettier/doc";
import type { Chatbot } from "../../3-ir/chatbot/index.js";
import type { Layout } from "../layout.js";
import { atom, type Doc } from "../typescript/code.js";
import { camelCase } from "../typescript/identifiers.js";
import { newProject, writeModule, type EmittedModule } from "../typescript/module.js";
import { emitAgent } from "./agents.js";
import { emitDefinition } from "./definition.js";
import { ChatbotFile, type ChatProbes } from "./file.js";

const { hardline, join } = builders;

/** The module of a chatbot that has no errors: a constant for each agent, and the chatbot last. */
export function emitChatbot(chatbot: Chatbot, layout: Layout, probes?: ChatProbes): EmittedModule {
  const file = new ChatbotFile(chatbot, layout, probes);
  const exportName = file.identifiers.fresh(camelCase(chatbot.name));
  const agents = [...chatbot.agents.values()].map((agent) => ({
    agent,
    name: file.identifiers.fresh(camelCase(agent.name)),
  }));
  const declarations = agents.map(({ agent, name }): Doc => {
    const mark = file.mark({ span: agent.span, label: agent.name });
    return [mark, `const ${name}: ${file.runtimeType("Agent")} = `, emitAgent(file, agent).doc, ";"];
  });
  const definition = emitDefinition(
    file,
    chatbot,
    agents.map(({ name }) => atom(name)),
  );
  const body = join(
    [hardline, hardline],
    [...declarations, [`export const ${exportName} = `, file.helper("defineChatbot", definition).doc, ";"]],
  );
  return writeModule(newProject(), file, { exportName, firstName: agents[0]?.name, body });
}
