import { expect, test } from "vitest";
import { checkFiles } from "../../support/memory.js";
import { workflow } from "../../support/project.js";
import { fanOut, task, tool } from "../../support/runs.js";

const config = { enabled_tools: ["fs_read", "fs_write"] };
const call = (isolated = true) => ({ call: { module: "child.yaml", isolated } });
const write = (path) => tool("fs_write", { path, content: "text" });
const read = tool("fs_read", { path: "./a.txt" });
const codesOf = (steps, inner) =>
  checkFiles({
    "workflow.yaml": workflow(steps, { config }),
    "child.yaml": workflow(inner, { name: "child", config }),
  })
    .found.map(({ code }) => code)
    .filter((code) => code.includes("isolat"));

test.for([
  ["only the child writes it", [call(), read], ["file-isolated"]],
  ["the call is a plain one", [call(false), read], []],
  ["the parent writes it too", [write("a.txt"), call(), read], []],
  ["a model of the parent may write it", [task("Write"), call(), read], []],
  ["the parent writes another", [write("b.txt"), call(), read], ["file-isolated"]],
])("a parent reads a path, and %s", ([, steps, codes]) => {
  expect(codesOf(steps, [write("a.txt")])).toEqual(codes);
});

test("a loop with `failures` goes around a child, and not inside it", () => {
  const loop = (step) => fanOut([1, 2], [step], { failures: "bad" });
  expect(codesOf([loop(call())], [task("Work")])).toEqual([]);
  expect(codesOf([call()], [loop(task("Work"))])).toEqual(["isolation-unsupported"]);
});
