import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { findLean } from "../../../toolchain/system/lean/find.js";
import { needsLean, WITH_LEAN } from "../../support/lean.js";
import { execute, ROOT, SPEXC } from "../../support/processes.js";
import { project, workflow } from "../../support/project.js";

const PAGE = readFileSync(join(ROOT, "docs/verification.md"), "utf8");
const CITATIONS = { "citations.yaml": readFileSync(join(ROOT, "workflows/citations.yaml"), "utf8") };
const PLAIN = { "workflow.yaml": workflow([{ task: { instruction: "Go" } }]) };

test("everything in workflows/ verifies, as the docs show", WITH_LEAN, async (context) => {
  needsLean(context);
  const { code, stdout, stderr } = await execute(process.execPath, [SPEXC, "verify", "workflows"]);
  expect(code, stdout + stderr).toBe(0);
  expect(stdout).toContain(/```console\n.*\n([^`]*`requires` holds)/.exec(PAGE)[1]);
});

test(
  "what is not proved is a diagnostic, and what is not claimed is no failure",
  WITH_LEAN,
  async (context) => {
    needsLean(context);
    const steps = (more) => [
      { task: { instruction: "List", save_as: "items" } },
      {
        for_each: { variable: "item", in: "items", steps: [{ task: { instruction: "{{item}}", ...more } }] },
      },
    ];
    const { spexc } = project(context, {
      "open.yaml": workflow(steps({}), { config: { enabled_tools: undefined } }),
      "owing.yaml": workflow(steps({ requires: "isValidUrl(item)" })),
    });
    const open = await spexc(["verify", "open.yaml"]);
    expect(open.code).toBe(0);
    expect(open.stdout).toMatch(
      /no claim +every run ends, but its model calls are unbounded, at open.yaml:\d+[^]*no claim +any tool/,
    );

    const owing = await spexc(["verify", "owing.yaml", "--format", "json", "--max-calls", "100"]);
    expect(owing.code).toBe(1);
    expect(JSON.parse(owing.stdout).diagnostics).toMatchObject([
      { code: "proof-failed", file: "owing.yaml", line: 9, message: expect.stringContaining("no bound") },
      { code: "proof-failed", file: "owing.yaml", line: 15, column: 23, endColumn: 39 },
    ]);
    expect(owing.stderr).toMatch(/not proved +what a step, module or tool `requires` holds/);
  },
);

test(
  "the docs' proof passes, and `sorry`, `native_decide` and an axiom do not",
  WITH_LEAN,
  async (context) => {
    needsLean(context);
    const { spexc } = project(context, {
      ...CITATIONS,
      "proofs.lean": /```lean\n([^]*?)```/.exec(PAGE)[1],
      "cheats.lean": [
        "theorem later : 1 = 2 := sorry",
        "theorem quick : 10 < 20 := by native_decide",
        "axiom wish : False",
        "private theorem wished : 1 = 2 := wish.elim",
        "theorem honest : 1 = 1 := rfl",
        "example : 1 = 2 := sorry",
        "example : 30 < 40 := by native_decide",
        "example (n : Nat) : n = n := rfl",
      ].join("\n"),
      "wrong.lean": "\ntheorem wrong : 1 = 2 := by decide",
    });
    const { code, stdout, stderr } = await spexc([
      "verify",
      "citations.yaml",
      "proofs.lean",
      "cheats.lean",
      "wrong.lean",
      "--format=json",
    ]);
    expect(code).toBe(1);
    expect(stderr).toMatch(
      /proofs.lean\n {2}proved +neverRunsAShell\ncheats.lean\n( {2}not proved.*\n){3} {2}proved +honest/,
    );
    expect(
      JSON.parse(stdout).diagnostics.map(
        ({ file, line, message }) => `${file}:${line}: ${message.split("\n")[0]}`,
      ),
    ).toMatchInlineSnapshot(`
      [
        "cheats.lean:1: \`later\` rests on \`sorry\`.",
        "cheats.lean:2: \`quick\` rests on \`native_decide\`.",
        "cheats.lean:3: \`wish\` rests on the axiom \`wish\`.",
        "cheats.lean:4: \`wished\` rests on the axiom \`wish\`.",
        "cheats.lean:6: This rests on \`sorry\`.",
        "cheats.lean:7: This rests on \`native_decide\`.",
        "wrong.lean:2: Tactic \`decide\` proved that the proposition",
      ]
    `);
  },
);

test(
  "a run of the citations workflow is accepted, but not as another program's",
  WITH_LEAN,
  async (context) => {
    needsLean(context);
    const { spexc } = project(context, {
      ...CITATIONS,
      ...PLAIN,
      "papers/tides.txt": "On Tides, 2020",
      "replies.yaml": `details: { title: On Tides, authors: [Anonymous], year: 2020 }\nentry: "@misc{tides, title={On Tides}}"`,
    });
    const flags = [
      "--param",
      "paper=tides.txt",
      "--workspace-dir",
      "papers",
      "--replies",
      "replies.yaml",
      "--run-dir",
      "run",
    ];
    expect(await spexc(["run", "citations.yaml", ...flags])).toMatchObject({ code: 0 });
    expect(await spexc(["verify", ".", "--run", "run"])).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("accepted    the run is an execution of citations.yaml"),
    });
    expect(await spexc(["verify", "workflow.yaml", "--run", "run"])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("a run of `citations`"),
    });
    expect(await spexc(["verify", ".", "--run", "papers"])).toMatchObject({
      code: 1,
      stderr: "error: there is no run in papers\n",
    });
  },
);

test("it works from the packed package, with Lean where elan puts it", WITH_LEAN, async (context) => {
  needsLean(context);
  const { dir, path, node } = project(context, PLAIN);
  const packed = await execute("npm", ["pack", "--silent", "--ignore-scripts", "--pack-destination", dir]);
  await execute("tar", ["-xf", packed.stdout.trim().split("\n").at(-1)], { cwd: dir });
  symlinkSync(join(ROOT, "node_modules"), path("node_modules"));
  mkdirSync(path("elan"));
  symlinkSync(dirname(findLean().lean), path("elan/bin"));
  const { code, stdout, stderr } = await node(
    ["package/dist/compiler/spexc.cjs", "verify", "workflow.yaml"],
    {
      env: { PATH: "", ELAN_HOME: path("elan") },
    },
  );
  expect(code, stderr).toBe(0);
  expect(stdout).toMatch(
    /proved +every run ends, after at most 1 model call\n {2}nothing to prove +no work is concurrent/,
  );
});

test("without Lean, build writes the file, and verify says how to get it", async (context) => {
  const { dir, spexc, read } = project(context, PLAIN);
  const env = { PATH: "", HOME: dir };
  expect(await spexc(["build", "workflow.yaml"], { env })).toMatchObject({ code: 0 });
  expect(read("generated/workflow.lean")).toContain("theorem endsWithin : program.EndsWithin [(1, [])]");
  expect(await spexc(["verify", "workflow.yaml"], { env })).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/elan.*conda-forge/),
  });
});
