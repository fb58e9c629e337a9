import { execFileSync, spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { lastText } from "../../support/model-server.js";
import { needs, ROOT } from "../../support/processes.js";
import { project } from "../../support/project.js";
import { standInEngine } from "../../support/stand-in-engine.js";
import { evaluation, jsonLines } from "./support.js";

const FOLDER = join(ROOT, "workflows/benchmarks");
const argsFor = (name, data = `${FOLDER}/samples/${name}.jsonl`) => [
  `${FOLDER}/${name}.yaml`,
  data,
  "--out",
  "out",
];

/** Answers by the first rule all of whose texts are in the conversation. The last of them is in its last message. */
const by = (rules) => (body) => {
  const whole = body.messages.map(({ content }) => content).join("\n");
  const rule = rules.find(
    (each) => lastText(body).includes(each.at(-2)) && each.slice(0, -2).every((text) => whole.includes(text)),
  );
  return typeof rule?.at(-1) === "object" ? JSON.stringify(rule.at(-1)) : (rule?.at(-1) ?? "Noted.");
};

const scoresIn = ({ report, stderr }) =>
  report.items?.map(({ id, trials: [{ score, message }] }) => [id, message ?? score]) ?? stderr;

test("SciBench runs the model's program, and allows 5%", async (context) => {
  needs(context, "bwrap");
  const { evaluate, requests } = await evaluation(
    context,
    {},
    by([
      ["Work out a method", { method: "Multiply", code: "print('worked', 6 * 7)" }],
      ["cart", "worked 42", { check: "", value: 9.4 }],
      ["10^{14}", "worked 42", { check: "", value: 5.3 }],
      ["answer: none", "worked 42", { check: "", value: -6 }],
    ]),
  );
  const ended = await evaluate(argsFor("scibench", `${FOLDER}/samples/scibench.json`));
  expect(scoresIn(ended)).toEqual([
    ["1", 1],
    ["2", 0],
    ["3", 1],
  ]);
  expect(JSON.stringify(requests)).not.toContain("5.00");
});

test.for([`${FOLDER}/samples/stemez.jsonl`, `${ROOT}/test/fixtures/eval/stemez.parquet`])(
  "StemEZ takes its own rows of %s",
  async (data, context) => {
    const { evaluate } = await evaluation(
      context,
      {},
      by([
        ["I. 3 A", { reason: "", agrees: true, letter: "I" }],
        ["J. 13", { reason: "", agrees: true, letter: "J" }],
      ]),
    );
    const ended = await evaluate(argsFor("stemez", data));
    expect([ended.report.rows, scoresIn(ended)]).toEqual([
      3,
      [
        ["1", 0],
        ["3", 1],
      ],
    ]);
  },
);

test.for([`${FOLDER}/samples/chembench.jsonl`, `${ROOT}/test/fixtures/eval/chembench.parquet`])(
  "ChemBench scores options and numbers in %s",
  async (data, context) => {
    const choosing = (letter) => ({ value: [{ letter, reason: "", is_right: true }] });
    const { evaluate, requests } = await evaluation(
      context,
      {},
      by([
        ["A. Neon", choosing("A")],
        ["A. 3\nB. 2\nC. 1", choosing("B")],
        ["work out the number", { working: "", value: 16 }],
      ]),
    );
    expect(scoresIn(await evaluate(argsFor("chembench", data)))).toEqual([
      ["1", 0],
      ["2", 1],
      ["3", 1],
    ]);
    expect(JSON.stringify(requests)).not.toMatch(/16\.04|target/);
  },
);

test("AIME is scored in all three modes", async (context) => {
  needs(context, "bwrap");
  const { evaluate } = await evaluation(
    context,
    {},
    by([
      ["<answer>", String.raw`<answer>\boxed{056}</answer>`],
      ["Work out a method", { method: "", code: "print(135)" }],
      ["reasoning alone", { solution: "", answer: 135 }],
      ["this work support", { reason: "", answer: 135 }],
    ]),
  );
  const { report } = await evaluate([...argsFor("aime"), "--mode", "all"]);
  expect(report.items.map(({ trials }) => trials.map(({ score }) => score))).toEqual([
    [0, 1, 1],
    [1, 0, 0],
  ]);
});

test("ELAIPBench gives no partial credit, and holds back the passage", async (context) => {
  const { evaluate, requests } = await evaluation(
    context,
    {},
    by([
      ["Do not answer yet", { value: [] }],
      ["right: one.", { reasoning: "", letters: ["B"] }],
      ["right: one or more.", { reasoning: "", letters: ["A"] }],
    ]),
  );
  expect(scoresIn(await evaluate(argsFor("elaipbench")))).toEqual([
    ["1", 1],
    ["2", 0],
  ]);
  expect(JSON.stringify(requests)).not.toContain("The evidence");
});

test("WritingBench is marked by each criterion, which the writer never sees", async (context) => {
  const { evaluate, requests, read } = await evaluation(
    context,
    {},
    by([
      ["Brevity", { reason: "Short", mark: 10 }],
      ["Rubric", { reason: "Fair", mark: 5 }],
      ["Do not write", { reader: "All", demands: [], outline: [] }],
      ["As its editor", { value: [] }],
      ["Write the piece", "Ride on."],
    ]),
  );
  expect(scoresIn(await evaluate(argsFor("writingbench")))).toEqual([
    ["1", 0.75],
    ["2", 0.5],
  ]);
  expect(requests.map(lastText).filter((text) => text.includes("criteria_description"))).toEqual(
    Array(4).fill(expect.stringMatching(/^Material/)),
  );
  expect(read("out/predictions/workflow-gpt-5.4-mini.jsonl")).toBe(
    jsonLines([1, 2].map((index) => ({ index, response: "Ride on." }))),
  );
});

describe("SWE-bench", () => {
  const instance = JSON.parse(readFileSync(`${FOLDER}/samples/swebench.jsonl`, "utf8"));
  const imageOf = (number) => `swebench/sweb.eval.x86_64.sample_1776_shapes-${number}:latest`;
  const MEND = "sed -i 's/width + height/2 * (width + height)/' shapes.py";
  const FIXES = [
    {
      name: "edit",
      arguments: {
        file_path: "repo/shapes.py",
        start_line: 6,
        end_line: 6,
        new_content: "    return 2 * (width + height)",
      },
    },
    // It mends the fault, and breaks a test that passed.
    `${MEND} && sed -i 's/width \\* height/0/' shapes.py`,
    // It rewrites the tests in place of the code.
    "printf 'def test_area(): pass\\ndef test_perimeter(): pass\\n' > test_shapes.py",
    "true",
  ];

  test("the grader reads unittest's report, which is Django's", (context) => {
    needs(context, "python3");
    const runner = `import unittest
class Shapes(unittest.TestCase):
    def test_quiet(self): "It has a description."
    def test_loud(self): print("noise", flush=True)
    def test_broken(self): self.fail()
    def test_skipped(self): self.skipTest("no")
unittest.main(argv=["", "-v"])`;
    const { dir } = project(context, { "tests/runtests.py": runner });
    const code = `import json, runpy; print(json.dumps(runpy.run_path("${FOLDER}/swebench.grade.py")["django"]([])[0]))`;
    const passed = Object.entries(
      JSON.parse(execFileSync("python3", ["-c", code], { cwd: dir, encoding: "utf8" })),
    );
    expect(passed.map(([name, isPassed]) => [name.split(" (")[0], isPassed])).toEqual([
      ["test_broken", false],
      ["test_loud", true],
      ["It has a description.", true],
    ]);
  });

  test("each instance is mended and tested in its own image, and the predictions are written", async (context) => {
    needs(context, "bwrap");
    needs(context, "pytest", spawnSync("/usr/bin/python3", ["-m", "pytest", "--version"]).status === 0);
    const rows = [1, 2, 3, 4, 5].map((n) => ({
      ...instance,
      instance_id: `sample__shapes-${n}`,
      problem_statement: `Issue ${n}`,
    }));
    const files = {
      "d.jsonl": jsonLines(rows),
      "testbed/shapes.py":
        "def area(width, height):\n    return width * height\n\n\ndef perimeter(width, height):\n    return width + height\n",
      "testbed/test_shapes.py": "import shapes\n\n\ndef test_area():\n    assert shapes.area(2, 3) == 6\n",
    };
    const { evaluate, path, read, requests } = await evaluation(context, files, (body) => {
      if (!lastText(body).startsWith("Mend the cause")) return "Done.";
      const fix = FIXES[/Issue (\d)/.exec(body.messages[1].content)[1] - 1];
      return {
        call:
          typeof fix === "string"
            ? { name: "shell_run", arguments: { text: `. /workspace/env.sh && ${fix}` } }
            : fix,
      };
    });
    const git = (...args) => execFileSync("git", args, { cwd: path("testbed"), stdio: "pipe" });
    git("init");
    const folders = { "/testbed": path("testbed") };
    const pull = [{ error: "no such image", errorDetail: { message: "no such image" } }];
    const engine = await standInEngine(context, {
      images: [1, 2, 3, 4].map(imageOf),
      folders,
      pull,
    });

    const all = await evaluate(argsFor("swebench", "d.jsonl"), engine.env);
    expect(all.trials, all.stderr).toMatchObject([
      { status: "scored", score: 1 },
      {
        status: "scored",
        score: 0,
        note: expect.stringContaining("did not pass: test_shapes.py::test_area\n"),
      },
      {
        status: "scored",
        score: 0,
        note: expect.stringContaining("did not pass: test_shapes.py::test_perimeter\n"),
      },
      { status: "scored", score: 0, note: expect.stringContaining("does not apply") },
      { status: "unfinished", score: 0, message: expect.stringContaining(imageOf(5)) },
    ]);
    expect(existsSync(path("out/predictions"))).toBe(false);
    expect(existsSync(path(`${all.trials[0].runDir}/scratch`))).toBe(false);
    expect(JSON.stringify(requests)).not.toMatch(/A hint|== 10/);

    const calls = requests.length;
    const four = await evaluate([...argsFor("swebench", "d.jsonl"), "--limit", "4"], engine.env);
    expect([four.code, requests.length]).toEqual([0, calls]);
    const predictions = read("out/predictions/workflow-gpt-5.4-mini.jsonl")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    expect(predictions[3]).toEqual({
      instance_id: "sample__shapes-4",
      model_name_or_path: "gpt-5.4-mini",
      model_patch: "",
    });
    execFileSync("git", ["apply", "-"], { cwd: path("testbed"), input: predictions[0].model_patch });
    expect(read("testbed/shapes.py")).toContain("2 * (width + height)");
  });
});
