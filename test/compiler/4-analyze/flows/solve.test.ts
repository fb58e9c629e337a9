import { describe, expect, test } from "vitest";
import { unguardedFlows } from "../../../../compiler/4-analyze/flows/index.js";
import { digestOf } from "../../../../compiler/support/digest.js";
import { DEFAULT_START, WIDEST_START } from "../../../../runtime/core/index.js";
import { runFiles } from "../../../support/memory.js";
import { CASES } from "./cases.js";
import { act, entry, flowsIn, module, read } from "./support.js";

/** Exactly the lines that end in `# flow` get a warning. */
function expectMarked(given) {
  const files = typeof given === "string" ? { "workflow.yaml": given } : given;
  const marked = Object.entries<string>(files).flatMap(([path, text]) =>
    text.split("\n").flatMap((line, index) => (line.endsWith("# flow") ? `${path}:${index + 1}` : [])),
  );
  const found = flowsIn(files).flows.map(({ file, line }) => `${file}:${line}`);
  expect(found.toSorted()).toEqual(marked.toSorted());
}

describe.for(Object.entries(CASES))("%s", ([, table]) => {
  test.for(Object.entries(table))("%s", ([, files]) => expectMarked(files));
});

test("calls that double at each level take no exponential time", () => {
  const next = (level, text, name) =>
    `call: { module: m${level}.yaml, parameters: { text: "${text}" }, save_as: ${name} }`;
  const levels = Array.from({ length: 40 }, (_, level) => [
    `m${level}.yaml`,
    module(
      level < 39
        ? `\n  - ${next(level + 1, "{{text}}", "a")}\n  - ${next(level + 1, "{{a}}", "b")}\n  - return: b`
        : "\n  - return: text",
    ),
  ]);
  const main = entry(`\n  - ${next(0, "{{mail}}", "a")}\n  - ${act("{{a}}")} # flow`);
  expectMarked({ "workflow.yaml": main, ...Object.fromEntries(levels) });
});

test.for<[string, unknown, unknown]>([
  ["{ n: integer }", { n: 1, why: "x" }, { n: 1 }],
  ["[{ n: integer }]", [{ n: 1, why: "x" }], [{ n: 1 }]],
  [
    '{ "a?": { n: integer 1..5 }, b: Cat | Dog }',
    { a: { n: 1, why: "x" }, b: { barks: true, why: "x" } },
    { a: { n: 1 }, b: { barks: true } },
  ],
  ["{ text: string }", { text: "a", why: "x" }, { text: "a", why: "x" }],
])("a reply of the type %s holds no free text that is taken for a verdict", async ([type, reply, kept]) => {
  const file = `name: a\ngoal: b\ntypes: { Cat: { purrs: boolean }, Dog: { barks: boolean } }\nworkflow:\n  - ${read("it", `output: ${type}`)}`;
  expect((await runFiles(file, () => JSON.stringify(reply))).result).toEqual(kept);
});

test("code acts only where a run may give it the network", () => {
  const [{ analysis }] = flowsIn(
    entry(`\n  - task: { instruction: "{{mail}}", enabled_tools: [shell_run] }`),
  ).programs;
  const kinds = (start) => unguardedFlows(analysis, start).map(({ flow }) => flow);
  expect(kinds(DEFAULT_START)).toEqual([]);
  expect(kinds({ ...DEFAULT_START, hasNetwork: true })).toEqual(["acts"]);
  expect(kinds(WIDEST_START)).toEqual(["acts", "sends"]);
});

test("`bind` leaves a choice to the caller of a tool that takes any argument", () => {
  const flowsWith = (additionalProperties) => {
    const inputSchema = { type: "object", properties: { id: { type: "integer" } }, additionalProperties };
    const db = {
      declaration: digestOf('[[["serve"],[]],null]'),
      tools: [{ name: "update", description: "", inputSchema }],
    };
    return flowsIn({
      "workflow.yaml": entry(
        `\n  - task: { instruction: "{{mail}}", enabled_tools: [update] }`,
        "bind: { update: { id: 7 } }",
        "mcp_servers: { db: { command: serve } }",
      ),
      "workflow.lock.json": JSON.stringify({ format: 1, servers: { db } }),
    }).flows.length;
  };
  expect([flowsWith(true), flowsWith(false)]).toEqual([1, 0]);
});
