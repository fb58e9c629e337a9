import * as z from "zod/mini";
import type { Arguments, Family, Result } from "../define.js";
import { variable } from "../needs.js";
import type { Caller } from "../net/http.js";
import { askJson, type Service, type ServiceRequest } from "../net/service.js";
import { requireBetween } from "../ranges.js";

const SLACK: Service = {
  name: "Slack",
  urlVariable: "SLACK_API_URL",
  defaultUrl: "https://slack.com/api",
  pace: { intervalMs: 1000, concurrency: 1 },
  key: { variable: "SLACK_BOT_TOKEN", header: "authorization", prefix: "Bearer " },
};
const needs = [variable("SLACK_BOT_TOKEN")];
/** Slack would cut a longer text and report success. */
const MAX_TEXT_LENGTH = 40_000;
const PAGE_SIZE = 200;
const ENTITIES: Readonly<Record<string, string>> = { "&": "&amp;", "<": "&lt;", ">": "&gt;" };

const OK = z.literal(true);
const REFUSAL = z.object({ ok: z.literal(false), error: z.string(), needed: z.optional(z.string()) });
const POSTED = z.object({ ok: OK, ts: z.string(), channel: z.string() });
const REACTED = z.union([z.object({ ok: OK }), z.object({ error: z.literal("already_reacted") })]);
const OPTIONAL = z.optional(z.string());
const REPLIES = z.object({
  ok: OK,
  messages: z.array(z.object({ ts: z.string(), user: OPTIONAL, bot_id: OPTIONAL, text: OPTIONAL })),
  response_metadata: z.optional(z.object({ next_cursor: OPTIONAL })),
});

export const tools: Family = {
  slack_send_message: {
    description: "Post a message to a Slack channel.",
    parameters: { channel: "Its id or name", thread_ts: "The ts of a message to answer in its thread" },
    needs,
    run: post,
  },

  slack_reply: {
    description: "Post a message in a Slack thread.",
    parameters: { thread_ts: "The ts of the thread's first message" },
    needs,
    run: post,
  },

  slack_add_reaction: {
    description: "React to a Slack message.",
    parameters: { channel: "Its id", timestamp: "The message's ts", emoji: "A name, such as thumbsup" },
    idempotent: true,
    needs,
    async run({ channel, timestamp, emoji }, call) {
      const json = { channel, timestamp, name: emoji.replace(/^:|:$/g, "") };
      const answer = await ask({ path: "/reactions.add", json }, REACTED, call);
      return "error" in answer ? { note: "the reaction was there already" } : {};
    },
  },

  slack_get_thread: {
    description: "Read a Slack thread, oldest message first.",
    parameters: { channel: "Its id", limit: "From 1 to 1000 (default 100)" },
    // What people wrote in private is not for every step that happens to run beside a token.
    needs,
    async run({ channel, thread_ts, limit = 100 }, call) {
      requireBetween("limit", limit, 1, 1000);
      // Every page starts with the thread's first message again.
      const found = new Map<string, { ts: string; user: string; text: string }>();
      let cursor: string | undefined;
      do {
        const query = { channel, ts: thread_ts, limit: Math.min(limit, PAGE_SIZE), cursor };
        const page = await ask({ path: "/conversations.replies", query }, REPLIES, call);
        for (const { ts, bot_id = "unknown", user = bot_id, text = "" } of page.messages)
          found.set(ts, { ts, user, text: unescaped(text) });
        cursor = page.response_metadata?.next_cursor || undefined;
      } while (cursor && found.size < limit);
      const messages = [...found.values()].slice(0, limit);
      return {
        conversation: messages.map(({ user, text }) => `${user}: ${text}`).join("\n"),
        messages,
        has_more: cursor !== undefined || found.size > limit,
      };
    },
  },
};

export async function post(
  { text, ...place }: Arguments<"slack_send_message">,
  call: Caller,
): Promise<Result<"slack_send_message">> {
  const json = { ...place, text: escaped(text) };
  requireBetween("the length of text", json.text.length, 1, MAX_TEXT_LENGTH);
  const { ts, channel } = await ask({ path: "/chat.postMessage", json }, POSTED, call);
  return { ts, channel, message: text };
}

/** Links and mentions of one person or channel stay. `<!channel>`, which alerts everyone, becomes text. */
export function escaped(text: string): string {
  return text.replace(/<(?:[@#]\w|https?:)[^<>]*>|[&<>]/g, (found) => ENTITIES[found] ?? found);
}

export function unescaped(text: string): string {
  return Object.entries(ENTITIES).reduceRight(
    (rest, [plain, entity]) => rest.replaceAll(entity, plain),
    text,
  );
}

/** Slack reports most failures with status 200. */
async function ask<T>(request: ServiceRequest, shape: z.ZodMiniType<T>, call: Caller): Promise<T> {
  const success = z.pipe(
    shape,
    z.transform((answer) => ({ answer })),
  );
  const outcome = await askJson(SLACK, request, z.union([success, REFUSAL]), call);
  if ("answer" in outcome) return outcome.answer;
  throw new Error(
    `Slack refused the request: ${outcome.error}${outcome.needed ? ` (the token needs ${outcome.needed})` : ""}`,
  );
}
