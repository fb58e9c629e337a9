// A server that holds 100,000 sleeping runs: its memory, its time to restart, and how late its timers are.

import { hash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { BENCH, compare, newFolder, node, printTable, rounded, said, SPEXC } from "./measure.mjs";
import { startModel } from "./model.mjs";

const SLEEPING = 100_000 * Number(process.env.BENCH_SCALE ?? 1);
const [SECOND, HOUR, MONTH] = [1000, 3_600_000, 30 * 24 * 3_600_000];
/** Twenty of these fall due each second. */
const WAKING = 100;

export const sections = { sleeping };

async function sleeping() {
  const delays = [];
  const model = await startModel(async ({ messages }) => {
    delays.push(Date.now() - Date.parse(messages.at(-1).content));
    return { role: "assistant", content: "Awake." };
  });
  const options = { cwd: newFolder(), env: model.env };
  try {
    const due = Date.now() + MONTH;
    const { id } = await withServer(options, ({ startRun }) => startRun(due));
    copyRun(join(options.cwd, ".spexc/server/runs"), id, due);
    // The first start after the copying reads each record, to write the summaries that a server would have kept.
    await withServer(options, async () => {});
    const { restart } = await compare({ restart: () => withServer(options, async ({ ms }) => ({ ms })) }, 5);
    const peakMb = await withServer(options, async ({ startRun, pid }) => {
      const first = Date.now() + 5 * SECOND;
      for (let index = 0; index < WAKING; index += 1) await startRun(first + 50 * index);
      while (delays.length < WAKING) await sleep(100);
      return Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))[1]) / 1024;
    });
    delays.sort((a, b) => a - b);
    printTable(
      `A server with ${rounded(SLEEPING)} sleeping runs`,
      ["Restart, ms", "Peak MB", "A timer's median delay, ms", "The longest"],
      [[restart.ms, peakMb, delays[WAKING / 2], delays.at(-1)].map(rounded)],
    );
  } finally {
    model.close();
  }
}

async function withServer(options, use) {
  const started = performance.now();
  const serving = node([SPEXC, "serve", join(BENCH, "workflows/reminder.yaml"), "--port", "0"], options);
  try {
    const [url] = await Promise.race([said(serving.child, /http:\/\/[\d.:]+/), serving]);
    const startRun = async (due) => {
      const body = JSON.stringify({ inputs: { due: new Date(due).toISOString() } });
      return await (
        await fetch(`${url}/v1/workflows/reminder/runs?wait=60`, { method: "POST", body })
      ).json();
    };
    return await use({ startRun, ms: performance.now() - started, pid: serving.child.pid });
  } finally {
    serving.child.kill();
    await serving;
  }
}

/** Copies a paused run, with its timer, which is far quicker than to start each. */
function copyRun(runs, id, due) {
  const files = readdirSync(join(runs, id)).map((name) => [name, readFileSync(join(runs, id, name), "utf8")]);
  for (let index = 1; index < SLEEPING; index += 1) {
    const copy = hash("sha256", String(index)).slice(0, id.length);
    // The journal's lines have checksums, so it keeps the first run's id.
    for (const [name, text] of files)
      write(join(runs, copy, name), name.endsWith(".jsonl") ? text : text.replaceAll(id, copy));
    const levels = [HOUR, SECOND, 1].map((length) => Math.floor((due + 10 * index) / length));
    write(join(runs, ".timers", `${levels.join("/")}-${hash("sha256", copy).slice(0, 32)}`), `"${copy}"`);
  }
}

function write(path, text) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}
