import { existsSync, readdirSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { parseMounts } from "../../../runtime/sandbox/mounts.js";
import { PassageIndex } from "../../../runtime/tools/knowledge/passage-index.js";
import { llamaServer } from "../../support/llama-server.js";
import { kill, needs } from "../../support/processes.js";
import { project, workflow } from "../../support/project.js";
import { site } from "../../support/services.js";
import { toolbox } from "../../support/toolbox.js";

const DOCS = {
  "docs/returns.md": "\uFEFF# Returns\r\nA purchase can be sent back within thirty days for a refund.",
  "docs/shipping/zones.csv": "zone;postage\r\nNorth;4\r\nIsles;9\r\n",
  "docs/shipping/times.html": "<script>parcel</script><p>Parcels arrive in two days.</p>",
  "docs/errors.rst": "Error E4021 means that the card has expired.",
};
const SEARCH = workflow(
  [
    {
      tool: {
        name: "search_documents",
        arguments: { directory: "docs", query: "{{query}}" },
        save_as: "found",
      },
    },
    { let: { best: "found.passages[0].source" } },
    { return: "best" },
  ],
  { inputs: { query: "string" } },
);

const sourcesIn = ({ passages }) => passages.map(({ source }) => source);

/** An embedding server for which all texts are alike. `taken` gives those sent since it was last called. */
async function embeddingServer(context) {
  const { url, requests } = await site(context, ({ json: { input } }) => ({
    json: { data: input.map(() => ({ embedding: [1, 1] })), usage: { prompt_tokens: 1e6 * input.length } },
  }));
  const env = {
    OPENAI_BASE_URL: `${url}/v1`,
    OPENAI_API_KEY: "k",
    SPEXC_EMBEDDING_MODEL: "text-embedding-3-small",
  };
  return { env, taken: () => requests.splice(0).flatMap(({ json }) => json.input) };
}

test("passages name their place, and a folder's search stays in it", async (context) => {
  const { value } = toolbox(context, DOCS);
  const search = async (directory, query) => sourcesIn(await value("search_documents", { directory, query }));
  expect(await search(".", "How do I get a refund?")).toEqual(["docs/returns.md"]);
  expect(await search("docs", "postage to the isles")).toEqual([
    "docs/shipping/zones.csv, row 3",
    "docs/shipping/zones.csv, row 2",
  ]);
  expect(await search("/workspace/docs/shipping/", "days")).toEqual(["docs/shipping/times.html"]);
  expect(await search("docs", "e4021")).toEqual(["docs/errors.rst"]);
  expect(await search("docs", "zebra")).toEqual([]);
});

test.for<[string, string | Buffer, string, string]>([
  ["a.txt", Buffer.from("Caf\xe9 costs \x804.", "latin1"), "", "Café costs €4."],
  ["a.htm", Buffer.from("<p>Caf\xe9</p>", "latin1"), "", "Café"],
  [
    "a.md",
    Buffer.concat([Buffer.from(`Café ${"é".repeat(20)}`), Buffer.of(0xff)]),
    "",
    `Café ${"é".repeat(20)}\uFFFD`,
  ],
  ["a.csv", 'sep=;\r\nItem;Price\r\nCafé;"4,50"\r\n;\r\n', ", row 2", "Item: Café\nPrice: 4,50"],
  [
    "a.csv",
    "Prices, 2027;;\n;;\nItem;Price;\nTea;3;\nCafé;4,50;new\n",
    ", row 5",
    "Item: Café\nPrice: 4,50\nnew",
  ],
  ["a.csv", "Café prices\n\nItem,Price\nTea,3\n", ", row 1", "Café prices"],
  ["a.csv", "Café,4\n", ", row 1", "Café\n4"],
  ["a.tsv", Buffer.from("\uFEFFItem\tPrice\r\nCafé\t4\r\n", "utf16le"), ", row 2", "Item: Café\nPrice: 4"],
])("%s is read as people save it (%#)", async ([name, content, place, text], context) => {
  const { value } = toolbox(context, { [`docs/${name}`]: content, "docs/~$open.docx": "\0" });
  expect(await value("search_documents", { directory: "docs", query: "cafe" })).toEqual({
    passages: [{ source: `docs/${name}${place}`, text }],
    notes: [],
  });
});

test("a run warns once of a file that it cannot search, and says how to give it a folder", async (context) => {
  const search = (query) => ({ tool: { name: "search_documents", arguments: { directory: "docs", query } } });
  const user = project(context, {
    ...DOCS,
    "docs/a.docx": "PK\0",
    "ask.yaml": workflow([search("refund"), search("card")]),
  });
  const { stderr } = await user.spexc(["run", "ask.yaml", "--mount", "docs"]);
  expect(stderr.match(/a\.docx is not text/g)).toHaveLength(1);
  expect(await toolbox(context).error("search_documents", { directory: "docs", query: "a" })).toMatch(
    /--mount/,
  );
});

test("a search sees what the run has just written, and says what it could not read", async (context) => {
  const { value, error, folder } = toolbox(context, {
    ...DOCS,
    "docs/a.docx": "PK\0",
    "docs/logo.png": "\0",
  });
  symlinkSync("errors.rst", folder.path("workspace/docs/link.md"));
  const search = (query) => value("search_documents", { directory: "docs", query });
  expect(await search("expired")).toMatchObject({
    passages: [{ source: "docs/errors.rst" }],
    notes: ["Not searched: docs/a.docx is not text"],
  });
  for (const animal of ["yak", "gnu", "elk"]) {
    await value("fs_write", { path: "docs/pet.md", content: animal });
    expect((await search("yak gnu elk")).passages).toEqual([{ source: "docs/pet.md", text: animal }]);
  }
  await value("fs_remove", { path: "docs/pet.md" });
  expect((await search("elk")).passages).toEqual([]);
  await value("fs_mkdir", { path: "none" });
  expect(await error("search_documents", { directory: "none", query: "a" })).toMatch(/has no documents/);
  expect(await error("search_documents", { directory: "..", query: "a" })).toMatch(/outside the workspace/);
});

test("searches that start together embed a passage once, and never a key file", async (context) => {
  const { env, taken } = await embeddingServer(context);
  const user = project(context, { ...DOCS, "docs/.env": "KEY=refund", "docs/id_rsa": "refund" });
  const options = { env, mounts: parseMounts([user.path("docs")]), cacheFolder: user.path("index") };
  const searches = ["docs", "docs/shipping", "docs"].map((directory) =>
    toolbox(context, {}, options).value("search_documents", { directory, query: "refund" }),
  );
  expect(sourcesIn((await Promise.all(searches))[0])[0]).toBe("docs/returns.md");
  expect(taken()).toHaveLength(5 + searches.length);
});

test("a run's searches share a scan, even if the one that began it is stopped", async (context) => {
  const user = project(context, DOCS);
  const update = vi.spyOn(PassageIndex.prototype, "update");
  context.onTestFinished(() => update.mockRestore());
  const { call, value } = toolbox(
    context,
    {},
    { mounts: parseMounts([user.path("docs")]), cacheFolder: user.path("index") },
  );
  const given = { directory: "docs", query: "refund" };
  const stop = new AbortController();
  update.mockImplementationOnce(
    async () => (stop.abort(), stop.signal.throwIfAborted(), { passages: [], problems: [] }),
  );
  const first = call("search_documents", given, stop.signal).catch(() => {});
  const found = await Promise.all([1, 2, 3].map(() => value("search_documents", given)));
  await first;
  expect(found.flatMap(sourcesIn)).toEqual(Array(3).fill("docs/returns.md"));
  expect(update).toHaveBeenCalledTimes(2);
});

test("an embedding request is repeated after a lost connection or a server's error", async (context) => {
  const { url, requests } = await site(context, ({ json: { input } }) =>
    requests.length === 1
      ? { headers: { "content-length": "99", connection: "close" }, body: "{" }
      : requests.length === 2
        ? { status: 503, headers: { "retry-after": "0" }, body: "busy" }
        : { json: { data: input.map(() => ({ embedding: [1, 1] })) } },
  );
  const env = { OPENAI_BASE_URL: url, OPENAI_API_KEY: "k", SPEXC_EMBEDDING_MODEL: "text-embedding-3-small" };
  const { value } = toolbox(context, { "docs/a.md": "Refunds" }, { env });
  expect(sourcesIn(await value("search_documents", { directory: "docs", query: "refund" }))).toEqual([
    "docs/a.md",
  ]);
  expect(requests).toHaveLength(4);
});

test("the next process pays only for text that is new, and a run counts what it paid", async (context) => {
  const { env, taken } = await embeddingServer(context);
  const user = project(context, { ...DOCS, "workflow.yaml": SEARCH });
  const bundle = await user.build();
  const search = async (query) => {
    const { stdout, stderr } = await user.node(
      [bundle, "--json", "--mount", "docs", "--param", `query=${query}`],
      { env },
    );
    expect(stdout, stderr).not.toBe("");
    return JSON.parse(stdout);
  };
  expect(await search("refund")).toMatchObject({
    result: "docs/returns.md",
    usage: { usd: expect.closeTo(0.12) },
  });
  expect(taken()).toHaveLength(6);
  renameSync(user.path("docs/returns.md"), user.path("docs/refunds.md"));
  rmSync(user.path("docs/errors.rst"));
  user.write("docs/hours.txt", "Closed on Mondays.");
  expect(await search("refund")).toMatchObject({ result: "docs/refunds.md" });
  expect(taken()).toEqual(["Closed on Mondays.", "refund"]);
  expect(readdirSync(user.path(".spexc/index"))).toHaveLength(2);
});

test("a real model finds a passage by its meaning, beside text of many tokens", async (context) => {
  const weights = process.env.SPEXC_TEST_EMBEDDING_GGUF ?? "";
  needs(context, "llama-server");
  needs(context, "the model that SPEXC_TEST_EMBEDDING_GGUF names", existsSync(weights));
  const { server, ready } = llamaServer(["--model", weights, "--embeddings"]);
  context.onTestFinished(() => kill(server));
  const dense = { "docs/zh.md": "中文".repeat(300), "docs/sums.txt": "7,1;".repeat(200) };
  const env = { LLAMA_BASE_URL: await ready, SPEXC_EMBEDDING_MODEL: "llamacpp/minilm" };
  const { value } = toolbox(context, { ...DOCS, ...dense }, { env });
  const best = async (query) => sourcesIn(await value("search_documents", { directory: "docs", query }))[0];
  expect(await best("I want my money returned")).toBe("docs/returns.md");
  expect(await best("How long does delivery take?")).toBe("docs/shipping/times.html");
  expect(await best("E4021")).toBe("docs/errors.rst");
});
