/** MICA's chat protocol, with passes and histories for browsers. */

import { randomUUID } from "node:crypto";
import { upgradeWebSocket } from "@hono/node-server";
import { Hono, type Context } from "hono";
import * as z from "zod/mini";
import { credentialIn, foreignPage, refusalOf, type Access } from "../guard.js";
import { named, Problem, queryNumber, readBody } from "../http.js";
import { bodyOf, json, listOf, operation, parameter, record, TEXT } from "../openapi.js";
import type { Log } from "../served.js";
import type { Bot } from "./bot.js";
import { OPERATOR_PATHS, operatorRoutes } from "./operator.js";
import { Passes, type Pass } from "./passes.js";
import { converse } from "./socket.js";

const DAY_SECONDS = 24 * 3600;
const MAX_WAIT_SECONDS = 60;
const STALE = "the message was not taken: `replyTo` is not the last line, or it was withdrawn";
const SENDER = z.string().check(z.minLength(1), z.maxLength(250));
const MESSAGE = z.object({
  sender: z.optional(SENDER),
  user: z.optional(SENDER),
  message: z.string(),
  onlyIfNew: z.optional(z.boolean()),
  replyTo: z.optional(z.nullable(z.string())),
});
const PASS = z.strictObject({
  sender: z.optional(SENDER),
  user: z.optional(SENDER),
  seconds: z.optional(z.number().check(z.positive(), z.maximum(30 * DAY_SECONDS))),
});
const ANSWER = z.strictObject({ text: z.enum(["yes", "no"]) });

const BOT = parameter("path", "bot", "The chatbot's name");
const REPLIES = listOf(record({ text: TEXT }));
const OF_SENDER = parameter("query", "sender", "It may be left out with a pass");
const FLAG = { type: "boolean" };
const LINE = record({ id: TEXT, from: { enum: ["user", "bot", "person"] }, text: TEXT, messageId: TEXT }, [
  "messageId",
]);
const HISTORY = record(
  {
    lines: listOf(LINE),
    isContinuation: FLAG,
    status: { enum: ["new", "answering", "ready", "closed"] },
    conversation: TEXT,
    partial: TEXT,
    version: TEXT,
  },
  ["partial"],
);
export const CHAT_PATHS = {
  ...OPERATOR_PATHS,
  "/v1/bots": {
    get: operation("listBots", "List the chatbots", {
      responses: { 200: json("Their names", listOf(TEXT)) },
    }),
  },
  "/v1/chat": {
    post: operation("chat", "Send a message, and get the replies", {
      parameters: [
        parameter("header", "bot_name", "It may be left out if there is one chatbot"),
        parameter("header", "Idempotency-Key", "A second message with this key gets the same replies"),
      ],
      requestBody: { ...bodyOf(MESSAGE), required: true },
      responses: {
        200: json("The replies", REPLIES),
        409: json("It is stale or withdrawn, and was not taken", record({ detail: TEXT })),
        500: json("The turn failed", record({ detail: TEXT, replies: REPLIES }, ["replies"])),
      },
    }),
  },
  "/v1/bots/{bot}/history": {
    get: operation("getHistory", "Get a conversation as its user sees it, or wait for it to change", {
      parameters: [
        BOT,
        OF_SENDER,
        parameter("query", "after", "The id of the last line that you have"),
        parameter("query", "version", "The version that you have"),
        parameter("query", "wait", "The most seconds to wait for another version", { type: "number" }),
      ],
      responses: { 200: json("The history", HISTORY) },
    }),
  },
  "/v1/bots/{bot}/messages/{id}": {
    delete: operation("withdrawMessage", "Ensure that a message is never taken, unless it has been", {
      parameters: [BOT, parameter("path", "id", "The message's `Idempotency-Key`"), OF_SENDER],
      responses: { 200: json("False if it has been taken", record({ isWithdrawn: FLAG })) },
    }),
  },
  "/v1/bots/{bot}/approvals": {
    get: operation("listApprovals", "List the calls that wait for the operator's approval", {
      parameters: [BOT],
      responses: { 200: json("The calls", listOf(record({ id: TEXT, sender: TEXT, prompt: TEXT }))) },
    }),
  },
  "/v1/bots/{bot}/approvals/{id}": {
    post: operation("answerApproval", "Approve or decline a call, and continue its turn", {
      parameters: [BOT, parameter("path", "id", "The call's id")],
      requestBody: { ...bodyOf(ANSWER), required: true },
      responses: { 200: json("The answer was taken", record({ id: TEXT })) },
    }),
  },
  "/v1/bots/{bot}/passes": {
    post: operation("makePass", "Make a pass, which replaces the token in one conversation", {
      parameters: [BOT],
      requestBody: bodyOf(PASS),
      responses: { 201: json("The pass", record({ pass: TEXT, sender: TEXT, expiresAt: TEXT })) },
    }),
  },
};

/** Each route checks access itself, since some accept a pass. */
export function chatRoutes(bots: ReadonlyMap<string, Bot>, access: Access, log: Log): Hono {
  const passes = new Passes(access.token);
  const admit = (context: Context, takesPass: boolean): Pass | undefined => {
    const header = (name: string): string | undefined => context.req.header(name);
    const inQuery = context.req.query("access_token");
    const pass = takesPass ? passes.read(credentialIn(header, inQuery)) : undefined;
    const refusal = pass ? foreignPage(access, header) : refusalOf(access, header, inQuery);
    if (refusal) throw new Problem(refusal.status, refusal.detail);
    return pass;
  };
  const conversation = (pass: Pass | undefined, name?: string, sender?: string): [Bot, string] => {
    if (pass && (pass.bot !== (name ?? pass.bot) || pass.sender !== (sender ?? pass.sender)))
      throw new Problem(403, "the pass is for another conversation");
    const [only, another] = bots.keys();
    const wanted = pass?.bot ?? name ?? (another === undefined ? only : undefined);
    const who = pass?.sender ?? sender;
    if (wanted === undefined) throw new Problem(422, "name the chatbot in the header `bot_name`");
    if (!SENDER.safeParse(who).success)
      throw new Problem(422, "`sender` must be a text of 1 to 250 characters");
    // Unlike `named`, this lists no others, since a customer may see it.
    const bot = bots.get(wanted);
    if (!bot) throw new Problem(404, `there is no chatbot "${wanted}" here`);
    return [bot, `web/${who}`];
  };

  const app = new Hono();
  app.get("/bots", (context) => (admit(context, false), context.json([...bots.keys()])));

  // A pass is a user's, so it cannot reach these two.
  app.get("/bots/:bot/approvals", async (context) => {
    admit(context, false);
    return context.json(await named(bots, context.req.param("bot"), "chatbot").approvals());
  });

  app.post("/bots/:bot/approvals/:id", async (context) => {
    admit(context, false);
    const { bot, id } = context.req.param();
    await named(bots, bot, "chatbot").approve(id, (await readBody(context, ANSWER)).text);
    return context.json({ id });
  });

  app.route(
    "/bots/:bot",
    operatorRoutes(
      (context) => (
        admit(context, false),
        named(bots, context.req.param("bot") ?? "", "chatbot").chat.operator
      ),
    ),
  );

  app.post("/bots/:bot/passes", async (context) => {
    admit(context, false);
    const { name: bot } = named(bots, context.req.param("bot"), "chatbot");
    const { user, sender = user ?? randomUUID(), seconds = DAY_SECONDS } = await readBody(context, PASS);
    const expiresAt = Date.now() + seconds * 1000;
    const pass = passes.write({ bot, sender, user, expiresAt });
    return context.json({ pass, sender, expiresAt: new Date(expiresAt) }, 201);
  });

  app.post("/chat", async (context) => {
    const pass = admit(context, true);
    const { sender: given, user: claimed, message, onlyIfNew, replyTo } = await readBody(context, MESSAGE);
    const [bot, sender] = conversation(pass, botNameIn(context), given);
    const user = userOf(pass, claimed);
    if (onlyIfNew && (await bot.knows(sender))) return context.json([]);
    const id = context.req.header("idempotency-key") || undefined;
    const { replies: texts, error, isStale } = await bot.send(sender, message, { id, user, replyTo });
    if (isStale) throw new Problem(409, STALE);
    const replies = texts.map((text) => ({ text }));
    return error === undefined
      ? context.json(replies)
      : context.json({ detail: "the turn failed. The server's log says why", replies }, 500);
  });

  app.get("/bots/:bot/history", async (context) => {
    const pass = admit(context, true);
    const { sender: given, after, version } = context.req.query();
    const [bot, sender] = conversation(pass, context.req.param("bot"), given);
    const wait = queryNumber(context, "wait", MAX_WAIT_SECONDS) ?? 0;
    const seconds = Math.min(wait, ((pass?.expiresAt ?? Infinity) - Date.now()) / 1000);
    const history = await bot.history(sender, { after, version, seconds });
    // Checked last, since the conversation may get its user during the wait.
    if (pass) await bot.checkUser(sender, pass.user ?? null);
    return context.json(history, 200, { "Cache-Control": "no-store" });
  });

  app.delete("/bots/:bot/messages/:id", async (context) => {
    const { bot: name, id } = context.req.param();
    const [bot, sender] = conversation(admit(context, true), name, context.req.query("sender"));
    return context.json({ isWithdrawn: await bot.withdraw(sender, id) });
  });

  app.get(
    "/ws/chat/:bot",
    upgradeWebSocket(async (context) => {
      const pass = admit(context, true);
      const given = context.req.query("sender") ?? (pass ? undefined : randomUUID());
      const [bot, sender] = conversation(pass, context.req.param("bot"), given);
      const user = userOf(pass, context.req.query("user"));
      await bot.checkUser(sender, user ?? null);
      return converse(
        bot,
        { sender, user, expiresAt: pass?.expiresAt, streams: context.req.query("stream") === "true" },
        log,
      );
    }),
  );
  return app;
}

/** Only the token's holder can say who a user is. */
function userOf(pass: Pass | undefined, claimed: string | undefined): string | undefined {
  if (pass && claimed !== undefined && claimed !== pass.user)
    throw new Problem(403, "the pass is not for that user");
  return pass?.user ?? claimed;
}

/** Also read from the query: some proxies drop a header with `_` in its name, and browsers send only Latin-1 headers. */
function botNameIn({ req }: Context): string | undefined {
  const header = req.header("bot_name");
  return header === undefined ? req.query("bot_name") : Buffer.from(header, "latin1").toString();
}
