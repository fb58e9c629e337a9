import { expect, test } from "vitest";
import { formatDiagnostics } from "../../../compiler/index.js";
import { chatbot, flow } from "../../runtime/hosts/chat/support.js";
import { needsLean, WITH_LEAN } from "../../support/lean.js";
import { checkFiles } from "../../support/memory.js";
import { project, workflow } from "../../support/project.js";

/** Ends a literal or a comment in each language that spexc writes, and drives a terminal. */
const TEXT =
  "a`b\"c'd\\e */ -/ » </script> $(id) \u001B[2J\u009B\u202E\u2028\n#exit\n::error::x ##[error] %0A\r\\";
const DRIVES_TERMINAL = /(?!\n)\p{Cc}/u;

const FILES = {
  "workflow.yaml": workflow(
    [
      { task: { name: TEXT, instruction: TEXT, output: { [TEXT]: "string" }, save_as: "r" } },
      { switch: { variable: "p", cases: { [TEXT]: [{ task: { instruction: "{{p}}" } }] } } },
    ],
    { name: TEXT, goal: TEXT, parameters: { p: TEXT } },
  ),
};
const AGENTS = { talk: flow([{ bot: TEXT }, "user", { bot: "${_user_input}" }], { description: TEXT }) };

test("a workflow's text reaches the model as it is, and never drives the terminal", async (context) => {
  const run = await project(context, FILES).run((_, index) =>
    index === 0 ? JSON.stringify({ [TEXT]: TEXT }) : TEXT,
  );
  expect(
    run.requests.map(({ messages }) => messages.at(-1).content.slice(0, TEXT.length)),
    run.stderr,
  ).toEqual([TEXT, TEXT]);
  expect(run.result).toBe(TEXT);
  expect(run.stderr).not.toMatch(DRIVES_TERMINAL);
  expect(run.stderr).not.toMatch(/^::/m);
});

test("a chatbot's text and its user's are said as they are", async (context) => {
  const message = TEXT.replace(/[\r\n\u2028]/g, "");
  const { said } = await (await chatbot(context, AGENTS)).talk(["Hi", message]);
  expect(said).toEqual([[TEXT], [message]]);
});

test("Lean reads that text as text", WITH_LEAN, async (context) => {
  needsLean(context);
  const { code, stdout, stderr } = await (await chatbot(context, AGENTS, FILES)).spexc(["verify", "."]);
  expect(code, stdout + stderr).toBe(0);
  expect(stdout + stderr).not.toMatch(DRIVES_TERMINAL);
});

test("no command lets a file or a run drive the terminal", async (context) => {
  const user = project(context, {
    ...FILES,
    "replies.yaml": JSON.stringify({ "*": TEXT }),
    "workflow.test.yaml": JSON.stringify({
      tests: [{ name: TEXT, replies: { "*": TEXT }, expect: { result: TEXT } }],
    }),
  });
  for (const command of [
    "run workflow.yaml --replies replies.yaml --run-dir run",
    "run workflow.yaml --help",
    "runs show run",
    "check --cost workflow.yaml",
    "graph workflow.yaml",
    "test",
  ]) {
    const { stdout, stderr, code } = await user.spexc(command.split(" "));
    expect.soft(code, stderr).toBeLessThan(2);
    expect.soft(stdout + stderr, command).not.toMatch(DRIVES_TERMINAL);
  }
});

test("a report quotes that text, and adds no annotation or link by it", () => {
  const { diagnostics } = checkFiles(workflow([{ task: { instruction: "Hi", [`${TEXT} [a](b) {0}`]: 1 } }]));
  const report = (format) => formatDiagnostics(diagnostics, format, { base: "/project" });
  expect(report("pretty")).not.toMatch(DRIVES_TERMINAL);
  expect(report("github")).not.toMatch(DRIVES_TERMINAL);
  expect(report("github").match(/^\s*::/gm)).toHaveLength(1);
  expect(report("github").replace(/^::[^\n]*/, "")).not.toContain("##[");
  expect(JSON.parse(report("sarif")).runs[0].results[0].message.text).toContain("\\[a\\](b) {{0}}");
});
