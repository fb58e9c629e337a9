import { execFileSync } from "node:child_process";
import { rmSync } from "node:fs";
import { expect, test } from "vitest";
import { dollarsFor, MODEL } from "../../../bench/bill/billing.mjs";
import { prose } from "../../../bench/bill/jobs.mjs";
import { billing } from "../../support/billed.js";
import { project, workflow } from "../../support/project.js";
import { task } from "../../support/runs.js";

const config = { model: MODEL };
const totalIn = (stdout) => Number(/Estimated cost of a run: \$([\d.]+)/.exec(stdout)[1]);

function commit(dir) {
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=a", "-c", "user.email=a@example.com", ...args], {
      cwd: dir,
      encoding: "utf8",
    });
  git("init", "-q");
  git("add", "-A");
  git("commit", "-qm", "First");
  return git;
}

test("--runs takes the unknowns from a recorded run, also after an edit", async (context) => {
  const ask = task("{{doc}}\n\nAnswer this question: {{q}}");
  const steps = [
    task("List the questions about {{topic}}", { output: "string[]", save_as: "questions" }),
    { for_each: { variable: "q", in: "questions", steps: [ask] } },
  ];
  const source = (all) => workflow(all, { config, inputs: { doc: "string", topic: "string" } });
  const folder = project(context, { "workflow.yaml": source(steps) });
  const value = Array.from({ length: 7 }, (_, index) => prose(index, 60));
  const server = await billing(context, (body) =>
    body.output_config ? JSON.stringify({ value }) : prose("a", 90),
  );
  const params = ["--param", `doc=${prose("doc", 6000)}`, "--param", "topic=tides"];
  expect((await folder.node([await folder.build(), ...params], { env: server.env })).code).toBe(0);
  const billed = server.calls.reduce((total, { usage }) => total + dollarsFor(usage), 0);

  const { stdout } = await folder.spexc(["check", "workflow.yaml", "--runs", ".spexc/runs"]);
  expect(stdout).toContain("len(questions) = 7");
  expect(stdout).not.toContain("Assumed");
  expect(Math.abs(totalIn(stdout) / billed - 1)).toBeLessThan(0.02);

  // A given value leaves the means of the runs alone.
  const whatIf = ["--assume", "tokens(doc)=16000"];
  const larger = await folder.spexc(["check", "workflow.yaml", "--runs", ".spexc/runs", ...whatIf]);
  const [, others] = /From the runs: tokens\(doc\) = 6,000; (.*)/.exec(stdout);
  expect(larger.stdout).toContain(`From the runs: ${others}\n`);

  // A new first step shifts the ids, and each question gains 1,000 tokens at $3 a million.
  commit(folder.dir);
  const longer = task(`{{doc}}\n\nAnswer this question: {{q}}\n${prose("rules", 1000)}`);
  folder.write(
    "workflow.yaml",
    source([
      { let: { a: "1" } },
      steps[0],
      { for_each: { variable: "q", in: "questions", steps: [longer] } },
    ]),
  );
  const changed = await folder.spexc([
    "check",
    "workflow.yaml",
    "--runs",
    ".spexc/runs",
    "--against",
    "HEAD",
  ]);
  expect(changed.stdout).toContain("| +$0.0210 (");
});

test("--against reports new, deleted and changed programs, and leaves the working tree alone", async (context) => {
  const one = (rest = {}) => workflow([task("a", rest)], { config });
  const folder = project(context, {
    "same.yaml": one(),
    "old/gone.yaml": one(),
    "mended.yaml": "name: m\ngoal: g\nworkflow:\n  - task: [",
    "prompted.yaml": workflow([{ task: { instruction: { file: "ask.md" } } }], { config }),
    "ask.md": "Hello",
    "bot.yaml": "main:\n  type: flow agent\n  steps:\n    - bot: Hello\n",
    "caller.yaml": workflow([{ call: { module: "part.yaml" } }], { config }),
    "part.yaml": one(),
  });
  const git = commit(folder.dir);
  rmSync(folder.path("old"), { recursive: true });
  folder.write("mended.yaml", one());
  folder.write("ask.md", `Hello${prose("more", 500)}`);
  folder.write("part.yaml", workflow([task("a"), task("a")]));
  folder.write("new.yaml", one({ name: "<img src=x> | @team `a`\n# b", model: "house-model" }));
  const status = git("status", "--porcelain");

  const { stdout, code } = await folder.spexc(["check", "--cost", "--against", "HEAD"]);
  expect(code).toBe(0);
  const rows = stdout.split("\n\n")[1].split("\n").slice(2);
  expect(rows).toEqual([
    expect.stringMatching(/^\| `caller.yaml` \| .* \(\+100%\) \| `1` → `2` \|$/),
    expect.stringMatching(/^\| `mended.yaml` \| unknown \(has errors\) \| \$\S+ \| unknown \|/),
    "| `new.yaml` (new) | - | unknown | unknown | - → `1` |",
    expect.stringMatching(/^\| `old\/gone.yaml` \(deleted\) \| \$(\S+) \| - \| -\$\1 \|/),
    expect.stringMatching(/^\| `prompted.yaml` \| .* \| \+\$0.0015 \(/),
  ]);
  expect(stdout).toContain("No change in 1 other workflow.");
  expect(stdout).toContain("Chatbots are not estimated.");
  expect(stdout).toContain("| `` <img src=x> \\| @team `a` # b `` |");
  expect(git("status", "--porcelain")).toBe(status);

  const others = await Promise.all(
    [
      "old --against HEAD",
      "--against nowhere",
      "same.yaml --assume len(x)=3",
      "same.yaml --assume reply(1)=many",
      "bot.yaml --cost",
    ].map((args) => folder.spexc(["check", ...args.split(" ")])),
  );
  expect(others.map((each) => each.code)).toEqual([0, 2, 2, 2, 0]);
  expect(others[4].stdout).toContain("Chatbots are not estimated.");
  expect(others[0].stdout).toContain("`old/gone.yaml` (deleted)");
  expect(others[1].stderr).toContain("git has no revision nowhere");
});
