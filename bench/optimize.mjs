// node bench/optimize.mjs [OPTIMIZER...] [--seeds 1,2,3] [--adapter json]: `spexc optimize` beside DSPy's optimizers.
// `python3` needs bench/peers/dspy/requirements.txt, and LLAMA_BASE_URL is the address of this server:
//   llama-server --model $SPEXC_TEST_GGUF --jinja --ctx-size 8192 --parallel 1 --slot-prompt-similarity 0 --seed 1
// Each result is kept in .spexc/bench, so the same command continues after a stop. Delete a result to measure it again,
// and the whole folder for another model.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { copyFileSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs, promisify } from "node:util";
import { BENCH, node, printTable, SPEXC } from "./measure.mjs";
import { startProxy } from "./optimize/proxy.mjs";
import { splitsOf, TASKS } from "./optimize/rows.mjs";

const KEPT = join(BENCH, "../.spexc/bench");
const OPTIMIZERS = {
  spexc,
  MIPROv2: dspy,
  BootstrapFewShotWithRandomSearch: dspy,
  BootstrapFewShot: dspy,
};

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { seeds: { type: "string", default: "1,2,3" }, adapter: { type: "string", default: "plain" } },
});
const chosen = positionals.length > 0 ? positionals : Object.keys(OPTIMIZERS);
for (const name of chosen)
  assert.ok(Object.hasOwn(OPTIMIZERS, name), `The optimizers are ${Object.keys(OPTIMIZERS).join(", ")}`);
assert.ok(process.env.LLAMA_BASE_URL, "Set LLAMA_BASE_URL to the address of a llama-server");

const proxy = await startProxy(process.env.LLAMA_BASE_URL, join(KEPT, "replies"));
const results = [];
try {
  for (const seed of values.seeds.split(",").map(Number))
    for (const task of Object.keys(TASKS))
      for (const optimizer of chosen)
        results.push(await resultOf({ task, optimizer, seed, adapter: values.adapter }));
} finally {
  proxy.close();
}
for (const task of Object.keys(TASKS)) printResults(task);

async function resultOf(trial) {
  const cwd = join(KEPT, Object.values(trial).join("-"));
  const file = join(cwd, "result.json");
  if (!existsSync(file)) {
    rmSync(cwd, { recursive: true, force: true });
    mkdirSync(cwd, { recursive: true });
    copyFileSync(join(BENCH, `optimize/${trial.task}.yaml`), join(cwd, "flow.yaml"));
    for (const { split, rows } of splitsOf(trial.task, trial.seed))
      writeFileSync(join(cwd, `${split}.jsonl`), rows.map((row) => `${JSON.stringify(row)}\n`).join(""));
    const result = JSON.stringify({ ...trial, ...(await OPTIMIZERS[trial.optimizer](trial, cwd)) });
    writeFileSync(file, result);
    console.error(result);
  }
  return JSON.parse(readFileSync(file, "utf8"));
}

async function dspy({ task, optimizer, seed, adapter }, cwd) {
  const script = join(BENCH, "peers/dspy/optimize.py");
  const python = (command, name) =>
    promisify(execFile)("python3", [script, command, proxy.address, task, name, seed, adapter], {
      cwd,
      maxBuffer: Infinity,
    });
  const score = async () => Number((await python("score", optimizer)).stdout);
  const prompt = await node([SPEXC, "prompt", "flow.yaml", "1", "--json"], { cwd });
  writeFileSync(join(cwd, "system.txt"), JSON.parse(prompt.stdout).messages[0].text);
  await python("search", "none");
  const before = await score();
  assert.ok(before > 0, "DSPy scores an error as 0, and no row was right");
  const spent = await proxy.spentOn(async () => {
    const { stdout, stderr } = await python("search", optimizer);
    writeFileSync(join(cwd, "search.log"), stdout + stderr);
  });
  return { before, after: await score(), ...spent };
}

/** Its score changes only if the verdict lets `--write` apply the finalist. */
async function spexc({ seed }, cwd) {
  const env = { LLAMA_BASE_URL: proxy.address };
  const command = (...args) =>
    node([SPEXC, ...args, "--concurrency", "1", "--json"], { cwd, env, mayFail: true });
  const score = async () => {
    // The search would reuse the replies in the default folder, and seem cheaper.
    const { stdout } = await command("eval", "flow.yaml", "test.jsonl", "--out", "scores");
    return 100 * JSON.parse(stdout).arms[0].score.mean;
  };
  const before = await score();
  let report;
  const spent = await proxy.spentOn(async () => {
    const splits = ["train.jsonl", "--validation", "validation.jsonl", "--test", "test.jsonl"];
    const { stdout, stderr } = await command("optimize", "flow.yaml", ...splits, "--seed", seed, "--write");
    writeFileSync(join(cwd, "search.log"), stderr);
    report = JSON.parse(stdout);
  });
  // Scoring on the test rows is counted for neither side.
  const { calls, inputTokens, outputTokens } = report.spend.heldOut;
  return {
    before,
    after: await score(),
    calls: spent.calls - calls,
    tokens: spent.tokens - inputTokens - outputTokens,
  };
}

function printResults(task) {
  const rows = chosen.map((optimizer) => {
    const seeds = results.filter((each) => each.task === task && each.optimizer === optimizer);
    const mean = (figure) => seeds.reduce((sum, each) => sum + figure(each), 0) / seeds.length;
    const each = (figure) => seeds.map((result) => Math.round(figure(result))).join(", ");
    return [
      optimizer,
      Math.round(mean(({ before }) => before)),
      each(({ after }) => after),
      mean(({ after, before }) => after - before).toFixed(1),
      each(({ calls }) => calls),
      Math.round(mean(({ tokens }) => tokens / 1000)),
    ];
  });
  printTable(task, ["Optimizer", "Before", "After", "Mean gain", "Calls", "Mean tokens, thousands"], rows);
}
