import type { WebSocketLike } from "@hono/node-server";
import type { WSContext, WSEvents } from "hono/ws";
import { WebSocket } from "ws";
import { messageOf } from "../../../core/index.js";
import { shownFor } from "../../chat/drafts.js";
import type { SendOptions } from "../../chat/index.js";
import { Problem } from "../http.js";
import type { Log } from "../served.js";
import type { Bot } from "./bot.js";

/** Keeps proxies from closing a quiet connection, and finds one whose other end has gone. */
const PING_MS = 30_000;
const CLOSE = { notText: 1003, refused: 1008, failed: 1011, busy: 1013 };

interface Talker {
  readonly sender: string;
  readonly user?: string;
  readonly expiresAt?: number;
  /** The server's frames are then JSON: `{partial}` with the replies so far or none, and `{text}` for each whole one. */
  readonly streams: boolean;
}

/** One text frame for each message, and one for each reply. A timer's replies are sent without a message. */
export function converse(
  bot: Bot,
  { sender, user, expiresAt = Infinity, streams }: Talker,
  log: Log,
): WSEvents<WebSocketLike> {
  const cleanups: (() => void)[] = [];
  const isExpired = (socket: WSContext): boolean =>
    Date.now() >= expiresAt && (socket.close(CLOSE.refused, "the pass has expired"), true);
  const fail = (socket: WSContext, error: unknown): void => {
    if (error instanceof Problem)
      return socket.close(error.status === 429 ? CLOSE.busy : CLOSE.refused, error.message);
    log(`error: ${messageOf(error)}`);
    socket.close(CLOSE.failed);
  };
  /** Keeps the replies in order. */
  let sent: Promise<unknown> = Promise.resolve();
  const say = (socket: WSContext, replies: readonly string[], allowed?: () => Promise<void>): void => {
    sent = sent.then(allowed).then(
      () => replies.forEach((text) => socket.send(streams ? JSON.stringify({ text }) : text)),
      (error: unknown) => fail(socket, error),
    );
  };
  return {
    onOpen(_, socket) {
      const { raw } = socket;
      if (!(raw instanceof WebSocket)) return;
      let isAlive = true;
      raw.on("pong", () => (isAlive = true));
      const pings = setInterval(() => {
        if (!isAlive) return raw.terminate();
        isAlive = false;
        if (!isExpired(socket)) raw.ping();
      }, PING_MS);
      cleanups.push(
        () => clearInterval(pings),
        // Another user may have signed in to the conversation since the socket opened.
        bot.listen(sender, (replies) => say(socket, replies, () => bot.checkUser(sender, user ?? null))),
      );
    },
    onMessage({ data }, socket) {
      if (typeof data !== "string") return socket.close(CLOSE.notText, "send each message as a text frame");
      if (socket.readyState !== WebSocket.OPEN || isExpired(socket)) return;
      const onDraft: SendOptions["onDraft"] = (draft) => {
        const partial = shownFor(draft).join("\n\n");
        if (streams) sent = sent.then(() => socket.send(JSON.stringify({ partial })));
      };
      bot.send(sender, data, { user, onDraft }).then(
        ({ replies }) => say(socket, replies),
        (error: unknown) => fail(socket, error),
      );
    },
    onClose: () => cleanups.forEach((cleanup) => cleanup()),
  };
}
