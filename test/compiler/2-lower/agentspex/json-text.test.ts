import { expect, test } from "vitest";
import { runFiles } from "../../../support/memory.js";
import { project, workflow } from "../../../support/project.js";

const REPLY = '{"name": "Zoë\'s", "ports": [80, 443]}';
const PYTHON = `{'name': "Zoë's", 'ports': [80, 443]}`;
const ask = { task: { instruction: "Ask", save_as: "cfg" } };
const set = (name, value) => ({ set_variable: { name, value } });
const run = (steps, rest = {}, files = {}) =>
  runFiles({ "workflow.yaml": workflow([ask, ...steps], rest), ...files }, () => REPLY);
const pass = (value) => ({ call: { module: "m.yaml", parameters: { text: value } } });

test.for([
  ["a returned template", [{ return: "Got {{cfg}}" }], `Got ${REPLY}`],
  [
    "text that is built in steps",
    [set("a", "Got {{cfg}}"), set("b", "{{a}}!"), { return: "b" }],
    `Got ${REPLY}!`,
  ],
  ["str and join", [set("a", "str({{cfg}}) + ' '.join([{{cfg}}])"), { return: "a" }], REPLY + REPLY],
  ["a block's output", [{ if: { condition: "cfg", then: [pass("{{cfg}}")] } }], REPLY],
  ["a module's argument", [pass("Got {{cfg}}")], `Got ${REPLY}`],
])("%s holds JSON", async ([, steps, expected]) => {
  const module = workflow([{ return: "text" }], { parameters: { text: "${TEXT}" } });
  expect((await run(steps, {}, { "m.yaml": module })).result).toBe(expected);
});

test("so does an untyped reply where a string is declared", async () => {
  const module = workflow([{ return: "text" }], { inputs: { text: "string" } });
  expect((await run([pass("{{cfg}}")], {}, { "m.yaml": module })).result).toBe(REPLY);
  expect((await run([{ return: ["{{cfg}}"] }], { returns: "string[]" })).result).toEqual([REPLY]);
});

test("so does a list that replaces a text default", async () => {
  const source = workflow([{ return: "names" }], { parameters: { names: "none" } });
  expect((await runFiles(source, undefined, { inputs: { names: ["a"] } })).result).toBe('["a"]');
});

test("so does a failure's message", async () => {
  expect((await run([{ fail: "Bad: {{cfg}}" }])).error).toContain(`Bad: ${REPLY}`);
});

test("a failure's message holds JSON when a prompt reads the same text", async () => {
  const steps = [set("note", "Got {{cfg}}"), set("size", "len({{note}})")];
  const { requests, error } = await run([
    ...steps,
    { task: { instruction: "{{note}} {{size}}" } },
    { fail: "Bad: {{note}} {{size}}" },
  ]);
  const size = `Got ${PYTHON}`.length;
  expect(requests[1].texts[0]).toBe(`Got ${PYTHON} ${size}`);
  expect(error).toContain(`Bad: Got ${REPLY} ${size}`);
});

test("text that reaches a prompt prints as Python does, through variables and modules", async () => {
  const module = workflow([{ task: { instruction: "{{text}}" } }, { return: "From {{data}}" }], {
    parameters: { text: "${TEXT}", data: "${DATA}" },
  });
  const steps = [
    set("note", "Got {{cfg}}"),
    { call: { module: "m.yaml", parameters: { text: "{{note}} {{cfg}}", data: "{{cfg}}" }, save_as: "r" } },
    { task: { instruction: "{{r}}" } },
    { return: "Done {{cfg}}" },
  ];
  const { requests, result } = await run(steps, {}, { "m.yaml": module });
  expect(requests.map(({ texts }) => texts[0])).toEqual(["Ask", `Got ${PYTHON} ${PYTHON}`, `From ${PYTHON}`]);
  expect(result).toBe(`Done ${REPLY}`);
});

test("a reply that is JSON arrives in a file with the same values", async (context) => {
  const reply = String.raw`{"url": "https:\/\/a.example\/b", "id": 12345678901234567890, "text": "it's \"\u00e9\ud83d\ude00\"\n\\n", "2": [], "1": -1.5e-7}`;
  const write = (path, content) => ({ tool: { name: "fs_write", arguments: { path, content } } });
  const steps = [
    { task: { instruction: "Ask", save_as: "cfg", enabled_tools: [] } },
    set("wrapped", "export default {{cfg}};"),
    write("whole.json", "{{cfg}}"),
    write("inside.json", '{"all": [{{cfg}}]}'),
    write("url.txt", "{{cfg.url}}"),
    write("built.js", "{{wrapped}}"),
  ];
  const folder = project(context, {
    "workflow.yaml": workflow(steps, { config: { enabled_tools: ["fs_write"] } }),
  });
  const { code, stderr } = await folder.run(() => reply, { args: ["--run-dir", "run"] });
  expect(code, stderr).toBe(0);
  const [whole, inside, built] = ["whole.json", "inside.json", "built.js"].map((name) =>
    folder.read(`run/workspace/${name}`),
  );
  expect(JSON.parse(whole)).toEqual(JSON.parse(reply));
  expect(JSON.parse(inside)).toEqual({ all: [JSON.parse(reply)] });
  expect(folder.read("run/workspace/url.txt")).toBe("https://a.example/b");
  expect(built).toBe(`export default ${whole};`);
});
