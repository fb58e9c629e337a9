// Times `spexc verify` on workflows of 200 and 2,000 steps, or of the sizes given as arguments.
// Each is timed with no tools, and with untrusted text and guarded tools in every model step.
// The library is built first and is not timed. Each figure is the median of three runs of the whole command.

import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { stringify } from "yaml";

const SPEXC = fileURLToPath(new URL("../dist/compiler/spexc.cjs", import.meta.url));
const RUNS = 3;

/** Ten steps, with a contract, a typed reply, a branch, a loop and parallel work among them. */
function section(number) {
  const [draft, review, left, right, text] = ["draft", "review", "left", "right", "text"].map(
    (name) => name + number,
  );
  const earlier = `text${number - 1}`;
  const task = (instruction, saved, more) => ({ task: { instruction, save_as: saved, ...more } });
  return [
    task(`Go on from {{${earlier}}}`, draft, { requires: `isNonEmptyString(${earlier})` }),
    task(`Review {{${draft}}}`, review, { output: { verdict: "good | bad" } }),
    { if: { condition: `${review}.verdict == bad`, then: [task(`Mend {{${draft}}}`, draft)] } },
    { for_each: { variable: "topic", in: "topics", steps: [task(`Add {{topic}} to {{${draft}}}`, draft)] } },
    { parallel: [task(`Praise {{${draft}}}`, left), task(`Fault {{${draft}}}`, right)] },
    task(`Weigh {{${left}}} and {{${right}}}`, text, { ensures: `isNonEmptyString(${text})` }),
  ];
}

const GUARDED = {
  config: {
    enabled_tools: ["web_fetch_urls", "fs_read", "fs_write", "slack_send_message"],
    allow: [{ tool: "slack_send_message", when: "channel in topics" }],
    approve: ["web_fetch_urls"],
  },
  untrusted: ["text0"],
  private: ["topics"],
};

function verify(folder, steps, more = {}) {
  const workflow = {
    name: "bench",
    goal: "Be verified",
    config: { enabled_tools: [] },
    inputs: { text0: "string", topics: "string[]" },
    requires: "isNonEmptyString(text0)",
    ...more,
    workflow: Array.from({ length: steps / 10 }, (_, index) => section(index + 1)).flat(),
  };
  const path = join(folder, "bench.yaml");
  writeFileSync(path, stringify(workflow));
  const start = performance.now();
  const { status, stdout, stderr } = spawnSync(process.execPath, [SPEXC, "verify", path], {
    encoding: "utf8",
  });
  if (status !== 0 || (more === GUARDED && !/^ +proved +only with a guard/m.test(stdout)))
    throw new Error(stdout + stderr);
  return (performance.now() - start) / 1000;
}

const folder = mkdtempSync(join(tmpdir(), "spexc-bench-"));
try {
  verify(folder, 10);
  for (const steps of process.argv.length > 2 ? process.argv.slice(2).map(Number) : [200, 2000]) {
    const [plain, guarded] = [{}, GUARDED].map((more) => {
      const seconds = Array.from({ length: RUNS }, () => verify(folder, steps, more)).toSorted(
        (a, b) => a - b,
      );
      return seconds[(RUNS - 1) / 2].toFixed(1);
    });
    console.log(`${steps} steps: ${plain} s, and ${guarded} s with guarded tools`);
  }
} finally {
  rmSync(folder, { recursive: true, force: true });
}
