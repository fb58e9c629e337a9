import { expect, test } from "vitest";
import { project, workflow } from "../../support/project.js";

const STEPS = [{ task: { instruction: "Hello" } }];
/** Only the tool loop says this. */
const TOOL_LOOP = "not run, because the step had ended";

test.for([
  ["no tools", false, {}],
  ["a built-in tool", true, { config: { enabled_tools: ["fs_read"] } }],
  ["a module as a tool", true, { submodules: [{ name: "helper", path: "helper.yaml" }] }],
  ["calls in code blocks", true, { config: { enable_inline_tool_calls: true } }],
] as const)("with %s, a bundle holds the tool loop: %s", async ([, holds, rest], context) => {
  const user = project(context, {
    "workflow.yaml": workflow(STEPS, rest),
    "helper.yaml": workflow(STEPS, { function: { name: "helper", description: "Helps" } }),
  });
  expect(user.read(await user.build()).includes(TOOL_LOOP)).toBe(holds);
});

test("a bundle with no tools is at most 450,000 bytes, all of them ASCII, which Node decodes fastest", async (context) => {
  const user = project(context, { "workflow.yaml": workflow(STEPS) });
  const bundle = user.read(await user.build());
  expect(Buffer.byteLength(bundle)).toBeLessThanOrEqual(450_000);
  expect(bundle.match(/\P{ASCII}/gu)).toBeNull();
});
