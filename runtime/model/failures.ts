import type { IncomingHttpHeaders } from "node:http";
import { isList, isMap, messageOf, numberIn, show, type Value, type ValueMap } from "../core/index.js";
import { retryAfterMs } from "./http.js";
import { ProxyError } from "./proxy.js";

/**
 * - `transient` and `rate-limit` may pass, so the request is sent again.
 * - `overflow`, `no-model` and `rejected` would happen again for the same request.
 * - `credit`, `key` and `setup` would happen for every request, until the user acts.
 */
export type FailureKind =
  "transient" | "rate-limit" | "overflow" | "no-model" | "rejected" | "credit" | "key" | "setup";

/** One request that gave no reply. */
export class RequestFailure extends Error {
  constructor(
    readonly kind: FailureKind,
    message: string,
    /** `blamed` holds all that the server said of the cause: the field, the code and the prose. */
    readonly details: { waitMs?: number; blamed?: string } = {},
  ) {
    super(message);
  }
}

const OVERFLOW =
  /context_length_exceeded|exceed_context_size_error|prompt is too long|maximum context length|input token count|exceeds the (available )?context|input length exceeds/i;
const NO_MODEL =
  /model_not_found|invalid[_ ]model|unknown[_ ]model|not a valid model|model not exist|DeploymentNotFound/i;
/** Some servers word an ordinary rate limit as a lack of quota, so only codes count here. */
const NO_CREDIT_CODES = new Set([
  "insufficient_quota",
  "billing_hard_limit_reached",
  "billing_not_active",
  "billing_error",
]);
/** Anthropic and Gemini answer these with a plain 400. */
const NO_CREDIT = /credit balance is too low/i;
const BAD_KEY = /API key (not valid|expired)|pass a valid API key/i;
/** What the names of errors inside a 200 would have been as a status. */
const STATUS_OF_CODE: Readonly<Record<string, number>> = {
  rate_limit_exceeded: 429,
  rate_limit_error: 429,
  invalid_request_error: 400,
  invalid_prompt: 400,
};
const LONGEST_MESSAGE = 2000;

/** Classifies an error body. One that came inside a 200 has no status, and goes by its own code. */
export function serverFailure(
  body: Value,
  httpStatus?: number,
  headers: IncomingHttpHeaders = {},
): RequestFailure {
  const error = errorIn(body);
  const [code = "", type = "", param = ""] = ["code", "type", "param"].map((name) => show(error[name] ?? ""));
  const status = httpStatus ?? numberIn(code) ?? STATUS_OF_CODE[code] ?? STATUS_OF_CODE[type] ?? 500;
  const said = show(error["message"] ?? error["detail"] ?? body).trim();
  const blamed = `${param} ${code} ${type} ${said}`;

  let kind: FailureKind = "rejected";
  if (status === 402 || NO_CREDIT_CODES.has(code) || NO_CREDIT_CODES.has(type) || NO_CREDIT.test(said))
    kind = "credit";
  else if (status === 429) kind = "rate-limit";
  else if (status === 413 || OVERFLOW.test(blamed)) kind = "overflow";
  else if (status === 404 || (status < 500 && NO_MODEL.test(blamed))) kind = "no-model";
  else if (status === 401 || (status === 403 && !/moderation|flagged/i.test(said)) || BAD_KEY.test(said))
    kind = "key";
  else if (status === 407 || status < 400) kind = "setup";
  else if (headers["x-should-retry"]) kind = headers["x-should-retry"] === "true" ? "transient" : "rejected";
  else if (status === 408 || status === 409 || status >= 500) kind = "transient";

  const text = headers.location ? `it redirects to ${headers.location}` : said.slice(0, LONGEST_MESSAGE);
  const heading = httpStatus === undefined ? "it reported an error" : `it answered ${httpStatus}`;
  return new RequestFailure(kind, text ? `${heading}: ${text}` : heading, {
    waitMs: retryAfterMs(headers) ?? retryDelayMs(error),
    blamed,
  });
}

export function connectionFailure(error: unknown): RequestFailure {
  if (error instanceof ProxyError) return new RequestFailure("setup", error.message);
  const code = error instanceof Error && "code" in error ? String(error.code) : "";
  const reason = messageOf(error) || code;
  if (/CERT|UNABLE_TO_VERIFY/.test(code))
    return new RequestFailure(
      "setup",
      `its certificate is not trusted (${reason}). To trust your own authority, set NODE_EXTRA_CA_CERTS`,
    );
  // Node's own codes start with ERR_, and most of those say that the request could never be sent.
  const isLasting = /^(ERR_INVALID|ERR_SSL|EPROTO)/.test(code);
  return new RequestFailure(isLasting ? "setup" : "transient", `the connection failed (${reason.trim()})`);
}

/** Gemini gives its wait in the body, as in `details: [{ retryDelay: "33.5s" }]`. */
function retryDelayMs({ details }: ValueMap): number | undefined {
  const info = isList(details) ? details.filter(isMap).find((each) => "retryDelay" in each) : undefined;
  const seconds = numberIn(show(info?.["retryDelay"] ?? "").replace(/s$/, ""));
  return seconds === undefined ? undefined : seconds * 1000;
}

/** Gemini wraps its error in a list, and others give a bare text or leave `error` out. */
function errorIn(body: Value): ValueMap {
  const outer = isList(body) ? body[0] : body;
  const inner = isMap(outer) ? (outer["error"] ?? outer) : outer;
  return isMap(inner) ? inner : { message: inner ?? "" };
}
