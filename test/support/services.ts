import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { handling, listenOn } from "./listen.js";
import { toolbox } from "./toolbox.js";

/** `json` or `body`, with any status and headers. */
export interface Answer {
  status?: number;
  headers?: Record<string, string | string[]>;
  json?: unknown;
  body?: string | Buffer;
}

/** A server on loopback that records its requests, and closes when the test ends. `context` is vitest's. */
export async function site(
  { onTestFinished },
  answer: (request) => Answer | undefined | Promise<Answer>,
  address = "127.0.0.1",
) {
  const requests = [];
  const serve = async (incoming, response) => {
    const { pathname: path, searchParams } = new URL(incoming.url, "http://localhost");
    const { method, headers } = incoming;
    const text = (await buffer(incoming)).toString();
    const json = headers["content-type"]?.includes("json") ? JSON.parse(text) : undefined;
    const request = {
      method,
      path,
      query: Object.fromEntries(searchParams),
      headers,
      text,
      json,
      at: performance.now(),
    };
    requests.push(request);
    const given = (await answer(request)) ?? { status: 404, body: "Not found" };
    const type = given.json === undefined ? "text/html" : "application/json";
    response.writeHead(given.status ?? 200, { "content-type": type, ...given.headers });
    response.end(given.body ?? JSON.stringify(given.json));
  };
  const server = createServer(handling(serve));
  const self = { requests, connections: 0, host: "", url: "", port: 0 };
  server.on("connection", () => self.connections++);
  const { port, close } = await listenOn(server, address);
  onTestFinished(close);
  return Object.assign(self, { port, host: `${address}:${port}`, url: `http://${address}:${port}` });
}

/** Each service's address. One that a test does not set is no URL, so that no mistake can reach the real service. */
export const NO_SERVICES = Object.fromEntries(
  ["OPENALEX", "S2", "ARXIV", "CROSSREF", "SLACK", "DISCORD", "GEMINI"].map((name) => [
    `${name}_API_URL`,
    "unset",
  ]),
);

export function services(context, env = {}, { files = {}, ...options } = {}) {
  const box = toolbox(context, files, { ...options, env: { ...NO_SERVICES, ...env } });
  return {
    ...box,
    value: (name, given = {}) => box.value(name, given),
    error: (name, given = {}) => box.error(name, given),
    /** Takes a path as a tool gives it. */
    read: (path) => box.read(path.replace(/^\/workspace\//, "")),
  };
}

export const THROTTLED: Answer = {
  status: 429,
  headers: { "retry-after": "0" },
  json: { error: "Too many requests" },
};

export function redirect(location: string): Answer {
  return { status: 302, headers: { location } };
}

/** Firecrawl's `POST /v2/search`. A hit has its page only if `scrapeOptions` asks for it. */
export function firecrawl(key, hitsFor) {
  return ({ method, path, headers, json }) => {
    if (method !== "POST" || path !== "/v2/search") return undefined;
    if (headers.authorization !== `Bearer ${key}`)
      return {
        status: 401,
        json: { success: false, error: `Unauthorized: invalid token ${headers.authorization}` },
      };
    if (json.limit > 100) return { status: 400, json: { success: false, error: "Invalid request body" } };
    const web = hitsFor(json.query)
      .slice(0, json.limit)
      .map(({ markdown, ...hit }) =>
        json.scrapeOptions?.formats.includes("markdown") ? { ...hit, markdown } : hit,
      );
    return { json: { success: true, data: web.length > 0 ? { web } : {} } };
  };
}

/** An answer of arXiv's API. */
export function atom(entries, total = entries.length): Answer {
  const written = entries.map(
    ({
      id,
      title,
      summary = "",
      authors = [],
    }) => `<entry><id>http://arxiv.org/${id}</id><title>${title}</title>
      <summary>${summary}</summary><published>2021-03-04T00:00:00Z</published>
      ${authors?.map((name: string) => `<author><name>${name}</name></author>`).join("") ?? ""}</entry>`,
  );
  return {
    headers: { "content-type": "application/atom+xml" },
    body: `<?xml version="1.0" encoding="UTF-8"?>
      <feed xmlns="http://www.w3.org/2005/Atom" xmlns:opensearch="http://a9.com/-/spec/opensearch/1.1/">
      <title>Query</title><opensearch:totalResults>${total}</opensearch:totalResults>${written.join("")}</feed>`,
  };
}
