/** Who may use the server: this machine alone, or whoever has the token. */

import { createHash, timingSafeEqual } from "node:crypto";
import { BlockList, isIP } from "node:net";
import type { MiddlewareHandler } from "hono";
import { UsageError } from "../exit.js";

export const TOKEN_VARIABLE = "SPEXC_TOKEN";
const MIN_TOKEN_LENGTH = 16;

const LOOPBACK = new BlockList();
LOOPBACK.addSubnet("127.0.0.0", 8);
LOOPBACK.addAddress("::1", "ipv6");

export interface Access {
  /** The address that the server listens on. */
  readonly host: string;
  /** If it is set, every request needs it. */
  readonly token?: string;
  /** The other sites whose pages may call the server, such as `https://shop.example`. */
  readonly origins?: readonly string[];
}

export interface Refusal {
  readonly status: 401 | 403;
  readonly detail: string;
}

export type ReadHeader = (name: string) => string | undefined;

/** Answers a refused request with `{detail}`. Throws a `UsageError` if the server would be open to the network. */
export function guard(access: Access): MiddlewareHandler {
  checkAccess(access);
  return async (context, next) => {
    const refusal = refusalOf(access, (name) => context.req.header(name), context.req.query("access_token"));
    if (!refusal) return await next();
    if (refusal.status === 401) context.header("WWW-Authenticate", "Bearer");
    return context.json({ detail: refusal.detail }, refusal.status);
  };
}

export function checkAccess({ host, token }: Access): void {
  if (token === undefined && !isLoopback(host))
    throw new UsageError(`other machines can reach ${host || "every address"}, so set ${TOKEN_VARIABLE}`);
  if (token !== undefined) checkToken(TOKEN_VARIABLE, token);
}

export function checkToken(variable: string, token: string): void {
  if (!new RegExp(`^[!-~]{${MIN_TOKEN_LENGTH},}$`).test(token))
    throw new UsageError(`${variable} needs at least ${MIN_TOKEN_LENGTH} ASCII characters, and no space`);
}

export function refusalOf(access: Access, header: ReadHeader, queryToken?: string): Refusal | undefined {
  const foreign = foreignPage(access, header);
  if (foreign) return foreign;
  if (access.token !== undefined) {
    if (isSameSecret(credentialIn(header, queryToken), access.token)) return undefined;
    return { status: 401, detail: "send the server's token, as `Authorization: Bearer TOKEN`" };
  }
  // Any site can point its own name at 127.0.0.1, and a proxy makes any caller look local.
  const isLocal = isLoopback(URL.parse(`http://${header("host") ?? ""}`)?.hostname ?? "");
  if (isLocal && header("forwarded") === undefined && header("x-forwarded-for") === undefined)
    return undefined;
  return { status: 403, detail: `without ${TOKEN_VARIABLE}, the server answers only at localhost` };
}

/** A browser cannot add a header to a WebSocket or an EventSource, so it may come from the query. */
export function credentialIn(header: ReadHeader, queryToken?: string): string {
  return /^Bearer +(\S+)$/i.exec(header("authorization") ?? "")?.[1] ?? queryToken ?? "";
}

/** Refuses a browser request that comes from another site's page. */
export function foreignPage({ origins = [] }: Access, header: ReadHeader): Refusal | undefined {
  const origin = header("origin");
  if (origin === undefined || origins.includes(origin)) return undefined;
  if (URL.parse(origin)?.host === (header("host") ?? "").toLowerCase()) return undefined;
  return { status: 403, detail: `pages of ${origin} may not call this server` };
}

/** Compares in constant time. */
export function isSameSecret(given: string, secret: string): boolean {
  const digest = (text: string): Buffer => createHash("sha256").update(text).digest();
  return timingSafeEqual(digest(given), digest(secret));
}

function isLoopback(host: string): boolean {
  const address = host.replace(/^\[(.*)\]$/, "$1");
  const version = isIP(address);
  return version === 0 ? host === "localhost" : LOOPBACK.check(address, version === 6 ? "ipv6" : "ipv4");
}
