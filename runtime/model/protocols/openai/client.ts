// oxlint-disable typescript/no-unsafe-type-assertion -- The client types what a server sends as `unknown` or `Object`.
import { OpenAI } from "openai/client";
import { APIError } from "openai/core/error";
import { isMap, parseJson, type Value } from "../../../core/index.js";
import { RequestFailure } from "../../failures.js";
import { serverFailure } from "../errors.js";
import type { Call, Decoder } from "../protocol.js";
import { baseUrl, headersFor } from "./access.js";

/** Without these the client would read the environment, and could send OpenAI's key to another provider. */
const ISOLATED = {
  apiKey: "",
  organization: null,
  project: null,
  webhookSecret: null,
  logLevel: "off",
  // `Endpoint` retries, so that each attempt is reported and throttled.
  maxRetries: 0,
} as const;

class Client extends OpenAI {
  /** The client's own error keeps only the body's `error` field, which some servers do not use. */
  protected override makeStatusError(status: number, body: object, text = "", headers: Headers): never {
    throw serverFailure((body as Value | undefined) ?? text, status, Object.fromEntries(headers));
  }
}

/** Posts a call to a path of an OpenAI-compatible API. */
export async function post(
  path: string,
  { route, body, fields, fetch }: Call,
  decoder: Decoder,
): Promise<void> {
  const url = baseUrl(route);
  const client = new Client({ ...ISOLATED, baseURL: url.href, fetch });
  url.pathname = `${url.pathname.replace(/\/$/, "")}/${path}`;
  const headers = { "content-type": "application/json", authorization: null, ...headersFor(route, fields) };
  // Given an object, the client would test it against `FormData`, which loads all of Node's `fetch`.
  const { data: events, response } = await client
    .post<AsyncIterable<unknown>>(url.href, { body: JSON.stringify(body), headers, stream: true })
    .withResponse();
  // Some servers ignore whether the request asks for a stream.
  if (!response.headers.get("content-type")?.includes("event-stream"))
    return decoder.addWhole(wholeReply(await response.text()));
  try {
    for await (const event of events) decoder.addEvent(event);
  } catch (error) {
    throw error instanceof APIError ? serverFailure({ error: error.error as Value }) : error;
  }
}

function wholeReply(text: string): Value {
  const whole = jsonIn(text);
  if (!isMap(whole))
    throw new RequestFailure(/^\s*</.test(text) ? "setup" : "transient", "its answer is not a model's reply");
  if (whole["error"]) throw serverFailure(whole);
  return whole;
}

function jsonIn(text: string): Value | undefined {
  try {
    return parseJson(text);
  } catch {
    return undefined;
  }
}
