import { emitChatbotGraph } from "../../compiler/6-emit/mermaid/chatbot.js";
import { emitGraph } from "../../compiler/6-emit/mermaid/workflow.js";
import { EXIT } from "../../runtime/hosts/exit.js";
import { checkAnyEntry } from "./programs.js";

export function graphCommand(file: string): number {
  const checked = checkAnyEntry(file);
  if (!checked) return EXIT.failed;
  process.stdout.write(
    "chatbot" in checked ? emitChatbotGraph(checked.chatbot) : emitGraph(checked.analysis),
  );
  return EXIT.done;
}
