import { builders } from "prettier/doc";
import type { Chatbot } from "../../3-ir/chatbot/index.js";
import type { Layout } from "../layout.js";
import { atom, object, type Code, type Doc } from "../typescript/code.js";
import { camelCase } from "../typescript/identifiers.js";
import { writeModule, type EmittedModule } from "../typescript/module.js";
import { typeText } from "../typescript/types.js";
import { emitAgent } from "./agents.js";
import { emitDefinition } from "./definition.js";
import { ChatbotFile, type ChatProbes } from "./file.js";

const { hardline, join } = builders;

/** The module of a chatbot that has no errors: a constant for each agent, and the chatbot last. */
export function emitChatbot(chatbot: Chatbot, layout: Layout, probes?: ChatProbes): EmittedModule {
  const file = new ChatbotFile(chatbot, layout, probes);
  const exportName = file.identifiers.fresh(camelCase(chatbot.name));
  const agents = [...chatbot.agents.values()]
    .map((agent) => ({ agent, name: file.identifiers.fresh(camelCase(agent.name)) }))
    .map((each) => ({ ...each, code: emitAgent(file, each.agent) }));
  const type = `${file.runtimeType("Agent")}${file.args.size > 0 ? "<Args>" : ""}`;
  const constants = agents.map(({ agent, name, code }): Doc => {
    return [file.mark({ span: agent.span, label: agent.name }), `const ${name}: ${type} = `, code.doc, ";"];
  });
  const names = agents.map(({ name }) => atom(name));
  const definition = emitDefinition(file, names);
  const body = join(
    [hardline, hardline],
    [...constants, [`export const ${exportName} = `, file.helper("defineChatbot", definition).doc, ";"]],
  );
  const declarations = file.args.size > 0 ? [emitArgsType(file)] : [];
  return writeModule(file, { exportName, firstName: agents[0]?.name, declarations, body });
}

function emitArgsType(file: ChatbotFile): Doc {
  const typeOf = (owner: string, arg: string): Code => {
    const type = file.chatbot.agents.get(owner)?.args.find(({ name }) => name === arg)?.type;
    return atom(type ? `${typeText(file, type)} | null` : file.runtimeType("Value"));
  };
  const owners = object(
    [...file.args].map(([owner, names]) => [
      owner,
      object([...names].map((name) => [name, typeOf(owner, name)])),
    ]),
  );
  const summary = "/** By agent or function. An arg that is unset is `null`. */";
  return [summary, hardline, "type Args = ", owners.doc, ";"];
}
