import { Hono, type Context } from "hono";
import { bodyLimit } from "hono/body-limit";
import { cors } from "hono/cors";
import { messageOf } from "../../core/index.js";
import { ERASURE_PATHS, erasureRoutes } from "./chat/erasure.js";
import { pageRoutes } from "./chat/page/index.js";
import { Passes } from "./chat/passes.js";
import { CHAT_PATHS, chatRoutes } from "./chat/routes.js";
import { Unanswered } from "./completions/answer.js";
import { errorOf } from "./completions/responses.js";
import { COMPLETION_PATHS, completionRoutes, isCompletionPath } from "./completions/routes.js";
import { credentialIn, guard, isSameSecret, type Access } from "./guard.js";
import { Problem } from "./http.js";
import { METRICS_TYPE, type Metrics } from "./metrics.js";
import { openApiFor } from "./openapi.js";
import { Runs } from "./runs/index.js";
import { runRoutes } from "./runs/routes.js";
import type { Runner } from "./runs/runner.js";
import { limitedTo, type Log, type ServedChatbot } from "./served.js";
import type { LimitedToken } from "./tokens.js";
import type { Deliveries } from "./triggers/deliveries.js";
import { webhookRoutes, type Programs } from "./webhooks.js";

export interface AppParts extends Programs {
  readonly access: Access;
  readonly chatbots: readonly ServedChatbot[];
  readonly tokens: readonly LimitedToken[];
  readonly maxBodyBytes: number;
  readonly runner: Runner;
  readonly deliveries: Deliveries;
  readonly metrics: Metrics;
  readonly log: Log;
}

/**
 * A limited token, and each pass that it has made, is answered by an app of its own. That has only the token's
 * programs, so no route can show it another.
 */
export function createApp(parts: AppParts): Pick<Hono, "fetch"> {
  const whole = appFor(parts);
  const limited = parts.tokens.map((each) => ({
    ...each,
    passes: new Passes(each.token),
    app: appFor(parts, each),
  }));
  if (limited.length === 0) return whole;
  return new Hono().all("*", ({ req, env }) => {
    const given = credentialIn((name) => req.header(name), req.query("access_token"));
    const own = limited.find(({ token, passes }) => isSameSecret(given, token) || passes.hasSigned(given));
    return (own?.app ?? whole).fetch(req.raw, env);
  });
}

function appFor(parts: AppParts, limit?: LimitedToken): Hono {
  const { maxBodyBytes, runner, metrics, log } = parts;
  const access = limit ? { ...parts.access, token: limit.token } : parts.access;
  const [runs, bots] = [new Runs(runner, limit?.scope), limitedTo(limit?.scope, parts.bots)];
  const app = new Hono();
  app.notFound((context) => context.json({ detail: "there is nothing here. See /openapi.json" }, 404));
  const asProblem = (error: unknown, { req }: Context): Problem => {
    if (error instanceof Problem) return error;
    log(`error: ${req.method} ${req.path}: ${messageOf(error)}`);
    return new Problem(500, "the server failed. Its log says why");
  };
  app.onError((error, context) => {
    const problem = asProblem(error, context);
    if (problem.status === 401) context.header("WWW-Authenticate", "Bearer");
    if (problem.status === 429) context.header("Retry-After", "5");
    if (problem instanceof Unanswered) context.header("X-Should-Retry", "false");
    const body = isCompletionPath(context.req.path) ? errorOf(problem) : { detail: problem.message };
    return context.json(body, problem.status);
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
  app.route("/v1", completionRoutes({ runs, bots, access, asProblem }));
  if (bots.size > 0)
    app.route(
      "/",
      pageRoutes(
        access,
        parts.chatbots.filter(({ name }) => bots.has(name)),
      ),
    );

  app.use(guard(access));
  app.route("/v1", runRoutes(runs));
  app.route("/v1", erasureRoutes(bots));
  app.post("/mcp", async (context) => await (await import("./mcp.js")).answerMcp(runs, context.req.raw));
  app.all("/mcp", (context) => context.body(null, 405, { Allow: "POST" }));
  app.get("/metrics", async (context) => {
    const text = await metrics.text(await runner.list(), limit?.readsAllMetrics ? undefined : limit?.scope);
    return context.body(text, 200, { "Content-Type": METRICS_TYPE });
  });
  const chatPaths = { ...COMPLETION_PATHS, ...(bots.size > 0 && { ...CHAT_PATHS, ...ERASURE_PATHS }) };
  app.get("/openapi.json", (context) =>
    context.json(openApiFor([...runs.workflows.values()], chatPaths, access.token !== undefined)),
  );
  return app;
}
