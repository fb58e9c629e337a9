import { expect, test } from "vitest";
import { stringify } from "yaml";
import { textOf } from "../../../compiler/1-parse/source.js";
import { completionsAt, hoverAt, renameAt } from "../../../toolchain/ide/index.js";
import { workflow } from "../../support/project.js";
import { task, tool } from "../../support/runs.js";
import { editing } from "../../toolchain/ide/support.js";

function problemsIn(text) {
  const { workspace, place } = editing(text);
  const { diagnostics } = workspace.view(place.path).checked;
  return diagnostics
    .filter(({ severity }) => severity !== "note")
    .map(({ code, span }) => `${code} ${textOf(span)}`);
}

const inputs = { files: "string[]", name: "string" };
const GO = task("{{files}} {{name}}");
const allowing = (when, tool = "fs_write") => ({ allow: [{ tool, when }] });

test.for([
  [allowing("path in files and (append == None or not append)"), [GO], []],
  [allowing("path in files", "fs_writ"), [GO], ["tool-unknown fs_writ"]],
  [allowing("target in files"), [GO], ["variable-undefined target"]],
  [allowing("path in name"), [GO], ["type-mismatch name"]],
  [allowing("any(word in content for word in files)"), [GO], []],
  [allowing("path > 3"), [GO], ["type-mismatch path"]],
  [allowing("'a' == 'b'"), [GO], ["condition-constant 'a' == 'b'"]],
  [allowing("content == name"), [{ let: { content: "1" } }, GO], ["name-ambiguous content"]],
  [allowing("path == later"), [GO, { let: { later: "name" } }], ["variable-unset later"]],
  [allowing("path == later"), [task("{{files}}", { enabled_tools: [] }), { let: { later: "name" } }, GO], []],
  [
    { ...allowing("urls in files", "web_fetch_urls"), enabled_tools: ["web_fetch_urls"] },
    [GO],
    ["type-mismatch urls"],
  ],
  [
    { ...allowing("path in files"), enabled_tools: ["fs_write", "shell_run"] },
    [GO],
    ["tool-refused fs_write"],
  ],
  [{ bind: { fs_write: { append: "{{files}}" } } }, [GO], ["type-mismatch files"]],
  [{ bind: { fs_write: { pth: "a" } } }, [GO], ["argument-unknown pth"]],
  [{ bind: { fs_write: { path: "a" } } }, [GO, tool("fs_write", { content: "" })], []],
  [
    { bind: { fs_write: { path: "a" } } },
    [GO, tool("fs_write", { path: "b", content: "" })],
    ["key-ineffective path"],
  ],
] as const)("a workflow with %j", ([config, steps, expected]) => {
  expect(problemsIn(workflow(steps, { inputs, config: { enabled_tools: ["fs_write"], ...config } }))).toEqual(
    expected,
  );
});

test.for([
  [allowing("path in main.files and path != name"), []],
  [allowing("path in files"), ["name-ambiguous files"]],
  [allowing("path in main.fils"), ["arg-unknown main.fils"]],
  [allowing("path > 3"), ["type-mismatch path"]],
  [allowing("path == name", "fs_writ"), ["callee-unknown fs_writ"]],
  [{ bind: { fs_write: { content: "{{nam}}" } } }, ['arg-unknown "{{nam}}"']],
] as const)("a chatbot with %j", ([rules, expected]) => {
  const flow = (args, steps) => ({ type: "flow agent", args, steps });
  const agents = {
    main: flow(["files", "name"], ["user", { call: "other" }]),
    other: flow(["files"], ["user"]),
  };
  expect(problemsIn(stringify({ ...rules, ...agents }))).toEqual(expected);
});

test("an editor completes, explains and renames what a rule reads", () => {
  const text = (rule) =>
    `name: a\ngoal: b\ninputs: { files: "string[]" }\nconfig:\n  ${rule}\nworkflow:\n  - task: { instruction: Go, enabled_tools: [fs_write] }\n`;
  const offered = (rule) => {
    const { workspace, place } = editing(text(rule));
    return completionsAt(workspace, place)?.items.map(({ label }) => label);
  };
  expect(offered("allow: [{ tool: ‸ }]")).toContain("fs_write");
  expect(offered("allow: [{ tool: fs_write, when: ‸ }]")).toEqual(expect.arrayContaining(["path", "files"]));
  expect(offered("bind:\n    fs_write:\n      ‸")).toContain("content");

  const hovered = editing(text("allow: [{ tool: fs_write, when: pa‸th in files }]"));
  expect(hoverAt(hovered.workspace, hovered.place)?.code).toBe("path: string");
  const { workspace, place, after } = editing(text("allow: [{ tool: fs_write, when: path in fi‸les }]"));
  expect(after(renameAt(workspace, place, "names"))["main.yaml"].match(/names|files/g)).toEqual([
    "names",
    "names",
  ]);
  expect(renameAt(workspace, place, "path")).toHaveProperty("refusal");
});
