import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../../support/processes.js";
import { project, workflow } from "../../support/project.js";
import { runner, task } from "../../support/runs.js";
import { chatbot, flow } from "../hosts/chat/support.js";

const tool = (name, given, rest = {}) => ({ tool: { name, arguments: given, save_as: "r", ...rest } });
const shell = (text, rest?) => tool("shell_run", { text }, rest);
const set = (name, value) => ({ set_variable: { name, value } });

async function run(context, steps, files = {}) {
  const user = project(context, { "workflow.yaml": workflow(steps), ...files });
  const { stdout, stderr } = await user.spexc(["run", "workflow.yaml", "--json", "--sandbox", "none"]);
  return { ...JSON.parse(stdout || "{}"), stderr };
}

test("a step gets the whole output of a command, a script, a search and a file", async (context) => {
  const lines = (name, text) => set(name, `len({{r.${text}}}.splitlines())`);
  const { result, stderr } = await run(context, [
    shell("seq 20000 | tee n.txt"),
    lines("a", "output"),
    tool("execute_python_code", { code: "print('line\\n' * 20000, end='')" }),
    lines("b", "stdout"),
    tool("search_dir", { directory: ".", query: ".", regex: true }),
    lines("c", "result"),
    tool("search_file", { file_path: "n.txt", query: ".", regex: true }),
    lines("d", "result"),
    tool("view_file", { file_path: "n.txt" }),
    lines("e", "result"),
    tool("extract_text_from_file", { file_path: "n.txt" }),
    lines("f", "summary"),
    { return: ["{{a}}", "{{b}}", "{{c}}", "{{d}}", "{{e}}", "{{f}}"] },
  ]);
  expect(result, stderr).toEqual([20_000, 20_000, 20_000, 20_000, 20_001, 20_000]);
});

test("output past the limit fails the step", async (context) => {
  const { status, message } = await run(context, [shell("yes | head -c 8000001")]);
  expect([status, message]).toEqual([
    "failed",
    expect.stringContaining("printed more than 8000000 characters"),
  ]);
});

test("`retry` asks before it repeats a command whose output was past the limit", async (context) => {
  const { status, questions } = await run(context, [shell("yes | head -c 8000001", { retry: 1 })]);
  expect([status, questions]).toMatchObject(["paused", [{ about: "doubt" }]]);
});

test("a replay does not give a step the output that was shortened for a model", async (context) => {
  const config = { enabled_tools: ["view_file"] };
  const given = { file_path: "n.txt" };
  const write = tool("fs_write", { path: "n.txt", content: "line\n".repeat(80) });
  const run = await runner(context, [write, task("look")], { config });
  run.model.answer = (_, index) => [{ call: { name: "view_file", arguments: given } }, "seen"][index];
  await run.start();
  await run.edit([write, tool("view_file", given), { return: "r.result" }]);
  expect((await run.replay()).result).toContain("Lines 1 to 80 of 80");
});

const FAILING = shell("echo no such table >&2; exit 3");

test.for([
  ["nothing is read", [FAILING, { return: "Saved it" }]],
  ["only the output is read", [FAILING, { return: "r.output" }]],
  ["the whole result is returned", [FAILING, { return: "r" }]],
  ["the code of a later command is read", [FAILING, shell("true"), { return: "r.returncode" }]],
  [
    "it is Python",
    [tool("execute_python_code", { code: "import sys\nprint('no such table')\nsys.exit(3)" })],
  ],
] as const)("a non-zero exit fails the step if %s", async ([, steps], context) => {
  const { status, message } = await run(context, steps);
  expect([status, message]).toEqual(["failed", expect.stringMatching(/exited with code 3:\nno such table/)]);
});

test.for([
  ["by its name", [FAILING, { return: "r.returncode" }]],
  ["from prev_output", [FAILING, set("code", "{{prev_output}}['returncode']"), { return: "code" }]],
  [
    "from a collected list",
    [
      { for_each: { variable: "n", in: [1, 2], collect: "all", steps: [shell("exit {{n}}")] } },
      set("code", "sum([each['returncode'] for each in {{all}}])"),
      { return: "code" },
    ],
  ],
  ["in the caller", [{ call: { module: "m.yaml", save_as: "ran" } }, { return: "ran.returncode" }]],
] as const)("the step continues if the program reads the code %s", async ([, steps], context) => {
  const { result, stderr } = await run(context, steps, {
    "m.yaml": workflow([FAILING, { return: "r" }], { name: "m" }),
  });
  expect(result, stderr).toBe(3);
});

test("`on_error` handles a non-zero exit", async (context) => {
  const { result } = await run(context, [shell("exit 3", { on_error: [{ return: "error" }] })]);
  expect(result).toContain("exited with code 3");
});

test("a failure of one item fails the step, unless the program reads the items' errors", async (context) => {
  const steps = [
    shell("echo text > a.txt"),
    tool("extract_text_from_files", { file_paths: ["a.txt", "gone.txt"] }),
  ];
  expect(await run(context, [...steps, { return: "r.results" }])).toMatchObject({
    status: "failed",
    message: expect.stringContaining("gone.txt"),
  });
  const failed = set("n", "[each['file_path'] for each in {{r.results}} if 'error' in each]");
  expect((await run(context, [...steps, failed, { return: "n" }])).result).toEqual(["gone.txt"]);
});

test("a chatbot's `call` gets the whole output, and fails on an exit code that nothing reads", async (context) => {
  const steps = (text, reply) => [
    "user",
    { call: "shell_run", args: { text } },
    { if: "shell_run.error", then: [{ bot: "Failed" }], else: [{ bot: reply }] },
  ];
  const said = async (...given) =>
    (
      await (
        await chatbot(context, { main: flow(steps(...given)) })
      ).talk(["Go"], undefined, { args: ["--sandbox", "none"] })
    ).said.flat();
  expect((await said("seq 5000", "${shell_run.output}"))[0].trim().split("\n")).toHaveLength(5000);
  expect(await said("exit 3", "Done")).toEqual(["Failed"]);
  expect(await said("exit 3", "Code ${shell_run.returncode}")).toEqual(["Code 3"]);
});

test.for([
  ["run-unquoted-command", "Two words"],
  ["run-list-in-text", "Flags: {'urgent': True, 'owner': None}"],
])(
  "a run of spexc 0.1.0 repeats no call whose values are now written differently: %s",
  async ([fixture, notes], context) => {
    const user = project(context, join(ROOT, "test/fixtures", fixture));
    const { stdout, stderr } = await user.spexc([
      "run",
      "workflow.yaml",
      "--resume",
      "--run-dir",
      "run",
      "--answer",
      "yes",
      "--sandbox",
      "none",
    ]);
    expect(stdout.trim(), stderr).toBe(notes);
  },
);
