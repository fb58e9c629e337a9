import { expect, test } from "vitest";
import { checkFiles } from "../../support/memory.js";
import { workflow } from "../../support/project.js";
import { task } from "../../support/runs.js";

const MODULE = { "nap.yaml": workflow([{ wait: "1h" }]) };

test.for([
  ["60s", []],
  ["61s", ["workflow-waits"]],
  [{ event: "paid" }, ["workflow-waits"]],
])("a workflow that a chatbot's model calls, and that waits for %j", ([wait, codes]) => {
  const agents = "tools: [nap.yaml]\nmain:\n  type: llm agent\n  prompt: Help.\n  uses: [test]\n";
  const { found } = checkFiles({ "agents.yml": agents, "nap.yaml": workflow([{ wait }]) }, "agents.yml");
  expect(found.map(({ code }) => code)).toEqual(codes);
});

test.for([
  ["wait: 3 days", "value-invalid", "3 days"],
  ["wait: 1:30", "value-invalid", "1:30"],
  ['wait: "{{due}}"', "type-mismatch", "due"],
  ["wait: { until: 2030-01-01T10:00 }", "value-invalid", "2030-01-01T10:00"],
  ["wait: { until: 2030-01-01, timeout: 1h }", "value-invalid", "1h"],
  ["wait: { timeout: 1h }", "key-missing", "wait"],
  ["wait: { event: a, on_timeout: [] }", "key-missing", "wait"],
  ["wait: { event: a, timeout: 1h, save_as: x, on_timeout: [] }\n  - return: x", "variable-unset", "x"],
  ["input: { output: integer, default: many }", "type-mismatch", "many"],
  ["input: { timeout: 1h, default: none, on_timeout: [] }", "value-invalid", "none"],
  ["call: { module: nap.yaml, timeout: 2h }", "value-invalid", "2h"],
  ["wait: 1h\nrequires: due > today()", "expression-invalid", "today()"],
])("`%s` is an error", ([step, code, marked]) => {
  const text = `name: a\ngoal: b\ninputs: { due: date }\nworkflow:\n  - ${step}\n`;
  const { diagnostics } = checkFiles({ "workflow.yaml": text, ...MODULE });
  expect(diagnostics.map((each) => [each.code, text.slice(each.span.start, each.span.end)])).toEqual([
    [code, marked],
  ]);
});

test.for([
  ["[]", []],
  ["[mail-*]", ["flow-unguarded"]],
])("with `untrusted: %s`, a model that acts on an event", ([untrusted, codes]) => {
  const steps = [{ wait: { event: "mail-{{id}}", save_as: "mail" } }, task("Handle {{mail}}")];
  const text = `${workflow(steps, { inputs: { id: "integer" }, config: { enabled_tools: ["slack_send_message"] } })}untrusted: ${String(untrusted)}\n`;
  expect(checkFiles(text).found.map(({ code }) => code)).toEqual(codes);
});
