import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { isScalar, parseDocument, visit } from "yaml";
import { casesIn } from "../../support/cases.js";
import { checkFiles } from "../../support/memory.js";
import { chooser } from "../../support/programs.js";

/** Under these keys the next level's keys are the author's own words, which no checker could know to be misspelt. */
const FREE_KEYS = new Set([
  "parameters",
  "value",
  "cases",
  "output",
  "inputs",
  "returns",
  "parameters_list",
  "in",
  "model_kwargs",
]);
const NAMING_KEYS = new Set([
  "in",
  "variable",
  "increment",
  "return",
  "parameters_list",
  "max_workers",
  "enabled_tools",
  "enabled_submodules",
]);

/** Each use of a variable, each key of the language, each tool and each path, as its offset and its word. */
function wordsIn(text) {
  const words = Array.from(text.matchAll(/(?<=\{\{ ?)\w+(?=[\w.]* ?\}\})/g), ({ 0: word, index }) => ({
    word,
    index,
  })).filter(({ word }) => word !== "or");
  visit(parseDocument(text), {
    Scalar(role, { source, range }, path) {
      const keys = path.flatMap((node) => (isScalar(node["key"]) ? [node["key"].value] : []));
      const add = (word) => word && words.push({ word, index: text.indexOf(word, range[0]) });
      const isArgument = keys.at(-2) === "parameters" && keys.at(-3) === "call";
      if (role === "key")
        return void ((isArgument || !keys.slice(0, -1).some((key) => FREE_KEYS.has(key))) && add(source));
      const [owner, key] = keys.slice(-2);
      if (
        keys.slice(0, -1).some((each) => FREE_KEYS.has(each)) ||
        (key === "in" && role !== "value") ||
        (owner === "for_each" && key === "variable")
      )
        return undefined;
      if (key === "module" || key === "path") add(/(\w+)\.yaml/.exec(source)?.[1]);
      else if (key === "condition" || NAMING_KEYS.has(key)) add(/^(?:not )?([a-z]\w*)/.exec(source)?.[1]);
      return undefined;
    },
  });
  return words;
}

function misspell(word, { below, pick }) {
  const at = below(word.length);
  const [before, letter, after] = [word.slice(0, at), word[at], word.slice(at + 1)];
  const slips = [
    before + letter + letter + after,
    `${before}q${after}`,
    ...(after ? [before + after, before + after[0] + letter + after.slice(1)] : []),
  ];
  return pick(slips.filter((slip) => slip !== word));
}

function filesUnder(folder) {
  const paths = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((path) =>
    path.endsWith(".yaml"),
  );
  return Object.fromEntries(paths.map((path) => [path, readFileSync(join(folder, path), "utf8")]));
}

test("at least 98% of misspelt names, keys, tools and paths are reported on their own line", () => {
  const random = chooser(1);
  const programs = casesIn("run")
    .map(({ folder }) => filesUnder(folder))
    .filter((files) => checkFiles(files).found.length === 0);
  const mutants = programs.flatMap((files) =>
    Object.entries<string>(files).flatMap(([path, text]) =>
      wordsIn(text).map(({ word, index }) => {
        const slip = misspell(word, random);
        const changed = text.slice(0, index) + slip + text.slice(index + word.length);
        return {
          files: { ...files, [path]: changed },
          path,
          line: text.slice(0, index).split("\n").length,
          about: `${word} → ${slip}`,
        };
      }),
    ),
  );
  const missed = mutants.filter(
    ({ files, path, line }) =>
      !checkFiles(files).found.some(
        (found) => found.severity !== "note" && found.file === path && found.line === line,
      ),
  );
  console.log(
    `${mutants.length - missed.length} of ${mutants.length} found. Missed: ${missed.map(({ about }) => about).join(", ")}`,
  );
  expect(mutants.length).toBeGreaterThan(1000);
  expect(missed.length / mutants.length).toBeLessThanOrEqual(0.02);
});
