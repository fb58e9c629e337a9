import { expect, test } from "vitest";
import { needs } from "./support/processes.js";
import { project, workflow } from "./support/project.js";

const tool = (name, given, save_as?) => ({ tool: { name, arguments: given, save_as } });

test("a file that a tool writes is there for the shell", async (context) => {
  needs(context, "bwrap");
  const steps = [
    tool("fs_write", { path: "a/b.txt", content: "hello" }),
    tool("shell_run", { text: "cat /workspace/a/b.txt; pwd; exit 3" }, "ran"),
    { return: "ran" },
  ];
  const { result, stderr } = await project(context, {
    "workflow.yaml": workflow(steps, { config: { enabled_tools: undefined } }),
  }).run();
  expect(result, stderr).toEqual({
    output: "hello/workspace\n",
    returncode: 3,
    error: "the command exited with code 3",
  });
});
