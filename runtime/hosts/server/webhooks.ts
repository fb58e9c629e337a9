import { Hono } from "hono";
import type { Env } from "../../files/env.js";
import type { Bot } from "./chat/bot.js";
import type { ReceivedMessage } from "./connectors/connector.js";
import { confirmMessenger, messengerWebhook } from "./connectors/messenger.js";
import { slackWebhook } from "./connectors/slack.js";
import { Problem } from "./http.js";
import type { Threads } from "./runs/threads.js";
import type { ServedWorkflow } from "./served.js";

export interface Programs {
  readonly workflows: ReadonlyMap<string, ServedWorkflow>;
  readonly threads: Threads;
  readonly bots: ReadonlyMap<string, Bot>;
}

export interface Recipient {
  readonly env: Env;
  readonly receive: (received: ReceivedMessage) => Promise<void>;
}

/** The chatbot or workflow of this name. The caller is not authenticated yet, so a refusal lists no names. */
export function recipientOf(
  { workflows, threads, bots }: Programs,
  name: string,
  service: "slack" | "discord",
): Recipient {
  const [bot, served] = [bots.get(name), workflows.get(name)];
  if (bot) return { env: bot.env, receive: (received) => bot.receive(service, received) };
  if (served)
    return { env: served.env(""), receive: (received) => threads.receive(service, served, received) };
  throw new Problem(404, `there is no program "${name}" here`);
}

/** These need no token: each request is signed by the service that sends it. */
export function webhookRoutes(programs: Programs): Hono {
  const app = new Hono();
  app.post("/slack/webhook/:name", (context) => {
    const { env, receive } = recipientOf(programs, context.req.param("name"), "slack");
    return slackWebhook(context, env, receive);
  });
  app.on(["GET", "POST"], "/facebook/webhook/:name", async (context) => {
    const bot = programs.bots.get(context.req.param("name"));
    if (!bot) throw new Problem(404, "there is no such chatbot here");
    if (context.req.method !== "POST") return confirmMessenger(context, bot.env);
    return await messengerWebhook(context, bot.env, (received) => bot.receive("messenger", received));
  });
  return app;
}
