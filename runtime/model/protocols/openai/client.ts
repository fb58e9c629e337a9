// oxlint-disable typescript/no-unsafe-type-assertion -- The client has no types for error bodies, or for our own `fetchOptions`.
import { OpenAI } from "openai";
import { _iterSSEMessages } from "openai/core/streaming";
import { exactJson, isMap, isValidJson, parseJson, type Value } from "../../../core/index.js";
import { RequestFailure } from "../../failures.js";
import { serverFailure } from "../errors.js";
import type { Call, Decoder } from "../protocol.js";
import { baseUrl, headersFor } from "./access.js";

/** One client serves all providers, since making one costs more than a request. Each request brings its address, key and `fetch`. */
class Client extends OpenAI {
  constructor() {
    // Without these the client would read the environment, and could send OpenAI's key to another provider.
    const isolated = { apiKey: "", baseURL: null, organization: null, project: null, webhookSecret: null };
    // `Endpoint` retries, so that each attempt is reported and throttled.
    super({
      ...isolated,
      logLevel: "off",
      maxRetries: 0,
      fetch: (url, init) => (init as Pick<Call, "fetch">).fetch(url, init),
    });
  }

  /** The client's own error keeps only the body's `error` field, which some servers do not use. */
  protected override makeStatusError(status: number, body: object, text = "", headers: Headers): never {
    throw serverFailure((body as Value | undefined) ?? text, status, Object.fromEntries(headers));
  }
}

/** The data of a keep-alive, which is empty or a word such as `ping`, or of the event that ends a stream. */
const NO_CONTENT = /^(?:[\w\s-]*$|\[DONE\])/;

let client: Client | undefined;

/** Posts a call to a path of an OpenAI-compatible API. */
export async function post(
  path: string,
  { route, body, fields, fetch }: Call,
  decoder: Decoder,
): Promise<void> {
  client ??= new Client();
  const response = await client
    .post(baseUrl(route).replace(/\/?(?=[?#]|$)/, `/${path}`), {
      // Given an object, the client would test it against `FormData`, which loads all of Node's `fetch`.
      body: JSON.stringify(body),
      headers: { "content-type": "application/json", authorization: null, ...headersFor(route, fields) },
      stream: true,
      fetchOptions: { fetch } as object,
    })
    .asResponse();
  // Some servers ignore whether the request asks for a stream.
  if (!response.headers.get("content-type")?.includes("event-stream"))
    return decoder.addWhole(wholeReply(await response.text()));
  // The client's own stream throws on an event that is not JSON, as a keep-alive is not.
  for await (const { event, data } of _iterSSEMessages(response, new AbortController())) {
    if (event !== "error" && NO_CONTENT.test(data)) continue;
    const parsed: { error?: Value } | null = JSON.parse(data);
    if (parsed?.error) throw serverFailure({ error: parsed.error });
    decoder.addEvent(parsed);
  }
}

function wholeReply(text: string): Value {
  const whole = isValidJson(exactJson(text)) ? parseJson(text) : undefined;
  if (!isMap(whole))
    throw new RequestFailure(/^\s*</.test(text) ? "setup" : "transient", "its answer is not a model's reply");
  if (whole["error"]) throw serverFailure(whole);
  return whole;
}
