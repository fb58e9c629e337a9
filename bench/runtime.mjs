// spexc beside its peers, on the same work against the same server. Every result and count of calls is checked.

import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { existsSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { BENCH, bytesIn, compare, newFolder, node, printTable, rounded, SPEXC, times } from "./measure.mjs";
import { REPLY_LENGTH, replyTo } from "./model.mjs";
import { FAN_OUT_WIDTH, prompts } from "./peers/job.mjs";
import { postgresUrl } from "./postgres.mjs";

/** Mastra refuses to restart a run until its dead owner's lease ends. That wait is not counted. */
const MASTRA_LEASE_MS = 31_000;
const PEERS = join(BENCH, "peers");
export const REPORT_PEAK =
  'data:text/javascript,process.on("exit", () => console.error(`peak ${process.resourceUsage().maxRSS}`))';

const LAST_REPLY = {
  cold: () => replyTo(prompts.cold),
  chain: (size) => Array.from({ length: size }).reduce((previous) => replyTo(prompts.link(previous)), ""),
  fanout: (size) => replyTo(prompts.item(size - 1)),
  runs: (size) => replyTo(prompts.item(size - 1)),
  agent: (size) => replyTo(prompts.agent(size)),
};

let bundles;

/** The benchmark's workflows, built once. */
export async function bundleOf(name) {
  if (!bundles) await node([SPEXC, "build", join(BENCH, "workflows"), "--out-dir", (bundles = newFolder())]);
  return join(bundles, `${name}.mjs`);
}

/** A workflow's emitted module as JavaScript, for the library. */
async function moduleOf(name) {
  const source = (await bundleOf(name)).replace(/mjs$/, "ts");
  const outfile = source.replace(/ts$/, "module.mjs");
  const alias = { "spexc/runtime": fileURLToPath(import.meta.resolve("spexc/runtime")) };
  await build({ entryPoints: [source], outfile, alias, external: ["/*"], bundle: true, format: "esm" });
  return outfile;
}

const peer =
  (script, env) =>
  async ({ workload, size, folder, isResume }) => ({
    args: [join(PEERS, script), workload, String(size), folder, ...(isResume ? ["resume"] : [])],
    env: { MASTRA_TELEMETRY_DISABLED: "1", ...env },
  });

const bundle = async ({ workload, size, folder, isResume }) => ({
  args: [
    await bundleOf(workload),
    "--json",
    "--run-dir",
    folder,
    "--concurrency",
    String(FAN_OUT_WIDTH),
    ...(isResume ? ["--resume"] : workload === "cold" ? [] : ["--param", `size=${size}`]),
  ],
});

const library = async (job) => await peer("../short-runs.mjs", { WORKFLOW: await moduleOf("ask") })(job);

let dbosTables;

/** DBOS makes its tables when it first starts, which is not timed. */
async function databaseOfDbos() {
  const DATABASE_URL = await postgresUrl();
  await (dbosTables ??= node([join(PEERS, "dbos.mjs"), "runs", "0"], {
    env: { DATABASE_URL, OPENAI_API_KEY: "unused" },
  }));
  return DATABASE_URL;
}

const CONTENDERS = {
  spexc: (job) => (job.workload === "runs" ? library(job) : bundle(job)),
  DBOS: async (job) => await peer("dbos.mjs", { DATABASE_URL: await databaseOfDbos() })(job),
  LangGraph: peer("langgraph.mjs"),
  "LangGraph, lean": peer("langgraph-lean.mjs"),
  "LangGraph, bundled": peer("node_modules/langgraph-bundled.mjs"),
  Mastra: peer("mastra.mjs"),
  "Mastra, lean": peer("mastra.mjs", { STORAGE_VERSION: "2" }),
  "Vercel ai (not durable)": peer("ai.mjs"),
};

const WORKLOADS = {
  cold: { title: "Cold start, one call", workload: "cold", size: 1, rounds: 15, without: /lean/ },
  chain: { title: "A chain of 2,000 dependent calls", workload: "chain", size: 2000, rounds: 11 },
  fanout: {
    title: "A fan-out of 1,000 calls, 100 at once, 50 ms each",
    workload: "fanout",
    size: 1000,
    delayMs: 50,
    rounds: 5,
    weighs: true,
  },
  runs: {
    title: "3,000 runs of one call, 100 at once",
    workload: "runs",
    size: 3000,
    rounds: 5,
    without: /LangGraph|Mastra|Vercel/,
  },
  agent: {
    title: "One step of 50 tool turns",
    workload: "agent",
    size: 50,
    rounds: 9,
    without: /Mastra, lean/,
  },
  resume: {
    title: "Resuming that chain after `kill -9` at call 1,990",
    workload: "chain",
    size: 2000,
    stopAt: 1990,
    rounds: 5,
    without: /Vercel/,
  },
};

export const sections = {
  ...Object.fromEntries(
    Object.entries(WORKLOADS).map(([name, spec]) => [name, (model, only) => againstPeers(model, spec, only)]),
  ),
  long: longChains,
  sizes,
};

async function againstPeers(model, spec, only) {
  const isIn = (name) => !spec.without?.test(name) && (spec.workload === "cold" || !name.includes("bundled"));
  const names = Object.keys(CONTENDERS).filter((name) => name === "spexc" || (isIn(name) && only.test(name)));
  if (names.length > 1) {
    installPeers(names);
    await bundleLangGraph();
  }
  const figures = await compare(
    Object.fromEntries(names.map((name) => [name, () => runOnce(model, name, spec)])),
    spec.rounds,
  );
  const own = figures.spexc;
  const rows = Object.entries(figures).map(([name, { ms, peakMb, diskMb, runs }]) => [
    name,
    rounded(ms) + (runs === 1 ? "*" : ""),
    times(ms / own.ms),
    ...(spec.weighs ? [rounded(peakMb), times(peakMb / own.peakMb)] : [rounded(diskMb)]),
  ]);
  printTable(spec.title, ["", "ms", "Ratio", ...(spec.weighs ? ["Peak MB", "Ratio"] : ["MB on disk"])], rows);
}

async function runOnce({ state, env: connection }, name, { workload, size, delayMs = 0, stopAt, weighs }) {
  const folder = newFolder();
  const start = async (isResume, mayFail) => {
    const { args, env } = await CONTENDERS[name]({ workload, size, folder, isResume });
    const running = node([...(weighs ? ["--import", REPORT_PEAK] : []), ...args], {
      env: { ...connection, ...env },
      mayFail,
    });
    state.onStop = () => running.child.kill("SIGKILL");
    return await running;
  };
  if (stopAt) {
    Object.assign(state, { calls: 0, delayMs, stopAt });
    await start(false, true);
    await sleep(name.startsWith("Mastra") ? MASTRA_LEASE_MS : 0);
  }
  Object.assign(state, { calls: 0, delayMs, stopAt: Infinity });
  const { ms, stdout, stderr } = await start(stopAt !== undefined);

  const { result } = JSON.parse(stdout.trim().split("\n").at(-1));
  assert.deepEqual(
    result,
    [workload === "agent" ? 1 : size, LAST_REPLY[workload](size)],
    `${name} gave a wrong result`,
  );
  // A peer may repeat the call that it had not yet stored when it was killed.
  const repeated = state.calls - (workload === "agent" ? size + 1 : size - (stopAt ?? 0));
  assert.ok(
    repeated === 0 || (stopAt && repeated === 1 && name !== "spexc"),
    `${name} made ${state.calls} calls`,
  );
  const diskMb = bytesIn(folder) / 1e6;
  rmSync(folder, { recursive: true });
  return { ms, diskMb, peakMb: Number(/peak (\d+)/.exec(stderr)?.[1]) / 1024 };
}

async function longChains(model) {
  const lengths = [2000, 20_000];
  const chain = (size) => () => runOnce(model, "spexc", { workload: "chain", size, weighs: true });
  const figures = await compare(Object.fromEntries(lengths.map((size) => [size, chain(size)])), 3);
  const rows = lengths.map((size) => [
    rounded(size),
    (figures[size].ms / size).toFixed(2),
    rounded(figures[size].peakMb),
  ]);
  printTable("The cost of a step as a chain grows", ["Calls", "ms a call", "Peak MB"], rows);
}

async function sizes(model) {
  const allowed = (calls, text) => 1.3 * text + 300 * calls;
  const journals = [
    [
      "Journal of the chain",
      { workload: "chain", size: 2000 },
      allowed(2000, 2000 * (2 * REPLY_LENGTH + prompts.link("").length)),
    ],
    [
      "Journal of the fan-out",
      { workload: "fanout", size: 1000 },
      allowed(1000, 1000 * (REPLY_LENGTH + prompts.item(999).length)),
    ],
    ["Journal of the 50 tool turns", { workload: "agent", size: 50 }, allowed(101, 51 * REPLY_LENGTH)],
  ];
  const rows = [["A bundle with no tools", rounded(statSync(await bundleOf("cold")).size / 1000), 450]];
  for (const [what, spec, most] of journals)
    rows.push([what, rounded((await runOnce(model, "spexc", spec)).diskMb * 1000), rounded(most / 1000)]);
  printTable("Sizes", ["", "KB", "Target, at most"], rows);
}

export function installPeers(names) {
  assert.ok(
    Number.parseInt(process.versions.node, 10) >= 22 || !names.some((name) => /Mastra|Vercel/.test(name)),
    "Mastra and Vercel's ai need Node 22.13 or later. Add --peers LangGraph, or --peers none to time spexc alone.",
  );
  if (!existsSync(join(PEERS, "node_modules"))) execSync("npm ci", { cwd: PEERS, stdio: ["ignore", 2, 2] });
}

async function bundleLangGraph() {
  await build({
    entryPoints: [join(PEERS, "langgraph.mjs")],
    outfile: join(PEERS, "node_modules/langgraph-bundled.mjs"),
    external: ["better-sqlite3"],
    banner: {
      js: 'import { createRequire as makeRequire } from "node:module"; const require = makeRequire(import.meta.url);',
    },
    bundle: true,
    minify: true,
    format: "esm",
    platform: "node",
  });
}
