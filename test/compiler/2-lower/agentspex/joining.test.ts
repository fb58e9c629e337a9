import { expect, test } from "vitest";
import { runFiles } from "../../../support/memory.js";
import { workflow } from "../../../support/project.js";

const parameters = { year: "2027", month: "10", day: "5", six: 6, three: 3 };
const resultOf = async (steps) => {
  const ask = { task: { instruction: "Count", save_as: "reply" } };
  const { result, error } = await runFiles(workflow([ask, ...steps], { parameters }), () => "12");
  return error ?? result;
};
const set = (name, value) => ({ set_variable: { name, value } });

test.for([
  ["{{year}}-{{month}}", "2027-10"],
  ["{{day}}/{{month}}/{{year}}", "5/10/2027"],
  ["{{year}}-{{month}}-15", "2027-10-15"],
  ["2027/{{month}}", "2027/10"],
  ["{{reply}}/{{six}}", "12/6"],
  ["({{year}}-{{month}})", "(2027-10)"],
  ["{{day}}/{{month}} - {{reply}}/{{month}}", "5/10 - 12/10"],
  ["[{{year}}-{{month}}, str({{day}}/{{month}})]", ["2027-10", "5/10"]],
  ["{{year}}-{{month}} if {{six}} else ''", "2027-10"],
  ["{{year}}-{{month}} == '2027-10'", true],
  ["{{six}}-{{three}}", 3],
  ["{{six}}/{{three}}-1", 1],
  ["{{year}} - {{month}}", 2017],
  ["{{day}}/{{month}} * 100", 50],
  ["round({{day}}/{{month}}, 1)", 0.5],
  ["({{reply}}-{{six}})/2", 3],
  ["{{day}}/{{month}} > 0.4", true],
])("%s gives %j", async ([value, expected]) => {
  expect(await resultOf([set("x", value), { return: "x" }])).toEqual(expected);
});

test("a condition joins too", async () => {
  const condition = "{{year}}-{{month}} == '2027-10' and {{six}}-{{three}} == 3";
  expect(await resultOf([{ if: { condition, then: [{ return: true }] } }])).toBe(true);
});

test("a variable is a number where every path makes it one", async () => {
  const steps = [set("before", "{{reply}}-1"), set("reply", 8), set("after", "{{reply}}-1")];
  expect(await resultOf([...steps, { return: ["{{before}}", "{{after}}"] }])).toEqual(["12-1", 7]);
});

test("a counter counts down", async () => {
  const loop = { while: { condition: "left > 0", steps: [set("left", "{{left}}-1")] } };
  expect(await resultOf([set("left", 3), loop, { return: "left" }])).toBe(0);
});

test.for(["2027-10", "555-1234", "5/10/2027", "10/2027", "+4712345678", "1.10"])(
  "%s is text",
  async (value) => {
    expect(await resultOf([set("x", value), { return: "x" }])).toBe(value);
  },
);

test.for([
  ["1/4", 0.25],
  ["10 - 2", 8],
  ["1e-3", 0.001],
  ["0.50", 0.5],
])("%s can be computed with", async ([value, number]) => {
  const steps = [set("x", value), set("y", "{{x}} * {{six}} + {{x}}"), { return: "y" }];
  expect(await resultOf(steps)).toBeCloseTo(7 * Number(number));
});
