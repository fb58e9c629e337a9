// What overlapping independent steps saves when the model is slow, and what the first sandboxed command costs.

import assert from "node:assert/strict";
import { compare, newFolder, node, printTable, rounded, times } from "./measure.mjs";
import { bundleOf } from "./runtime.mjs";

const DELAY_MS = 500;
const WORKFLOWS = { reviews: { calls: 6, inARow: 3 }, map: { calls: 20, inARow: 1 } };

export const sections = { overlap, sandbox };

async function overlap(model) {
  const rows = [];
  for (const [name, { calls, inARow }] of Object.entries(WORKFLOWS)) {
    const results = new Set();
    const run = (flags) => async () => {
      const { ms, result } = await runBundle(model, name, flags, DELAY_MS);
      assert.equal(model.state.calls, calls, `${name} made ${model.state.calls} calls`);
      results.add(JSON.stringify(result));
      return { ms };
    };
    const { overlapped, inOrder } = await compare(
      { overlapped: run([]), inOrder: run(["--concurrency", "1"]) },
      5,
    );
    assert.equal(results.size, 1, `${name} gave different results`);
    const path = inARow * DELAY_MS;
    rows.push([
      name,
      rounded(inOrder.ms),
      rounded(overlapped.ms),
      times(inOrder.ms / overlapped.ms),
      rounded(path),
      `${Math.round((overlapped.ms / path - 1) * 100)}%`,
    ]);
  }
  printTable(
    `Overlap, at ${DELAY_MS} ms a call`,
    ["Workflow", "In order, ms", "Overlapped, ms", "Ratio", "Critical path, ms", "Over it"],
    rows,
  );
}

async function sandbox(model) {
  const run = (name) => async () => ({
    ms: (await runBundle(model, name, ["--sandbox", "bubblewrap"], 0)).ms,
  });
  const { cold, shell } = await compare({ cold: run("cold"), shell: run("shell") }, 15);
  printTable(
    "The first tool call, on bubblewrap",
    ["One call, ms", "With a shell command, ms", "Added, ms"],
    [[cold.ms, shell.ms, shell.ms - cold.ms].map(rounded)],
  );
}

async function runBundle({ state, env }, name, flags, delayMs) {
  Object.assign(state, { calls: 0, delayMs, stopAt: Infinity });
  const { ms, stdout } = await node([await bundleOf(name), "--json", "--run-dir", newFolder(), ...flags], {
    env,
  });
  return { ms, result: JSON.parse(stdout).result };
}
