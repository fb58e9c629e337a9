import * as z from "zod/mini";
import type { Arguments, Family, Result } from "../define.js";
import { variable } from "../needs.js";
import type { Caller } from "../net/http.js";
import { askJson, askText, type Service } from "../net/service.js";
import { requireBetween } from "../ranges.js";

export const DISCORD: Service = {
  name: "Discord",
  urlVariable: "DISCORD_API_URL",
  defaultUrl: "https://discord.com/api/v10",
  pace: { intervalMs: 250, concurrency: 1 },
  key: { variable: "DISCORD_BOT_TOKEN", header: "authorization", prefix: "Bot " },
};
/** Discord blocks bots whose user agent has another form. */
export const headers = { "user-agent": "DiscordBot (spexc, 1)" };
const needs = [variable("DISCORD_BOT_TOKEN")];
export const LONGEST_TEXT = 2000;
const PAGE_SIZE = 100;

const POSTED = z.object({ id: z.string(), channel_id: z.string() });
const ITEMS = z.nullish(z.array(z.unknown()));
const MESSAGE = z.object({
  id: z.string(),
  type: z.optional(z.number()),
  author: z.object({ username: z.string(), bot: z.optional(z.boolean()) }),
  content: z.string(),
  timestamp: z.string(),
  mentions: ITEMS,
  attachments: ITEMS,
  embeds: ITEMS,
  components: ITEMS,
  sticker_items: ITEMS,
  message_snapshots: ITEMS,
  poll: z.optional(z.unknown()),
});
const HISTORY = z.array(MESSAGE);
/** The types of message that someone writes, as opposed to notices such as "joined the server". */
const WRITTEN_TYPES = [0, 19];

type Message = z.infer<typeof MESSAGE>;

export const tools: Family = {
  discord_send_message: {
    description: "Post a message of up to 2000 characters to a Discord channel.",
    parameters: { reference_message_id: "A message to answer" },
    needs,
    run: post,
  },

  discord_reply: {
    description: "Answer a Discord message, in up to 2000 characters.",
    needs,
    run: ({ message_id, ...rest }, call) => post({ ...rest, reference_message_id: message_id }, call),
  },

  discord_add_reaction: {
    description: "React to a Discord message.",
    parameters: { emoji: "The emoji itself, or name:id for a custom one" },
    idempotent: true,
    needs,
    async run({ channel_id, message_id, emoji }, call) {
      const name = emoji.replace(/^<a?:(.+)>$/, "$1");
      if (/^\.*$/.test(name)) throw new Error(`"${emoji}" is not an emoji`);
      const path = `${messagesOf(channel_id)}/${idOf(message_id)}/reactions/${encodeURIComponent(name)}/@me`;
      await askText(DISCORD, { method: "PUT", path, headers }, call);
      return {};
    },
  },

  discord_get_channel_history: {
    description: "Read the latest messages of a Discord channel, oldest first.",
    parameters: { limit: "From 1 to 1000 (default 50)" },
    needs,
    async run({ channel_id, limit = 50, before_message_id }, call) {
      requireBetween("limit", limit, 1, 1000);
      const newestFirst: Message[] = [];
      while (newestFirst.length < limit) {
        const before = newestFirst.at(-1)?.id ?? (before_message_id || undefined);
        const query = { limit: Math.min(limit - newestFirst.length, PAGE_SIZE), before };
        const page = await askJson(DISCORD, { path: messagesOf(channel_id), query, headers }, HISTORY, call);
        newestFirst.push(...page);
        if (page.length < query.limit) break;
      }
      requireContent(newestFirst);
      const messages = newestFirst
        .toReversed()
        .map(({ id, author, content, timestamp }) => ({ id, author: author.username, content, timestamp }));
      return {
        conversation: messages.map(({ author, content }) => `${author}: ${content}`).join("\n"),
        messages,
      };
    },
  },
};

export function post(
  { channel_id, text, reference_message_id }: Arguments<"discord_send_message">,
  call: Caller,
): Promise<Result<"discord_send_message">> {
  requireBetween("the length of text", Array.from(text).length, 1, LONGEST_TEXT);
  const json = {
    content: text,
    // `@everyone` and roles in a model's text alert nobody.
    allowed_mentions: { parse: ["users"], replied_user: true },
    ...(reference_message_id && { message_reference: { message_id: idOf(reference_message_id) } }),
  };
  return askJson(DISCORD, { path: messagesOf(channel_id), json, headers }, POSTED, call);
}

/** Without the intent, Discord empties every message but the bot's own and those that mention it. */
function requireContent(messages: readonly Message[]): void {
  const isEmpty = ({ type = 0, content, poll, ...rest }: Message): boolean =>
    WRITTEN_TYPES.includes(type) &&
    !content &&
    !poll &&
    [rest.attachments, rest.embeds, rest.components, rest.sticker_items, rest.message_snapshots].every(
      (items) => !items?.length,
    );
  const showsIntent = ({ content, author, mentions }: Message): boolean =>
    content !== "" && !author.bot && !mentions?.length;
  if (messages.some(isEmpty) && !messages.some(showsIntent))
    throw new Error(
      "Discord gave the messages without their text. Turn on the Message Content intent for the bot, under Bot in the Developer Portal",
    );
}

function messagesOf(channel: string): string {
  return `/channels/${idOf(channel)}/messages`;
}

function idOf(text: string): string {
  if (!/^\d+$/.test(text)) throw new Error(`a Discord id is all digits, unlike "${text}"`);
  return text;
}
