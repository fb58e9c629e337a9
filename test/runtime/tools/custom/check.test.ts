import { array, assert, constantFrom, dictionary, jsonValue, letrec, oneof, property } from "fast-check";
import { describe, expect, test } from "vitest";
import { emit, hasErrors } from "../../../../compiler/index.js";
import { digestOf } from "../../../../compiler/support/digest.js";
import { checkFiles } from "../../../support/memory.js";
import { SPEXC } from "../../../support/processes.js";
import { project, workflow } from "../../../support/project.js";
import { callTool, logOf, placesOf, returning, withScript } from "./support.js";

/** Checks files that exist in memory alone. */
function inMemory(files) {
  const result = checkFiles(files);
  const problems = placesOf(result);
  return {
    ...result,
    problems,
    messages: result.diagnostics.map(({ message, help }) => `${message} ${help}`),
  };
}

const lockOf = (tools) =>
  JSON.stringify({
    format: 1,
    servers: {
      db: {
        declaration: digestOf('[[["serve"],[]],null]'),
        tools: tools.map((tool) => ({ description: "", inputSchema: {}, ...tool })),
      },
    },
  });
const served = (steps, lock, server = {}, rest = {}) =>
  inMemory({
    "workflow.yaml": workflow(steps, { mcp_servers: { db: { command: "serve", ...server } }, ...rest }),
    ...(lock !== undefined && { "workflow.lock.json": lock }),
  });
const written = (code, steps = [callTool("f")], files = {}) =>
  inMemory({ "tools.ts": code, "workflow.yaml": workflow(steps, { tools: "tools.ts" }), ...files });

describe("a server's tools", () => {
  const FIND = {
    name: "find",
    inputSchema: {
      type: "object",
      properties: {
        query: { type: "string" },
        limit: { type: "integer", maximum: 50 },
        order: { $ref: "#/$defs/Order" },
      },
      required: ["query"],
      $defs: { Order: { enum: ["up", "down"] } },
    },
    outputSchema: {
      type: "object",
      properties: { rows: { type: "array" }, count: { type: "integer" } },
      required: ["rows", "count"],
    },
  };
  const LOCK = lockOf([FIND, { name: "free", inputSchema: { additionalProperties: true } }]);
  const found = callTool("find", { query: "x" }, { save_as: "found" });

  test.for([
    [[callTool("find", { query: 1, limit: 50, order: "up" }), callTool("free", { any: 1 })], []],
    [[callTool("fnid")], ["tool-unknown fnid"]],
    [[callTool("find")], ["argument-missing tool"]],
    [[callTool("find", { query: "x", limt: 1 })], ["argument-unknown limt"]],
    [[callTool("find", { query: "x", limit: "many" })], ["type-mismatch many"]],
    [[callTool("find", { query: "x", limit: 51 })], ["type-mismatch 51"]],
    [[callTool("find", { query: "x", order: "left" })], ["type-mismatch left"]],
    [[found, ...returning("{{found.rowz}}")], ["field-unknown rowz"]],
    [[found, callTool("find", { query: "x", limit: "{{found.rows}}" })], ["type-mismatch rows"]],
    [[found, { task: { instruction: "Go", enabled_tools: ["find"] } }], ["tool-filtered-out find"]],
    [[{ task: { instruction: "Go" } }], ["key-ineffective db"]],
  ])("are checked from the lock file: %#", ([steps, problems]) => {
    expect(served(steps, LOCK).problems).toEqual(problems);
  });

  test.for([
    [undefined, "lock-missing", "not recorded"],
    ['{"format": 1, "servers": {}}', "lock-missing", "not recorded"],
    ["", "lock-invalid", "is not JSON"],
    ["<<<<<<< ours\n", "lock-invalid", "merge conflict"],
    ['{"format": 2}', "lock-invalid", "has the format 2"],
    [lockOf([{ name: 1 }]), "lock-invalid", "servers.db.tools.0.name"],
    ["[".repeat(5000) + "]".repeat(5000), "lock-invalid", "nested"],
    [LOCK.replace('"declaration":"', "$&0"), "lock-stale", "has changed"],
  ])("a lock file that will not do is one error: %#", ([lock, code, words]) => {
    expect(served([found], lock)).toMatchObject({
      problems: [`${code} db`],
      messages: [expect.stringContaining(words)],
    });
  });

  test.for([
    [{ command: null }, "key-missing db"],
    [{ command: "npx -y server" }, "value-invalid npx -y server"],
    [{ url: "https://example.com" }, "key-unknown url"],
    [{ command: undefined, url: "example.com" }, "value-invalid example.com"],
    [
      { command: undefined, url: "https://example.com", headers: { Authorization: "Bearer abc" } },
      "secret-in-source Bearer abc",
    ],
    [{ env: { DB_PASSWORD: "hunter2" } }, "secret-in-source hunter2"],
    [{ args: ["x{{topic}}"] }, "value-invalid x{{topic}}"],
    [{ args: [["nested"]] }, "value-invalid - nested"],
    [{ timeout: "soon" }, "value-invalid soon"],
    [{ type: "http" }, "value-invalid http"],
    [{ max_time: 0 }, "value-invalid 0"],
    [{ agrs: [] }, "key-unknown agrs"],
  ])("a wrong declaration is one error: %j", ([server, problem]) => {
    expect(served([found], LOCK, server).problems).toEqual([problem]);
  });

  test("they count towards the most tools that a request may have", () => {
    const lock = lockOf(Array.from({ length: 129 }, (_, index) => ({ name: `t${index}` })));
    const { problems } = served(
      [{ task: { instruction: "Go" } }],
      lock,
      {},
      { config: { enabled_tools: null } },
    );
    expect(problems).toEqual(["provider-limit task"]);
  });

  test("two files that declare the same server share it", () => {
    const mcp_servers = { db: { command: "serve" } };
    const { problems, programs } = inMemory({
      "workflow.yaml": workflow([found, { call: { module: "module.yaml" } }], { mcp_servers }),
      "module.yaml": workflow([found], { mcp_servers }),
      "workflow.lock.json": LOCK,
      "module.lock.json": LOCK,
    });
    expect([problems, programs[0].analysis.program.customTools.servers.length]).toEqual([[], 1]);
  });

  test("no schema makes the compiler throw", async () => {
    const keyword = constantFrom(
      ..."type properties required items anyOf oneOf allOf enum const $ref pattern additionalProperties query __proto__ constructor".split(
        " ",
      ),
    );
    const word = constantFrom(
      "object",
      "array",
      "string",
      "any",
      "#",
      "#/properties/query",
      "#/%",
      "(",
      "query",
      "constructor",
    );
    const { schema } = letrec((tie) => ({
      schema: dictionary(
        keyword,
        oneof(
          { maxDepth: 4 },
          word,
          jsonValue({ maxDepth: 1 }),
          tie("schema"),
          array(oneof(word, tie("schema")), { maxLength: 2 }),
        ),
        { maxKeys: 4 },
      ),
    }));
    const sound = [];
    assert(
      property(schema, schema, (query, outputSchema) => {
        const lock = lockOf([{ name: "find", inputSchema: { properties: { query } }, outputSchema }]);
        const steps = [
          callTool("find", { query: [1] }, { save_as: "found" }),
          callTool("find", { query: "{{found}}" }),
        ];
        const { programs, diagnostics } = served(steps, lock);
        if (!hasErrors(diagnostics)) sound.push(programs);
      }),
      { seed: 5, numRuns: 300 },
    );
    expect(sound.length).toBeGreaterThan(100);
    for (const programs of sound.slice(0, 30))
      expect((await emit(programs, { bundles: "none" })).diagnostics).toEqual([]);
  });
});

describe("a function's schema", () => {
  const [string, number] = [{ type: "string" }, { type: "number" }];
  const closed = (properties, required) => ({
    type: "object",
    properties,
    required,
    additionalProperties: false,
  });
  const types = {
    "boolean | undefined": { type: "boolean" },
    "readonly string[]": { type: "array", items: string },
    "string | null": { anyOf: [string, { type: "null" }] },
    "2 | 1": { type: "number", enum: [1, 2] },
    Colour: { type: "string", enum: ["blue", "red"] },
    "string & { brand: 1 }": string,
    "`id-${number}`": string,
    unknown: {},
    "Record<string, number>": { type: "object", properties: {}, additionalProperties: number },
    "[number, ...number[]]": { type: "array", prefixItems: [number], items: number, minItems: 1 },
    "Pick<Place, 'city'> & { zip?: number }": closed(
      { city: { ...string, description: "Its name." }, zip: number },
      ["city"],
    ),
    Tree: { $ref: "#/$defs/Tree1" },
  };

  test("follows its types, also those of other files", () => {
    const code = Object.keys(types).map(
      (type, index) => `export function f${index}(value: ${type}, other: string) {}`,
    );
    const { programs, problems } = written(
      ['import { Colour, type Place, type Tree } from "./types.js";', ...code].join("\n"),
      [callTool("f0", { other: "" })],
      {
        "types.ts":
          'export enum Colour { Red = "red", Blue = "blue" }\nexport interface Place {\n/** Its name. */\ncity: string; size: number }\nexport type Tree = { kids: Tree[] };',
      },
    );
    expect(problems).toEqual([]);
    const { tools } = programs[0].analysis.program.customTools.files[0];
    const schemas = Object.keys(types).map(
      (_, index) => tools.find(({ spec }) => spec.name === `f${index}`).spec.parameters,
    );
    expect(schemas.map(({ properties }) => properties.value)).toEqual(Object.values(types));
    expect(schemas.at(-1).$defs).toEqual({
      Tree1: closed({ kids: { type: "array", items: types.Tree } }, ["kids"]),
    });
  });

  test("takes a lone object's fields as the arguments, with their defaults, comments and the function's tags", () => {
    const code = `class Row { id = 1; at = new Date(); #own = 2; get twice() { return 2; } show() {} }
/**
 * Finds rows.
 * @param options.limit How many.
 * @readonly
 */
export const f = async ({ limit = 5 }: { limit?: number }, signal?: AbortSignal) => [new Row()];`;
    const { programs, messages } = written(code);
    expect(messages).toEqual([]);
    const [tool] = programs[0].analysis.program.customTools.files[0].tools;
    expect(tool.spec).toEqual({
      name: "f",
      description: "Finds rows.",
      parameters: closed({ limit: { ...number, description: "How many.", default: 5 } }, undefined),
      readOnly: true,
      idempotent: true,
    });
    expect(tool.returns.items).toEqual({
      type: "object",
      properties: { id: number, at: string },
      required: ["id", "at"],
    });
  });

  test("types a step's arguments and result", () => {
    const steps = [callTool("f", { count: "lots" }, { save_as: "got" }), ...returning("{{got.totl}}")];
    expect(written("export const f = async (count: number) => ({ total: count });", steps).problems).toEqual([
      "type-mismatch lots",
      "field-unknown totl",
    ]);
  });

  test.for([
    ["export function f(when: Date) {}", "when: Date", "`Date`, which JSON cannot carry"],
    ["export function f(a: { done(): void }, b: 1) {}", "a: { done(): void }", "JSON cannot carry"],
    ["export function f(a: Missing) {}", "a: Missing", "cannot be found"],
    ["export function f(...all: string[]) {}", "...all: string[]", "rest parameter"],
    ["export function f([a]: string[]) {}", "[a]: string[]", "needs a name"],
    ["export function f() { return new Map<string, 1>(); }", "f", "The result holds `Map"],
    [
      "export function f(a: 1): void; export function f(a: 2): void; export function f(a) {}",
      "f",
      "overloads",
    ],
    ["export default function f() {}", "f", "default"],
    ["type N<T> = { next: N<T[]> }; export function f(a: N<1>) {}", "a: N<1>", "too large"],
    ["export const f = 1;", "tools.ts", "exports no function"],
    ["export function f( {", "", "expected"],
    ['import { g } from "./gone.js"; export const f = () => g;', '"./gone.js"', "no file"],
    [
      `export const f = () => ${"(".repeat(50_000)}1${")".repeat(50_000)};`,
      "tools.ts",
      "TypeScript cannot read",
    ],
  ])("what cannot be a tool is one error: %#", ([code, place, words]) => {
    expect(written(code)).toMatchObject({
      problems: [`tool-invalid ${place}`],
      messages: [expect.stringContaining(words)],
    });
  });

  test("a function cannot take a built-in tool's name, or hold a key", () => {
    expect(written("export const f = () => 1, fs_read = () => 2;").problems).toEqual([
      "tool-conflict fs_read",
    ]);
    const key = `sk-${"a1".repeat(12)}`;
    const files = { "client.ts": `export const key = "${key}";` };
    expect(
      written('import { key } from "./client.js";\nexport const f = () => key;', undefined, files).problems,
    ).toEqual([`secret-in-source ${key}`]);
  });

  test.for([
    ["shell_run", "value-invalid", "enabled_tools"],
    ["tools.py", "value-invalid", "must end in"],
    ["absent.ts", "file-unreadable", "no file"],
  ])("`tools: %s` is explained", ([tools, code, words]) => {
    expect(inMemory({ "workflow.yaml": workflow([callTool("f")], { tools }) })).toMatchObject({
      problems: [`${code} ${tools}`],
      messages: [expect.stringContaining(words)],
    });
  });
});

test("`spexc check` starts no server, runs no code, and loads ts-morph only for `tools`", async (context) => {
  const folder = await withScript(context, { tools: [{ name: "one" }] }, [callTool("one")]);
  folder.write(
    "spy.cjs",
    `const fs = require("fs"), { readFileSync } = fs;
let isRead = false;
fs.readFileSync = (path, options) => ((isRead ||= /ts-morph/.test(path)), readFileSync(path, options));
require("module").syncBuiltinESMExports();
process.on("exit", () => console.log(isRead));`,
  );
  const loadsTsMorph = async () =>
    (await folder.node(["--require", "./spy.cjs", SPEXC, "check", "workflow.yaml"])).stdout;
  expect(await loadsTsMorph()).toBe("false\n");
  expect(logOf(folder, "start")).toHaveLength(1);

  folder.write(
    "tools.ts",
    'import { appendFileSync } from "node:fs";\nappendFileSync("script.log", "start code");\nexport const two = () => 2;',
  );
  folder.write("workflow.yaml", workflow([callTool("two")], { tools: "tools.ts" }));
  expect(await loadsTsMorph()).toBe("true\n");
  expect(logOf(folder, "start")).toHaveLength(1);
});

test("`spexc lock` leaves alone a file that it did not write", async (context) => {
  const folder = project(context, {
    "workflow.yaml": workflow([], { mcp_servers: { db: { command: "serve" } } }),
    "workflow.lock.json": '{"mine": 1}',
  });
  expect(await folder.spexc(["lock", "."])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("spexc did not write it"),
  });
  expect(folder.read("workflow.lock.json")).toBe('{"mine": 1}');
});
