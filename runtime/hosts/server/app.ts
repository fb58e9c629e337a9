import { Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { cors } from "hono/cors";
import { messageOf } from "../../core/index.js";
import { pageRoutes } from "./chat/page/index.js";
import { CHAT_PATHS, chatRoutes } from "./chat/routes.js";
import { guard, type Access } from "./guard.js";
import { Problem } from "./http.js";
import { openApiFor } from "./openapi.js";
import type { Runs } from "./runs/index.js";
import { runRoutes } from "./runs/routes.js";
import type { Log, ServedChatbot } from "./served.js";
import type { Deliveries } from "./triggers/deliveries.js";
import { webhookRoutes, type Programs } from "./webhooks.js";

export interface AppParts extends Programs {
  readonly access: Access;
  readonly chatbots: readonly ServedChatbot[];
  readonly maxBodyBytes: number;
  readonly runs: Runs;
  readonly deliveries: Deliveries;
  readonly log: Log;
}

export function createApp(parts: AppParts): Hono {
  const { access, maxBodyBytes, runs, bots, log } = parts;
  const app = new Hono();
  app.notFound((context) => context.json({ detail: "there is nothing here. See /openapi.json" }, 404));
  app.onError((error, context) => {
    if (error instanceof Problem) {
      if (error.status === 401) context.header("WWW-Authenticate", "Bearer");
      if (error.status === 429) context.header("Retry-After", "5");
      return context.json({ detail: error.message }, error.status);
    }
    log(`error: ${context.req.method} ${context.req.path}: ${messageOf(error)}`);
    return context.json({ detail: "the server failed. Its log says why" }, 500);
  });
  if (access.origins?.length) app.use(cors({ origin: [...access.origins], exposeHeaders: ["Location"] }));
  const tooLarge = (): never => {
    throw new Problem(413, `the body is larger than the server's limit of ${maxBodyBytes} bytes`);
  };
  app.use(bodyLimit({ maxSize: maxBodyBytes, onError: tooLarge }));

  // These come before the guard: they reveal nothing, or authenticate their callers themselves.
  app.get("/health", (context) => context.json({ status: "ok" }));
  app.route("/v1", webhookRoutes(parts));
  app.route("/v1", parts.deliveries.routes);
  app.route("/v1", chatRoutes(bots, access, log));
  if (bots.size > 0) app.route("/", pageRoutes(access, parts.chatbots));

  app.use(guard(access));
  app.route("/v1", runRoutes(runs));
  app.post("/mcp", async (context) => await (await import("./mcp.js")).answerMcp(runs, context.req.raw));
  app.all("/mcp", (context) => context.body(null, 405, { Allow: "POST" }));
  const chatPaths = bots.size > 0 ? CHAT_PATHS : {};
  app.get("/openapi.json", (context) =>
    context.json(openApiFor([...runs.workflows.values()], chatPaths, access.token !== undefined)),
  );
  return app;
}
