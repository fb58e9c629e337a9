// What the first tool call adds to a run: node bench/first-tool-call.mjs
// It times whole runs of a bundle with one `shell_run` step on bubblewrap, in turn with runs of one that has no tool.

import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const RUNS = 21;
const STEPS = {
  plain: "set_variable: { name: word, value: hello }",
  shell: "tool: { name: shell_run, arguments: { text: echo hello } }",
};

const cwd = mkdtempSync(join(tmpdir(), "spexc-bench-"));
const node = (...args) => execFileSync(process.execPath, args, { cwd, stdio: "pipe" });
const median = (times) => Math.round(times.toSorted((left, right) => left - right)[RUNS >> 1]);
try {
  for (const [name, step] of Object.entries(STEPS))
    writeFileSync(join(cwd, `${name}.yaml`), `name: ${name}\ngoal: Be timed\nworkflow:\n  - ${step}\n`);
  node(fileURLToPath(new URL("../dist/compiler/spexc.js", import.meta.url)), "build", ".");
  const times = { plain: [], shell: [] };
  for (let run = 0; run < RUNS; run += 1)
    for (const name of Object.keys(STEPS)) {
      const start = performance.now();
      node(`generated/${name}.mjs`, "--sandbox", "bubblewrap");
      times[name].push(performance.now() - start);
    }
  const [plain, shell] = [median(times.plain), median(times.shell)];
  console.log(
    `no tool: ${plain} ms, shell_run: ${shell} ms, added: ${shell - plain} ms (medians of ${RUNS})`,
  );
} finally {
  rmSync(cwd, { recursive: true, force: true });
}
