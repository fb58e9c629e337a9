import { expect, test } from "vitest";
import { textOf } from "../../../compiler/1-parse/source.js";
import { checkFiles, runFiles } from "../../support/memory.js";
import { project } from "../../support/project.js";

const program = (steps, head = "") =>
  `name: t\ngoal: Test\n${head}\nworkflow:\n${steps.map((step) => `  - ${step}\n`).join("")}`;
const problemsIn = (source) =>
  checkFiles(source).diagnostics.map(({ code, span }) => `${code} ${textOf(span)}`);

test("a tool's string parameter and an input's default get what was written", async (context) => {
  const written = ["01234", "1.10", "no", "12:30"];
  const source = program([
    ...written.flatMap((text, index) => [
      `tool: {name: fs_write, arguments: {path: 0${index}, content: ${text}}}`,
      `tool: {name: fs_read, arguments: {path: "0${index}"}, save_as: file${index}}`,
    ]),
    "input: {prompt: When?, default: 12:30, save_as: time}",
    `return: ["{{time}}", ${written.map((_, index) => `"{{file${index}.text}}"`).join()}]`,
  ]);
  expect(problemsIn(source)).toEqual([]);
  const { result } = await project(context, { "workflow.yaml": source }).run([], { stdin: "" });
  expect(result).toEqual(["12:30", ...written]);
});

test.for([
  ["02134", "02134"],
  ["12:30", "12:30"],
  ["+4712345678", "+4712345678"],
  ["[SE, no]", "no"],
  ["{province: ON}", "ON"],
  ["{language: no}", "no"],
  ["{versions: [3.9, 3.10]}", "3.10"],
  ["{on: 1}", "on"],
])("%s is reported wherever it is data", ([value, part]) => {
  const sources = [
    program(["return: x"], `parameters: {x: ${value}}`),
    program([`set_variable: {name: x, value: ${value}}`, "return: x"]),
    program([`return: [${value}]`]),
  ];
  for (const source of sources) expect(problemsIn(source)).toEqual([`value-misread ${part}`]);
});

test.for(["0", "0.50", "-3", "no", "[yes, no]", "{price: 3.10, paid: no}", '"02134"', "08540", "1e3"])(
  "%s is not",
  (value) => {
    expect(problemsIn(program(["return: x"], `parameters: {x: ${value}}`))).toEqual([]);
  },
);

test("a field of a type keeps its name", async () => {
  const source = program([
    "task: {instruction: Count, output: {yes: integer, no: integer}, save_as: votes, enabled_tools: []}",
    "return: votes.no",
  ]);
  expect((await runFiles(source, () => '{"yes": 5, "no": 2}')).result).toBe(2);
});
