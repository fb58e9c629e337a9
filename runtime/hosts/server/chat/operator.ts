/** What the people and systems behind a chatbot do in its conversations. No pass can reach these routes. */

import { Hono, type Context } from "hono";
import * as z from "zod/mini";
import type { Value } from "../../../core/index.js";
import type { HandedOver } from "../../chat/index.js";
import type { Operator } from "../../chat/operator.js";
import { UsageError } from "../../exit.js";
import { EventRefused } from "../../waits/inbox.js";
import { Problem, readBody } from "../http.js";
import { bodyOf, json, listOf, operation, parameter, record, TEXT } from "../openapi.js";
import { REFUSALS } from "../runs/index.js";

const REPLY = z.strictObject({ text: z.string() });

const BOT = parameter("path", "bot", "The chatbot's name");
const CONVERSATION = parameter("path", "conversation", "The conversation's id");
const KEY = parameter("header", "Idempotency-Key", "A second request with this key does nothing");
const DONE = { 204: { description: "Done" } };
const HAND_OVER = record({
  conversation: TEXT,
  sender: TEXT,
  user: { type: ["string", "null"] },
  reason: TEXT,
  transcript: listOf(record({ role: { enum: ["user", "bot", "person"] }, text: TEXT })),
});
const WORKFLOW = record({
  id: TEXT,
  sender: TEXT,
  workflow: TEXT,
  arguments: { type: "object" },
  waits: listOf({ type: "object" }),
  approvals: listOf({ type: "object" }),
});

export const OPERATOR_PATHS = {
  "/v1/bots/{bot}/hand-overs": {
    get: operation("listHandOvers", "List the conversations that are handed over to a person", {
      parameters: [BOT],
      responses: { 200: json("Each with its transcript", listOf(HAND_OVER)) },
    }),
  },
  "/v1/bots/{bot}/hand-overs/{conversation}": {
    get: operation("getHandOver", "Get a conversation that is handed over", {
      parameters: [BOT, CONVERSATION],
      responses: { 200: json("With its transcript", HAND_OVER) },
    }),
    post: operation("replyAsPerson", "Reply to the user as the person who has the conversation", {
      parameters: [BOT, CONVERSATION, KEY],
      requestBody: { ...bodyOf(REPLY), required: true },
      responses: DONE,
    }),
    delete: operation("handBack", "Hand the conversation back to the chatbot", {
      parameters: [BOT, CONVERSATION],
      responses: DONE,
    }),
  },
  "/v1/bots/{bot}/workflows": {
    get: operation("listBotWorkflows", "List the workflows that conversations wait for", {
      parameters: [BOT],
      responses: { 200: json("The workflows", listOf(WORKFLOW)) },
    }),
  },
  "/v1/bots/{bot}/workflows/{id}/events/{name}": {
    post: operation("sendBotEvent", "Send an event to such a workflow, with its payload as the body", {
      parameters: [
        BOT,
        parameter("path", "id", "The workflow's run id"),
        parameter("path", "name", "The event's name"),
        KEY,
      ],
      requestBody: { ...bodyOf(z.unknown()), required: true },
      responses: DONE,
    }),
  },
  "/v1/bots/{bot}/users/{user}/memory": {
    delete: operation("forgetUser", "Erase what the chatbot remembers of a user", {
      parameters: [BOT, parameter("path", "user", "The verified user")],
      responses: DONE,
    }),
  },
};

/** `operatorOf` checks the caller's token, and finds the chatbot that the path names. */
export function operatorRoutes(operatorOf: (context: Context) => Operator): Hono {
  const handOverIn = async (context: Context): Promise<HandedOver> => {
    const id = context.req.param("conversation") ?? "";
    const [found] = await operatorOf(context).handOvers(id);
    if (!found) throw new Problem(404, `no conversation ${id} is handed over`);
    return found;
  };
  const act = async (
    context: Context,
    action: (operator: Operator, key?: string) => Promise<void>,
  ): Promise<Response> => {
    await action(operatorOf(context), context.req.header("idempotency-key") || undefined).catch(
      (error: unknown) => {
        if (!(error instanceof UsageError)) throw error;
        throw new Problem(error instanceof EventRefused ? REFUSALS[error.reason] : 422, error.message);
      },
    );
    return context.body(null, 204);
  };

  const app = new Hono();
  app.get("/hand-overs", async (context) => context.json(await operatorOf(context).handOvers()));
  app.get("/hand-overs/:conversation", async (context) => context.json(await handOverIn(context)));
  app.post("/hand-overs/:conversation", (context) =>
    act(context, async (operator, id) => {
      const { text } = await readBody(context, REPLY);
      await operator.replyAsPerson((await handOverIn(context)).sender, text, { id });
    }),
  );
  app.delete("/hand-overs/:conversation", (context) =>
    act(context, async (operator) => operator.handBack((await handOverIn(context)).sender)),
  );
  app.get("/workflows", async (context) => Response.json(await operatorOf(context).workflows()));
  app.post("/workflows/:id/events/:name", (context) =>
    act(context, async (operator, key) => {
      const { id, name } = context.req.param();
      await operator.sendEvent(id, { name, payload: await readBody(context, z.custom<Value>()), key });
    }),
  );
  app.delete("/users/:user/memory", (context) =>
    act(context, (operator) => operator.forgetUser(context.req.param("user"))),
  );
  return app;
}
