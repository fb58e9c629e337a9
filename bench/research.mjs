// The model calls of Deep Research, counted by running it. SPEXC_ORIGINAL_RESEARCH may name the entry file of the
// AgentSPEX project's own deep research, which is then run on the same servers.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { basename, join, resolve } from "node:path";
import { json } from "node:stream/consumers";
import { BENCH, newFolder, node, printTable, SPEXC } from "./measure.mjs";
import { startModel } from "./model.mjs";
import { answerOf, SENTENCE } from "./research-model.mjs";

const SIZES = [
  { breadth: 2, depth: 1 },
  { breadth: 4, depth: 2 },
  { breadth: 6, depth: 3 },
];

export const sections = { research };

async function research() {
  const original = process.env.SPEXC_ORIGINAL_RESEARCH;
  const ours = await counterOf(join(BENCH, "../workflows/deep-research/deep-research.yaml"));
  const theirs = original && (await counterOf(resolve(original)));
  const cells = ({ calls, pages }) => [calls, pages, (calls / pages).toFixed(2)];
  const rows = [];
  for (const { breadth, depth } of SIZES) {
    const own = await ours({ topic: "Tides", breadth, depth }, breadth);
    assert.equal(own.searches, breadth * depth, "a search was left out");
    const other = theirs && (await theirs({ initial_breadth: breadth, max_depth: depth }, breadth));
    const share = other && `${Math.round((100 * own.calls) / other.calls)}%`;
    rows.push([breadth, depth, ...cells(own), ...(other ? [...cells(other), share] : [])]);
  }
  const header = ["Breadth", "Depth", "Calls", "Pages", "Calls a page"];
  const compared = ["The original's calls", "Pages", "Calls a page", "Ours, of its calls"];
  printTable("Deep Research", theirs ? [...header, ...compared] : header, rows);
  if (!theirs)
    console.log("\nSet SPEXC_ORIGINAL_RESEARCH to the original's entry file to count its calls too.");
}

/** Builds a program, and returns a function that runs it to its end and counts. */
async function counterOf(path) {
  const out = newFolder();
  await node([SPEXC, "build", path, "--out-dir", out]);
  const bundle = join(out, basename(path).replace(/\.ya?ml$/, ".mjs"));
  return async (inputs, breadth) => {
    const [model, web] = await Promise.all([startModel((body) => answerOf(body, breadth)), startSearch()]);
    try {
      const given = Object.entries(inputs).flatMap(([name, value]) => ["--param", `${name}=${value}`]);
      // The model runs no code, so there is no sandbox to look for.
      await node([bundle, "--run-dir", newFolder(), "--sandbox", "none", ...given], {
        env: { ...model.env, FIRECRAWL_API_URL: web.url },
        stdin: "No preference.\n".repeat(3),
      });
      return { calls: model.state.calls, ...web.counts };
    } finally {
      model.close();
      web.close();
    }
  };
}

/** No page is found twice, so that neither program gains by skipping one. */
async function startSearch() {
  const counts = { searches: 0, pages: 0 };
  const serve = async (request, response) => {
    const { limit } = await json(request);
    counts.searches += 1;
    const web = Array.from({ length: limit }, () => ({
      url: `https://pages.example/${(counts.pages += 1)}`,
      markdown: SENTENCE,
    }));
    response.writeHead(200, { "content-type": "application/json" });
    response.end(JSON.stringify({ success: true, data: { web } }));
  };
  const server = createServer((request, response) => void serve(request, response));
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    counts,
    url: `http://127.0.0.1:${server.address().port}`,
    close: () => server.close().closeAllConnections(),
  };
}
