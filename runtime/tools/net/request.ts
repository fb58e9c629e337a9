/** A request that a program or a model describes in full, and that may carry credentials. */

import { validateHeaderName, validateHeaderValue } from "node:http";
import {
  asText,
  isList,
  isMap,
  isReadingMethod,
  LostResult,
  messageOf,
  parseJson,
  timerMs,
  toJson,
  type Value,
} from "../../core/index.js";
import { orUndefined } from "../../files/or-undefined.js";
import type { Secrets } from "../../journal/secrets.js";
import type { Arguments } from "../define.js";
import { guardedExchange, MAX_REDIRECTS, webUrl } from "./guarded.js";
import { redirectOf, type Caller, type HttpRequest, type HttpResponse } from "./http.js";

/** They say where a message goes and where it ends. */
const RESERVED = /^(?:host|connection|upgrade|content-length|transfer-encoding)$/;

interface ScopedRequest extends HttpRequest {
  /** Its headers and its body go only to this URL and those below it. */
  readonly scope: URL;
}

export function requestOf(given: Arguments<"http_request">, idempotencyKey?: string): ScopedRequest {
  const { method = "GET", basic_auth, timeout_seconds: seconds } = given;
  if (seconds !== undefined && seconds <= 0) throw new Error("timeout_seconds must be above 0");
  const { url, scope } = addressOf(given);
  const query = String(new URLSearchParams(pairsIn(given.query, "query")));
  if (query) url.search = url.search ? `${url.search}&${query}` : query;

  const [type, body] = bodyOf(given) ?? [];
  if (body !== undefined && isReadingMethod(method))
    throw new Error(`a ${method} request has no body. Set method, or use query`);
  const headers = new Map<string, string>();
  for (const [written, text] of pairsIn(given.headers, "headers")) {
    const [name, value] = [written.toLowerCase(), text.trim()];
    validateHeaderName(name);
    validateHeaderValue(name, value);
    if (RESERVED.test(name)) throw new Error(`the header ${name} cannot be set`);
    headers.set(name, headers.has(name) ? `${headers.get(name)}, ${value}` : value);
  }
  return {
    url,
    scope,
    method,
    body,
    timeoutMs: seconds && Math.ceil(timerMs(seconds)),
    headers: {
      ...(idempotencyKey && { "idempotency-key": idempotencyKey }),
      ...(type && { "content-type": type, "content-length": String(Buffer.byteLength(body ?? "")) }),
      ...Object.fromEntries(headers),
      ...(basic_auth && { authorization: `Basic ${Buffer.from(basic_auth).toString("base64")}` }),
    },
  };
}

/** Follows redirects. One that cannot be followed without giving something away is returned as the response. */
export async function send(first: ScopedRequest, caller: Caller, secrets: Secrets): Promise<HttpResponse> {
  let request: HttpRequest = first;
  let response = await guardedExchange(request, caller);
  try {
    for (let redirects = 0; redirects < MAX_REDIRECTS; redirects += 1) {
      const url = redirectOf(response);
      if (!url) break;
      const { method, timeoutMs, headers = {} } = request;
      const becomesGet =
        response.status === 303 ? method !== "HEAD" : response.status < 303 && method === "POST";
      if (becomesGet) {
        const kept = Object.entries(headers).filter(([name]) => !/^(?:content-|idempotency-key$)/.test(name));
        request = { url, method: "GET", timeoutMs, headers: Object.fromEntries(kept) };
      }
      if (isWithin(url, first.scope)) request = { ...request, url };
      // A server may copy the query, with a key in it, into the new address.
      else if (!isReadingMethod(request.method) || secrets.areIn(url.href)) break;
      else request = { url, method: request.method, timeoutMs };
      response = await guardedExchange(request, caller);
    }
    return response;
  } catch (error) {
    caller.signal?.throwIfAborted();
    if (isReadingMethod(first.method)) throw error;
    const outcome = isReadingMethod(request.method) ? "done" : "unknown";
    throw new LostResult(`the request was sent, but its redirect failed: ${messageOf(error)}`, outcome);
  }
}

function addressOf({ url: written, base_url }: Arguments<"http_request">): { url: URL; scope: URL } {
  if (base_url === undefined) return { url: webUrl(written), scope: new URL(webUrl(written).origin) };
  const scope = webUrl(base_url);
  scope.pathname = scope.pathname.replace(/\/?$/, "/");
  // A path goes below the base, with or without a slash in front.
  const url = URL.canParse(written) ? webUrl(written) : new URL(`./${written.replace(/^\//, "")}`, scope);
  if (!isWithin(url, scope)) throw new Error(`${written} is not below ${base_url}`);
  return { url, scope };
}

/** The same host over HTTPS counts too. Some servers decode a path before they resolve its dots. */
function isWithin(url: URL, scope: URL): boolean {
  const isSameSite = url.origin === scope.origin || (!scope.port && url.origin === `https://${scope.host}`);
  const mayClimb = scope.pathname !== "/" && /(?:\.|%2e){2}(?:%2f|%5c|;)/i.test(url.pathname);
  return isSameSite && !mayClimb && `${url.pathname}/`.startsWith(scope.pathname);
}

function bodyOf({ json, form, body }: Arguments<"http_request">): [type: string, text: string] | undefined {
  if ([json, form, body].filter((each) => each !== undefined).length > 1)
    throw new Error("give only one of json, form and body");
  if (body !== undefined) return ["text/plain; charset=utf-8", body];
  if (form !== undefined)
    return ["application/x-www-form-urlencoded", String(new URLSearchParams(pairsIn(form, "form")))];
  if (json === undefined) return undefined;
  const isWritten = typeof json === "string" && typeof parsed(json) === "object";
  return ["application/json", isWritten ? json : toJson(json, { ensureAscii: false })];
}

/** A list repeats its name, and `None` is left out. */
function pairsIn(given: Value | undefined, parameter: string): [name: string, value: string][] {
  const map = typeof given === "string" ? parsed(given) : (given ?? {});
  if (!isMap(map)) throw new Error(`${parameter} must be a map`);
  const textOf = (item: Value): string => (typeof item === "boolean" ? String(item) : asText(item));
  return Object.entries(map).flatMap(([name, value]) =>
    (isList(value) ? value : [value]).flatMap((item): [string, string][] =>
      item === null ? [] : [[name, textOf(item)]],
    ),
  );
}

/** Untyped text may stand for a list or a map. */
function parsed(text: string): Value | undefined {
  return orUndefined(() => parseJson(text));
}
