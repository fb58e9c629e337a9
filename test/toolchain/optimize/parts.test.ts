import { readFileSync } from "node:fs";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { check } from "../../../compiler/index.js";
import { comparePaired } from "../../../toolchain/eval/report/paired.js";
import { changedFiles, writeFiles } from "../../../toolchain/optimize/files.js";
import { labelFor, linksOf } from "../../../toolchain/optimize/moves/labels.js";
import { asTemplate } from "../../../toolchain/optimize/moves/reflection.js";
import { select } from "../../../toolchain/optimize/moves/selection.js";
import { Project } from "../../../toolchain/optimize/project.js";
import { verdictOn } from "../../../toolchain/optimize/report/report.js";
import { split } from "../../../toolchain/optimize/splits.js";
import { disk } from "../../../toolchain/system/files.js";
import { project, workflow } from "../../support/project.js";
import { ROUTE } from "./support.js";

const item = (text, expected, path = "d") => ({
  id: text,
  path,
  inputs: { text },
  scorer: { expected },
});
const idsOf = (splits) => Object.values<{ id: string }[]>(splits).map((items) => items.map(({ id }) => id));

function opened(context, files) {
  const folder = project(context, files);
  const [program] = check([{ path: folder.path("route.yaml"), root: folder.dir }], disk).programs;
  const own = new Project(program);
  const changed = (change) => own.versionWith(new Map([[own.steps[0], change]]));
  return { ...folder, own, changed };
}

test("a split has each row once and each label in its share, whatever the order of the rows", () => {
  fc.assert(
    fc.property(fc.nat(), fc.integer({ min: 20, max: 60 }), (seed, count) => {
      const items = Array.from({ length: count }, (_, index) => item(`row ${index}`, index % 4 === 0));
      const splits = split([...items, item(" ROW  1", false), item("row 2", false)], { seed });
      expect(idsOf(splits).flat().map(String).toSorted()).toEqual(
        items.map(({ id }) => String(id)).toSorted(),
      );
      expect(idsOf(split(items.toReversed(), { seed }))).toEqual(idsOf(splits));
      for (const part of Object.values(splits))
        expect(Math.abs(part.filter(({ scorer }) => scorer.expected).length - part.length / 4)).toBeLessThan(
          2,
        );
    }),
    { seed: 1, numRuns: 20 },
  );
});

test("a row of a fixed test split is in no other, and too few rows are refused", () => {
  const rows = (count, path) => Array.from({ length: count }, (_, index) => item(`row ${index}`, "x", path));
  const { test: held, train, validation } = split([...rows(12, "d"), ...rows(6, "t")], { test: "t" });
  expect([held.length, validation.length, train.length]).toEqual([6, 3, 3]);
  expect(held.every(({ path }) => path === "t")).toBe(true);
  expect(() => split(rows(9, "d"), {})).toThrow(
    "9 rows with distinct inputs, which leaves 4 for the test split",
  );
});

test("a row that is an example already is not judged on, and moves no other row", () => {
  const rows = Array.from({ length: 30 }, (_, index) => ({
    ...item(`row ${index}`, "x"),
    inputs: { text: `row ${index}`, language: "en" },
  }));
  const before = split(rows, {});
  const examples = [before.test[0], before.validation[0]].map(({ id }) => ({ text: id, topic: "own" }));
  expect(split(rows, {}, [...examples, { language: "en" }, { topic: "own" }])).toEqual({
    test: before.test.slice(1),
    validation: before.validation.slice(1),
    train: before.train,
  });
});

test("a gain whose interval includes 0 is not called better", () => {
  const scores = (from, to) => Array.from({ length: 100 }, (_, index) => Number(index >= from && index < to));
  const paired = (mended) => comparePaired(scores(0, mended), scores(90, 100));
  expect(paired(20).change).toBe("better");
  expect([verdictOn(paired(20), false), verdictOn(paired(20), true), verdictOn(paired(25), false)]).toEqual([
    "unchanged",
    "cheaper",
    "better",
  ]);
});

test("examples cover the labels, prefer mistakes, and keep to their tokens", () => {
  const pool = Array.from({ length: 12 }, (_, index) => ({
    item: `${index}`,
    row: { text: `row ${index}`, expected: index < 10 ? "common" : `rare ${index}` },
    isMistake: index === 4,
  }));
  const wanted = { count: 3, prefers: "mistakes", seed: 0, maxTokens: 1000, tokensEach: 100 } as const;
  expect(
    select(pool, wanted)
      .map((each) => each.item)
      .toSorted(),
  ).toEqual(["10", "11", "4"]);
  expect(select(pool, { ...wanted, maxTokens: 250 })).toHaveLength(2);
});

test("a reply is labelled by its place in the answer, and never under a wrong reason", (context) => {
  const output = { reason: "string", urgent: "boolean", count: "integer" };
  const source = workflow([{ task: { instruction: "Read {{text}}", output } }], {
    inputs: { text: "string" },
  });
  const [step] = opened(context, { "route.yaml": source }).own.steps;
  const reply = { reason: "so", urgent: false, count: 2 };
  const links = linksOf(step, [{ reply, answer: { urgent: false, spam: false, n: 2 } }]);
  expect(links).toEqual({
    fields: new Map([
      ["urgent", ["urgent"]],
      ["count", ["n"]],
    ]),
  });
  expect(labelFor(step, links, { urgent: "FALSE", spam: true, n: "2" }, reply)).toEqual(reply);
  expect(labelFor(step, links, { urgent: true, n: 2 }, reply)).toBeUndefined();
  const spelt = labelFor(step, { fields: new Map([["reason", []]]) }, "Lima", { ...reply, reason: "LIMA" });
  expect(spelt).toEqual({ ...reply, reason: "Lima" });
});

test("a rewritten instruction reads nothing that the author's does not", (context) => {
  const { own, changed } = opened(context, { "route.yaml": ROUTE, "secret.md": "hidden" });
  const read = (text) => asTemplate(text, own.steps[0].instruction.text);
  const text = 'Not ${HOME}, ${A:-${B}}, {{> secret.md}} or {{other}}: "{{ticket}}" # 1';
  const { program } = changed(read(text));
  const { parts } = program.analysis.program.entry.body.find(({ kind }) => kind === "model").instruction;
  const filled = parts.map((part) => (typeof part === "string" ? part : `<${part.variable?.name}>`));
  expect(filled.join("")).toBe(text.replace("{{ticket}}", "<ticket>"));
  expect(read("No input").refusal).toContain("{{ticket}}");
  expect(read("Like {{ticket}}: {{ticket}}").refusal).toContain("{{ticket}}");
});

test("examples follow the author's, the checker refuses a wrong one, and a file keeps its encoding", (context) => {
  const row = { ticket: "no: {{x}}", expected: { team: "red" } };
  const listed = ROUTE.replace(
    "      save_as",
    "      examples:\n        - { ticket: a, expected: { team: blue } } # mine\n$&",
  );
  const inline = opened(context, { "route.yaml": listed });
  const [text] = inline.changed({ examples: [{ row }] }).files.values();
  expect(text).toContain(
    '# mine\n        - ticket: "no: {{x}}"\n          expected:\n            team: red\n',
  );
  expect(inline.changed({ examples: [{ row: { ...row, expected: { team: "pink" } } }] }).refusal).toContain(
    "pink",
  );

  const mine = '\uFEFF{"ticket": "é", "expected": {"team": "blue"}}\r\n';
  const { own, changed, path } = opened(context, {
    "route.yaml": ROUTE.replace("      save_as", "      examples: e.jsonl\n$&"),
    "e.jsonl": Buffer.from(mine, "utf16le"),
  });
  writeFiles(own, changedFiles(own, changed({ examples: [{ row }] })));
  expect(readFileSync(path("e.jsonl"), "utf16le")).toBe(
    `${mine}{"ticket": "no: {{x}}", "expected": {"team": "red"}}\r\n`,
  );
});
