import type * as z from "zod/mini";
import { hasCode, LostResult } from "../../core/index.js";
import type { Env } from "../../files/env.js";
import { Secrets } from "../../journal/secrets.js";
import { retryAfterMs } from "../../model/http.js";
import { startOf } from "../../sandbox/clipped.js";
import { oneLine } from "../excerpts.js";
import { MAX_REDIRECTS } from "./guarded.js";
import { exchange, isSuccess, redirectOf, type Caller, type HttpRequest, type HttpResponse } from "./http.js";
import { limiterOf, type Pace } from "./limiter.js";

const ATTEMPTS = 3;
const MAX_WAIT_MS = 60_000;

/** A web API. Its address comes from the user or from here, never from a model, so it may be private. */
export interface Service {
  readonly name: string;
  readonly urlVariable: string;
  readonly defaultUrl?: string;
  readonly pace: Pace;
  readonly key?: { readonly variable: string } & (
    { header: string; prefix?: string } | { parameter: string }
  );
  /** Whether even its POST requests are safe to repeat. */
  readonly isIdempotent?: boolean;
  /** Statuses other than 429 that it uses for rate limiting. */
  readonly throttlesWith?: readonly number[];
  /** What to do about a 401 or 403, if not to check the key. */
  readonly refusalHint?: string;
  /** What it allows with no key, for the error that says it is limiting requests. */
  readonly keylessLimit?: string;
}

export interface ServiceRequest extends Pick<HttpRequest, "method" | "headers" | "timeoutMs"> {
  readonly path: string;
  readonly query?: Readonly<Record<string, string | number | undefined>>;
  /** A body, which makes the method POST. */
  readonly json?: object;
}

/** The service's answer, which must have the given shape. */
export async function askJson<T>(
  service: Service,
  request: ServiceRequest,
  shape: z.ZodMiniType<T>,
  caller: Caller,
): Promise<T> {
  const text = await askText(service, request, caller);
  try {
    return shape.parse(JSON.parse(text));
  } catch (cause) {
    throw new Error(`${service.name} gave an answer of an unexpected form: ${excerpt(text)}`, { cause });
  }
}

/** The service's answer, with its key masked. Any status but success is an error, with the status as its `code`. */
export async function askText(service: Service, request: ServiceRequest, caller: Caller): Promise<string> {
  const key = (service.key && caller.options.env[service.key.variable]?.trim()) ?? "";
  const response = await withRetries(service, httpRequest(service, request, key, caller.options.env), caller);
  const text = new Secrets({ API_KEY: key }).mask(response.body.toString());
  if (isSuccess(response)) return text;
  const { status } = response;
  const verdict = isThrottled(service, response) ? "is limiting requests" : "refused the request";
  const { refusalHint = service.key && `check ${service.key.variable}` } = service;
  const advice =
    !key && service.key && isThrottled(service, response)
      ? `with no key ${service.keylessLimit ?? "it allows few"}: set ${service.key.variable}`
      : [401, 403].includes(status) && refusalHint;
  const hint = advice ? ` (${advice})` : "";
  const message = `${service.name} ${verdict} with status ${status}${hint}: ${excerpt(text)}`;
  throw Object.assign(new Error(message), { code: status });
}

/** For `catch`, where a missing record is not a failure. */
export function unlessMissing(error: unknown): undefined {
  if (!hasCode(error, "404")) throw error;
}

function httpRequest(service: Service, request: ServiceRequest, key: string, env: Env): HttpRequest {
  const base = env[service.urlVariable]?.trim() || service.defaultUrl || "";
  if (!/^https?:/i.test(base) || !URL.canParse(base))
    throw new Error(`${service.urlVariable} must be a URL that starts with http:// or https://`);
  const url = new URL(base.replace(/\/+$/, "") + request.path);
  for (const [name, value] of Object.entries(request.query ?? {}))
    if (value !== undefined) url.searchParams.set(name, String(value));
  const headers = { ...request.headers };
  if (key && service.key) {
    if ("header" in service.key) headers[service.key.header] = (service.key.prefix ?? "") + key;
    else url.searchParams.set(service.key.parameter, key);
  }
  if (!request.json) return { ...request, url, headers };
  headers["content-type"] = "application/json; charset=utf-8";
  return { method: "POST", ...request, url, headers, body: JSON.stringify(request.json) };
}

async function withRetries(service: Service, request: HttpRequest, caller: Caller): Promise<HttpResponse> {
  const limiter = limiterOf(request.url, service.pace);
  for (let attempt = 1; ; attempt++) {
    const { response, isFinal } = await limiter.run(async () => {
      const response = await followingRedirects(request, caller).catch((error: unknown) => {
        if (!(service.isIdempotent && error instanceof LostResult && attempt < ATTEMPTS)) throw error;
        return undefined;
      });
      if (!response) return { isFinal: false };
      // A failed POST may have taken effect, but a throttled one has not.
      const mayRepeat =
        isThrottled(service, response) || (response.status >= 500 && (service.isIdempotent || !request.body));
      const waitMs = retryAfterMs(response.headers) ?? 1000 * attempt;
      const isFinal = !mayRepeat || attempt === ATTEMPTS || waitMs > MAX_WAIT_MS;
      if (!isFinal) limiter.holdFor(waitMs);
      return { response, isFinal };
    }, caller.signal);
    if (isFinal && response) return response;
  }
}

async function followingRedirects(first: HttpRequest, caller: Caller): Promise<HttpResponse> {
  let response = await exchange(first, caller);
  for (let redirects = 0; redirects < MAX_REDIRECTS && !first.body; redirects++) {
    const url = redirectOf(response);
    if (url?.origin !== first.url.origin) break;
    response = await exchange({ ...first, url }, caller);
  }
  return response;
}

function isThrottled({ throttlesWith = [] }: Service, { status }: HttpResponse): boolean {
  return status === 429 || throttlesWith.includes(status);
}

function excerpt(text: string): string {
  return startOf(oneLine(text), 300) || "(no text)";
}
