import { setTimeout as sleep } from "node:timers/promises";
import type { Env } from "../../../files/env.js";
import { piecesOf, type Place } from "./connector.js";
import { DISCORD_OUTLET } from "./discord.js";
import { MESSENGER_OUTLET } from "./messenger.js";
import { SLACK_OUTLET } from "./slack.js";

const OUTLETS = { slack: SLACK_OUTLET, discord: DISCORD_OUTLET, messenger: MESSENGER_OUTLET };

export type Service = keyof typeof OUTLETS;

export function isService(name: string | undefined): name is Service {
  return Object.hasOwn(OUTLETS, name ?? "");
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
  const outlet = OUTLETS[service];
  const send = (piece: string): Promise<unknown> =>
    outlet.send(env, place, piece).catch((error: unknown) => {
      const pause = pauseAfter?.(error);
      if (pause === undefined) throw error;
      return sleep(pause).then(() => send(piece));
    });
  for (const piece of piecesOf(text, outlet.maxLength)) await send(piece);
}
