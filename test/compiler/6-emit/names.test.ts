import { expect, test } from "vitest";
import { checkFiles, emitModules, runFiles } from "../../support/memory.js";
import { project, workflow } from "../../support/project.js";
import { typeErrorsIn } from "../../support/tsc.js";

const ask = (instruction, more = {}) => ({ task: { instruction, ...more } });
const set = (name, value) => ({ set_variable: { name, value } });
const each = (variable, ...steps) => ({ for_each: { variable, in: "items", steps } });
const repeat = (...steps) => ({ while: { condition: "go", max_iterations: 2, steps } });
const inputs = { items: "string[]", go: "boolean" };
const codeOf = async (steps) =>
  (await emitModules(checkFiles(workflow([...steps, { return: "go" }], { inputs }))))["workflow.ts"];

test.for([
  [
    [each("a", ask("{{a}}")), each("b", ask("{{b}}"))],
    ["iteration", "iteration"],
  ],
  [[each("a", each("line_item", ask("{{a}}{{line_item}}")))], ["lineItemIteration"]],
  [[repeat(repeat(repeat(ask("x"))))], ["innerIteration_2"]],
  [[set("iteration", 1), repeat(ask("{{iteration}}"))], ["thisIteration"]],
])("a loop's position has a name that shadows nothing: %#", async ([steps, names]) => {
  const code = await codeOf(steps);
  expect(Array.from(code.matchAll(/(\w+)\.task\(/g), ([, name]) => name)).toEqual(names);
});

test("a declaration has an annotation only where TypeScript needs one", async (context) => {
  const code = await codeOf([
    ask("Start", { save_as: "last" }),
    set("seen", "[]"),
    repeat(
      ask("Plan", { output: { topics: "string[]" }, save_as: "plan" }),
      set("count", "len({{plan.topics}})"),
      ask("Go on from {{last}} with {{count}}", { output: { next: "any" }, save_as: "circular" }),
      set("last", "{{circular.next}}"),
      set("seen", "{{seen}} + {{plan.topics}}"),
    ),
    ask("{{seen}}"),
  ]);
  const annotated = Array.from(code.matchAll(/(?:const|let) (\w+):/g), ([, name]) => name);
  expect(annotated).toEqual(["seen", "circular"]);
  expect(await typeErrorsIn(project(context, { "workflow.ts": code }))).toBe("");
});

test("a key that is spelt like its value keeps the value", async () => {
  const source = workflow(
    [
      { set_variable: { name: "m", value: "{'true': True, 'null': None, '[]': [], 'n': {{n}}}" } },
      { return: "m" },
    ],
    { parameters: { n: 1 } },
  );
  expect((await runFiles(source)).result).toEqual({ true: true, null: null, "[]": [], n: 1 });
});
