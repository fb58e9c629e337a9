import { setTimeout as sleep } from "node:timers/promises";
import type { Env } from "../../../files/env.js";
import { piecesOf, type Place } from "./connector.js";
import { DISCORD_SENDER } from "./discord.js";
import { MESSENGER_SENDER } from "./messenger.js";
import { SLACK_SENDER } from "./slack.js";

const SENDERS = { slack: SLACK_SENDER, discord: DISCORD_SENDER, messenger: MESSENGER_SENDER };

export type Service = keyof typeof SENDERS;

export function isService(name: string | undefined): name is Service {
  return Object.hasOwn(SENDERS, name ?? "");
}

/**
 * Posts a text of any length. `pauseAfter` returns the milliseconds before a refused piece is retried, or undefined to
 * fail.
 */
export async function postTo(
  service: Service,
  env: Env,
  place: Place,
  text: string,
  pauseAfter?: (error: unknown) => number | undefined,
): Promise<void> {
  const sender = SENDERS[service];
  const send = (piece: string): Promise<unknown> =>
    sender.send(env, place, piece).catch((error: unknown) => {
      const pause = pauseAfter?.(error);
      if (pause === undefined) throw error;
      return sleep(pause).then(() => send(piece));
    });
  for (const piece of piecesOf(text, sender.maxLength)) await send(piece);
}
