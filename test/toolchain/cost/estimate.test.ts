// Each estimate is compared with what the billing mock charges for a run of the same program.

import { describe, expect, test } from "vitest";
import { dollarsFor, MODEL } from "../../../bench/bill/billing.mjs";
import { prose } from "../../../bench/bill/jobs.mjs";
import { describeEstimate } from "../../../toolchain/cost/describe.js";
import { estimate } from "../../../toolchain/cost/estimate.js";
import { toolsOffered } from "../../../toolchain/cost/tools.js";
import { billing, compiled } from "../../support/billed.js";
import { checkFiles } from "../../support/memory.js";
import { workflow } from "../../support/project.js";
import { task } from "../../support/runs.js";

const step = (instruction) => ({ step: { instruction } });
const each = (variable, items, steps, rest = {}) => ({ for_each: { variable, in: items, steps, ...rest } });
const inputs = { doc: "string", docs: "string[]", questions: "string[]" };
const INPUTS = {
  doc: prose("doc", 8000),
  docs: ["a", "b", "c"].map((seed) => prose(seed, 4000)),
  questions: Array.from({ length: 12 }, (_, index) => prose(`q${index}`, 20)),
};
const SIZES = {
  "tokens(doc)": 8000,
  "len(docs)": 3,
  "tokens(docs[])": 4000,
  "len(questions)": 12,
  "tokens(questions[])": 20,
};
const ASK = task("{{doc}}\n\nQuestion: {{q}}");

function analysisOf(steps, config = {}, files = {}) {
  const source = workflow(steps, { inputs, config: { model: MODEL, ...config } });
  const { programs, found, report } = checkFiles({ ...files, "workflow.yaml": source });
  if (found.some(({ severity }) => severity === "error")) throw new Error(report);
  return programs[0].analysis;
}

const estimateOf = (analysis, given = {}, env = {}) =>
  estimate(analysis, { env, given: new Map(Object.entries({ ...SIZES, ...given })) });

describe("the estimate is within 2% of the bill", () => {
  const module = { "ask.yaml": workflow([ASK], { inputs: { doc: "string", q: "string" } }) };
  const cases: [string, object[], { config?; files?; turns? }?][] = [
    [
      "a chain",
      [
        task("Outline:\n{{doc}}", { save_as: "outline" }),
        task("Draft {{outline}}"),
        task("Edit {{prev_output}}"),
      ],
    ],
    ["steps that begin alike", [task("{{doc}}\nWho?"), task("{{doc}}\nWhy?"), task("{{doc}}\nWhen?")]],
    ["a fan-out over one document", [each("q", "questions", [ASK])]],
    ["a placeholder that stands too early", [each("q", "questions", [task("{{q}}\n{{doc}}")])]],
    ["nested loops", [each("d", "docs", [each("q", "questions", [task("{{doc}}\n{{d}}\n{{q}}")])])]],
    [
      "a module in a loop",
      [
        each("q", "questions", [
          { call: { module: "ask.yaml", parameters: { doc: "{{doc}}", q: "{{q}}" } } },
        ]),
      ],
      { files: module },
    ],
    [
      "a collected list",
      [each("d", "docs", [task("{{d}}", { save_as: "note" })], { collect: "notes" }), task("Join {{notes}}")],
    ],
    [
      "a list of a module's arguments",
      [
        { let: { all: "[{'doc': doc, 'q': q} for q in questions]" } },
        { parallel: { module: "ask.yaml", parameters_list: "{{all}}" } },
      ],
      { files: { "ask.yaml": workflow([ASK], { parameters: { doc: "", q: "" } }) } },
    ],
    ["a conversation", [step("Read {{doc}}"), step("Who?"), step("Why?"), step("When?")]],
    ["a conversation that a loop continues", [step("Read {{doc}}"), each("q", "questions", [step("{{q}}")])]],
    ["a conversation that a loop begins", [each("d", "docs", [step("{{d}}")])]],
    ["a tool loop", [task("Look into {{doc}}")], { config: { enabled_tools: ["fs_read"] }, turns: 8 }],
    ["the default tools", [task("Look into {{doc}}")], { config: { enabled_tools: undefined }, turns: 3 }],
    ["default tools that are not used", [task("Hello")], { config: { enabled_tools: undefined } }],
  ];
  test.for(cases)("%s", async ([, steps, { config = {}, files = {}, turns = 0 } = {}], context) => {
    let replies = 0;
    const server = await billing(context, () =>
      (replies += 1) <= turns ? { name: "fs_read", input: { path: "a" } } : prose(`reply ${replies}`, 200),
    );
    const analysis = analysisOf(steps, config, files);
    const host = { tools: await toolsOffered(analysis), callTool: () => ({ value: prose("file", 2000) }) };
    await server.run(await compiled(steps, { inputs, config }, files), INPUTS, host);
    const billed = server.calls.reduce((total, { usage }) => total + dollarsFor(usage), 0);

    const sizes = { reply: 200, turns, result: 2020, reasoning: 20 * turns };
    const { names } = (await estimateOf(analysis)).unknowns;
    const given = names
      .map((name) => [name, sizes[name.split("(")[0]]])
      .filter(([, size]) => size !== undefined);
    const found = await estimateOf(analysis, Object.fromEntries(given));
    expect(found.steps.reduce((total, { requests }) => total + requests, 0)).toBe(server.calls.length);
    expect(Math.abs(found.usd / billed - 1)).toBeLessThan(0.02);
  });
});

test("the formula holds at other sizes", async () => {
  const analysis = analysisOf([each("q", "questions", [ASK])]);
  const other = { "len(questions)": 100, "tokens(doc)": 20_000, "reply(1.*.1)": 50 };
  const [here, there] = await Promise.all([estimateOf(analysis), estimateOf(analysis, other)]);
  expect(here.formula.at((name) => other[name] ?? here.unknowns.valueOf(name)) / 1e6).toBeCloseTo(
    there.usd,
    6,
  );
  expect(there.withoutCache / there.usd).toBeGreaterThan(7);
});

test("an empty list costs nothing, and a short document is not cached", async () => {
  const analysis = analysisOf([each("q", "questions", [ASK])]);
  expect((await estimateOf(analysis, { "len(questions)": 0 })).usd).toBe(0);
  const { usd, withoutCache } = await estimateOf(analysis, { "tokens(doc)": 500 });
  expect(usd).toBe(withoutCache);
});

test("a batch costs half, in its modules too", async () => {
  const module = { "sum.yaml": workflow([task("{{d}}")], { inputs: { d: "string" } }) };
  const body = [{ call: { module: "sum.yaml", parameters: { d: "{{d}}" } } }];
  const [plain, batched] = await Promise.all(
    [{}, { batch: true }].map((rest) =>
      estimateOf(analysisOf([each("d", "docs", body, rest), task("End")], {}, module)),
    ),
  );
  expect(batched.steps.map(({ usd }) => usd)).toEqual([
    expect.closeTo(plain.steps[0].usd / 2, 9),
    plain.steps[1].usd,
  ]);
});

test("questions on one document cost no more with `batch`, and half if their replies are long", async () => {
  const [plain, batched] = [{}, { batch: true }].map((rest) =>
    analysisOf([each("q", "questions", [ASK], rest)]),
  );
  const [short, long] = [50, 5000].map((tokens) => ({ "reply(1.*.1)": tokens }));
  expect((await estimateOf(batched, short)).usd).toBeCloseTo((await estimateOf(plain, short)).usd, 9);
  const { usd, withoutCache } = await estimateOf(plain, long);
  expect(await estimateOf(batched, long)).toMatchObject({
    usd: expect.closeTo(withoutCache / 2, 9),
    withoutBatch: expect.closeTo(usd, 9),
  });
});

test("a step after a batch does not read what a step before it has cached", async () => {
  const steps = [
    task("{{doc}}\nWho?"),
    each("d", "docs", [task("{{d}}")], { batch: true }),
    task("{{doc}}\nWhy?"),
  ];
  const [before, , after] = (await estimateOf(analysisOf(steps))).steps;
  expect(after.usd).toBeCloseTo(before.usd, 9);
});

test("a long tool loop is said to cost less without `batch`", async () => {
  const steps = [each("q", "questions", [task("{{q}}")], { batch: true })];
  const analysis = analysisOf(steps, { enabled_tools: ["fs_read"] });
  const lineAt = async (turns) => describeEstimate(await estimateOf(analysis, { "turns(1.*.1)": turns }))[1];
  expect(await lineAt(1)).toMatch(/^Without `batch`: \$[\d.]+$/);
  expect(await lineAt(20)).toMatch(/^Without `batch`: \$[\d.]+\. That is less/);
});

test("an unknown price is said to be unknown", async () => {
  const mixed = analysisOf([task("a"), task("b", { model: "house-model" })]);
  expect(describeEstimate(await estimateOf(mixed)).slice(0, 2)).toEqual([
    expect.stringMatching(/^Estimated cost of a run: \$0\.00\d+ \+ unknown$/),
    "No price is known for house-model.",
  ]);
  const tier = analysisOf([task("a")], { model_kwargs: { service_tier: "priority" } });
  expect(describeEstimate(await estimateOf(tier))[0]).toBe("Estimated cost of a run: unknown");

  const env = { SPEXC_MODELS: '{"house-model": {"inputPrice": 0, "outputPrice": 10}}' };
  expect((await estimateOf(mixed, {}, env)).steps[1].usd).toBeCloseTo(0.005, 9);
});

test("the default tools cost what naming none would save", async () => {
  const steps = [task("a"), task("b")];
  const [all, none] = await Promise.all(
    [undefined, []].map((tools) => estimateOf(analysisOf(steps, { enabled_tools: tools }))),
  );
  expect(none.defaultTools).toBeUndefined();
  expect(all.defaultTools.steps).toBe(2);
  expect(all.defaultTools.usd).toBeGreaterThan(0.01);
  // With no tools, the system prompt loses a sentence too.
  expect(all.defaultTools.usd).toBeCloseTo(all.usd - none.usd, 3);
});

test("a recursion is counted by its calls, and a branch by its share", async () => {
  const again = { call: { module: "dig.yaml", parameters: { doc: "{{next}}" } } };
  const dig = workflow(
    [task("{{doc}}", { save_as: "next" }), { if: { condition: "next != ''", then: [task("More"), again] } }],
    { name: "dig", inputs: { doc: "string" } },
  );
  const analysis = analysisOf(
    [{ call: { module: "dig.yaml", parameters: { doc: "{{doc}}" } } }],
    {},
    { "dig.yaml": dig },
  );
  const { steps } = await estimateOf(analysis, { "calls(dig)": 8, "share(1.2.then)": 0.25 });
  expect(steps.map(({ requests }) => requests)).toEqual([8, 2]);
});
