import type { LookupAddress } from "node:dns";
import { once } from "node:events";
import http, { type IncomingHttpHeaders, type IncomingMessage, type RequestOptions } from "node:http";
import https from "node:https";
import { promisify } from "node:util";
import { brotliDecompress, unzip } from "node:zlib";
import { hasCode, LostResult, messageOf } from "../../core/index.js";
import type { Env } from "../../files/env.js";
import { isSecure, proxyAgent, proxyFor } from "../../model/proxy.js";
import type { ToolboxOptions } from "../toolbox.js";

const MAX_MEGABYTES = 50;
const DEFAULT_TIMEOUT_MS = 60_000;
const REDIRECTS = new Set([301, 302, 303, 307, 308]);

/** Who a request is made for. */
export interface Caller {
  readonly options: Pick<ToolboxOptions, "env" | "allowedHosts">;
  readonly signal?: AbortSignal;
}

export interface HttpRequest {
  readonly url: URL;
  readonly method?: string;
  readonly headers?: Readonly<Record<string, string>>;
  readonly body?: string | Uint8Array;
  readonly timeoutMs?: number;
}

export interface HttpResponse {
  readonly url: URL;
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  /** Decompressed. */
  readonly body: Buffer;
}

/** One request and its whole response. Given `addresses`, it connects to these and looks up no name. */
export async function exchange(
  { url, method = "GET", headers, body, timeoutMs = DEFAULT_TIMEOUT_MS }: HttpRequest,
  caller: Caller,
  addresses?: readonly LookupAddress[],
): Promise<HttpResponse> {
  const timeout = AbortSignal.timeout(timeoutMs);
  try {
    const signal = AbortSignal.any(caller.signal ? [timeout, caller.signal] : [timeout]);
    const request = (url.protocol === "https:" ? https : http).request(url, {
      method,
      headers: { "user-agent": "spexc", ...headers, host: url.host, "accept-encoding": "gzip, br" },
      signal,
      ...(await routeTo(url, caller.options.env, addresses)),
    });
    const [response] = await once(request.on("error", () => {}).end(body), "response", { signal });
    return { url, status: response.statusCode ?? 0, headers: response.headers, body: await bodyOf(response) };
  } catch (error) {
    caller.signal?.throwIfAborted();
    const cause = error instanceof AggregateError ? error.errors[0] : error;
    const reason = timeout.aborted ? `no full answer in ${timeoutMs / 1000} s` : messageOf(cause);
    const message = `the request to ${url.host} failed: ${reason}`;
    const mayHaveActed = method !== "GET" && !hasCode(cause, "ECONNREFUSED", "ENOTFOUND", "EAI_AGAIN");
    throw mayHaveActed ? new LostResult(message) : new Error(message, { cause: error });
  }
}

export function redirectOf({ url, status, headers: { location } }: HttpResponse): URL | undefined {
  return REDIRECTS.has(status) && location ? new URL(location, url) : undefined;
}

export function isSuccess({ status }: HttpResponse): boolean {
  return status >= 200 && status < 300;
}

/** Connections are never pooled, since one made earlier could lead to an address other than those given. */
async function routeTo(
  url: URL,
  env: Env,
  addresses?: readonly LookupAddress[],
): Promise<RequestOptions & { autoSelectFamily?: true }> {
  const proxy = proxyFor(url, env);
  // The tunnel is asked for by address, or the proxy would look the name up again.
  if (proxy && addresses) return { agent: await proxyAgent(proxy, true), hostname: addresses[0]?.address };
  if (proxy) return { agent: await proxyAgent(proxy, isSecure(url)) };
  if (!addresses) return { agent: false };
  return {
    agent: false,
    autoSelectFamily: true,
    lookup: (_name, _options, found) => found(null, [...addresses]),
  };
}

async function bodyOf(response: IncomingMessage): Promise<Buffer> {
  const maxOutputLength = MAX_MEGABYTES * 2 ** 20;
  const tooLarge = new Error(`the response is larger than ${MAX_MEGABYTES} MB`);
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of response) {
    size += chunk.length;
    if (size > maxOutputLength) throw tooLarge;
    chunks.push(chunk);
  }
  const body = Buffer.concat(chunks);
  const encoding = response.headers["content-encoding"] ?? "";
  if (size === 0 || !["gzip", "deflate", "br"].includes(encoding)) return body;
  return (encoding === "br" ? promisify(brotliDecompress) : promisify(unzip))(body, {
    maxOutputLength,
  }).catch((error: unknown) => {
    throw error instanceof RangeError ? tooLarge : error;
  });
}
