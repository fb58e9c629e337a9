import { expect, test } from "vitest";
import { project, workflow } from "../../../support/project.js";

const TEMPLATE = '{"ok": {{flag}}, "gap": {{gap}}, "all": {{flags}}, "note": "is {{flag}}"}';
const WRITTEN = '{"ok": true, "gap": null, "all": [true], "note": "is True"}';
const tool = (name, given) => ({ tool: { name, arguments: given } });

test("a boolean and None are JSON where they stand for a value in JSON, except in a prompt", async (context) => {
  const steps = [
    tool("fs_write", { path: "file", content: TEMPLATE }),
    tool("shell_run", { text: `echo '${TEMPLATE}' > word\ncat > heredoc <<EOF\n${TEMPLATE}\nEOF` }),
    tool("fs_write", { path: "python", content: 'settings = {"ok": {{flag}}}' }),
    { task: { instruction: '{"ok": {{flag}}}' } },
  ];
  const user = project(context, {
    "workflow.yaml": workflow(steps, { parameters: { flag: true, gap: null, flags: [true] } }),
  });
  const args = ["--run-dir", "run", "--sandbox", "none"];
  const { code, stderr, requests } = await user.run(() => "Done.", { args });
  expect(code, stderr).toBe(0);
  const written = ["file", "word", "heredoc", "python"].map((name) =>
    user.read(`run/workspace/${name}`).trim(),
  );
  expect(written).toEqual([WRITTEN, WRITTEN, WRITTEN, 'settings = {"ok": True}']);
  expect(requests[0].messages.at(-1).content).toContain('{"ok": True}');
});

test("text that both a prompt and data read holds Python's form for the one, and JSON for the other", async (context) => {
  const set = (name, value) => ({ set_variable: { name, value } });
  const steps = [
    set("line", "Items: {{xs}}"),
    { for_each: { variable: "x", in: "{{xs}}", steps: [set("log", "{{log}}; {{x}} of {{line}}")] } },
    { task: { instruction: "{{line}} and {{log}}" } },
    tool("fs_write", { path: "log", content: "{{log}}" }),
    { return: "line" },
  ];
  const user = project(context, {
    "workflow.yaml": workflow(steps, { parameters: { xs: ["a", "b"], log: "Log" } }),
  });
  const { result, stderr, requests } = await user.run(() => "Done.", { args: ["--run-dir", "run"] });
  expect(result, stderr).toBe('Items: ["a", "b"]');
  expect(user.read("run/workspace/log")).toBe('Log; a of Items: ["a", "b"]; b of Items: ["a", "b"]');
  expect(requests[0].messages.at(-1).content).toContain(
    "Items: ['a', 'b'] and Log; a of Items: ['a', 'b']; b of Items: ['a', 'b']",
  );
});
