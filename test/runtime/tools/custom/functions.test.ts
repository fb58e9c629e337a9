import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { HOUR, LONG_TIMERS } from "../../../support/long-timers.mjs";
import { lastText } from "../../../support/model-server.js";
import { execute, ROOT } from "../../../support/processes.js";
import { project, workflow } from "../../../support/project.js";
import { callTool, failureOf, offeredBy, problemsIn, returning, withScript } from "./support.js";

const own = (context, code, steps, rest = {}, files = {}) =>
  project(context, {
    "tools.ts": code,
    "workflow.yaml": workflow(steps, { tools: ["tools.ts"], ...rest }),
    ...files,
  });

const PRICES = {
  "workflow.yaml": workflow(
    [
      { call: { module: "modules/price.yaml", parameters: { count: "{{count}}" }, save_as: "total" } },
      callTool("label", { text: "{{total}}" }),
    ],
    { parameters: { count: "3" } },
  ),
  "modules/price.yaml": workflow(
    [
      callTool("quote", { lines: [{ price: 2.5, count: 2 }], times: "{{count}}" }, { save_as: "quote" }),
      ...returning("{{quote.total}} + 1"),
    ],
    { tools: "../lib/shop.ts", parameters: { count: "1" } },
  ),
  "tsconfig.json": '{ /* with a comment */ "compilerOptions": { "paths": { "@/*": ["./lib/*"] } } }',
  "lib/lines.ts":
    "export interface Line { price: number; count: number }\nexport const cost = (line: Line) => line.price * line.count;\n",
  "lib/shop.ts": `import { cost, type Line } from "@/lines";
export { label } from "bracket";
export const RATE = 1;
export async function quote({ lines, times }: { lines: Line[]; times: number }) {
  return { total: lines.map(cost).reduce((a, b) => a + b) * times };
}
export const unusedHere = () => "never bundled";
`,
  "node_modules/bracket/package.json": '{ "name": "bracket" }',
  "node_modules/bracket/index.js":
    'exports.label = (text) => require("util").format("[%s]", text, typeof __dirname);',
  "node_modules/bracket/index.d.ts": "export function label(text: string): string;",
};

test("a module's functions are bundled with their imports, and run where there is nothing else", async (context) => {
  const folder = project(context, PRICES);
  const bundle = folder.read(await folder.build());
  const bare = project(context, { "alone.mjs": bundle });
  expect(await bare.node(["alone.mjs", "--param", "count=4"])).toMatchObject({
    code: 0,
    stdout: "[21] string\n",
  });
  expect(bundle).not.toMatch(/never bundled|resetTimeoutOnProgress/);
});

test("a model is shown the doc comment, and is told what is wrong with its arguments", async (context) => {
  const code = `/**
 * Repeats a word.
 * @param word - What to say.
 */
export const repeat = (word: "ho" | "ha", times = 2, constructor?: string) => word.repeat(times) + (constructor ?? "");`;
  const tries = [
    { word: "hi" },
    {},
    { word: "ho", loud: true },
    { word: "ho", times: null },
    { word: "ha", times: "3" },
  ];
  const { requests } = await own(context, code, [{ task: { instruction: "Go" } }], {
    config: { enabled_tools: ["repeat"] },
  }).run((_, index) => (tries[index] ? { call: { name: "repeat", arguments: tries[index] } } : "done"));
  expect(offeredBy(requests[0])).toMatchObject([
    {
      name: "repeat",
      description: "Repeats a word.",
      parameters: { properties: { word: { description: "What to say." } } },
    },
  ]);
  expect(requests.slice(1).map(lastText)).toEqual([
    'error: the arguments are wrong: word: does not match any of ["ha","ho"]',
    'error: the arguments are wrong: does not have required property "word"',
    "error: the arguments are wrong: loud: is not expected",
    '"hoho"',
    '"hahaha"',
  ]);
});

test("what a function does wrong fails its call, and the run continues", async (context) => {
  const code = `import { writeFileSync } from "node:fs";
export function throws() { throw new Error("no stock"); }
export const lies = () => JSON.parse("{}") as { count: number };
export const loses = (): unknown => ({ seen: new Set([1]) });
export const divides = () => 0 / 0;
export function exits(): void { process.exit(4); }
export const strays = () => new Promise<void>(() => setTimeout(() => { throw new Error("from a timer"); }));
const endTime = () => process.kill(process.pid, "SIGUSR2");
export function spins(): void { endTime(); for (;;); }
export const waits = (signal: AbortSignal) => new Promise<void>(() => (signal.addEventListener("abort", () => writeFileSync("aborted", "yes")), endTime()));
export function works() { console.log("a log line"); setInterval(() => {}, 1000); }`;
  const reasons = {
    throws: /no stock/,
    lies: /does not fit its type.*"count"/,
    loses: /a Set at `seen`/,
    divides: /NaN/,
    exits: /status 4/,
    strays: /from a timer/,
    waits: /after 3600 s/,
    spins: /after 3600 s/,
    works: /^none$/,
  };
  const names = Object.keys(reasons);
  const steps = names.flatMap((name) =>
    failureOf(name, {}, /waits|spins/.test(name) ? { timeout: HOUR } : {}),
  );
  const folder = own(context, code, [...steps, ...returning(names.map((name) => `{{${name}_error}}`))]);
  const { result, stderr, code: status } = await folder.run(undefined, { env: LONG_TIMERS });
  expect(result).toEqual(Object.values(reasons).map((reason) => expect.stringMatching(reason)));
  expect([status, stderr.includes("a log line"), folder.read("aborted")]).toEqual([0, true, "yes"]);
});

test("functions see the program's environment and workspace, keep their state, and leak no key", async (context) => {
  const code = `import { writeFileSync } from "node:fs";
let count = await Promise.resolve(0);
export function save() { writeFileSync(process.env.SPEXC_WORKSPACE + "/note", process.env.GREETING + " " + ++count); }
export function careless() { console.log(process.env.SHOP_TOKEN); throw new Error("refused " + process.env.SHOP_TOKEN); }`;
  const steps = [callTool("save"), callTool("save"), callTool("careless")];
  const folder = own(context, code, steps, {}, { ".env": "GREETING=hello\nSHOP_TOKEN=f81Kq0Zp7Lw2Xv9T\n" });
  const { runDir, stdout, stderr } = await folder.run();
  expect(folder.read(`${runDir}/workspace/note`)).toBe("hello 2");
  expect(stderr).toContain("refused ${SHOP_TOKEN}");
  expect(stdout + stderr + folder.read(`${runDir}/journal.jsonl`)).not.toContain("f81Kq0Zp7Lw2Xv9T");
});

test("a file that fails to load stops the run before the first call, and neither check, build nor --help loads it", async (context) => {
  const code = 'throw new Error("no database");\nexport const query = () => 1;';
  const folder = own(context, code, [{ task: { instruction: "Go" } }, callTool("query")]);
  expect(await folder.run()).toMatchObject({
    code: 1,
    requests: [],
    stderr: expect.stringContaining("failed while it was loaded: no database"),
  });
  expect((await folder.spexc(["run", "workflow.yaml", "--help"])).code).toBe(0);
});

test("an import that cannot be bundled is a diagnostic, and nothing is written", async (context) => {
  const folder = own(context, 'import x from "not-installed";\nexport const get = () => x;', [
    callTool("get"),
  ]);
  for (const command of ["build", "run"]) {
    const { code, stdout, stderr } = await folder.spexc([command, "workflow.yaml"]);
    expect([code, stdout + stderr]).toEqual([
      1,
      expect.stringMatching(/tool-invalid.*"not-installed" \(tools.ts:1\)/),
    ]);
  }
  expect(() => folder.read("generated/workflow.ts")).toThrow("ENOENT");
});

test("a server's tool and a function wait for approval, and an offline replay starts neither", async (context) => {
  const steps = [callTool("pay.out"), callTool("mark")];
  const config = { approve: ["pay.out", "mark"] };
  const folder = await withScript(context, { tools: [{ name: "pay.out" }] }, steps, {
    tools: "tools.ts",
    config,
  });
  folder.write(
    "tools.ts",
    'import { appendFileSync } from "node:fs";\nappendFileSync("script.log", "load\\n");\nexport const mark = () => "marked";',
  );
  const args = ["--run-dir", "first"];
  expect((await folder.run(undefined, { args })).code).toBe(3);
  expect(folder.read("script.log")).not.toContain("call");
  expect((await folder.run(undefined, { args: [...args, "--resume"], stdin: "y\n" })).code).toBe(3);
  expect((await folder.run(undefined, { args: [...args, "--resume"], stdin: "y\n" })).result).toBe("marked");
  const log = folder.read("script.log");
  expect(log.match(/call/g)).toHaveLength(1);
  expect((await folder.run(undefined, { args: ["--replay", "first", "--offline"] })).result).toBe("marked");
  expect(folder.read("script.log")).toBe(log);
});

test("the output is the same from any folder and line ending, and passes tsc --strict", async (context) => {
  const { "workflow.yaml": priced, ...rest } = PRICES;
  const count = { type: "object", properties: { n: { type: "integer" } }, required: ["n"] };
  const steps = [
    callTool("count", { n: "{{n}}" }, { save_as: "counted" }),
    { call: { module: "priced.yaml", parameters: { count: "{{counted.n}}" } } },
  ];
  const here = await withScript(
    context,
    { tools: [{ name: "count", inputSchema: count, outputSchema: count }] },
    steps,
    {
      parameters: { n: "1" },
      server: { args: ["${SERVER}", "script.json"] },
      files: { ...rest, "priced.yaml": priced },
      env: { SERVER: join(import.meta.dirname, "server.mjs") },
    },
  );
  const files = {
    ...rest,
    "priced.yaml": priced,
    "workflow.yaml": here.read("workflow.yaml"),
    "workflow.lock.json": here.read("workflow.lock.json"),
  };
  const there = project(context);
  for (const [name, text] of Object.entries(files)) {
    here.write(name, text);
    there.write(
      join("deep/er", name),
      (name.endsWith("package.json") ? "" : "\uFEFF") + text.replaceAll("\n", "\r\n"),
    );
  }
  expect(await here.spexc(["build", "workflow.yaml"])).toMatchObject({ code: 0, stdout: "" });
  expect(await there.spexc(["build", "deep/er/workflow.yaml"])).toMatchObject({ code: 0, stdout: "" });
  const bundle = here.read("generated/workflow.mjs");
  expect(there.read("generated/workflow.mjs") === bundle).toBe(true);
  const map = atob(bundle.slice(bundle.lastIndexOf("base64,") + 7).trim());
  for (const path of [here.dir, ROOT, "shop.ts"]) expect((bundle + map).includes(path)).toBe(false);

  const compilerOptions = {
    strict: true,
    noEmit: true,
    module: "nodenext",
    skipLibCheck: true,
    types: [],
    paths: { "spexc/runtime": [join(ROOT, "dist/types/runtime/core/index.d.ts")] },
  };
  here.write("generated/tsconfig.json", JSON.stringify({ compilerOptions }));
  here.write("generated/package.json", '{ "type": "module" }');
  const tsc = await execute(process.execPath, [
    "node_modules/typescript/bin/tsc",
    "-p",
    here.path("generated"),
  ]);
  expect(tsc).toMatchObject({ code: 0, stdout: "" });
});

test("a bundle with no tools of its own holds none of this code", async (context) => {
  const marks = [/spexc:functions/, /no longer matches its lock file/, /the arguments are wrong: /];
  const marksIn = async (folder) => {
    const bundle = folder.read(await folder.build());
    return marks.map((mark) => mark.test(bundle));
  };
  const plain = project(context, {
    "workflow.yaml": workflow([{ task: { instruction: "Go" } }], { config: { enabled_tools: null } }),
  });
  expect(await marksIn(plain)).toEqual([false, false, false]);
  expect(await marksIn(own(context, "export const one = () => 1;", [callTool("one")]))).toEqual([
    true,
    false,
    true,
  ]);
  expect(await marksIn(await withScript(context, { tools: [{ name: "one" }] }, [callTool("one")]))).toEqual([
    false,
    true,
    true,
  ]);
});

test("the example in docs/custom-tools.md runs", async (context) => {
  const page = readFileSync(join(ROOT, "docs/custom-tools.md"), "utf8");
  const files = Array.from(page.matchAll(/^```\w+ (\S+)\n([^]*?)^```$/gm), ([, path, body]) => [path, body]);
  const { requests } = await project(context, Object.fromEntries(files)).run();
  expect(requests.map(lastText)).toEqual([expect.stringContaining("it comes to 9.")]);
});

test("a function takes an alias's name from the built-in tool, and the other aliases stay", async (context) => {
  const code = "export const write_file = (path: string) => `own ${path}`;";
  const steps = [
    callTool("write_file", { path: "a" }, { save_as: "direct" }),
    { task: { instruction: "{{direct}}" } },
  ];
  const call = [
    { name: "write_file", arguments: { path: "b" } },
    { name: "file_write", arguments: { path: "c", content: "C" } },
  ];
  const folder = own(context, code, steps, { config: { enabled_tools: ["write_file", "file_write"] } });
  const { requests } = await folder.run((_, index) => (index === 0 ? { call } : "done"));
  expect(lastText(requests[0])).toBe("own a");
  expect(offeredBy(requests[0]).map(({ name }) => name)).toEqual(["fs_write", "write_file"]);
  expect(requests[1].messages.slice(-2).map(({ content }) => content)).toEqual([
    '"own b"',
    '{"path": "/workspace/c", "size": 1}',
  ]);
});

test("a broken file's tool is not checked as the built-in tool of its alias", (context) => {
  const folder = own(context, "export const web_search = (", [callTool("web_search", { topic: "a" })]);
  expect(problemsIn(folder)).toEqual([expect.stringMatching(/^tool-invalid/)]);
});
