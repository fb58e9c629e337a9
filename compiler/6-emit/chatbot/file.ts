import { WIDEST_START } from "../../../runtime/core/index.js";
import type { Chatbot, Step, Steps } from "../../3-ir/chatbot/index.js";
import { Cells } from "../../4-analyze/chatbot/cells.js";
import { flowsIn, type ChatFlows } from "../../4-analyze/chatbot/flows/index.js";
import type { Layout } from "../layout.js";
import type { Code } from "../typescript/code.js";
import { TypedModule } from "../typescript/file.js";

/** Makes a chatbot report the steps that it runs. Each place that gets a number gets a probe. */
export interface ChatProbes {
  atChatStep?(step: Step): number | undefined;
  /** `body` is one branch of the chain, or its `else`, written or not. */
  atChatBranch?(step: Step, body: Steps): number | undefined;
}

export class ChatbotFile extends TypedModule {
  /** The names of the args that the emitted code uses, by their owner. */
  readonly args = new Map<string, Set<string>>();
  /** By agent. */
  readonly outlines = new Map<string, Code>();
  /** Those that any start can have. */
  readonly chatFlows: ChatFlows | undefined;

  constructor(
    readonly chatbot: Chatbot,
    layout: Layout,
    readonly probes?: ChatProbes,
  ) {
    super({ file: chatbot.file, span: chatbot.file.span(0, 0), types: new Map() }, layout);
    this.chatFlows = flowsIn(chatbot, new Cells(chatbot), WIDEST_START);
    for (const name of ["flow", "args", "Args", "run", "user"]) this.identifiers.reserve(name);
  }
}
