/** Discord's messages, which come only over its gateway. */

import * as z from "zod/mini";
import type { Env } from "../../../files/env.js";
import { LONGEST_TEXT, post } from "../../../tools/families/discord.js";
import type { Log } from "../served.js";
import type { ReceivedMessage, MessageSender } from "./connector.js";
import { Gateway } from "./gateway.js";

const USER = z.object({ id: z.string(), bot: z.optional(z.boolean()) });
const MESSAGE = z.object({
  id: z.string(),
  channel_id: z.string(),
  guild_id: z.optional(z.string()),
  author: USER,
  content: z.string(),
  mentions: z.array(USER),
  referenced_message: z.nullish(
    z.object({
      author: USER,
      message_reference: z.optional(z.object({ message_id: z.optional(z.string()) })),
    }),
  ),
});

/** Receives direct messages, mentions and replies to the bot. Throws if Discord refuses the token. */
export function listenToDiscord(
  env: Env,
  receive: (received: ReceivedMessage) => void,
  log: Log,
): Promise<Gateway> {
  return Gateway.open(env, log, (event, bot) => {
    const { data } = MESSAGE.safeParse(event);
    if (!data || data.author.bot) return;
    const isReply = data.referenced_message?.author.id === bot;
    if (data.guild_id !== undefined && !isReply && !data.mentions.some(({ id }) => id === bot)) return;
    const text = data.content.replaceAll(`<@${bot}>`, "").replaceAll(`<@!${bot}>`, "").trim();
    const { id, channel_id: channel, author } = data;
    const origin = data.referenced_message?.message_reference?.message_id;
    receive({ id, text, user: author.id, channel, message: id, isAddressed: true, isReply, origin });
  });
}

export const DISCORD_SENDER: MessageSender = {
  maxLength: LONGEST_TEXT,
  send: async (env, { channel, parent }, text) =>
    await post({ channel_id: channel, reference_message_id: parent, text }, { options: { env } }),
};
