import { expect, test } from "vitest";
import { execute } from "../../support/processes.js";
import { project, workflow } from "../../support/project.js";
import { typeErrorsIn } from "../../support/tsc.js";

const plan = { tool: { name: "planOf", arguments: { id: "{{ticket.id}}" } } };
const SOUND = {
  "desk.yaml": workflow([{ call: { module: "modules/plan.yaml", parameters: { ticket: { id: "a" } } } }]),
  "other.yaml": workflow([{ return: "{{unset}}" }], { tools: ["other.ts"] }),
  "other.ts": "export function other() {}",
  "modules/plan.yaml": workflow([plan], {
    types: "types.yaml",
    tools: ["../lib/plans.ts"],
    inputs: { ticket: "Ticket" },
  }),
  "modules/types.yaml": "Ticket: { id: string }",
  "lib/plans.ts": 'export { planOf } from "./inner.js";',
  "lib/inner.ts": "export function planOf(id: string) { return id; }",
};
const CHATBOT = {
  "desk.yaml": "tools: [modules/plan.yaml]\nmain: {type: llm agent, prompt: Help., uses: [test]}",
};

// A hook is given only the files that a commit changes.
test.concurrent.for(
  [
    ["modules/types.yaml", "Ticket: { key: string }", "field-unknown"],
    ["modules/types.yaml", "Ticket: {", "yaml-syntax"],
    ["lib/plans.ts", "export function planFor(id: string) {}", "tool-unknown"],
    ["lib/inner.ts", "export function planOf(key: string) {}", "argument-unknown"],
  ].flatMap((change) => [
    ["workflow", ...change],
    ["chatbot", ...change],
  ]),
)(
  "a %s, and no other program, is checked when %s alone is named: %s",
  async ([kind, path, text, code], context) => {
    const files = { ...SOUND, ...(kind === "chatbot" && CHATBOT), [path]: text };
    const { dir, spexc } = project(context, files);
    await execute("git", ["init"], { cwd: dir });
    const { stdout } = await spexc(["check", path]);
    expect(stdout).toContain(`error[${code}]`);
    expect(stdout).not.toContain("other.yaml");
  },
);

test.concurrent.for([
  "{name: a, goal: b, workflow: [}",
  '{\n  "name": "a",\n  "goal": "b"\n  "workflow": []\n}',
  "  name: a\n  goal: b\n  workflow:\n\t- return: goal",
  "main: {type: flow agent, steps: [}",
  '{\n  "main": {\n    "type": "flow agent"\n    "steps": []\n  }\n}',
])("a program that does not parse is not ignored: %j", async (text, context) => {
  const { code, stdout } = await project(context, { "a.yaml": text }).spexc(["check"]);
  expect([code, stdout]).toEqual([1, expect.stringContaining("error[yaml-syntax]")]);
});

test("a workflow may be a module and a chatbot's function in one build", async (context) => {
  const folder = project(context, {
    "part.yaml": workflow([{ return: "goal" }], { name: "part" }),
    "whole.yaml": workflow([{ call: { module: "part.yaml" } }]),
    "bot.yaml": "tools: [part.yaml]\nmain: {type: flow agent, steps: [{call: part}, {bot: Done.}]}",
  });
  const { code, stdout } = await folder.spexc(["build"]);
  expect(code, stdout).toBe(0);
  expect(folder.read("generated/bot.ts")).toContain('"./part.entry.js"');
  expect(await typeErrorsIn(folder)).toBe("");
});
