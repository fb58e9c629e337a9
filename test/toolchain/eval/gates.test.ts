import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { parseXml } from "@rgrove/parse-xml";
import { Ajv } from "ajv";
import MarkdownIt from "markdown-it";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { Sources } from "../../../compiler/1-parse/sources.js";
import { readSettings } from "../../../toolchain/eval/settings-file/read.js";
import { SETTINGS, settingsJsonSchema } from "../../../toolchain/eval/settings-file/schema.js";
import { disk } from "../../../toolchain/system/files.js";
import { lastText } from "../../support/model-server.js";
import { ROOT } from "../../support/processes.js";
import { project } from "../../support/project.js";
import { ASK, doubles, doubling, evaluation, jsonLines } from "./support.js";

const MARKUP = "@someone <img src=x> [a](https://example.com) `|\n# \u0007";
/** Told to hurry, it gets only the last two of ten right. */
const hurried = (body) => (/Hurry.*Double \d\b(?<!9)/s.test(lastText(body)) ? MARKUP : doubling(body));
const HURRY = ASK.replace("{{question}}", "Hurry. {{question}}");

test("with a settings file, a worse prompt misses both gates, and every report is kept", async (context) => {
  const files = {
    "flows/ask.yaml": ASK,
    "flows/ask.eval.yaml": "\uFEFFdata: d.jsonl\r\nfail_under: 90%\r\nbaseline: baseline.json\r\n",
    "flows/d.jsonl": doubles(10),
    "flows/.spexc/evals/ask/report.json": "of an earlier version",
  };
  const user = await evaluation(context, files, hurried);
  const missing = await user.start([]);
  expect([missing.code, missing.stderr]).toEqual([2, expect.stringContaining("--update-baseline writes it")]);
  expect((await user.start(["--update-baseline"])).code).toBe(0);
  const baseline = user.read("flows/baseline.json");

  user.write("flows/ask.yaml", HURRY);
  const worse = await user.start(["--markdown", "out/eval.md", "--junit", "out/eval.xml"]);
  expect(worse.code).toBe(1);
  expect(worse.stdout).toContain("Missed the floor: 20.0% is under the floor of 90.0%.");
  expect(worse.stdout).toContain("8 broke, 0 mended. The drop is more than noise (p = 0.004).");
  const page = new MarkdownIt({ html: true, linkify: true }).render(user.read("out/eval.md"));
  expect(page).toContain("Evaluation failed");
  expect(page).toContain("@someone");
  expect(page.replace(/<code>.*?<\/code>/g, "")).not.toMatch(/@|<img|<a |<h1/);
  expect(parseXml(user.read("out/eval.xml")).root.attributes).toMatchObject({ tests: "12", failures: "10" });

  const refused = await user.start(["flows/ask.yaml", "--update-baseline"]);
  expect([refused.code, user.read("flows/baseline.json")]).toEqual([1, baseline]);
  const kept = (name) => user.read(`flows/.spexc/evals/ask/reports/${name}.json`);
  expect([kept("0001"), kept("0002")]).toEqual(["of an earlier version", baseline]);
  expect(readdirSync(user.path("flows/.spexc/evals/ask/reports"))).toHaveLength(7);
  const own = await user.start(["--baseline", "flows/.spexc/evals/ask/report.json"]);
  expect([own.code, own.stderr]).toEqual([2, expect.stringContaining("cannot be the baseline")]);
});

test("items are paired wherever their rows have moved, and by today's scorer", async (context) => {
  const row = (number, answer = 2 * number) => ({ question: `Double ${number}`, answer });
  const rows = [1, 2, 3, 4, 5, 6].map((number) => row(number));
  const user = await evaluation(context, { "d.jsonl": jsonLines([...rows, row(7, 15), row(8), row(9)]) });
  const { report: first } = await user.evaluate(["ask.yaml", "d.jsonl"]);
  first.items[7].trials[0] = { status: "failed", score: 0 };
  first.items[0].trials[0] = { status: "scored", score: 0, result: "3" };
  user.write("old.json", `\uFEFF${JSON.stringify(first)}`);

  user.write("d.jsonl", jsonLines([row(20), row(8), row(7), ...rows]));
  const { code, report } = await user.evaluate(["ask.yaml", "d.jsonl", "--baseline", "old.json"]);
  expect(code).toBe(0);
  expect(report.gates[0].comparison).toMatchObject({
    compared: 7,
    broke: [],
    mended: [{ id: "4", before: 0, after: 1 }],
    rescored: ["3"],
    added: ["1"],
    removed: ["9"],
    unscored: ["2"],
  });

  user.write("other.jsonl", jsonLines([31, 32, 33, 34, 35, 36].map((number) => row(number))));
  const other = await user.evaluate(["ask.yaml", "other.jsonl", "--baseline", "old.json"]);
  expect([other.code, other.report.gates[0].reason]).toEqual([
    1,
    expect.stringContaining("Only 0 of 6 items"),
  ]);
});

test("results of another form do not count as mended, which would hide a drop", async (context) => {
  const user = await evaluation(context, { "d.jsonl": doubles(20) }, hurried);
  const { report: first } = await user.evaluate(["ask.yaml", "d.jsonl"]);
  for (const { trials } of first.items) trials[0].result = `Twice that is ${trials[0].result}`;
  user.write("old.json", JSON.stringify(first));
  user.write("ask.yaml", HURRY);
  const { code, report } = await user.evaluate(["ask.yaml", "d.jsonl", "--baseline", "old.json"]);
  expect(report.arms[0].score.mean).toBe(0.6);
  expect([code, report.gates[0].reason]).toEqual([1, expect.stringContaining("Only 0 of 20 items")]);
});

test("the marks of another rubric are not compared, and an unfinished evaluation passes no gate", async (context) => {
  const judge = (body) => (/Rubric/.test(lastText(body)) ? '{"reason": "fine", "mark": 1}' : doubling(body));
  const user = await evaluation(context, { "d.jsonl": doubles(5), "a.md": "Right", "b.md": "Polite" }, judge);
  const gate = (rubric, ...more) =>
    user.evaluate(["ask.yaml", "d.jsonl", "--rubric", rubric, "--baseline", "b.json", ...more]);
  await gate("a.md", "--update-baseline");
  expect((await gate("a.md")).code).toBe(0);
  const paused = await gate("b.md", "--budget-calls", "3", "--fail-under", "0.1");
  expect([paused.code, paused.report.gates.map(({ isPassed }) => isPassed)]).toEqual([3, [false, false]]);
  const other = await gate("b.md");
  expect([other.code, other.report.gates[0].comparison.unscored.length]).toEqual([1, 5]);
});

test("a mistake in the settings is shown in place, before any call", async (context) => {
  const settings = "data: [d.jsonl, gone.csv]\nfail_undr: 0.9\nscorer: exactly\n";
  const user = await evaluation(context, { "ask.eval.yaml": settings, "d.jsonl": doubles(1) });
  const { code, stderr } = await user.start([]);
  expect([code, existsSync(user.path(".spexc"))]).toEqual([2, false]);
  expect(stderr.match(/ask\.eval\.yaml:\d+:\d+/g)).toEqual(
    ["1:17", "2:1", "3:9"].map((at) => `ask.eval.yaml:${at}`),
  );
  expect(stderr).toContain("Did you mean `fail_under`?");
  expect(new Ajv({ strict: false }).validate(settingsJsonSchema(), parse(settings))).toBe(false);
});

test("each key of the settings has an effect", (context) => {
  const folder = project(context, { "ask.yaml": ASK, "d.jsonl": "", "x.ts": "" });
  const read = (keys) => {
    folder.write("ask.eval.yaml", JSON.stringify({ data: "d.jsonl", ...keys }));
    const problems = [];
    const plan = readSettings(
      new Sources(disk),
      folder.path("ask.eval.yaml"),
      (code) => void problems.push(code),
    );
    return problems.length === 0 && JSON.stringify(plan);
  };
  const values = ["x.ts", true, 2, 0.5, { a: "b" }, "cot", "comma", "none"];
  const idle = Object.keys(SETTINGS.shape).filter((key) => {
    const plan = values.map((value) => read({ [key]: value })).find(Boolean);
    return !plan || plan === read({});
  });
  expect(idle).toEqual([]);
});

test("the invoices' gate passes on the shipped prompt, and fails once it does not name the buyer", async (context) => {
  const user = project(context, join(ROOT, "workflows/invoices"));
  const samples = user
    .read("samples.jsonl")
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  // It reads each page without fault. Of the two companies there, it takes the last that the prompt does not rule out.
  const server = await user.serve(({ messages }) => {
    const request = JSON.stringify(messages);
    const { buyer, expected } = samples.find(({ id }) =>
      request.includes(id.endsWith(".pdf") ? id : "image_url"),
    );
    const { file: _file, due: _due, owed: _owed, ...printed } = expected.rows[0];
    const vendor = [printed.vendor, buyer].findLast(
      (name) => !new RegExp(`${name}[^.]* not the vendor`).test(request),
    );
    return JSON.stringify({ ...printed, vendor });
  });
  const shipped = await user.spexc(["eval"], { env: server.env });
  expect(shipped.code, shipped.stderr).toBe(0);
  expect(shipped.stdout).toContain("Passed the floor: 100.0%");

  user.write("read.md", user.read("read.md").replace(/ It was sent.*/, " It is one of {{buyer}}'s."));
  const worse = await user.spexc(["eval"], { env: server.env });
  expect(worse.code, worse.stderr).toBe(1);
  expect(worse.stdout).toContain("Missed the floor: 90.9%");
  expect(worse.stdout).toContain('rows[0].vendor: expected "Sample Paper Mill", got "Example Teahouse"');
});
