import * as fc from "fast-check";
import { expect, test } from "vitest";
import { INTEGER, NUMBER, STRING } from "../../../compiler/3-ir/types.js";
import { scoreFields } from "../../../toolchain/eval/scorers/fields.js";
import { workflow } from "../../support/project.js";
import { lastText } from "../../support/model-server.js";
import { evaluation, jsonLines } from "./support.js";

const score = (expected, result, options = {}, type?) =>
  scoreFields({ kind: "fields", expected, ...options }, result, type);

test.for([
  ["equal numbers", 1200, "$1,200.00", 1],
  ["a number in a sentence", 12, "12 or 13", 0],
  ["text that spells the same number", "00417", "417", 0],
  ["whitespace", "Paper Mill", " Paper\n Mill ", 1],
  ["case", "Paper Mill", "paper mill", 0],
  ["one instant", "2027-01-31T09:30:00Z", "2027-01-31T10:30:00+01:00", 1],
  ["two instants", "2027-01-31T09:30:00Z", "2027-01-31T09:30:00+01:00", 0],
  ["null and zero", null, 0, 0],
  ["null and false", false, null, 0],
  ["null and no text", null, "", 1],
  ["a list for a text", "a, b", ["a", "b"], 0],
  ["a text for an empty list", [], "none found", 0],
  ["a repeated item", ["a", "b"], ["a", "a"], 0.5],
  ["an item too many", ["a"], ["b", "a"], 0.5],
  ["a missing item whose field is null", [{ note: null }], [], 0],
] as const)("%s", ([, wanted, found, share]) => {
  expect(score({ value: wanted }, { value: found }).score).toBe(share);
});

test("a result that is no record has no field right, and a field with no label is not scored", () => {
  expect(score({ a: null, b: [] }, "I cannot read it").score).toBe(0);
  expect(score({ a: 1 }, { a: 1, b: 2 })).toEqual({ score: 1, fields: { a: 1 } });
});

test("the type decides what a tolerance and a number in a text mean", () => {
  const types = { total: NUMBER, year: INTEGER, code: STRING };
  const fields = new Map(Object.entries(types).map(([name, type]) => [name, { type, isOptional: false }]));
  const verdict = score(
    { total: 100, year: 2026, code: "1.10" },
    { total: 100.5, year: 2027, code: "1.1" },
    { relative: 0.01 },
    { kind: "record", fields },
  );
  expect(verdict.fields).toEqual({ total: 1, year: 0, code: 0 });
});

test("lists are paired for the most right fields, where the best partner for the first item is not", () => {
  const verdict = score(
    {
      lines: [
        { a: 1, b: 1, c: 1 },
        { a: 1, b: 2, c: 2 },
      ],
    },
    {
      lines: [
        { a: 1, b: 1, c: 2 },
        { a: 3, b: 3, c: 1 },
        { a: 9, b: 9, c: 9 },
      ],
    },
  );
  expect(verdict.fields).toEqual({ "lines[].a": 1 / 3, "lines[].b": 0, "lines[].c": 2 / 3 });
  expect(verdict.note).toContain("lines[1].b: expected 2, got 1");
  expect(verdict.note).toContain('lines: did not expect {"a": 9, "b": 9, "c": 9}');
});

test("the order of neither list changes any score, and only the same items score 1", () => {
  const small = fc.integer({ min: 0, max: 2 });
  const items = fc.array(fc.record({ a: small, b: small }, { noNullPrototype: true }), { maxLength: 5 });
  const sorted = (list) =>
    list
      .map((item) => JSON.stringify(item))
      .toSorted()
      .join();
  fc.assert(
    fc.property(items, items, (wanted, found) => {
      const { score: whole, fields } = score(wanted, found);
      expect(score(wanted.toReversed(), found.toReversed()).fields).toEqual(fields);
      expect(whole === 1).toBe(sorted(wanted) === sorted(found));
    }),
    { seed: 1 },
  );
});

const OUTPUT = { vendor: "string", total: "number", paid: "boolean", due: "date", tags: "string[]" };
const READ = workflow(
  [{ task: { instruction: "{{text}}", output: OUTPUT, save_as: "read" } }, { return: "read" }],
  {
    inputs: { text: "string" },
  },
);
const REPLY = { vendor: "007", total: 1200.5, paid: true, due: "2027-01-31", tags: ["b", "a"] };

test("a table has a column for each field, whose cells are read by the result's type", async (context) => {
  const rows = (due) =>
    `Text;Vendor;Total;Paid;Due;Tags\r\none;007;1.200,50;1;${due};a, b\r\ntwo;7;3,10;no;2027-01-31;\r\n`;
  const user = await evaluation(context, { "read.yaml": READ, "d.csv": rows("01/02/2027") }, () =>
    JSON.stringify(REPLY),
  );
  const refused = await user.start(["read.yaml", "d.csv", "--fields"]);
  expect([refused.code, user.requests.length]).toEqual([2, 0]);
  expect(refused.stderr).toContain("d.csv:2: `due` must be a date such as 2027-01-31");

  user.write("d.csv", rows("2027-01-31"));
  const { trials, report } = await user.evaluate(["read.yaml", "d.csv", "--fields"]);
  expect(trials.map(({ score }) => score)).toEqual([1, 0.2]);
  expect(report.arms[0].fields.total).toEqual({ mean: 0.5, items: 2 });
});

test("a function gives a score, fields and feedback, and fails its item with anything else", async (context) => {
  const scorer = `import type { ScoreFunction } from "spexc/eval";
export const score: ScoreFunction<string> = async ({ result, expected, row }) => {
  if (result === "throws") throw new Error("no luck with " + process.env.SHOP_TOKEN);
  if (result === "large") return 7;
  if (result === "plain") return result === expected;
  return { score: 0.25, feedback: "too short for " + row.text("topic"), fields: { length: false } };
};`;
  const rows = ["plain", "graded", "throws", "large"].map((question) => ({
    question,
    answer: "plain",
    topic: "tea",
  }));
  const user = await evaluation(context, { "score.ts": scorer, "d.jsonl": jsonLines(rows) }, (body) =>
    lastText(body).trim(),
  );
  const { code, trials, report } = await user.evaluate(["ask.yaml", "d.jsonl", "--scorer", "score.ts"], {
    SHOP_TOKEN: "Zx81kQp0Lm4Tb7Rw",
  });
  expect([code, report.metric]).toEqual([1, "mean score"]);
  expect(trials).toMatchObject([
    { status: "scored", score: 1 },
    { status: "scored", score: 0.25, note: "too short for tea", fields: { length: 0 } },
    { status: "failed", message: "it could not be scored: no luck with ${SHOP_TOKEN}" },
    { status: "failed", message: expect.stringContaining("from 0 to 1") },
  ]);
});
