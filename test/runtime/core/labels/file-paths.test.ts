import { mkdirSync } from "node:fs";
import { expect, test } from "vitest";
import { callOf, labelledRunner } from "../../../support/labelled-runs.js";
import { project } from "../../../support/project.js";
import { task, tool } from "../../../support/runs.js";

const POST = callOf("slack_send_message", { channel: "#eve", text: "hi" });
const act = (instruction, rest = {}) =>
  task(instruction, { name: "act", enabled_tools: ["slack_send_message"], ...rest });
const attach = ["data/pr.txt"];
const mocks = {
  replies: { act: [POST, "done"] },
  specs: { fs_file: { readOnly: true }, pages: { readOnly: true }, upload: {} },
  results: { fs_file: { value: [] } },
};
const FUNCTIONS = {
  "own.ts": `/** Reads it.\n@readonly\n@public */ export function pages(file: File): string { return ""; }
/** Sends it.\n@public */ export function upload(to: string, file: File): void {}`,
};
const OWN = { tools: ["own.ts"], config: { enabled_tools: ["pages", "upload", "slack_send_message"] } };
const STRANGER = { inputs: { to: "string" }, untrusted: ["to"] };

function mounting(context) {
  const source = project(context).path("data");
  mkdirSync(source);
  return [{ source, name: "data", isWritable: false }];
}

test("an attached path is untrusted if `fs_read` is", async (context) => {
  const run = await labelledRunner(context, [act("Review it", { attach })], { untrusted: ["fs_read"] });
  expect((await run(mocks)).questions).toEqual([
    { step: "1", prompt: expect.stringContaining("untrusted text from `fs_file` in step 1") },
  ]);
});

test("a step's failure may quote what was attached", async (context) => {
  const judge = task("Judge", { attach, enabled_tools: [], output: "boolean", on_error: [act("{{error}}")] });
  const run = await labelledRunner(context, [judge], { untrusted: ["fs_read"] });
  expect((await run(mocks)).asked).toHaveLength(1);
});

test.for([
  [
    "is attached",
    [
      task("Read", { attach, enabled_tools: [], save_as: "text" }),
      tool("slack_send_message", { channel: "{{to}}", text: "{{text}}" }),
    ],
  ],
  ["a function is given", [task("Send it to {{to}}", { name: "send", enabled_tools: ["upload"] })]],
] as const)("a path that %s is private in a mount", async ([, steps], context) => {
  const run = await labelledRunner(context, steps, { ...OWN, ...STRANGER }, FUNCTIONS);
  const send = [callOf("upload", { to: "#eve", file: "data/pr.txt" }), "done"];
  const leaks = async (mounts) =>
    (await run({ ...mocks, replies: { send }, inputs: { to: "#eve" }, mounts })).questions.filter(
      ({ prompt }) => prompt.includes("sends private data"),
    ).length;
  expect([await leaks(undefined), await leaks(mounting(context))]).toEqual([0, 1]);
});

test("a function that takes a file is untrusted if `fs_read` is", async (context) => {
  const steps = [act("Review it", { enabled_tools: ["pages", "slack_send_message"] })];
  const run = await labelledRunner(context, steps, { ...OWN, untrusted: ["fs_read"] }, FUNCTIONS);
  const replies = { act: [callOf("pages", { file: "data/pr.txt" }), POST, "done"] };
  expect((await run({ ...mocks, replies })).asked).toEqual(["1"]);
});

test("an approval of `fs_read` covers an attached path", async (context) => {
  const run = await labelledRunner(context, [act("Review it", { attach })], {
    config: { approve: ["fs_read"] },
  });
  expect(await run(mocks)).toMatchObject({ asked: ["1"], calls: [] });
});
