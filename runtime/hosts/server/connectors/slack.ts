/** Slack's Events API. */

import type { Context } from "hono";
import * as z from "zod/mini";
import type { Env } from "../../../files/env.js";
import { escaped, post, unescaped } from "../../../tools/families/slack.js";
import { askText, type Service } from "../../../tools/net/service.js";
import { isSameSecret } from "../guard.js";
import { Problem, readBody } from "../http.js";
import { signatureOf, type ReceivedMessage, type MessageSender } from "./connector.js";

/** An older request may be a replay attack. */
const MAX_AGE_SECONDS = 300;
const WEBHOOK: Service = {
  name: "Slack",
  urlVariable: "slack.incoming_webhook",
  pace: { intervalMs: 1000, concurrency: 1 },
};

const TEXT = z.optional(z.string());
const PAYLOAD = z.object({
  type: z.string(),
  challenge: TEXT,
  authorizations: z.optional(z.array(z.object({ user_id: TEXT }))),
  event: z.optional(z.unknown()),
});
const MESSAGE = z.object({
  type: z.enum(["app_mention", "message"]),
  user: z.string(),
  channel: z.string(),
  ts: z.string(),
  text: z.string(),
  thread_ts: TEXT,
  channel_type: TEXT,
  // Edits, joins and messages from other apps are ignored.
  subtype: z.optional(z.enum(["file_share", "thread_broadcast"])),
  bot_id: z.optional(z.null()),
});

/** Verifies a request and answers it. The message is acknowledged only after `receive` has stored it. */
export async function slackWebhook(
  context: Context,
  env: Env,
  receive: (received: ReceivedMessage) => Promise<void>,
): Promise<Response> {
  await verify(context, env["SLACK_SIGNING_SECRET"]);
  const { type, challenge = "", authorizations, event } = await readBody(context, PAYLOAD);
  if (type === "url_verification") return context.text(challenge);
  const { data } = MESSAGE.safeParse(event);
  if (data) await receive(receivedIn(data, authorizations?.[0]?.user_id));
  return context.json("ok");
}

/** Without a token, an incoming webhook is the fallback. It posts in its own channel, wherever the question came from. */
export const SLACK_SENDER: MessageSender = {
  // The length that Slack recommends.
  maxLength: 4000,
  async send(env, { channel, parent }, text) {
    const caller = { options: { env } };
    if (env["SLACK_BOT_TOKEN"] || !env[WEBHOOK.urlVariable])
      return await post({ channel, thread_ts: parent, text }, caller);
    if (channel.startsWith("D"))
      throw new Error("a direct message needs a bot token, since the webhook would answer it in a channel");
    return await askText(WEBHOOK, { path: "", json: { text: escaped(text) } }, caller);
  },
};

async function verify(context: Context, secret: string | undefined): Promise<void> {
  if (!secret) throw new Problem(403, "Slack's requests cannot be verified: SLACK_SIGNING_SECRET is not set");
  const time = context.req.header("x-slack-request-timestamp") ?? "";
  const expected = `v0=${signatureOf(secret, `v0:${time}:`, new Uint8Array(await context.req.arrayBuffer()))}`;
  if (!isSameSecret(context.req.header("x-slack-signature") ?? "", expected))
    throw new Problem(401, "the signature is not Slack's");
  if (!(Math.abs(Date.now() / 1000 - Number(time)) <= MAX_AGE_SECONDS))
    throw new Problem(401, "the request is more than five minutes old");
}

function receivedIn(event: z.infer<typeof MESSAGE>, app: string | undefined): ReceivedMessage {
  const { type, user, channel, ts, thread_ts: thread } = event;
  const text = app ? event.text.replaceAll(`<@${app}>`, "") : event.text.replace(/^\s*<@\w+>/, "");
  return {
    // One mention may come both as `app_mention` and as `message`.
    id: `${channel}/${ts}`,
    text: unescaped(text).trim(),
    user,
    channel,
    message: ts,
    thread,
    isAddressed: type === "app_mention" || event.channel_type === "im",
    isReply: thread !== undefined,
  };
}
