import { expect, test } from "vitest";
import { lastText } from "../../support/model-server.js";
import { workflow } from "../../support/project.js";
import { evaluation, jsonLines } from "./support.js";

const INVOICE = workflow(
  [
    {
      task: {
        instruction: "{{question}}",
        output: { vendor: "string", sum: { total: "number" }, "note?": "string" },
      },
    },
  ],
  { inputs: { question: "string" } },
);
const reply = JSON.stringify({ vendor: "Acme", sum: { total: 2 }, note: null });
const scores = ({ trials, stderr }) =>
  trials?.map(({ status, score }) => (status === "scored" ? score : status)) ?? stderr;

test.concurrent.for([
  ["vendor", "exact", [{ vendor: "Acme", sum: { total: 9 } }, "Acme", { vendor: "Other" }], [1, 1, 0]],
  ["sum.total", "numeric", [{ sum: { total: 2 } }, { total: "2.00" }, '{"total": 3}', 2], [1, 1, 0, 1]],
  ["note", "exact", [{ note: null }], [1]],
])("--field %s finds its part of the expected answer", async ([field, scorer, answers, wanted], context) => {
  const data = jsonLines(answers.map((expected) => ({ question: reply, expected })));
  const { evaluate } = await evaluation(context, { "invoice.yaml": INVOICE, "data.jsonl": data }, lastText);
  expect(
    scores(await evaluate(["invoice.yaml", "data.jsonl", "--field", field, "--scorer", scorer])),
  ).toEqual(wanted);
});

test("a column of maps fails the item that it would have wronged, until its field is named", async (context) => {
  const data = jsonLines(
    ["Paris", "Rome"].map((question) => ({ question, answer: { text: ["Paris"], at: [7] } })),
  );
  const { evaluate } = await evaluation(context, { "data.jsonl": data }, lastText);
  expect(scores(await evaluate(["ask.yaml", "data.jsonl"]))).toEqual(["failed", 0]);
  expect(scores(await evaluate(["ask.yaml", "data.jsonl", "--expected", "answer.text"]))).toEqual([1, 0]);
});

test("a table's cells hold numbers, booleans and lists as a spreadsheet saves them", async (context) => {
  const data = `question,answer\n4,4.0\ntrue,TRUE\nLima,"['Quito', 'Lima']"\n7,007\n`;
  const { evaluate } = await evaluation(context, { "data.csv": data }, lastText);
  expect(scores(await evaluate(["ask.yaml", "data.csv"]))).toEqual([1, 1, 1, 0]);
});
