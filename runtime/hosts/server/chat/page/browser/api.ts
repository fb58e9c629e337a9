import type { LiveHistory } from "../../../../chat/lines.js";

/** A request that takes this much longer than it should has hung. */
const PATIENCE_SECONDS = 15;
/** Shorter than proxies let a connection be idle. */
const POLL_SECONDS = 20;

/** A pass names its sender. */
export type Identity = { readonly pass: string } | { readonly sender: string };

export interface Message {
  readonly id: string;
  readonly text: string;
  /** The last line that the customer saw, if there was one. */
  readonly replyTo: string | null;
}

/** The server answered that it did nothing. After any other error, it may have acted. */
export class Refused extends Error {
  constructor(
    readonly status: number,
    detail: string,
  ) {
    super(detail);
  }
}

/** The server's routes for one conversation. */
export class ChatApi {
  constructor(
    private readonly bot: string,
    readonly identity: Identity,
  ) {}

  /** The lines after those that are known. With `waits`, the server holds the request until there is a change. */
  history(known: LiveHistory | undefined, waits: boolean, signal: AbortSignal): Promise<LiveHistory> {
    const wait = waits ? POLL_SECONDS : 0;
    const query = { after: known?.lines.at(-1)?.id ?? "", version: known?.version ?? "", wait: String(wait) };
    return this.request(`${this.botPath}/history`, query, { signal }, wait);
  }

  send({ id, text, replyTo }: Message): Promise<{ text: string }[]> {
    const sender = "sender" in this.identity ? this.identity.sender : undefined;
    const headers = { "Content-Type": "application/json", "Idempotency-Key": id };
    const body = JSON.stringify({ sender, message: text, replyTo });
    return this.request("chat", { bot_name: this.bot }, { method: "POST", headers, body });
  }

  withdraw(id: string): Promise<{ isWithdrawn: boolean }> {
    return this.request(`${this.botPath}/messages/${id}`, {}, { method: "DELETE" });
  }

  private get botPath(): string {
    return `bots/${encodeURIComponent(this.bot)}`;
  }

  private async request<T>(
    path: string,
    query: Record<string, string>,
    init: RequestInit,
    waitSeconds: number = 0,
  ): Promise<T> {
    const { identity } = this;
    const url = new URL(`../v1/${path}?${new URLSearchParams(query)}`, location.href);
    const headers = new Headers(init.headers);
    // A mangled pass may hold characters that no header can.
    if ("pass" in identity) headers.set("Authorization", `Bearer ${encodeURIComponent(identity.pass)}`);
    else url.searchParams.set("sender", identity.sender);
    const stop = new AbortController();
    init.signal?.addEventListener("abort", () => stop.abort());
    const timer = setTimeout(() => stop.abort(), (waitSeconds + PATIENCE_SECONDS) * 1000);
    try {
      const response = await fetch(url, { ...init, headers, signal: stop.signal });
      // A proxy's page of error is not JSON, and so is never taken for a refusal.
      const body = await response.json();
      if (response.ok) return body;
      throw response.status < 500 ? new Refused(response.status, body.detail) : new Error(body.detail);
    } finally {
      clearTimeout(timer);
    }
  }
}

/** `crypto.randomUUID` is missing on a page that is served without TLS. */
export function newId(): string {
  return crypto.getRandomValues(new BigUint64Array(2)).join("-");
}
