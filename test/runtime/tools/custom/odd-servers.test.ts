import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { lastText } from "../../../support/model-server.js";
import { ROOT } from "../../../support/processes.js";
import { project } from "../../../support/project.js";
import { task } from "../../../support/runs.js";
import { callTool, offeredBy, returning, withRawServer } from "./support.js";

const object = (properties, rest = {}) => ({ type: "object", properties, ...rest });
const STRING = { type: "string" };

test.for(["stdio", "json", "events"])(
  "over %s, odd tools lose nothing, and `lock` names them",
  async (transport, context) => {
    const deep = JSON.parse(`${'{"items":'.repeat(300)}{}${"}".repeat(300)}`);
    const odd = [
      { name: "bare" },
      { name: "untyped", inputSchema: { properties: { a: STRING } }, outputSchema: { description: "Any" } },
      { name: "nulls", description: null, inputSchema: object(null, { required: null }), outputSchema: null },
      { name: "as_text", inputSchema: JSON.stringify(object({ a: STRING })), annotations: [] },
      {
        name: "dangling",
        inputSchema: object({ a: { $ref: "#/$defs/gone" } }),
        annotations: { readOnlyHint: "no" },
      },
      { name: "circular", inputSchema: object({ a: { $ref: "#/properties/a" } }) },
      {
        name: "posix",
        inputSchema: object({ a: { type: "text", pattern: "(?i)[[:alpha:]]" }, $top: STRING }),
      },
      { name: "twin", annotations: { readOnlyHint: true } },
    ];
    const tools = JSON.stringify([
      ...odd,
      { name: "twin" },
      null,
      { title: "Nameless" },
      { name: "deep", inputSchema: deep },
    ]);
    const steps = [
      ...odd.map(({ name }) =>
        callTool(name, /^(bare|nulls|twin)$/.test(name) ? {} : { a: "x" }, { save_as: name }),
      ),
      ...returning(odd.map(({ name }) => `{{${name}}}`)),
    ];
    const folder = await withRawServer(context, transport, { tools }, steps);
    const { code, stderr } = await folder.spexc(["lock", "."]);
    expect(code, stderr).toBe(0);
    expect(stderr.match(/(?<=^warning: raw: ).*/gm)).toEqual([
      "it lists two tools called `twin`; the first is taken",
      "a tool with no name is left out",
      "a tool with no name is left out",
      "`deep` is left out, since its schema is nested more than 150 deep",
      "`circular`: inputSchema.properties.a.$ref cannot be read, and is not checked",
      "`dangling`: inputSchema.properties.a.$ref cannot be read, and is not checked",
      "`posix`: inputSchema.properties.a.type cannot be read, and is not checked",
      "`posix`: inputSchema.properties.a.pattern cannot be read, and is not checked",
      expect.stringContaining("Anthropic refuses the argument name `$top`"),
    ]);
    expect(folder.read("workflow.lock.json")).not.toContain("Hint");
    const [none, one] = ["got {}", 'got {"a":"x"}'];
    expect((await folder.run()).result).toEqual([none, one, none, one, one, one, one, none]);
  },
);

test("a model is offered a schema that providers take, and its calls are checked against the original", async (context) => {
  const inputSchema = {
    oneOf: [
      object({ sku: { type: "string", pattern: "^[A-Z]+\\-\\d+$" } }, { required: ["sku"] }),
      object({ tags: { type: "array" } }, { required: ["tags"] }),
    ],
  };
  const script = { tools: JSON.stringify([{ name: "find", inputSchema }]) };
  const folder = await withRawServer(context, "stdio", script, [task("Go")], {
    config: { enabled_tools: ["find"] },
  });
  await folder.spexc(["lock", "."]);
  const calls = [{}, { sku: "AB12" }, { sku: "AB-12", tags: [] }, { sku: "AB-12" }];
  const { requests } = await folder.run((_, index) =>
    calls[index] ? { call: { name: "find", arguments: calls[index] } } : "done",
  );
  expect(offeredBy(requests[0])[0].parameters).toEqual({
    type: "object",
    properties: { sku: { type: "string", pattern: "^[A-Z]+\\x2d\\d+$" }, tags: { type: "array", items: {} } },
    description: expect.stringContaining('{"oneOf":'),
  });
  expect(requests.slice(1).map(lastText)).toEqual([
    expect.stringMatching(/^error: .*required property "sku"/),
    expect.stringMatching(/^error: .*sku: String does not match pattern/),
    expect.stringMatching(/^error: .*exactly one/),
    expect.stringContaining("AB-12"),
  ]);
});

test("a result of any shape reaches the program, with a warning if it breaks its schema", async (context) => {
  const outputSchema = object({ at: { type: "string", format: "date-time" }, count: { type: "integer" } });
  const text = (said) => [{ type: "text", text: said }];
  const cases = {
    format: [{ structuredContent: { at: "yesterday" } }, { at: "yesterday" }],
    mistyped: [{ content: [], structuredContent: { count: null } }, { count: null }],
    as_text: [{ content: text('{"count": 2}'), structuredContent: null, isError: null }, { count: 2 }],
    prose: [{ content: text("Created") }, "Created"],
    listed: [{ structuredContent: [1] }, [1]],
    unwrapped: [{ count: 3 }, { count: 3 }],
    lone: [{ content: "Sent" }, "Sent"],
    blocks: [
      {
        content: [
          { type: "chart", x: 1 },
          { text: "Hi", annotations: 5 },
          { type: "image", mimeType: "image/png", data: "???!" },
        ],
      },
      '{"type": "chart", "x": 1}\nHi\n[image/png, 3 bytes, left out]',
    ],
  };
  const names = Object.keys(cases);
  const script = {
    tools: JSON.stringify(names.map((name) => ({ name, outputSchema }))),
    results: Object.fromEntries(names.map((name) => [name, JSON.stringify(cases[name][0])])),
  };
  const steps = [
    ...names.map((name) => callTool(name, {}, { save_as: `got_${name}` })),
    ...returning(`[${names.map((name) => `{{got_${name}}}`).join(", ")}]`),
  ];
  const folder = await withRawServer(context, "stdio", script, steps);
  await folder.spexc(["lock", "."]);
  const { result, stderr, warnings } = await folder.run();
  expect(result).toEqual(names.map((name) => cases[name][1]));
  expect(warnings).toContainEqual({ step: "", message: expect.stringContaining("`format` does not fit") });
  expect(stderr).toContain(
    "the result of `format` does not fit its output schema: at: String does not match format",
  );
  expect(stderr).not.toContain("`as_text` does not fit");
});

test("a field that breaks the output schema fails where it is computed with", async (context) => {
  const script = {
    tools: JSON.stringify([
      { name: "count", outputSchema: object({ n: { type: "integer" } }, { required: ["n"] }) },
    ]),
    results: { count: '{"structuredContent": {"n": "many"}}' },
  };
  const steps = [callTool("count", {}, { save_as: "got" }), ...returning("{{got.n}} * 2")];
  const folder = await withRawServer(context, "stdio", script, steps);
  await folder.spexc(["lock", "."]);
  expect(await folder.run()).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("but got the text 'many'"),
  });
});

test("a lock file of 0.1.0, which holds long integers rounded and settings masked, shows no drift", async (context) => {
  const folder = project(context, join(ROOT, "test/fixtures/lock-format-1"));
  folder.write("raw-server.mjs", readFileSync(join(import.meta.dirname, "raw-server.mjs"), "utf8"));
  folder.write("workflow.lock.json", folder.read("workflow.lock.json").replace("a row", "a ${TABLE}"));
  expect(await folder.spexc(["lock", "--check", "."])).toMatchObject({ code: 0 });
  const { result, stderr } = await folder.run();
  expect([result, stderr]).toEqual([
    'got {"id":1834567890123456789}',
    expect.not.stringContaining("warning"),
  ]);
});

test("a `date-time` may lack its offset, as Python writes it", async (context) => {
  const tools = [{ name: "since", inputSchema: object({ at: { type: "string", format: "date-time" } }) }];
  const steps = [callTool("since", { at: "{{at}}" })];
  const script = { tools: JSON.stringify(tools) };
  const folder = await withRawServer(context, "stdio", script, steps, { inputs: { at: "string" } });
  await folder.spexc(["lock", "."]);
  const runWith = (at) => folder.run(undefined, { args: ["--param", `at=${at}`] });
  expect((await runWith("2026-03-01T10:00:00")).result).toContain('{"at":"2026-03-01T10:00:00"}');
  expect((await runWith("yesterday")).stderr).toContain("does not match format");
});
