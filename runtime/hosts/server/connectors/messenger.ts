/** The Messenger Platform's webhook and Send API. */

import type { Context } from "hono";
import * as z from "zod/mini";
import type { Env } from "../../../files/env.js";
import { askText, type Service } from "../../../tools/net/service.js";
import { isSameSecret } from "../guard.js";
import { Problem, readBody } from "../http.js";
import { signatureOf, type ReceivedMessage, type MessageSender } from "./connector.js";

const MESSENGER: Service = {
  name: "Messenger",
  urlVariable: "FACEBOOK_API_URL",
  defaultUrl: "https://graph.facebook.com/v21.0",
  pace: { intervalMs: 5, concurrency: 16 },
  key: { variable: "FACEBOOK_PAGE_ACCESS_TOKEN", parameter: "access_token" },
};

const PAYLOAD = z.object({ entry: z.array(z.object({ messaging: z.optional(z.array(z.unknown())) })) });
const EVENT = z.object({
  sender: z.object({ id: z.string() }),
  // An echo is the page's own message, and one with no text is a picture or the like.
  message: z.optional(z.object({ mid: z.string(), text: z.string(), is_echo: z.optional(z.literal(false)) })),
  postback: z.optional(z.object({ mid: z.string(), payload: z.string() })),
});

/** Facebook confirms a webhook by asking it to repeat a challenge. */
export function confirmMessenger(context: Context, env: Env): Response {
  const { "hub.verify_token": given = "", "hub.challenge": challenge = "" } = context.req.query();
  const token = env["FACEBOOK_VERIFY_TOKEN"];
  if (token && isSameSecret(given, token)) return context.text(challenge);
  throw new Problem(400, "`hub.verify_token` is not the chatbot's");
}

export async function messengerWebhook(
  context: Context,
  env: Env,
  receive: (received: ReceivedMessage) => Promise<void>,
): Promise<Response> {
  const secret = env["FACEBOOK_APP_SECRET"];
  if (!secret)
    throw new Problem(403, "Facebook's requests cannot be verified: FACEBOOK_APP_SECRET is not set");
  const expected = `sha256=${signatureOf(secret, new Uint8Array(await context.req.arrayBuffer()))}`;
  if (!isSameSecret(context.req.header("x-hub-signature-256") ?? "", expected))
    throw new Problem(400, "the signature is not Facebook's");
  const { entry } = await readBody(context, PAYLOAD);
  await Promise.all(entry.flatMap(({ messaging = [] }) => messaging.flatMap(receivedIn)).map(receive));
  return context.text("OK");
}

export const MESSENGER_SENDER: MessageSender = {
  maxLength: 2000,
  send(env, { channel }, text) {
    const json = { recipient: { id: channel }, messaging_type: "RESPONSE", message: { text } };
    return askText(MESSENGER, { path: "/me/messages", json }, { options: { env } });
  },
};

function receivedIn(event: unknown): ReceivedMessage[] {
  const { data } = EVENT.safeParse(event);
  const said = data?.postback
    ? { ...data.postback, text: `/click: ${data.postback.payload}` }
    : data?.message;
  if (!data || !said) return [];
  const { id: user } = data.sender;
  const { mid: id, text } = said;
  return [{ id, message: id, text, user, channel: user, isAddressed: true, isReply: false }];
}
