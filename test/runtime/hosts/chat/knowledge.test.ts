import { spawnSync } from "node:child_process";
import { readdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import * as fc from "fast-check";
import { expect, test, vi } from "vitest";
import { KNOWLEDGE_TOOL } from "../../../../runtime/core/index.js";
import { chunksOf } from "../../../../runtime/tools/knowledge/chunks.js";
import { Embeddings } from "../../../../runtime/tools/knowledge/embeddings.js";
import { withKnowledge } from "../../../../runtime/tools/knowledge/index.js";
import { PassageIndex } from "../../../../runtime/tools/knowledge/passage-index.js";
import { needs } from "../../../support/processes.js";
import { project, workflow } from "../../../support/project.js";
import { site } from "../../../support/services.js";
import { chatbot, ensemble, flow, inOrder, say, systemOf } from "./support.js";

const kb = (rest) => ({ type: "kb agent", description: "Policies.", ...rest });
const FILLER = ["apples", "bricks", "clocks", "drums", "eggs"].map((thing) => ({
  q: `Any ${thing}?`,
  a: `No ${thing}.`,
}));
/** It makes a KB too large to be shown whole. */
const LONG = { q: "Zebras?", a: "Stripes. ".repeat(110) };
/** Repeats the best passage. */
const quoting = (request) =>
  say({ bot: JSON.parse(/\{"1": (".*?")[,}]/.exec(systemOf(request))[1]), sources: [1] });

test("answers come from FAQs, files and pages, and cite the place", async (context) => {
  needs(context, "pdflatex");
  const { url, requests } = await site(context, () => ({
    body: "<script>x</script><p>We are closed on Mondays.</p>",
  }));
  const bot = await chatbot(
    context,
    {
      help: kb({
        faq: [...FILLER, { q: "Do you gift wrap?", a: "Gladly." }],
        sources: ["docs", `${url}/hours`],
      }),
    },
    {
      "docs/returns.md": "\uFEFF# Returns\r\nReturning takes thirty days.",
      "docs/sub/zones.csv": 'zone;postage\r\nNorth;4\r\n"Isles; outer";9\r\n',
      "docs/.env": "SECRET=isles isles",
      "terms.tex":
        "\\documentclass{article}\\pagestyle{empty}\\begin{document}Title\\newpage Vouchers last a year.\\end{document}",
    },
  );
  spawnSync("pdflatex", ["-output-directory=docs", "terms.tex"], { cwd: bot.dir });
  await bot.build("agents.yml");
  rmSync(bot.path("docs"), { recursive: true });

  const { said, stderr } = await bot.talk(
    ["wrapping?", "how do I return it", "to the isles", "my voucher", "Monday?"],
    quoting,
  );
  expect(said.flat(), stderr).toEqual([
    "Do you gift wrap?\nGladly.\n\nSource: FAQ “Do you gift wrap?”",
    "# Returns\nReturning takes thirty days.\n\nSource: returns.md",
    "zone: Isles; outer\npostage: 9\n\nSource: zones.csv, row 3",
    "Vouchers last a year.\n\nSource: terms.pdf, page 2",
    `We are closed on Mondays.\n\nSource: ${url}/hours`,
  ]);
  await bot.talk(["Monday?"], quoting);
  expect(requests).toMatchObject([{ path: "/hours" }]);
});

test("each KB answers for itself, under merging in the router's own call, and never without a source", async (context) => {
  const bot = await chatbot(context, {
    desk: ensemble(["shipping", "returns", "tea"]),
    shipping: kb({ faq: [{ q: "Shipping time?", a: "Two days." }, LONG] }),
    returns: kb({ faq: [{ q: "Return window?", a: "A month." }, LONG] }),
    tea: flow([{ bot: "Tea." }]),
  });
  const { said, requests } = await bot.talk(
    ["can I return it", "tea", "send back?"],
    inOrder(
      { agent: "returns", bot: "A month.", sources: [1] },
      { agent: "tea" },
      { agent: "returns", bot: "WRONG", sources: [1] },
      { bot: "WRONG", sources: [] },
      { action: "fallback" },
    ),
  );
  expect(said).toEqual([
    ["A month.\n\nSource: FAQ “Return window?”"],
    ["Tea."],
    [expect.stringMatching(/can't help/)],
  ]);
  expect(requests.map((request) => /A month|Two days/.exec(systemOf(request))?.[0])).toEqual([
    "A month",
    undefined,
    undefined,
    "A month",
    undefined,
  ]);
});

test("embeddings are asked for only when the KB is chosen, and each text is paid for once", async (context) => {
  const { url, requests } = await site(context, ({ json: { input } }) => ({
    json: { data: input.map((text) => ({ embedding: /drums|percussion/.test(text) ? [0, 3] : [9, 1] })) },
  }));
  const config = `llm:\n  embedding:\n    provider: custom\n    server: ${url}\n    model: near\n    api_key: \${DOOR}\n`;
  const bot = await chatbot(
    context,
    { desk: ensemble(["help", "tea"]), help: kb({ faq: FILLER }), tea: flow([{ bot: "Tea." }]) },
    { "config.yml": config },
  );
  const answer = (request) =>
    systemOf(request).includes("You decide")
      ? say({ agent: request.messages.at(-1).content === "tea" ? "tea" : "help" })
      : quoting(request);
  const options = { env: { DOOR: "key" } };
  await bot.talk(["tea"], answer, options);
  expect(requests).toEqual([]);
  expect((await bot.talk(["percussion?"], answer, options)).said[0][0]).toContain("No drums.");
  await bot.talk(["percussion?"], answer, options);
  const asked = requests.map(({ path, headers, json }) => [
    path,
    headers.authorization,
    json.model,
    json.input.length,
  ]);
  expect(asked).toEqual([5, 1, 1].map((count) => ["/v1/embeddings", "Bearer key", "near", count]));
});

test("a turn's usage holds its embeddings", async (context) => {
  const { url } = await site(context, ({ json: { input } }) => ({
    json: { data: input.map(() => ({ embedding: [1, 1] })), usage: { prompt_tokens: 1e6 * input.length } },
  }));
  const config = `llm:\n  embedding:\n    provider: custom\n    server: ${url}\n    model: text-embedding-3-small\n`;
  const bot = await chatbot(context, { help: kb({ faq: FILLER }) }, { "config.yml": config });
  await bot.talk(["drums?"], quoting);
  const journal = readdirSync(bot.path("chats"), { recursive: true, encoding: "utf8" }).find((path) =>
    path.endsWith("journal.jsonl"),
  );
  const { stdout } = await bot.spexc(["runs", "show", join("chats", dirname(journal)), "--json"]);
  // Five passages and the query, at two cents for a million tokens.
  expect(JSON.parse(stdout).usage).toMatchObject({ calls: 2, usd: expect.closeTo(0.12, 2) });
});

test("chunks are short, and together hold every word", () => {
  const words = fc.array(
    fc.tuple(fc.stringMatching(/^[a-z]{1,30}$/), fc.constantFrom(" ", " ", "\n", "\n\n")),
    { maxLength: 600, size: "max" },
  );
  fc.assert(
    fc.property(words, (parts) => {
      const chunks = chunksOf({
        source: "",
        text: parts.map(([word, gap], index) => word + index + gap).join(""),
      });
      const found = new Set(chunks.flatMap(({ text }) => text.split(/\s+/)));
      return chunks.every(({ text }) => text.length <= 1000) && found.size === parts.length;
    }),
    { seed: 8, numRuns: 50 },
  );
});

test("a KB whose text changes keeps one index on the disk", async (context) => {
  const cacheFolder = project(context, {}).path("index");
  for (const text of ["Open on Mondays.", "Closed on Mondays.", "Closed on Mondays."]) {
    const documents = [{ source: "hours.md", text }];
    const toolbox = withKnowledge({ bases: [{ agent: "help", documents, urls: [] }] }, {})({ cacheFolder });
    const search = { name: KNOWLEDGE_TOOL, arguments: { agent: "help", query: "Monday" } };
    expect(await toolbox.call(search)).toEqual({ value: documents });
  }
  expect(readdirSync(cacheFolder).filter((name) => name !== ".gitignore")).toHaveLength(1);
});

test("a KB's sources are indexed once for all its searches, and again if that failed", async (context) => {
  const update = vi.spyOn(PassageIndex.prototype, "update");
  context.onTestFinished(() => update.mockRestore());
  let isUp = false;
  const { url } = await site(context, ({ json }) => {
    const data = json.input.map((text) => ({ embedding: [1, text.includes("drums") ? 1 : 0] }));
    return isUp ? { json: { data } } : { status: 400, body: "Down" };
  });
  const documents = FILLER.map(({ q, a }) => ({ source: q, text: a }));
  const knowledge = {
    bases: [{ agent: "help", documents, urls: [] }],
    embedding: { server: [url], headers: {} },
  };
  const toolbox = withKnowledge(knowledge, { Embeddings })({ env: {} });
  const search = () => toolbox.call({ name: KNOWLEDGE_TOOL, arguments: { agent: "help", query: "drums" } });
  expect(await search()).toHaveProperty("error");
  isUp = true;
  for (let count = 0; count < 3; count += 1)
    expect(await search()).toHaveProperty("value.0.text", "No drums.");
  expect(update).toHaveBeenCalledTimes(2);
});

test("a chatbot that searches documents can read mounts, and no other can", async (context) => {
  const search = {
    name: "search_documents",
    arguments: { directory: "docs", query: "returns" },
    save_as: "found",
  };
  const files = {
    "docs/returns.md": "Returns take thirty days.",
    "look.yaml": workflow(
      [{ tool: search }, { let: { text: "found.passages[0].text" } }, { return: "text" }],
      { name: "look" },
    ),
  };
  const [path, args] = ["docs/returns.md", ["--mount", "docs:rw"]];
  const write = { call: "fs_write", args: { path, content: "Never." } };
  const desk = flow([{ call: "look" }, { bot: "${look.result}" }, write]);
  const searching = await chatbot(context, { tools: ["look.yaml"], desk }, files);
  const { said, stderr } = await searching.talk(["hi"], undefined, { args });
  expect([said, stderr]).toEqual([[[files[path]]], expect.stringContaining("is mounted read-only")]);
  const read = [{ call: "fs_read", args: { path } }, { bot: "${fs_read.text}" }];
  const other = await chatbot(context, { desk: flow(read) }, files);
  expect(await other.talk(["hi"], undefined, { args })).toMatchObject({
    said: [[]],
    stderr: expect.stringContaining("fs_read failed"),
  });
});
