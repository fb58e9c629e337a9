import { isUtf8 } from "node:buffer";
import { MIMEType } from "node:util";
import { isReadingMethod, parseJson, type ValueMap } from "../../core/index.js";
import { orUndefined } from "../../files/or-undefined.js";
import { namesCredential } from "../../journal/credentials.js";
import { Secrets } from "../../journal/secrets.js";
import type { Arguments, Family, Result } from "../define.js";
import { isSuccess, type HttpResponse } from "../net/http.js";
import { requestOf, send } from "../net/request.js";

const SHOWN_CHARACTERS = 20_000;

export const tools: Family = {
  http_request: {
    description:
      "Send an HTTP request, and get the status, headers and body of the response. A status outside 2xx sets http_error.",
    parameters: {
      url: "A full URL, or a path below base_url",
      method: "Default GET",
      base_url: "The URL must be at or below this one",
      query: "A map of query parameters",
      headers: "A map of headers",
      basic_auth: "user:password",
      json: "A body, sent as JSON",
      form: "A body, sent as a URL-encoded form",
      body: "A body, sent as it is",
      timeout_seconds: "Default 60",
      idempotent: "The server honours Idempotency-Key, so a call that got no answer may be sent again",
    },
    isHttp: true,
    async run(given, call) {
      const secrets = new Secrets(call.options.env);
      requireBoundAddress(given, call.bound, secrets);
      const key = isReadingMethod(given.method) ? undefined : call.idempotencyKey;
      const result = resultOf(await send(requestOf(given, key), call, secrets));
      return call.fullOutput ? result : forModel(result);
    },
  },
};

/** Otherwise the caller, which may be a model, would choose who gets the credential. */
function requireBoundAddress(
  given: Arguments<"http_request">,
  bound: readonly string[],
  secrets: Secrets,
): void {
  if (bound.includes("url") || bound.includes("base_url")) return;
  const own: ValueMap = Object.fromEntries(Object.entries(given).filter(([name]) => bound.includes(name)));
  const names = [own["headers"], own["query"]].flatMap((each) => Object.keys(each ?? {}));
  if ("basic_auth" in own || names.some(namesCredential) || secrets.areIn(own))
    throw new Error("not run: `bind` gives this call a secret, so it must also set `base_url` or `url`");
}

function resultOf(response: HttpResponse): Result<"http_request"> {
  const { status, url, body: bytes } = response;
  const charset = orUndefined(() =>
    new MIMEType(response.headers["content-type"] ?? "").params.get("charset"),
  );
  const decoder = orUndefined(() => new TextDecoder(charset ?? "")) ?? (isUtf8(bytes) && new TextDecoder());
  const body = decoder ? decoder.decode(bytes) : bytes.toString("base64");
  const headers = Object.entries(response.headers).map(([name, value = ""]) => [name, value] as const);
  return {
    status,
    headers: Object.fromEntries(headers),
    body,
    json: (decoder ? orUndefined(() => parseJson(body)) : undefined) ?? null,
    ...(!decoder && { is_base64: true }),
    ...(!isSuccess(response) && { http_error: `${url.host} answered with status ${status}` }),
  };
}

/** A model gets the body once, and no cookie, since that may be a credential. */
function forModel(result: Result<"http_request">): Result<"http_request"> {
  const { body, json } = result;
  const shown = Object.entries(result.headers ?? {}).filter(([name]) => name !== "set-cookie");
  const headers = Object.fromEntries(shown);
  if (body.length <= SHOWN_CHARACTERS) return { ...result, headers, body: json === null ? body : "" };
  // A secret that was cut in two would not be masked.
  const end = Math.max(0, ...[" ", "\n", '"', ","].map((mark) => body.lastIndexOf(mark, SHOWN_CHARACTERS)));
  return {
    ...result,
    headers,
    json: null,
    body: `${body.slice(0, end)}\n[${body.length - end} more characters]`,
  };
}
