import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { SourceFile, textOf } from "../../../compiler/1-parse/source.js";
import { parseYaml } from "../../../compiler/1-parse/yaml.js";
import { Reparser } from "../../../toolchain/ide/reparse.js";
import { reworded } from "../../../toolchain/ide/reword.js";
import { inputsAt } from "../../../toolchain/system/files.js";
import { ROOT } from "../../support/processes.js";

const TEXTS = inputsAt([join(ROOT, "test/cases/run"), join(ROOT, "workflows")])
  .map(({ path }) => readFileSync(path, "utf8").replaceAll("\r", ""))
  .filter((text) => text.length < 5000);
const TYPED = [
  "",
  "x",
  " ",
  "\n",
  "  ",
  "- ",
  "\n  - a: 1",
  "\n    b: |+\n",
  "\n- c\n",
  "\nd: 1\n",
  "# e",
  "\n# f\n",
];
const ODD = ['"', "'", ": ", "[", "}", "\t", "&a ", "*a", "\n---\n", "\n  -\n", "<<: {g: 1}", "? ", "!!str "];

function outcome(parse, text) {
  const mistakes = [];
  const root = parse(
    new SourceFile("/a.yaml", text),
    (code, { start, end }) => mistakes.push([code, start, end]),
    "strict",
  );
  return JSON.stringify([root, mistakes], function (key, value) {
    if (key !== "span") return value;
    // Whether a block takes in the whitespace and comments after it depends on what follows, and means nothing.
    const written = textOf(value);
    return [value.start, this.text ? written : written.replace(/#.*|\s/g, "")];
  });
}

test("parsing only the edited step gives what parsing the whole file does", () => {
  const edit = fc.tuple(
    fc.noBias(fc.nat(5000)),
    fc.constantFrom(0, 0, 1, 2, 30),
    fc.constantFrom(...TYPED, ...TYPED, ...ODD),
  );
  fc.assert(
    fc.property(fc.constantFrom(...TEXTS), fc.array(edit, { minLength: 1, maxLength: 4 }), (first, edits) => {
      const reparser = new Reparser();
      const parse = reparser.parse.bind(reparser);
      let text = first;
      outcome(parse, text);
      for (const [at, cut, typed] of edits) {
        const start = at % (text.length + 1);
        text = text.slice(0, start) + typed + text.slice(start + cut);
        expect(outcome(parse, text), text).toBe(outcome(parseYaml, text));
      }
    }),
    { seed: 10, numRuns: 600 },
  );
});

test("the steps around the edited one are not parsed again", () => {
  const reparser = new Reparser();
  const stepsOf = (middle) =>
    reparser.parse(
      new SourceFile("/a.yaml", `workflow:\n  - a: 1\n  - b: ${middle}\n  - c: 3\n`),
      () => {},
      "strict",
    ).value["workflow"];
  const [before, after] = [stepsOf(2), stepsOf(22)];
  expect(after).toEqual([{ a: 1 }, { b: 22 }, { c: 3 }]);
  expect(after.map((step, index) => step === before[index])).toEqual([true, false, true]);
});

test("changing one word everywhere gives what parsing the whole file does", () => {
  const odd = 'a: "b\\nc b"\nb: |2 # c\n    b n\nc: [b, {c: b, b: !!str n}]\nn: b\n  c\n';
  const fresh = fc.constantFrom("x", "quite_new", "no", "null", "12", "0x1", "name", "b", "u", "n");
  let spared = 0;
  fc.assert(
    fc.property(
      fc.oneof(fc.constantFrom(...TEXTS), fc.constant(odd)),
      fc.noBias(fc.nat()),
      fresh,
      fc.nat(2),
      (text, at, word, skip) => {
        const words = text.match(/\w+/g);
        const old = new RegExp(`\\b${words[at % words.length]}\\b`, "g");
        const edited = text.replace(old, (found, offset) => (offset % 3 < skip ? found : word));
        const reparser = new Reparser();
        const parse = reparser.parse.bind(reparser);
        const root = parse(new SourceFile("/a.yaml", text), () => {}, "strict");
        if (root && edited !== text && reworded(root, new SourceFile("/a.yaml", edited))) spared += 1;
        expect(outcome(parse, edited), edited).toBe(outcome(parseYaml, edited));
      },
    ),
    { seed: 10, numRuns: 600 },
  );
  expect(spared).toBeGreaterThan(100);
});
