import { _iterSSEMessages as eventsIn } from "openai/core/streaming";
import { isMap, parseJson, timerMs, type Value } from "../core/index.js";
import { connectionFailure, RequestFailure, serverFailure } from "./failures.js";
import { post, textIn, type HttpResponse, type JsonRequest } from "./http.js";
import type { Outcome, Reader } from "./protocol.js";
import type { Settings } from "./settings.js";

/** A stream wraps each token in some 300 bytes, so this is twice the longest reply that a model gives. */
const MOST_MEGABYTES = 80;

/** Sends one request, once. It gives a reply that the server has finished, or else throws. */
export async function send(
  request: Omit<JsonRequest, "signal" | "env">,
  reader: Reader,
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
  let failure: RequestFailure | undefined;
  try {
    const response = await post({ ...request, env, signal: stop.signal });
    await read(response, watched(response.body, idle), reader);
  } catch (error) {
    const thrown: unknown = stop.signal.aborted ? stop.signal.reason : error;
    if (error instanceof RequestFailure && !stop.signal.aborted) throw error;
    if (thrown instanceof RequestFailure) failure = thrown;
    else if (!(thrown instanceof SyntaxError)) failure = connectionFailure(thrown);
  } finally {
    clearTimeout(idle);
    clearTimeout(deadline);
    outer?.removeEventListener("abort", cancel);
  }
  // A stream that breaks after the finish reason has lost only the usage, so the reply is kept.
  const outcome = reader.result();
  if (outcome) return outcome;
  outer?.throwIfAborted();
  throw failure ?? new RequestFailure("transient", "its reply was cut off");
}

async function read(
  { status, headers }: HttpResponse,
  body: AsyncIterable<Uint8Array>,
  reader: Reader,
): Promise<void> {
  const isOk = status >= 200 && status < 300;
  if (isOk && headers["content-type"]?.includes("event-stream")) return await readEvents(body, reader);
  const text = await textIn(body);
  const whole = jsonIn(text);
  if (!isOk) throw serverFailure(whole ?? text, status, headers);
  if (!isMap(whole))
    throw new RequestFailure(/^\s*</.test(text) ? "setup" : "transient", "its answer is not a model's reply");
  if (whole["error"]) throw serverFailure(whole);
  reader.addWhole(whole);
}

/** The library's `Stream` would parse the events too, and round their long integers. */
async function readEvents(body: AsyncIterable<Uint8Array>, reader: Reader): Promise<void> {
  let isDone = false;
  // oxlint-disable-next-line typescript/no-unsafe-type-assertion, typescript/no-unsafe-class-instance-assignment -- It reads only the body.
  for await (const { data } of eventsIn({ body } as Response, new AbortController())) {
    // The body is read to its end, so that the connection can be used again.
    if ((isDone ||= data.startsWith("[DONE]"))) continue;
    const event = parseJson(data);
    if (isMap(event) && event["error"]) throw serverFailure({ error: event["error"] });
    reader.addEvent(event);
  }
}

async function* watched(body: AsyncIterable<Uint8Array>, idle: NodeJS.Timeout): AsyncIterable<Uint8Array> {
  let size = 0;
  for await (const bytes of body) {
    idle.refresh();
    if ((size += bytes.length) > MOST_MEGABYTES * 1e6)
      throw new RequestFailure("rejected", `its reply has more than ${MOST_MEGABYTES} MB`);
    yield bytes;
  }
}

function jsonIn(text: string): Value | undefined {
  try {
    return parseJson(text);
  } catch {
    return undefined;
  }
}
