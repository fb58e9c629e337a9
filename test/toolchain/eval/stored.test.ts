import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../../support/processes.js";
import { project } from "../../support/project.js";

// spexc 0.1.0 wrote the folder, with two of its three items done in each mode. It is never to be written again.
function stored(context) {
  const user = project(context, join(ROOT, "test/fixtures/eval-format-1"));
  const edit = (old, replacement) => user.write("ask.yaml", user.read("ask.yaml").replace(old, replacement));
  const callsMade = async (...flags) => {
    const args = "eval ask.yaml d.jsonl --out evaluation --replies replies.yaml".split(" ");
    const { stderr } = await user.spexc([...args, ...flags]);
    return /This command made (\d+) model call/.exec(stderr)?.[1] ?? stderr;
  };
  return { user, edit, callsMade };
}

test("an evaluation of 0.1.0 continues with no call repeated, until its program is edited", async (context) => {
  const { user, edit, callsMade } = stored(context);
  expect(await callsMade("--mode", "all")).toBe("3");
  const { arms } = JSON.parse(user.read("evaluation/report.json"));
  expect(arms.map(({ usage }) => usage.calls)).toEqual([3, 3, 3]);
  expect(await callsMade("--mode", "all")).toBe("0");
  // The calls stay the same, as they do when only a function's code changes.
  edit("task: {", "task: { name: answer,");
  expect(await callsMade()).toBe("3");
});

test.for([
  ["its prompt", '"{{question}}"', '"Briefly: {{question}}"'],
  [
    "its result",
    /$/,
    '  - set_variable: { name: said, value: "It is {{prev_output}}." }\n  - return: said\n',
  ],
])("a run of 0.1.0 is not kept for a workflow that differs in %s", async ([, old, replacement], context) => {
  const { edit, callsMade } = stored(context);
  edit(old, replacement);
  expect(await callsMade()).toBe("3");
});
