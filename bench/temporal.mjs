// Long and wide runs on a Temporal dev server with two workers. It needs what .ci/install/temporal.sh installs.
// BENCH_SCALE=0.02 tries the section at a fiftieth of its sizes.

import assert from "node:assert/strict";
import { join } from "node:path";
import { SDK_ENV, startTemporal } from "../test/runtime/hosts/temporal/servers.mjs";
import { BENCH, bytesIn, newFolder, node, printTable, rounded, said, SPEXC } from "./measure.mjs";
import { replyTo } from "./model.mjs";
import { FAN_OUT_WIDTH, prompts } from "./peers/job.mjs";

const scaled = (size) => Math.ceil(size * Number(process.env.BENCH_SCALE ?? 1));

const toolLoop = (size) => ({
  file: "temporal/large-results.yaml",
  size,
  calls: size + 1,
  result: () => [1, replyTo(prompts.agent(size))],
});
const chain = (size) => ({
  file: "workflows/chain.yaml",
  size,
  calls: size,
  result: () => [size, Array.from({ length: size }).reduce((last) => replyTo(prompts.link(last)), "")],
});
const wide = (file, size) => ({
  file,
  size,
  calls: size,
  result: () => [size, replyTo(prompts.item(size - 1))],
});
const commands = (size) => ({ file: "temporal/commands.yaml", size, calls: 0, result: () => `${size}\n` });

const RUNS = {
  "Chain of N calls of 200 ms, an activity each": { ...chain(scaled(100)), delayMs: 200 },
  "Fan-out of N calls": wide("workflows/fanout.yaml", scaled(1000)),
  "Fan-out of N module calls, a child workflow each": wide("temporal/modules.yaml", scaled(1000)),
  "Fan-out of N module calls, a command each": commands(scaled(1000)),
  "Tool loop, N turns with 50 KB results": toolLoop(scaled(200)),
  "Chain of N calls": chain(scaled(20_000)),
};

async function startWorker(args, options) {
  const files = new Set(Object.values(RUNS).map(({ file }) => join(BENCH, file)));
  const worker = node([SPEXC, "worker", ...files, ...args], options);
  await Promise.race([worker, said(worker.child, /^Serving/m)]);
  return () => (worker.child.kill(), worker);
}

async function temporal(model) {
  const server = await startTemporal();
  const store = newFolder();
  const args = ["--temporal", server.address, "--store", store];
  // With this window the tool loop is never compacted, so its last request holds all 10 MB.
  const window = JSON.stringify({ "gpt-5.4-mini": { contextWindow: 10_000_000 } });
  const options = { env: { ...SDK_ENV, ...model.env, SPEXC_MODELS: window } };
  const stops = [];
  try {
    for (let count = 0; count < 2; count += 1) stops.push(await startWorker(args, options));
    const rows = [];
    for (const [title, { file, size, calls, result, delayMs = 0 }] of Object.entries(RUNS)) {
      Object.assign(model.state, { calls: 0, delayMs, stopAt: Infinity });
      const before = bytesIn(store);
      const flags = ["--json", "--param", `size=${size}`, "--concurrency", String(FAN_OUT_WIDTH)];
      const { ms, stdout } = await node([SPEXC, "run", join(BENCH, file), ...args, ...flags], options);
      assert.deepEqual(JSON.parse(stdout).result, result());
      assert.equal(model.state.calls, calls);
      const figures = [ms / 1000, ((calls || size) * 1000) / ms, (bytesIn(store) - before) / 1e6];
      rows.push([title.replace("N", size.toLocaleString("en")), ...figures.map(rounded)]);
      // The section takes minutes, and one that is cut short should leave what it has measured.
      console.error(rows.at(-1).join(" | "));
    }
    printTable("On Temporal", ["Run", "Seconds", "Calls a second", "Store, MB"], rows);
  } finally {
    model.state.delayMs = 0;
    await Promise.allSettled(stops.map((stop) => stop()));
    await server.stop();
  }
}

export const sections = { temporal };
