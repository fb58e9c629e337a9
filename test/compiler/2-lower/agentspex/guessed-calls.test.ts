import { beforeAll, expect, test, vi } from "vitest";
import { GUESSED_FUNCTIONS, GUESSED_METHODS } from "../../../../compiler/2-lower/agentspex/guessed-calls.js";
import { digestOf } from "../../../../compiler/support/digest.js";
import { workflow } from "../../../support/project.js";

const NUMBERS_MODULE = "../../../../compiler/3-ir/operations/numbers.js";
let runFiles;

// A later release adds the function `total`. Test files share their modules, so this one loads its own.
beforeAll(async () => {
  vi.resetModules();
  vi.doMock(NUMBERS_MODULE, async (original) => {
    const { NUMBERS } = Object(await original());
    const call = { kind: "function", name: "total", arity: [1, 1] };
    return { NUMBERS: { ...NUMBERS, total: { ...NUMBERS.sum, call } } };
  });
  ({ runFiles } = await import("../../../support/memory.js"));
  return () => {
    vi.doUnmock(NUMBERS_MODULE);
    vi.resetModules();
  };
});

const parameters = { items: [1, 2] };

test("the names that make a value an expression never change", () => {
  expect(digestOf([...GUESSED_FUNCTIONS, "|", ...GUESSED_METHODS].join(" "))).toBe("1ce4073a");
});

test("a new function can be called in a condition", async () => {
  const steps = [{ if: { condition: "total(items) == 3", then: [{ return: true }] } }];
  expect((await runFiles(workflow(steps, { parameters }))).result).toBe(true);
});

test("a value that spells a call of a new function stays text", async () => {
  const steps = [{ set_variable: { name: "x", value: "total({{items}})" } }, { return: "x" }];
  expect((await runFiles(workflow(steps, { parameters }))).result).toBe("total([1, 2])");
});
