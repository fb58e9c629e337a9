import { timerMs } from "../core/index.js";
import { connectionFailure, RequestFailure } from "./failures.js";
import type { Fetch } from "./fetch.js";
import { request, type HttpResponse } from "./http.js";
import { LightHeaders } from "./light-headers.js";
import type { AskOptions } from "./model.js";
import type { Call, Decoder, Outcome, Protocol } from "./protocols/protocol.js";
import type { Settings } from "./settings.js";

/** A stream wraps each token in about 300 bytes, so this is twice the longest reply of any model. */
const MAX_MEGABYTES = 80;
/** `JSON.stringify` escapes a surrogate only if it is unpaired. The backslash must not be escaped itself. */
const LONE_SURROGATE = /\\ud[89a-f]..(?<=[^\\](?:\\\\)*.{6})/g;

export interface SendOptions extends AskOptions {
  readonly onHeaders?: (headers: HttpResponse["headers"]) => void;
  readonly onBegun?: () => void;
}

/** Sends one request, once, within the time limits. Returns a reply that the server has finished, or throws. */
export async function send(
  protocol: Protocol,
  call: Omit<Call, "fetch">,
  { onText, onHeaders, onBegun, ready, attachments }: SendOptions,
  { idleSeconds, deadlineSeconds, env }: Settings,
  outer: AbortSignal | undefined,
): Promise<Outcome> {
  outer?.throwIfAborted();
  const stop = new AbortController();
  const cancel = (): void => stop.abort(outer?.reason);
  const after = (seconds: number, kind: "transient" | "rejected", what: string): NodeJS.Timeout =>
    setTimeout(() => stop.abort(new RequestFailure(kind, what)), timerMs(seconds));
  const idle = after(idleSeconds, "transient", `it sent nothing for ${idleSeconds} s (TIMEOUT)`);
  const deadline = after(
    deadlineSeconds,
    "rejected",
    `it took more than ${deadlineSeconds} s (SPEXC_MODEL_DEADLINE)`,
  );
  outer?.addEventListener("abort", cancel);

  const fetch: Fetch = async (url, { method, headers, body } = {}) => {
    const response = await request({
      url: new URL(typeof url === "string" || url instanceof URL ? url : url.url),
      method,
      // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- A client always passes an instance of `Headers`.
      headers: Object.fromEntries([...(headers as Headers)].filter(isForServer)),
      body: typeof body === "string" ? wellFormed(body) : undefined,
      expand: attachments?.piecesOf,
      signal: stop.signal,
      env,
      ready,
    }).catch((error: unknown) => {
      // A client replaces this error with one of its own, which may lose the cause.
      stop.abort(connectionFailure(error));
      throw error;
    });
    onHeaders?.(response.headers);
    let size = 0;
    // A paused stream emits each chunk as the client reads it.
    response.body.pause().on("data", ({ length }: Buffer) => {
      idle.refresh();
      if ((size += length) > MAX_MEGABYTES * 1e6)
        response.body.destroy(new RequestFailure("rejected", `its reply has more than ${MAX_MEGABYTES} MB`));
    });
    return lightResponse(response);
  };

  const decoder = protocol.decoder((piece) => onText?.(piece));
  const counted = (cause: RequestFailure): Error => Object.assign(cause, { tokens: decoder.counted() });
  let failure: RequestFailure | undefined;
  try {
    await protocol.send({ ...call, fetch }, onBegun ? telling(decoder, onBegun) : decoder);
  } catch (error) {
    const thrown: unknown = stop.signal.aborted ? stop.signal.reason : error;
    if (error instanceof RequestFailure && !stop.signal.aborted) throw counted(error);
    if (thrown instanceof RequestFailure) failure = thrown;
    else if (!(thrown instanceof SyntaxError)) failure = connectionFailure(thrown);
  } finally {
    clearTimeout(idle);
    clearTimeout(deadline);
    outer?.removeEventListener("abort", cancel);
  }
  // A stream that breaks after the finish reason has lost only the usage, so the reply is kept.
  const outcome = decoder.result();
  if (outcome) return outcome;
  outer?.throwIfAborted();
  await ready;
  throw counted(failure ?? new RequestFailure("transient", "its reply was cut off"));
}

/** A server would reject text that was cut inside a character, on every resume too. */
export function wellFormed(json: string): string {
  return json.replace(LONE_SURROGATE, "\ufffd");
}

function telling(decoder: Decoder, onBegun: () => void): Decoder {
  return {
    addEvent(event) {
      decoder.addEvent(event);
      if (decoder.hasBegun?.(event) ?? true) onBegun();
    },
    addWhole: (body) => decoder.addWhole(body),
    counted: () => decoder.counted(),
    result: () => decoder.result(),
  };
}

/** A client's own headers describe the user's machine, which no provider needs to know. */
export function isForServer([name]: [string, string]): boolean {
  return !name.startsWith("x-stainless-");
}

/** The part of `Response` that a client uses. Node's own class is slow to load, and its streams are slow to read. */
function lightResponse({ status, headers, body }: HttpResponse): Response {
  const response = {
    ok: status >= 200 && status < 300,
    status,
    headers: new LightHeaders(Object.entries(headers).map(([name, value]) => [name, String(value)])),
    body,
    text: () => process.getBuiltinModule("node:stream/consumers").text(body),
  };
  // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- The tests run each client against this.
  return response as unknown as Response;
}
