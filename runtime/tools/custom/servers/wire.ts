import { randomUUID } from "node:crypto";
import { Readable } from "node:stream";
import type { Env } from "../../../files/env.js";
import { exactLines } from "../../../model/exact-lines.js";
import { fetchIn, type Fetch } from "../../../model/fetch.js";

// The SDK calls `JSON.parse` and `JSON.stringify` itself, so long integers are handled in the text on either side.

const MARK = randomUUID();
const MARKED = new RegExp(`"${MARK}(-?\\d+)"`, "g");

/** A placeholder for an integer that `withBareIntegers` will write as a JSON number. */
export function bareInteger(digits: string): string {
  return MARK + digits;
}

export function withBareIntegers(json: string): string {
  return json.replace(MARKED, "$1");
}

/** A `fetch` for the SDK that rounds no integer in either direction. */
export function exactFetch(env: Env): Fetch {
  const fetch = fetchIn(env, (body) => Readable.from(exactLines(body), { objectMode: false }));
  return (url, init) =>
    fetch(url, { ...init, body: typeof init?.body === "string" ? withBareIntegers(init.body) : init?.body });
}
