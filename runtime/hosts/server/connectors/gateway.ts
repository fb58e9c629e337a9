import { setTimeout as sleep } from "node:timers/promises";
import { WebSocket } from "ws";
import * as z from "zod/mini";
import { messageOf } from "../../../core/index.js";
import type { Env } from "../../../files/env.js";
import { proxyAgent, proxyFor } from "../../../model/proxy.js";
import { DISCORD, headers } from "../../../tools/families/discord.js";
import { askJson } from "../../../tools/net/service.js";
import type { Log } from "../served.js";

const OP = { event: 0, heartbeat: 1, identify: 2, resume: 6, reconnect: 7, invalid: 9, hello: 10, ack: 11 };
/** Messages in servers, and direct ones. Neither intent is privileged, and both show the text of a mention. */
const INTENTS = (1 << 9) | (1 << 12);
/** The close codes that end the session, and those after which reconnecting cannot succeed. */
const SESSION_LOST = [4007, 4009];
const FATAL = [4004, 4010, 4011, 4012, 4013, 4014];
const HELLO_MS = 30_000;
const MAX_PAUSE_MS = 60_000;

const FRAME = z.object({
  op: z.number(),
  d: z.optional(z.unknown()),
  s: z.nullish(z.number()),
  t: z.nullish(z.string()),
});
const HELLO = z.object({ heartbeat_interval: z.number() });
const READY = z.object({
  session_id: z.string(),
  resume_gateway_url: z.string(),
  user: z.object({ id: z.string() }),
});

type OnMessage = (message: unknown, bot: string) => void;

/** A bot's connection to Discord. After a break it resumes its session, and Discord sends what was missed. */
export class Gateway {
  private session: z.infer<typeof READY> | undefined;
  private sequence: number | null = null;
  private failures = 0;
  private socket: WebSocket | undefined;
  private readonly stopper = new AbortController();

  private constructor(
    private readonly url: string,
    private readonly token: string,
    private readonly env: Env,
    private readonly log: Log,
    private readonly onMessage: OnMessage,
  ) {}

  static async open(env: Env, log: Log, onMessage: OnMessage): Promise<Gateway> {
    const token = env["DISCORD_BOT_TOKEN"]?.trim();
    if (!token) throw new Error("--discord needs DISCORD_BOT_TOKEN");
    const request = { path: "/gateway/bot", headers };
    const { url } = await askJson(DISCORD, request, z.object({ url: z.url() }), { options: { env } });
    const gateway = new Gateway(url, token, env, log, onMessage);
    gateway.keepConnected().catch((error: unknown) => log(`error: Discord: ${messageOf(error)}`));
    return gateway;
  }

  close(): void {
    this.stopper.abort();
    this.socket?.terminate();
  }

  private async keepConnected(): Promise<void> {
    const { signal } = this.stopper;
    while (!signal.aborted) {
      const code = await this.connect();
      if (FATAL.includes(code))
        throw new Error(`the bot was refused with the code ${code}, and gets no more messages`);
      if (SESSION_LOST.includes(code)) this.session = undefined;
      const pause = Math.min(1000 * 2 ** this.failures++, MAX_PAUSE_MS);
      await sleep(pause, undefined, { signal }).catch(() => {});
    }
  }

  /** Returns the connection's close code. */
  private async connect(): Promise<number> {
    const url = new URL("?v=10&encoding=json", this.session?.resume_gateway_url ?? this.url);
    const proxy = proxyFor(url, this.env);
    const agent = proxy && (await proxyAgent(proxy, true));
    const socket = (this.socket = new WebSocket(url, { agent }));
    if (this.stopper.signal.aborted) socket.terminate();
    const send = (op: number, d: unknown): void => socket.send(JSON.stringify({ op, d }));
    let isAnswered = false;
    // A connection can die silently. A missed heartbeat or greeting detects that.
    const beat = (): void => {
      if (!isAnswered) return socket.terminate();
      isAnswered = false;
      send(OP.heartbeat, this.sequence);
    };
    let heart = setInterval(beat, HELLO_MS);

    const receive = ({ op, d, s, t }: z.infer<typeof FRAME>): void => {
      this.sequence = s ?? this.sequence;
      if (op === OP.event) return this.dispatch(t, d);
      if (op === OP.heartbeat) return send(OP.heartbeat, this.sequence);
      if (op === OP.invalid && d !== true) this.session = undefined;
      if (op === OP.invalid || op === OP.reconnect) return socket.terminate();
      isAnswered = true;
      if (op !== OP.hello) return;
      clearInterval(heart);
      heart = setInterval(beat, HELLO.parse(d).heartbeat_interval);
      const { token, session, sequence: seq } = this;
      const properties = { os: process.platform, browser: "spexc", device: "spexc" };
      if (session) send(OP.resume, { token, session_id: session.session_id, seq });
      else send(OP.identify, { token, intents: INTENTS, properties });
    };
    const warn = (error: unknown): void =>
      void (this.stopper.signal.aborted || this.log(`warning: Discord: ${messageOf(error)}`));
    socket.on("error", warn).on("message", (data: Buffer) => {
      try {
        receive(FRAME.parse(JSON.parse(data.toString())));
      } catch (error) {
        warn(error);
      }
    });
    return await new Promise((resolve) =>
      socket.on("close", (code) => (clearInterval(heart), resolve(code))),
    );
  }

  private dispatch(type: string | null | undefined, data: unknown): void {
    this.failures = 0;
    if (type === "READY") this.session = READY.parse(data);
    if (type === "MESSAGE_CREATE" && this.session) this.onMessage(data, this.session.user.id);
  }
}
