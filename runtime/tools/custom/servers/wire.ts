import { randomUUID } from "node:crypto";
import { exactJson } from "../../../core/index.js";
import type { Fetch } from "../../../model/fetch.js";

// The SDK calls `JSON.parse` and `JSON.stringify` itself, so long integers are handled in the text on either side.

const MARK = randomUUID();
const MARKED = new RegExp(`"${MARK}(-?\\d+)"`, "g");
/** As opposed to an event's id, or the address that a legacy server gives for messages. */
const JSON_LINE = /^(data:)?\s*[-\d"[\]{},:N]/;

/** Stands in a message for an integer that `withBareIntegers` will write as a JSON number. */
export function bareInteger(digits: string): string {
  return MARK + digits;
}

export function withBareIntegers(json: string): string {
  return json.replace(MARKED, "$1");
}

/** A `fetch` for the SDK that rounds no integer in either direction. */
export function exactFetch(fetch: Fetch): Fetch {
  return async (url, init) => {
    const body = typeof init?.body === "string" ? withBareIntegers(init.body) : init?.body;
    const response = await fetch(url, { ...init, body });
    if (!response.ok || !response.body) return response;
    const exact = response.body.pipeThrough(new TextDecoderStream()).pipeThrough(exactLines());
    return new Response(exact.pipeThrough(new TextEncoderStream()), response);
  };
}

/** Applies `exactJson` to whole lines of JSON, or of server-sent events that hold it. */
export function exactLines(): TransformStream<string, string> {
  let rest = "";
  const exact = (lines: string): string =>
    lines.replace(/[^\r\n]+/g, (line) => (JSON_LINE.test(line) ? exactJson(line) : line));
  return new TransformStream({
    transform(chunk, controller) {
      const end = Math.max(chunk.lastIndexOf("\n"), chunk.lastIndexOf("\r")) + 1;
      if (end > 0) controller.enqueue(exact(rest + chunk.slice(0, end)));
      rest = end > 0 ? chunk.slice(end) : rest + chunk;
    },
    flush: (controller) => controller.enqueue(exact(rest)),
  });
}
