import { Hono } from "hono";
import { ConversationBusy } from "../../retention/conversations.js";
import { named, Problem } from "../http.js";
import { operation, parameter } from "../openapi.js";
import type { Bot } from "./bot.js";

export const ERASURE_PATHS = {
  "/v1/bots/{bot}/conversations": {
    delete: operation("eraseConversation", "Erase a conversation, with its files and timers", {
      parameters: [
        parameter("path", "bot", "The chatbot's name"),
        parameter("query", "sender", "As in `/v1/chat`, or with its channel as in the approvals"),
      ],
      responses: { 204: { description: "Erased" } },
    }),
  },
};

/** For the operator. With a pass, a user could erase a conversation that a policy has closed, and start again. */
export function erasureRoutes(bots: ReadonlyMap<string, Bot>): Hono {
  const app = new Hono();
  app.delete("/bots/:bot/conversations", async (context) => {
    const bot = named(bots, context.req.param("bot"), "chatbot");
    const sender = context.req.query("sender");
    if (!sender) throw new Problem(422, "name the conversation in the query's `sender`");
    try {
      if ((await bot.erase(`web/${sender}`)) || (await bot.erase(sender))) return context.body(null, 204);
    } catch (error) {
      throw error instanceof ConversationBusy ? new Problem(409, error.message) : error;
    }
    throw new Problem(404, "there is no such conversation");
  });
  return app;
}
