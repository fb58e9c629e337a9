import { expect, test } from "vitest";
import { renameAt } from "../../../toolchain/ide/index.js";
import { checkFiles } from "../../support/memory.js";
import { workflow } from "../../support/project.js";
import { editing } from "../../toolchain/ide/support.js";

const hook = (keys) => `webhook: { signature: github, ${keys} }`;
const SECRET = 'secret: "${HOOK_SECRET}"';

test.for([
  ["schedule: 61 9 * * *", "value-invalid", "61 9 * * *"],
  ["schedule: 0 9 * *", "value-invalid", "0 9 * *"],
  ["schedule: 0 0 30 2 *", "value-invalid", "0 0 30 2 *"],
  ["schedule: 2030-01-01T10:00:00", "value-invalid", "2030-01-01T10:00:00"],
  ["{ schedule: 0 9 * * *, timezone: Oslo }", "value-invalid", "Oslo"],
  ["schedule: 0 9 * * *", "argument-missing", "0 9 * * *", "{ order: string }"],
  [hook(`input: order, ${SECRET}`), "argument-missing", "order", "{ order: string, more: string }"],
  [hook(`input: ordre, ${SECRET}`), "argument-unknown", "ordre", "{ order: string }"],
  [hook(`input: order, ${SECRET}`), "type-mismatch", "order", "{ order: file }"],
  [hook("secret: open"), "value-invalid", "open"],
  [hook(`secret: ${"a1".repeat(9)}`), "secret-in-source", "a1".repeat(9)],
  [hook('secret: "${A:-open}"'), "value-invalid", '"${A:-open}"'],
  [hook(SECRET).replace("github", "none"), "value-invalid", "none"],
  [hook(SECRET).replace("webhook", "webhok"), "key-unknown", "webhok"],
  [`webhook: { ${SECRET} }`, "key-missing", `{ ${SECRET} }`],
])("`%s` is an error", ([trigger, code, marked, inputs = "{}"]) => {
  const text = `name: a\ngoal: b\ninputs: ${inputs}\ntriggers:\n  - ${trigger}\nworkflow:\n  - return: 1\n`;
  const { diagnostics } = checkFiles({ "workflow.yaml": text });
  expect(diagnostics.map((each) => [each.code, text.slice(each.span.start, each.span.end)])).toEqual([
    [code, marked],
  ]);
});

test("a module's triggers would never fire", () => {
  const { found } = checkFiles({
    "workflow.yaml": workflow([{ call: { module: "inner.yaml" } }]),
    "inner.yaml": workflow([{ return: 1 }], { triggers: [{ schedule: "@daily" }] }),
  });
  expect(found.map(({ code }) => code)).toEqual(["value-invalid"]);
});

const answering = (name, more = "") => `name: a
goal: b
inputs: { ${name}: string }
config: { enabled_tools: [slack_send_message] }
triggers: [${hook(`input: ${name}, ${SECRET}`)}]
${more}
workflow:
  - task: { name: tell, instruction: "Report {{${name}}}" }
`;

test.for([
  ["", ["flow-unguarded"]],
  ["trusted: [issue]", []],
] as const)("a webhook's input is untrusted by default: %j", ([more, codes]) => {
  const { found } = checkFiles({ "workflow.yaml": answering("issue", more) });
  expect(found.map(({ code }) => code)).toEqual(codes);
});

test("renaming an input renames it in its webhook", () => {
  const { workspace, place, after } = editing(answering("issue").replace("{{issue", "{{‸issue"));
  expect(after(renameAt(workspace, place, "ticket"))).toEqual({ "main.yaml": answering("ticket") });
});
