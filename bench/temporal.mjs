// `spexc run` beside `spexc run --temporal`, on a dev server with two workers. It needs what .ci/install/temporal.sh
// installs. BENCH_SCALE=0.02 tries the section at a fiftieth of its sizes, and BENCH_ROWS=Chain only the rows whose
// names match.

import assert from "node:assert/strict";
import { join } from "node:path";
import { SDK_ENV, startTemporal } from "../test/runtime/hosts/temporal/servers.mjs";
import { BENCH, compare, newFolder, node, printTable, said, SPEXC, times } from "./measure.mjs";
import { replyTo } from "./model.mjs";
import { FAN_OUT_WIDTH, prompts } from "./peers/job.mjs";

const SCALE = Number(process.env.BENCH_SCALE ?? 1);
const ROWS = new RegExp(process.env.BENCH_ROWS ?? "");
const scaled = (size) => Math.ceil(size * SCALE);

const chain = (size) => ({
  file: "workflows/chain.yaml",
  size,
  last: Array.from({ length: size }).reduce((last) => replyTo(prompts.link(last)), ""),
});
const wide = (file, size) => ({ file, size, last: replyTo(prompts.item(size - 1)) });

const RUNS = {
  "N call": chain(1),
  "Chain of N calls": chain(scaled(2000)),
  "Chain of N calls of 200 ms": { ...chain(scaled(50)), delayMs: 200 },
  "Fan-out of N calls of 50 ms": { ...wide("workflows/fanout.yaml", scaled(1000)), delayMs: 50 },
  "Fan-out of N calls": wide("workflows/fanout.yaml", scaled(10_000)),
  "Fan-out of N isolated calls": wide("temporal/modules.yaml", scaled(200)),
};

async function startWorker(args, options) {
  const files = new Set(Object.values(RUNS).map(({ file }) => join(BENCH, file)));
  const worker = node([SPEXC, "worker", ...files, ...args], options);
  await Promise.race([worker, said(worker.child, /Serving/)]);
  return () => (worker.child.kill(), worker);
}

async function temporal(model) {
  const server = await startTemporal();
  const onTemporal = ["--temporal", server.address, "--store", newFolder()];
  const options = { env: { ...SDK_ENV, ...model.env } };
  const stops = [];
  try {
    for (let count = 0; count < 2; count += 1) stops.push(await startWorker(onTemporal, options));
    const rows = [];
    for (const [title, { file, size, last, delayMs = 0 }] of Object.entries(RUNS)) {
      const name = title.replace("N", size.toLocaleString("en"));
      if (!ROWS.test(name)) continue;
      const flags = ["--json", "--param", `size=${size}`, "--concurrency", String(FAN_OUT_WIDTH)];
      const runWith = (args) => async () => {
        Object.assign(model.state, { calls: 0, delayMs, stopAt: Infinity });
        const { ms, stdout } = await node([SPEXC, "run", join(BENCH, file), ...args, ...flags], options);
        assert.deepEqual([JSON.parse(stdout).result, model.state.calls], [[size, last], size]);
        return { seconds: ms / 1000 };
      };
      const figures = await compare({ local: runWith([]), remote: runWith(onTemporal) }, SCALE < 1 ? 1 : 5);
      const [local, remote] = [figures.local.seconds, figures.remote.seconds];
      rows.push([name, local.toFixed(2), remote.toFixed(2), times(remote / local)]);
    }
    printTable("On Temporal", ["Run", "Local, s", "On Temporal, s", "Ratio"], rows);
  } finally {
    model.state.delayMs = 0;
    await Promise.allSettled(stops.map((stop) => stop()));
    await server.stop();
  }
}

export const sections = { temporal };
