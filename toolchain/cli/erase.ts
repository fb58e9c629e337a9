import { join } from "node:path";
import { printable } from "../../runtime/hosts/display.js";
import { UsageError } from "../../runtime/hosts/exit.js";
import { eraseConversation } from "../../runtime/hosts/retention/conversations.js";
import { chatFolder } from "../../runtime/hosts/run-folders.js";
import type { Store } from "../../runtime/storage/store.js";

export async function eraseCommand(store: Store, chatbot: string, conversation: string): Promise<void> {
  const isFolder = (await store.list(join(chatbot, "conversations"))).length > 0;
  const folder = isFolder || /[\\/]/.test(chatbot) ? chatbot : chatFolder(chatbot);
  // A server puts its channel before the sender's name.
  for (const sender of [conversation, `web/${conversation}`])
    if (await eraseConversation(store, folder, sender))
      return console.error(printable(`Erased ${sender} in ${folder}.`));
  throw new UsageError(
    `there is no conversation ${conversation} in ${folder}. A server keeps them in DATA-DIR/chats/CHATBOT`,
  );
}
