import { expect, test } from "vitest";
import { checkFiles } from "../../../support/memory.js";
import { workflow } from "../../../support/project.js";

const WORDS = Array.from({ length: 100 }, (_, index) => `word_${index}`);
const set = (value) => ({ set_variable: { name: "chosen", value } });

function codesFor(otherwise) {
  const cases = Object.fromEntries(WORDS.map((word) => [word, [set(`'${word}'`)]]));
  const steps = [{ switch: { variable: "key", cases, default: [set(otherwise)] } }, { return: "chosen" }];
  const files = workflow(steps, { inputs: { key: "string" }, returns: WORDS.join(" | ") });
  return checkFiles(files).found.map(({ code }) => code);
}

test("a variable that may be any of many words fits their type", () => {
  expect(codesFor("'word_0'")).toEqual([]);
});

test("`None` is still noticed among many words", () => {
  expect(codesFor("None")).toEqual(["type-maybe-wrong"]);
});
