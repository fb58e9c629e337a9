import { expect, test } from "vitest";
import { checkFiles, emitModules, runFiles } from "../../support/memory.js";
import { project, workflow } from "../../support/project.js";

const TOO_LARGE = "the result would have more than 10000000 items and characters";

const set = (name, value) => ({ set_variable: { name, value } });
const loop = (steps, more = {}) => ({ for_each: { variable: "round", in: "range(200)", steps, ...more } });
const times = (count, steps) => Array.from({ length: count }, (_, index) => steps(index)).flat();
const viaA = (start, value) => [set("b", start), loop([set("a", value), set("b", "{{a}}")])];
const call = (value, more = {}) => ({
  call: { module: "part.yaml", parameters: { x: value }, save_as: "b", ...more },
});
const part = (steps) => workflow([...steps, { return: "y" }], { name: "part", parameters: { x: "" } });

test.for<[string, object[], string?]>([
  ["text", viaA("start", "{{b}} + {{b}}")],
  ["a list", viaA("['x' * 1000]", "{{b}} + {{b}}")],
  ["a list that is nested", viaA("[1]", "[{{b}}, {{b}}]")],
  ["a template", viaA("start", "Twice: {{b}} {{b}}")],
  ["a field", viaA("{'t': 'start'}", "{'t': {{b.t}} + {{b.t}}}")],
  ["slices", viaA("['x' * 1000] * 3", "{{b}}[1:] + {{b}}[:-1] + [1]")],
  ["each item", viaA("['start']", "[each + each for each in {{b}}]")],
  ["escapes", viaA("start", "'x' + json.dumps({{b}})")],
  ["a little at a time", viaA("[]", "{{b}} + ['x' * 100000]")],
  ["as Fibonacci", [set("a", "x"), set("b", "y"), loop([set("a", "{{a}}-{{b}}"), set("b", "{{b}}-{{a}}")])]],
  [
    "with no loop",
    [set("v0", "[1]"), ...times(60, (n) => set(`v${n + 1}`, `[{{v${n}}}, {{v${n}}}]`)), set("b", "{{v60}}")],
  ],
  [
    "in one expression",
    [set("a", "['x' * 1000] * 1000"), set("b", "sum([{{a}} for i in range(999999)], [])")],
  ],
  ["by references", [set("b", `replaceAll('x' * 1000000, '.+', '$&' * 400)`)]],
  [
    "by two names, with no loop",
    [set("b", "start"), ...times(60, () => [set("a", "{{b}}"), set("b", "{{a}} and {{b}}")])],
  ],
  ["in one join", [set("a", "'x' * 1000000"), set("b", "''.join([{{a}} for i in range(9999)])")]],
  [
    "by collecting",
    [
      set("b", "['start']"),
      loop([loop([set("a", "{{b}}")], { variable: "i", in: "range(2)", collect: "b" })]),
    ],
  ],
  ["in a module", [set("b", "start"), loop([call("{{b}}")])], part([set("y", "{{x}} and {{x}}")])],
  [
    "by a module's escapes",
    [set("b", "start"), loop([call("{{b}}")])],
    part([set("y", "'x' + json.dumps({{x}})")]),
  ],
  [
    "in arguments",
    [set("b", "start"), ...times(60, () => call("{{b}} and {{b}}"))],
    part([set("y", "{{x}}")]),
  ],
])("a value cannot grow past the limit: %s", async ([, steps, module = ""]) => {
  const { error } = await runFiles({
    "workflow.yaml": workflow([...steps, { return: "b" }]),
    "part.yaml": module,
  });
  expect(error).toBe(TOO_LARGE);
});

test("the refusal names the step, and comes within a cap on memory", async (context) => {
  const text = workflow([...viaA("[1]", "{{b}} + {{b}}"), { return: "b" }]);
  const user = project(context, { "workflow.yaml": text });
  const env = { NODE_OPTIONS: "--max-old-space-size=512" };
  const { code, stderr } = await user.node([await user.build()], { env });
  expect([code, stderr]).toEqual([1, expect.stringContaining(TOO_LARGE)]);
  expect(stderr).toMatch(/set_variable a[^]*workflow.yaml:\d+|workflow.yaml:\d+[^]*set_variable a/);
});

test("a value that cannot grow is not checked", async () => {
  const steps = [
    set("total", 0),
    set("heading", "{{topic}} for {{reader}}"),
    loop([
      { task: { instruction: "{{heading}} {{heading}}", save_as: "note" } },
      set("line", "{{heading}}: {{note}}"),
      set("total", "{{total}} + len({{line}})"),
    ]),
    { return: "total" },
  ];
  const text = workflow(steps, { inputs: { topic: "string", reader: "string" } });
  expect(Object.values(await emitModules(checkFiles(text))).join()).not.toMatch(/[wW]ithinLimit|concat/);
});
