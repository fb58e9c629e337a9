import { createHmac } from "node:crypto";
import type { Env } from "../../../files/env.js";

/** A person's message from a chat service. */
export interface ReceivedMessage {
  /** The same if the service delivers it again. */
  readonly id: string;
  readonly text: string;
  readonly user: string;
  readonly channel: string;
  /** The service's own name for the message. */
  readonly message: string;
  /** The first message of the thread that it is in, where a service has threads. */
  readonly thread?: string;
  /** It is addressed to the app, not only posted in a channel that the app reads. */
  readonly isAddressed: boolean;
  /** It replies to another message, and so may answer a question. */
  readonly isReply: boolean;
  /** Where a service has no threads: this replies to a message of the app's, which itself answered `origin`. */
  readonly origin?: string;
}

export interface Place {
  readonly channel: string;
  /** The message under which to post. */
  readonly parent?: string;
}

/** Posts messages to a chat service. */
export interface MessageSender {
  /** The maximum length of one message. */
  readonly maxLength: number;
  send(env: Env, place: Place, text: string): Promise<unknown>;
}

export function signatureOf(secret: string, ...parts: readonly (string | Uint8Array)[]): string {
  return parts.reduce((hmac, part) => hmac.update(part), createHmac("sha256", secret)).digest("hex");
}

/** Splits text into pieces of up to `max` characters, after a line or a word where possible. None is blank. */
export function piecesOf(text: string, max: number): string[] {
  const piece = new RegExp(
    `[^]{1,${max}}$|[^]{${max >> 1},${max - 1}}\\n|[^]{${max >> 1},${max - 1}}\\s|[^]{1,${max}}`,
    "gu",
  );
  return (text.match(piece) ?? []).filter((each) => each.trim() !== "");
}
