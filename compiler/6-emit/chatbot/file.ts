import type { Chatbot, Step, Steps } from "../../3-ir/chatbot/index.js";
import type { Layout } from "../layout.js";
import { OutputModule } from "../typescript/file.js";

/** Has a chatbot tell its host where it goes. Each place that is given a number gets a probe. */
export interface ChatProbes {
  atChatStep?(step: Step): number | undefined;
  /** `body` is one branch of the chain, or its `else`, written or not. */
  atChatBranch?(step: Step, body: Steps): number | undefined;
}

export class ChatbotFile extends OutputModule {
  constructor(
    readonly chatbot: Chatbot,
    layout: Layout,
    readonly probes?: ChatProbes,
  ) {
    super({ file: chatbot.file, span: chatbot.file.span(0, 0) }, layout);
    for (const name of ["flow", "scope", "run", "RegExp"]) this.identifiers.reserve(name);
  }
}
