import { Readable } from "node:stream";
import type { Env } from "../files/env.js";
import { request } from "./http.js";

const WITHOUT_BODY = [204, 205, 304];

export type Fetch = (url: string | URL | Request, init?: RequestInit) => Promise<Response>;

/** A `fetch` for libraries. Unlike Node's, it obeys the proxy settings, has no time limit and follows no redirect. */
export function fetchIn(env: Env, filter: (body: Readable) => Readable = (body) => body): Fetch {
  return async (url, init) => {
    const asked = new Request(url, init);
    const { status, headers, body } = await request({
      url: new URL(asked.url),
      method: asked.method,
      headers: { "user-agent": "spexc", ...Object.fromEntries(asked.headers) },
      body: asked.body ? new Uint8Array(await asked.arrayBuffer()) : undefined,
      // A request's own signal stops following this one once the request is garbage-collected.
      signal: init?.signal ?? asked.signal,
      env,
    });
    if (WITHOUT_BODY.includes(status)) body.resume();
    // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- Node and the DOM declare different types for this class.
    const stream = WITHOUT_BODY.includes(status) ? null : (Readable.toWeb(filter(body)) as ReadableStream);
    return new Response(stream, {
      status,
      headers: Object.entries(headers).map(([name, value]) => [name, String(value)]),
    });
  };
}
