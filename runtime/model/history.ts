import {
  assistantMessage,
  SAVING_ADVICE,
  systemMessage,
  type Message,
  type ModelRequest,
} from "../core/index.js";
import type { Quirks } from "./providers.js";

const NO_REPLY: Message = assistantMessage("(no reply)");
const RESULTS_READ: Message = assistantMessage("I have read the results.");

/** The messages as a server takes them. The journal holds them unchanged, so no request's hash depends on this. */
export function historyFor({ messages, tools }: ModelRequest, { userAfterTool }: Quirks): Message[] {
  return messages.flatMap((message, index): Message[] => {
    if (message.role === "system" && !tools.some(({ name }) => name === "fs_write")) {
      const advice = tools.length > 0 ? SAVING_ADVICE.replace(" with fs_write", "") : "";
      return [
        systemMessage(
          ...message.parts.map((part) => ({ ...part, text: part.text.replace(SAVING_ADVICE, advice) })),
        ),
      ];
    }
    // Strict servers refuse an empty turn, and also the two user turns in a row that dropping it would leave.
    if (message.role === "assistant" && !message.text.trim())
      return [message.calls.length > 0 ? { ...message, text: "" } : NO_REPLY];
    const followsTool = message.role === "user" && messages[index - 1]?.role === "tool";
    return followsTool && !userAfterTool ? [RESULTS_READ, message] : [message];
  });
}
