import type { Chatbot, Step, Steps } from "../../3-ir/chatbot/index.js";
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

  constructor(
    readonly chatbot: Chatbot,
    layout: Layout,
    readonly probes?: ChatProbes,
  ) {
    super({ file: chatbot.file, span: chatbot.file.span(0, 0), types: new Map() }, layout);
    for (const name of ["flow", "args", "Args", "run"]) this.identifiers.reserve(name);
  }
}
