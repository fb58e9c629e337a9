// `search_documents` over 10,000 real documents: its recall, with a real embedding model and without, and its speed.
// `--documents N` takes fewer, since embedding them all takes 12 minutes of CPU.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { appendFileSync, mkdirSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { newFolder, node, printTable, rounded, said } from "./measure.mjs";
import { sampleOf } from "./retrieval/sample.mjs";
import { bundleOf } from "./runtime.mjs";

const EDITED = 10;

export const sections = { retrieval };

async function retrieval(_model, _peers, { documents }) {
  const weights = process.env.SPEXC_TEST_EMBEDDING_GGUF;
  assert.ok(weights, "Set SPEXC_TEST_EMBEDDING_GGUF to the file that .ci/make-embedding-gguf.py writes");
  const sample = sampleOf(Number(documents));
  const server = spawn("llama-server", ["--model", weights, "--embeddings", "--port", "0"]);
  try {
    const [, address] = await said(server, /listening on (http:\S+)\s/);
    while (!(await fetch(`${address}/health`)).ok) await sleep(100);
    const embedding = { LLAMA_BASE_URL: address, SPEXC_EMBEDDING_MODEL: "llamacpp/minilm" };
    const rows = [
      ["Words", ...(await measure(sample, {}))],
      ["Words and meaning", ...(await measure(sample, embedding))],
    ];
    const times = ["First run, s", "Next run, ms", `After ${EDITED} edits, ms`, "A further query, ms"];
    const sets = Object.entries(sample.queries).map(([name, { length }]) => `${name} (${length})`);
    printTable(
      `Retrieval over ${sample.packages.length} documents, recall at 5`,
      ["Ranking", ...sets, ...times],
      rows,
    );
  } finally {
    server.kill();
  }
}

async function measure({ packages, queries: sets }, env) {
  const cwd = newFolder();
  const pathOf = ({ name }) => join(cwd, "docs", `${name}.txt`);
  mkdirSync(join(cwd, "docs"));
  for (const each of packages) writeFileSync(pathOf(each), each.body);
  const bundle = await bundleOf("search");
  const search = async (pairs) => {
    const queries = `queries=${JSON.stringify(pairs.map(([, query]) => query))}`;
    const { ms, stdout } = await node([bundle, "--json", "--mount", "docs", "--param", queries], {
      env,
      cwd,
    });
    const found = JSON.parse(stdout).result.filter((sources, index) =>
      sources.some((source) => basename(source, ".txt") === pairs[index][0]),
    );
    return { ms, recall: `${((100 * found.length) / pairs.length).toFixed(1)}%` };
  };
  const [heldOut, ...tuning] = Object.values(sets);
  const one = heldOut.slice(0, 1);
  const [first, next, all] = [await search(one), await search(one), await search(heldOut)];
  const recalls = [all.recall];
  for (const pairs of tuning) recalls.push((await search(pairs)).recall);
  for (const each of packages.slice(-EDITED)) appendFileSync(pathOf(each), "\nThis line is new.");
  const edited = await search(one);
  const further = (all.ms - next.ms) / (heldOut.length - 1);
  return [...recalls, ...[first.ms / 1000, next.ms, edited.ms, further].map(rounded)];
}
