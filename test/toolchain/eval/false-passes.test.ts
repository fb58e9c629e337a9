import { parseXml } from "@rgrove/parse-xml";
import { expect, test } from "vitest";
import { workflow } from "../../support/project.js";
import { ASK, doubles, evaluation } from "./support.js";

test.for(["process.exit(0)", "new Promise(() => {})"])(
  "a scorer that is `%s` passes no gate",
  async (body, context) => {
    const user = await evaluation(context, {
      "d.jsonl": doubles(1),
      "s.ts": `export const score = () => ${body};`,
      "e.md": "### Evaluation passed",
    });
    const gate = ["--scorer", "s.ts", "--fail-under", "0.5", "--markdown", "e.md", "--junit", "e.xml"];
    const { code, stderr } = await user.start(["ask.yaml", "d.jsonl", ...gate]);
    expect([code, stderr]).toEqual([1, expect.stringContaining("error: a scorer or a reader")]);
    expect(user.read("e.md")).toContain("Evaluation failed");
    expect(parseXml(user.read("e.xml")).root.attributes).toMatchObject({ errors: "1" });
  },
);

test("a gate with no value is refused, and a report replaces no other file", async (context) => {
  const files = { "ask.eval.yaml": "data: d.jsonl\nfail_under:\nbaseline: ~\n", "d.jsonl": doubles(1) };
  const user = await evaluation(context, { ...files, "ask.test.yaml": "tests: []" });
  const empty = await user.start([]);
  expect([empty.code, empty.stderr.match(/is empty/g)?.length]).toEqual([2, 2]);
  for (const command of ["eval --markdown", "eval --junit", "test --junit"]) {
    const { code, stderr } = await user.spexc([...command.split(" "), "ask.yaml"]);
    expect([code, stderr, user.read("ask.yaml")]).toEqual([
      2,
      expect.stringContaining("not such a report"),
      ASK,
    ]);
  }
});

test("a field's name starts no line of the log, and shows no key", async (context) => {
  const scorer =
    'export const score = () => ({ score: 0, fields: { ["a\\n::error::" + process.env.DB_PASSWORD]: 0 } });';
  const user = await evaluation(context, { "d.jsonl": doubles(1), "s.ts": scorer });
  const { stdout } = await user.start(["ask.yaml", "d.jsonl", "--scorer", "s.ts", "--markdown", "e.md"], {
    DB_PASSWORD: "correct-horse-9",
  });
  for (const text of [stdout, user.read("e.md")]) expect(text).toContain("a ::error::${DB_PASSWORD}");
});

test("the workflow's examples are not scored", async (context) => {
  const steps = [
    { task: { instruction: "Greet in {{language}}", examples: [{ language: "en", expected: "Hello" }] } },
    { task: { instruction: "{{question}}", examples: [{ question: "double  2", expected: "4" }] } },
    { task: { instruction: "{{n}}", examples: [{ n: 3, expected: "6" }] } },
    { task: { instruction: "Read", attach: "doc", examples: [{ doc: "copy.txt", expected: "8" }] } },
  ];
  const inputs = { question: "string", language: "string", n: "integer", doc: "file" };
  const numbers = [1, 2, 3, 4, 5];
  const user = await evaluation(
    context,
    {
      "ask.yaml": workflow(steps, { inputs }),
      "d.csv": `question,language,n,doc,expected\n${numbers.map((n) => `Double ${n},en,${n},${n}.txt,ok\n`).join("")}`,
      ...Object.fromEntries(numbers.map((n) => [`${n}.txt`, `page ${n}`])),
      "copy.txt": "page 4",
    },
    () => "ok",
  );
  const { report, stderr } = await user.evaluate(["ask.yaml", "d.csv"]);
  expect(stderr).toContain("Left out 3 items that the workflow has as examples, such as d.csv:3.");
  expect(report.items.map(({ id }) => id)).toEqual(["1", "5"]);
});
