import { expect, test } from "vitest";
import { stringify } from "yaml";
import { fitArguments } from "../../../runtime/tools/custom/validate.js";
import { chatbot, flow } from "../../runtime/hosts/chat/support.js";
import { project, workflow } from "../../support/project.js";

const NESTED = "^(a+)+$";
const HARD = `${"a".repeat(60)}!`;
const TOO_SLOW = "took more than 2 s to match";

test.for([
  `matches({{text}}, '${NESTED}')`,
  "findAll({{text}} * 100, 'a*a*a*a*a*a*b')",
  `replaceAll({{text}}, '${"a?".repeat(50)}${"a".repeat(50)}b', '')`,
])("a slow pattern fails its step: %s", async (value, context) => {
  const steps = [{ set_variable: { name: "found", value } }, { return: "found" }];
  const user = project(context, { "workflow.yaml": workflow(steps, { inputs: { text: "string" } }) });
  const { code, stderr } = await user.node([await user.build(), "--param", `text=${HARD}`]);
  expect([code, stderr]).toEqual([1, expect.stringMatching(`the pattern /.+ ${TOO_SLOW}`)]);
  expect(stderr).toContain("set_variable found");
});

test("the same pattern works on a text that it is quick on", async (context) => {
  const steps = [
    { set_variable: { name: "found", value: `findAll('aaa', '${NESTED}')` } },
    { return: "found" },
  ];
  expect((await project(context, { "workflow.yaml": workflow(steps) }).run()).result).toEqual(["aaa"]);
});

test("a message cannot hold up a chatbot", async (context) => {
  const steps = ["user", { if: `re.match("${NESTED}", _user_input)`, then: [{ bot: "Yes" }] }];
  const { stdout, stderr } = await (await chatbot(context, { main: flow(steps) })).talk([HARD, HARD]);
  expect(stdout + stderr).toContain(TOO_SLOW);
});

test("a slow pattern fails its test, under `not` too, and the other tests run", async (context) => {
  const tests = [
    { name: "slow", replies: { "1": HARD }, expect: { result: { not: { matches: NESTED } } } },
    { name: "quick", replies: { "1": "é" }, expect: { result: { matches: "^\\p{L}$" } } },
  ];
  const user = project(context, {
    "ask.yaml": workflow([{ task: { instruction: "Hi" } }]),
    "ask.test.yaml": stringify({ tests }),
  });
  const { code, stdout, stderr } = await user.spexc(["test"]);
  expect(code).toBe(1);
  expect(stdout + stderr).toMatch(new RegExp(`${TOO_SLOW}[^]*ask.test.yaml:\\d+`));
  expect(stdout + stderr).toContain("1 test passed, 1 failed");
});

test("a model's argument cannot hold up the pattern of a tool's schema", () => {
  const schema = { type: "object", properties: { id: { type: "string", pattern: NESTED } } };
  expect(fitArguments(schema, { id: "aa" })).toEqual({ id: "aa" });
  expect(() => fitArguments(schema, { id: HARD })).toThrow(TOO_SLOW);
});
