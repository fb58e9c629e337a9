import { stringify } from "yaml";
import { describe, expect, test } from "vitest";
import { checkFiles, emitModules, runFiles } from "../../../support/memory.js";
import { project, workflow } from "../../../support/project.js";
import { typeErrorsIn } from "../../../support/tsc.js";

const inputs = {
  a: "string",
  b: "string",
  nine: "string",
  ten: "string",
  codes: "string[]",
  row: { id: "string", "zip?": "string" },
};
const given = {
  a: "1.10",
  b: "1.1",
  nine: "9",
  ten: "10",
  codes: ["00123", "9", "10"],
  row: { id: "0e12", zip: "123" },
};
const set = (name, value) => ({ set_variable: { name, value } });
const decide = (condition) => [{ if: { condition, then: [{ return: true }] } }, { return: false }];
const ask = (rest) => ({ task: { instruction: "Ask", ...rest } });
const program = (steps) => workflow(steps, { inputs });
const resultOf = async (steps, reply = "ok") => {
  const { result, error } = await runFiles(program(steps), () => reply, { inputs: given });
  return error ?? result;
};

const CONDITIONS = [
  ["a == b", false],
  ["a != b", true],
  ["{{a}} == '1.1'", false],
  ["'{{a}}' == '{{b}}'", false],
  ["a == '1.10'", true],
  ["ten < nine", true],
  ["ten > '9'", false],
  ["'123' in codes", false],
  ["'00123' in codes", true],
  ["a in ['1.1', '2']", false],
  ["row.id == '0'", false],
  ["row.zip == codes[0]", false],
  ["row.get('zip') == '0123'", false],
  ["a.strip() == b.lower()", false],
  ["a.split('.')[1] == '010'", false],
  ["any(code == '123' for code in codes)", false],
  ["any(x == y for x, y in zip(codes, codes[::-1]) if x != '9')", false],
  ["any(code == '123' for n, code in enumerate(codes) if n == 0)", false],
  ["any(value == '0' for name, value in row.items()) or '0' in row.values()", false],
  ["float(a) == float(b) and int(nine) < int(ten)", true],
  ["a.split('.')[1] > 9", true],
];

const VALUES = [
  ["{{nine}}", "9"],
  ["[{{a}}, {{nine}}, {{row.zip}}]", ["1.10", "9", "123"]],
  ["{{row.zip}} or 'none'", "123"],
  ["{{a}} == {{b}}", false],
  ["max({{nine}}, {{ten}})", "9"],
  ["sorted({{codes}})", ["00123", "10", "9"]],
  ["{{nine}} + '-' + {{a}}", "9-1.10"],
  ["int({{nine}}) + int({{row.zip}} or 0)", 132],
];

describe("a declared string is text", () => {
  test.for(CONDITIONS)("%s is %s", async ([condition, truth]) => {
    expect(await resultOf(decide(condition))).toBe(truth);
  });

  test.for(VALUES)("%s gives %j", async ([value, expected]) => {
    expect(await resultOf([set("x", value), { return: "x" }])).toEqual(expected);
  });

  test("each of those passes tsc --strict", async (context) => {
    const programs = [
      ...CONDITIONS.map(([condition]) => decide(condition)),
      ...VALUES.map(([value]) => [set("x", value), { return: "x" }]),
    ];
    const emitted = await Promise.all(programs.map((steps) => emitModules(checkFiles(program(steps)))));
    const files = emitted.map((each, index) => [`${index}.ts`, each["workflow.ts"]]);
    expect(await typeErrorsIn(project(context, Object.fromEntries(files)))).toBe("");
  });

  test.for([
    ["a copy", [set("x", "{{a}}"), set("y", "{{x}}"), ...decide("y == '1.1'")]],
    ["a cleaned copy", [set("x", "{{a}}.strip()"), ...decide("x == '1.1'")]],
    ["a template", [set("x", "{{nine}}.{{ten}}"), ...decide("x == '9.1'")]],
    [
      "a variable that held a reply",
      [ask({ save_as: "x" }), ...decide("x == 5").slice(0, 1), set("x", "{{a}}"), ...decide("x == '1.1'")],
    ],
    [
      "a loop's item",
      [
        { for_each: { variable: "x", in: "codes", steps: decide("x == '123'").slice(0, 1) } },
        { return: false },
      ],
    ],
    ["a switch", [{ switch: { variable: "a", cases: { "1.1": [{ return: true }] } } }, { return: false }]],
    ["a typed reply", [ask({ output: { v: "string" }, save_as: "r" }), ...decide("r.v == '7'")]],
    ["the last output", [ask({}), ask({ output: { v: "string" } }), ...decide("prev_output.v == '7'")]],
  ])("through %s", async ([, steps]) => {
    expect(await resultOf(steps, '{"v": "007"}')).toBe(false);
  });

  test("beside an untyped reply, which keeps its digits", async () => {
    const steps = [ask({ save_as: "r" }), set("x", "[{{r}} == {{a}}, {{r}} == {{b}}, {{a}} + {{r}}]")];
    expect(await resultOf([...steps, { return: "x" }], "1.10")).toEqual([true, false, "1.101.10"]);
  });

  test("in a module's inputs, result and contracts", async () => {
    const call = { module: "m.yaml", parameters: { old: "1.10", fresh: "1.1" }, save_as: "r" };
    const files = {
      "workflow.yaml": workflow([{ call }, ...decide("r == '1.1'")]),
      "m.yaml": workflow([{ return: "old" }], {
        inputs: { old: "string", fresh: "string" },
        returns: "string",
        requires: "old != fresh",
      }),
    };
    expect(await runFiles(files)).toMatchObject({ result: false, error: undefined });
  });

  test("in a default from the environment", async () => {
    const source =
      "name: t\ngoal: g\ninputs: { land: string }\nparameters:\n  land: ${LAND}\nworkflow: [return: land]";
    expect((await runFiles(source, undefined, { env: { LAND: "NO" } })).result).toBe("NO");
  });

  test("in the parameters of a module's function", async () => {
    const parameters = { model: [{ name: "id", type: "string" }] };
    const files = {
      "workflow.yaml": workflow([{ call: { module: "m.yaml", parameters: { id: "007" } } }]),
      "m.yaml": workflow(decide("id == '7'"), { function: { name: "m", description: "d", parameters } }),
    };
    expect((await runFiles(files)).result).toBe(false);
  });

  test("in a tool's result, which may still hold a list", async (context) => {
    const through = (path, content) => [
      { tool: { name: "fs_write", arguments: { path, content } } },
      { tool: { name: "fs_read", arguments: { path }, save_as: path } },
    ];
    const steps = [
      ...through("code", "007"),
      ...through("list", "[1, 2]"),
      set("copy", "{{code.text}}"),
      set("x", "[{{copy}} == '7', int({{copy}}) + 1, [n + 1 for n in {{list.text}}]]"),
      { return: "x" },
    ];
    const source = stringify({ name: "t", goal: "g", workflow: steps });
    const { result, stderr } = await project(context, { "workflow.yaml": source }).run([]);
    expect(result, stderr).toEqual([false, 8, [2, 3]]);
  });
});

describe("check points to int and float", () => {
  test.for([
    [set("x", "{{a}} + 1"), "type-mismatch"],
    [set("x", "{{a}}.strip() / 2"), "type-mismatch"],
    [set("x", "3 * {{row.id}}"), "type-mismatch"],
    [set("x", "sum({{codes}})"), "type-mismatch"],
    [set("x", "max({{nine}}, 5)"), "type-mismatch"],
    [{ increment: "nine" }, "type-mismatch"],
    [decide("nine > 5")[0], "type-mismatch"],
    [decide("a == 1.10")[0], "type-mismatch"],
    [decide("nine == 9")[0], "string-as-number"],
    [decide("nine in [8, 9]")[0], "string-as-number"],
    [set("x", "{{nine}} * 3"), "string-as-number"],
    [set("x", "{{nine}} + {{ten}}"), "string-as-number"],
  ])("%j", ([step, code]) => {
    const found = checkFiles(program([step])).found.filter((each) => each.code !== "parameter-unused");
    expect(found.map((each) => each.code)).toEqual([code]);
    expect(found[0].help).toContain("float(");
  });

  test("but not for a rule of dashes, a piece of a string or a position", () => {
    const steps = [
      set("dash", "-"),
      set("x", "{{dash}} * 3"),
      set("y", "{{a}}[:1]"),
      set("z", "{{y}} + 1"),
      set("first", "[code for n, code in enumerate({{codes}}) if n == 0]"),
    ];
    expect(checkFiles(program(steps)).found.filter(({ code }) => code !== "parameter-unused")).toEqual([]);
  });
});
