import { describe, expect, test } from "vitest";
import { project, workflow } from "../../support/project.js";
import { firecrawl, services, site, THROTTLED } from "../../support/services.js";

const KEY = "fc-key-of-the-test";
const HITS = [1, 2, 3, 4, 5, 6, 7].map((n) => ({
  url: `https://pages.example/${n}`,
  title: `Page ${n}`,
  description: `About ${n}`,
  markdown: n === 2 ? undefined : `The text of page ${n}`,
}));

describe("Firecrawl", () => {
  async function searching(context, answer = firecrawl(KEY, () => HITS), key = KEY) {
    const server = await site(context, answer);
    return { server, ...services(context, { FIRECRAWL_API_URL: server.url, FIRECRAWL_API_KEY: key }) };
  }

  test("a workflow searches and reads a hit, and the key stays out of the run", async (context) => {
    const server = await site(
      context,
      firecrawl(KEY, () => HITS),
    );
    const folder = project(context, {
      "workflow.yaml": workflow([
        { tool: { name: "firecrawl_search", arguments: { query: "tides" }, save_as: "hits" } },
        { set_variable: { name: "first", value: "{{hits}}[0]" } },
        { tool: { name: "fs_read", arguments: { path: "{{first.local_filename}}" }, save_as: "page" } },
        { return: "page" },
      ]),
    });
    const env = { FIRECRAWL_API_URL: server.url, FIRECRAWL_API_KEY: KEY };
    const { result, stderr } = await folder.run(undefined, { env, args: ["--run-dir", "run"] });
    expect(result?.text ?? stderr).toBe(
      "# Page 1\n\nSource: https://pages.example/1\n\nThe text of page 1\n",
    );
    expect(server.requests[0].json).toMatchObject({ query: "tides", limit: 5 });
    expect(folder.read("run/journal.jsonl") + stderr).not.toContain(KEY);
  });

  test("a page that was not read says so, and names are the same in every run", async (context) => {
    const [one, other] = [await searching(context), await searching(context)];
    const hits = await one.value("firecrawl_search", { query: "q", num_results: 2 });
    expect(one.read(hits[1].local_filename)).toMatch(/About 2\s+\(This is only the search engine's summary/);
    expect(hits.map(({ is_summary }) => is_summary)).toEqual([undefined, true]);
    expect(await other.value("firecrawl_search", { query: "q", num_results: 2 })).toEqual(hits);
  });

  test("no match is an empty list", async (context) => {
    const { value } = await searching(
      context,
      firecrawl(KEY, () => []),
    );
    expect(await value("firecrawl_search", { query: "q" })).toEqual([]);
  });

  test.for([
    ["throttling", THROTTLED, /Firecrawl is limiting requests with status 429/, 3],
    ["throttling for an hour", { ...THROTTLED, headers: { "retry-after": "3600" } }, /limiting requests/, 1],
    [
      "spent credits",
      { status: 402, json: { success: false, error: "Insufficient credits" } },
      /402.*Insufficient credits/,
      1,
    ],
    ["a failure with status 200", { json: { success: false, error: "Search failed" } }, /Search failed/, 1],
    ["a page that is no JSON", { body: "<h1>Sign in to the network</h1>" }, /unexpected form.*Sign in/, 1],
    ["a server's fault, which may have been charged", { status: 500, body: "oops" }, /500/, 1],
  ])("%s is an error", async ([, answer, message, attempts], context) => {
    const { error, server } = await searching(context, () => answer);
    expect(await error("firecrawl_search", { query: "q" })).toMatch(message);
    expect(server.requests).toHaveLength(attempts);
  });

  test("a throttled search waits as long as it is told, and then succeeds", async (context) => {
    const answers = [{ ...THROTTLED, headers: { "retry-after": "0.4" } }];
    const { value, server } = await searching(
      context,
      (request) => answers.pop() ?? firecrawl(KEY, () => HITS)(request),
    );
    expect(await value("firecrawl_search", { query: "q" })).toHaveLength(5);
    expect(server.requests[1].at - server.requests[0].at).toBeGreaterThanOrEqual(400);
  });

  test("a key that the service quotes is struck out", async (context) => {
    const { error } = await searching(context, undefined, "fc-another-key");
    const message = await error("firecrawl_search", { query: "q" });
    expect(message).toContain("check FIRECRAWL_API_KEY");
    expect(message).not.toContain("fc-another-key");
  });

  test("it is not offered with nothing to search on", async (context) => {
    await expect(services(context).tools.checkReady(["firecrawl_search"])).rejects.toThrow(
      /FIRECRAWL_API_KEY nor SEARXNG_URL/,
    );
  });
});

describe("SearXNG", () => {
  test("it pages, and reads each hit through the guard", async (context) => {
    const pages = await site(context, ({ path }) => ({
      body: `<h1>Page ${path}</h1><script>unseen()</script>`,
    }));
    const closed = await site(context, () => ({ body: "private" }));
    const found = [[`${pages.url}/a`, `${pages.url}/b`], [`${pages.url}/b`, `${closed.url}/c`], []];
    const engine = await site(context, ({ path, query }) =>
      path === "/search" && query.format === "json"
        ? {
            json: {
              results: found[query.pageno - 1].map((url) => ({ url, title: "Hit", content: "Snippet" })),
            },
          }
        : undefined,
    );
    const { value, read } = services(
      context,
      { SEARXNG_URL: `${engine.url}/` },
      { allowedHosts: [pages.host] },
    );
    const texts = (await value("firecrawl_search", { query: "q" })).map((hit) => read(hit.local_filename));
    expect(texts).toEqual([
      expect.stringMatching(/\n\nPage \/a\n$/),
      expect.stringMatching(/\n\nPage \/b\n$/),
      expect.stringMatching(/Snippet[^]*private address/),
    ]);
    expect(closed.connections).toBe(0);
  });

  test.for([
    [
      { json: { results: [], unresponsive_engines: [["one", "Suspended: too many requests"]] } },
      /one: Suspended/,
    ],
    [{ status: 403, body: "Forbidden" }, /add json to search.formats/],
  ])("a failure is no empty list (%#)", async ([answer, message], context) => {
    const engine = await site(context, () => answer);
    expect(
      await services(context, { SEARXNG_URL: engine.url }).error("firecrawl_search", { query: "q" }),
    ).toMatch(message);
  });
});
