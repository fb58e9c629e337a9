import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import {
  blocksOf,
  modulesOf,
  operandsOf,
  savedBy,
  stepsIn,
  withBlocks,
  withModules,
  writtenBy,
} from "../../../compiler/3-ir/walk.js";
import { checkFiles } from "../../support/memory.js";
import { generateProgram } from "../../support/programs.js";
import { workflow } from "../../support/project.js";

// tsc makes sure that each kind has a description, but not that it lists every field. These tests compare the
// descriptions with what the steps hold.

const OPTIONS = { name: "n", retry: 1, timeout: 5 };
const EVERY_OPTION = {
  "workflow.yaml": workflow(
    [
      { step: { instruction: "a", model: "m", ensures: { condition: "result", message: "no" }, ...OPTIONS } },
      {
        task: {
          instruction: "a",
          system_prompt: "s",
          messages: [],
          requires: { condition: "code_path", message: "no" },
        },
      },
      { tool: { ...OPTIONS, name: "fs_read", arguments: { path: "p" }, on_error: [{ fail: "no" }] } },
      { input: { name: "n", prompt: "p", default: "d", output: "string", timeout: "1h" } },
      { let: { due: "now()" } },
      { wait: { name: "n", event: "e", output: "number", timeout: "3d", save_as: "r", on_timeout: [] } },
      {
        call: {
          module: "lib/{{code_path}}.yaml",
          parameters: { a: 1 },
          isolated: true,
          save_as: "r",
          ...OPTIONS,
        },
      },
      { parallel: { module: "lib/m.yaml", parameters_list: "r" } },
      { gather: { calls: [{ module: "lib/m.yaml" }], max_workers: 2 } },
      { for_each: { variable: "x", in: ["a"], failures: "failed", steps: [] } },
      { for_each: { variable: "x", in: ["a"], steps: [{ task: { instruction: "a", save_as: "r_{{x}}" } }] } },
    ],
    { parameters: { code_path: "m", recursion_max_depth: 2 }, submodules: ["lib/m.yaml"] },
  ),
  "lib/m.yaml": workflow([], { function: { name: "m", parameters: { context: [{ name: "code_path" }] } } }),
};

const STEPS = [EVERY_OPTION, ...Array.from({ length: 20 }, (_, seed) => generateProgram(seed).files)]
  .flatMap((files) => checkFiles(files).programs)
  .flatMap(({ analysis }) => analysis.program.workflows.flatMap(({ body }) => stepsIn(body)));

function sortOf(value) {
  if ("parameters" in value && "body" in value) return "module";
  if ("role" in value && "index" in value) return "variable";
  if ("kind" in value && "span" in value) return "id" in value ? "step" : "expression";
  return undefined;
}

/** The outermost values of one sort that a step holds in any field. */
function heldBy(step, sort) {
  const find = (value) => {
    if (typeof value !== "object" || value === null) return [];
    if (sortOf(value)) return sortOf(value) === sort ? [value] : [];
    return inside(value);
  };
  const inside = (value) =>
    (value instanceof Map ? [...value] : Object.entries(value)).flatMap(([key, each]) =>
      key === "span" ? [] : find(each),
    );
  return inside(step);
}

function expectListed(sort, listedBy) {
  const missing = STEPS.filter((step) => heldBy(step, sort).some((each) => !listedBy(step).includes(each)));
  expect(STEPS.some((step) => heldBy(step, sort).length > 0)).toBe(true);
  expect([...new Set(missing.map(({ kind }) => kind))]).toEqual([]);
}

test("the programs have every kind of step", () => {
  const files = readdirSync(new URL("../../../compiler/3-ir/steps", import.meta.url));
  const kinds = STEPS.map(({ kind }) => `${kind}.ts`);
  expect(new Set([...kinds, "index.ts", "kinds.ts", "description.ts"])).toEqual(new Set(files));
});

test("every expression of a step is an operand", () => {
  expectListed("expression", (step) => [
    ...operandsOf(step),
    ...modulesOf(step).map((use) => use.previousOutput),
  ]);
});

test("every variable of a step is written by it, apart from the reply in a contract", () => {
  expectListed("variable", (step) => [...writtenBy(step), step.reply]);
  expect(STEPS.filter((step) => savedBy(step) !== Reflect.get(step, "target"))).toEqual([]);
});

test("every block and module of a step is listed, and can be replaced", () => {
  expectListed("step", (step) => blocksOf(step).flat());
  expectListed("module", (step) => modulesOf(step).map(({ module }) => module));
  const other = { parameters: [], body: [] };
  for (const step of STEPS) {
    expect(
      heldBy(
        withBlocks(step, () => []),
        "step",
      ),
    ).toEqual([]);
    expect(
      heldBy(
        withModules(step, () => other),
        "module",
      ).every((module) => module === other),
    ).toBe(true);
  }
});
