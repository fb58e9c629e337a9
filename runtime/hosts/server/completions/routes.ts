/** Offers each program as a model, to clients of OpenAI's Chat Completions. */

import { hash } from "node:crypto";
import { Hono, type Context } from "hono";
import type { Bot } from "../chat/bot.js";
import { refusalOf, type Access } from "../guard.js";
import { named, Problem } from "../http.js";
import { bodyOf, json, operation, parameter } from "../openapi.js";
import type { Runs } from "../runs/index.js";
import { isRefusal, type Exchange } from "./answer.js";
import { askChatbot } from "./chatbots.js";
import { Repeats } from "./repeats.js";
import { COMPLETION, readCompletion } from "./request.js";
import { sendStream, sendWhole, type Produce } from "./responses.js";
import { Retries, type Ticket } from "./retries.js";
import { askWorkflow, obstacleIn } from "./workflows.js";

export const COMPLETION_PATHS = {
  "/v1/models": {
    get: operation("listModels", "List the programs that a chat client can use, as OpenAI lists models", {
      responses: { 200: json("The models", { type: "object" }) },
    }),
  },
  "/v1/chat/completions": {
    post: operation("createChatCompletion", "Send a program a message, as to a model of OpenAI", {
      parameters: [
        parameter("header", "Idempotency-Key", "A second request with this key gets the same answer"),
      ],
      requestBody: { ...bodyOf(COMPLETION), required: true },
      responses: { 200: json("The completion, or its chunks as server-sent events", { type: "object" }) },
    }),
  },
};

export function isCompletionPath(path: string): boolean {
  return /^\/v1\/(chat\/completions$|models\b)/.test(path);
}

interface Parts {
  readonly runs: Runs;
  readonly bots: ReadonlyMap<string, Bot>;
  readonly access: Access;
  /** Logs an error that is no `Problem`. */
  readonly asProblem: (error: unknown, context: Context) => Problem;
}

/** Each route checks access itself, so that a refusal has the shape that these clients read. */
export function completionRoutes({ runs, bots, access, asProblem }: Parts): Hono {
  const { store, folder } = runs.records;
  const [retries, repeats] = [
    new Retries(store, `${folder}.requests`),
    new Repeats(store, `${folder}.requests`),
  ];
  const admit = ({ req }: Context): void => {
    const refusal = refusalOf(access, (name) => req.header(name));
    if (refusal) throw new Problem(refusal.status, refusal.detail);
  };
  const created = Math.floor(Date.now() / 1000);
  const models = (): Map<string, object> => {
    const workflows = [...runs.workflows.values()].filter((each) => obstacleIn(each) === undefined);
    const ids = [...bots.keys(), ...workflows.map(({ name }) => name)];
    return new Map(ids.map((id) => [id, { id, object: "model", created, owned_by: "spexc" }]));
  };

  const app = new Hono();
  app.get(
    "/models",
    (context) => (admit(context), context.json({ object: "list", data: [...models().values()] })),
  );
  app.get(
    "/models/:id",
    (context) => (admit(context), context.json(named(models(), context.req.param("id"), "model"))),
  );
  app.post("/chat/completions", async (context) => {
    admit(context);
    const { req } = context;
    const { signal } = req.raw;
    const request = await readCompletion(context);
    const [bot, workflow] = [bots.get(request.model), runs.workflows.get(request.model)];
    const digestOf = (what: unknown): string =>
      hash("sha256", JSON.stringify([access.token, request.user, what]));
    const { model, conversation, verified_user, history, message } = request;
    const digest = digestOf([model, conversation, verified_user, history, message]);
    const given = req.header("idempotency-key");

    const produce: Produce = async (sent) => {
      let ticket: Ticket | undefined;
      const leave = (): void => {
        if (!request.stream || sent.isEmpty)
          ticket?.leave().catch((error: unknown) => asProblem(error, context));
      };
      const key = async (): Promise<string> => {
        if (given) return digestOf(given);
        ticket = await retries.ticketFor(digest, Number(req.header("x-stainless-retry-count")) > 0);
        if (signal.aborted) leave();
        else signal.addEventListener("abort", leave);
        return ticket.key;
      };
      const exchange: Exchange = {
        sent,
        signal,
        key,
        hasOwnKey: Boolean(given),
        guard: (attempt) => (given ? attempt.make() : repeats.guard(digest, attempt, signal)),
      };
      try {
        if (given && (bot ?? workflow)) await retries.checkKey(digestOf(given), digest);
        if (bot) return await askChatbot(bot, request, exchange);
        if (workflow) return await askWorkflow(runs, workflow, request, exchange);
        throw new Problem(404, `there is no model "${request.model}" here. See /v1/models`);
      } catch (error) {
        if (isRefusal(error)) await ticket?.forget();
        throw error;
      } finally {
        signal.removeEventListener("abort", leave);
      }
    };
    return await (request.stream
      ? sendStream(context, request, produce, (error) => asProblem(error, context))
      : sendWhole(context, request, produce));
  });
  return app;
}
