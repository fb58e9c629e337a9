import { expect, test } from "vitest";
import { worstCaseCalls } from "../../../../compiler/index.js";
import { showPolynomial } from "../../../../compiler/4-analyze/cost/polynomial.js";
import { verdictsOn, WITH_LEAN } from "../../../support/lean.js";
import { checkFiles, emitModules, runFiles } from "../../../support/memory.js";
import { project, workflow } from "../../../support/project.js";
import { task } from "../../../support/runs.js";
import { typeErrorsIn } from "../../../support/tsc.js";

const TOP = {
  types: {
    Person: { kind: "'person'", name: "string" },
    Company: { kind: "'company'", name: "string", vat: "string" },
    Text: { tag: "'text'", value: "string" },
    Count: { tag: "'count'", value: "number" },
    Node: { label: "string", next: "Node | null" },
  },
  inputs: {
    payer: "Person | Company",
    payers: "(Person | Company)[]",
    boss: "Company | null",
    note: "string | null",
    due: "date | null",
    cell: "Text | Count",
    node: "Node",
  },
};
const INPUTS = {
  payer: { kind: "company", name: "A", vat: "010" },
  payers: [
    { kind: "person", name: "P" },
    { kind: "company", name: "B", vat: "2" },
  ],
  boss: null,
  note: "None",
  due: "2027-03-04",
  cell: { tag: "text", value: "1.10" },
  node: { label: "a", next: { label: "b", next: { label: "c", next: null } } },
};

const give = (expression) => [{ let: { out: expression } }, { return: "out" }];
const when = (condition, then, otherwise = [{ return: { else: true } }]) => [
  { if: { condition, then, else: otherwise } },
];
const VAT = [{ return: "payer.vat" }];
const ELSE = { else: true };

const NARROWED = [
  ["a field of all members", give("payer.name"), "A"],
  ["a tag", when("payer.kind == 'company'", VAT), "010"],
  ["the other branch", when("payer.kind == 'person'", [{ return: [] }], VAT), "010"],
  ["a field's presence", when("'vat' in payer", VAT), "010"],
  ["and", when("payer.kind != 'person' and payer.vat == '10'", VAT), ELSE],
  ["or", when("boss == None or boss.vat == '1'", [{ return: [] }]), []],
  ["is not None", when("boss is not None", [{ return: "boss.vat" }]), ELSE],
  ["null", when("boss != null", [{ return: "boss.vat" }]), ELSE],
  ["truth", when("boss", [{ return: "boss.vat" }]), ELSE],
  ["the text None", give("note + '!' if note != None else ''"), "None!"],
  ["a date", give("due.year if due else 0"), 2027],
  [
    "a switch",
    [{ switch: { variable: "payer.kind", cases: { company: VAT, person: [{ return: [] }] } } }],
    "010",
  ],
  ["a return", [{ if: { condition: "payer.kind == 'person'", then: [{ return: [] }] } }, ...VAT], "010"],
  ["a contract", [{ return: "payer.vat" }], "010", { requires: "payer.kind == 'company'" }],
  ["a date's fallback", give("(due or date('2020-01-01')).year"), 2027],
  [
    "`and` with a value in a filter",
    give("[p.vat for p in payers if p.kind == 'company' and p.name]"),
    ["2"],
  ],
  ["`and` with a value in a test", give("due.year if note and due else 0"), 2027],
  ["`or` with a value", give("0 if payer.kind == 'person' or boss else payer.vat"), "010"],
  ["a filter", give("[each.vat for each in payers if 'vat' in each]"), ["2"]],
  [
    "a filtered list",
    [{ let: { firms: "[p for p in payers if p.kind == 'company']" } }, ...give("[f.vat for f in firms]")],
    ["2"],
  ],
  [
    "members with the same fields",
    give("cell.value == '1.1' if cell.tag == 'text' else cell.value > 1"),
    false,
  ],
  [
    "a continue",
    [
      {
        for_each: {
          variable: "p",
          in: "payers",
          collect: "vats",
          steps: [{ if: { condition: "p.kind == 'person'", then: ["continue"] } }, task("{{p.vat}}!")],
        },
      },
      { return: "vats" },
    ],
    ["2!"],
  ],
  [
    "a loop over a recursive type",
    [
      { let: { at: "node.next", path: "node.label" } },
      { while: { condition: "at != None", steps: [{ let: { path: "path + at.label", at: "at.next" } }] } },
      { return: "path" },
    ],
    "abc",
  ],
] as const;

const fileOf = (steps, rest = {}) => workflow(steps, { ...TOP, ...rest });
const problemsIn = (text) => checkFiles(text).found.filter(({ code }) => !code.endsWith("unused"));

test.for(NARROWED)("a union is narrowed by %s", async ([, steps, result, rest]) => {
  expect(problemsIn(fileOf(steps, rest))).toEqual([]);
  expect(await runFiles(fileOf(steps, rest), (texts) => texts[0], { inputs: INPUTS })).toMatchObject({
    result,
  });
});

test("narrowed code passes tsc", async (context) => {
  const folder = project(context);
  for (const [index, [, steps, , rest]] of NARROWED.entries())
    folder.write(`${index}.ts`, (await emitModules(checkFiles(fileOf(steps, rest))))["workflow.ts"]);
  expect(await typeErrorsIn(folder)).toBe("");
});

test.for([
  [VAT, "`payer` may be Person here", "`payer.kind == 'company'`"],
  [give("boss.name"), "`boss` may be null here", "`boss != None`"],
  [give("due.year"), "`due` may be null here", "`due != None`"],
  [
    give("node.next.next.label if node.next else ''"),
    "`node.next.next` may be null here",
    "`node.next.next != None`",
  ],
  [when("payer.kind == 'company' or note", VAT), "`payer` may be Person here", "`payer.kind == 'company'`"],
  [
    when("payer.kind == 'company'", [{ let: { payer: "payers[0]" } }, ...VAT]),
    "`payer` may be Person here",
    "kind",
  ],
] as const)("a field that a member lacks is an error: %#", ([steps, message, help]) => {
  expect(problemsIn(fileOf(steps))).toMatchObject([
    {
      code: "field-not-narrowed",
      message: expect.stringContaining(message),
      help: expect.stringContaining(help),
    },
  ]);
});

test.for([
  [give("note.upper()"), "type-maybe-wrong"],
  [give("cell.value - 1"), "type-maybe-wrong"],
  [[{ switch: { variable: "level", cases: { hihg: [{ return: [] }] } } }], "case-impossible"],
] as const)("a use that does not suit a union is reported: %#", ([steps, code]) => {
  const inputs = { ...TOP.inputs, level: "(low | high) | null" };
  expect(problemsIn(fileOf(steps, { inputs })).map((each) => each.code)).toContain(code);
});

const RANGED = { inputs: { n: "integer 1..5", share: "number 0..0.5", tags: "string[] 1..3" } };
const requiring = (requires, steps = []) =>
  workflow([...steps, task("{{n}} {{share}} {{tags}}", { requires })], RANGED);

test.for([
  [requiring("n > 5"), "contract-broken", "since `n` is of type integer 1..5"],
  [requiring("share > 0 and len(tags) == 0"), "contract-broken", "since `tags` is of type string[] 1..3"],
  [
    workflow([task("q", { output: { n: "integer 1..5" }, ensures: "result.n < 1" })]),
    "contract-broken",
    "never hold",
  ],
  [
    workflow(when("n >= 1", [{ return: "n" }]), { inputs: { n: "integer 1..5" } }),
    "comparison-impossible",
    "always true",
  ],
  [
    workflow([{ return: "n" }], { inputs: { n: "integer 1..5" }, parameters: { n: 7 } }),
    "type-mismatch",
    "integer 1..5",
  ],
] as const)("what contradicts a range is reported: %#", ([text, code, message]) => {
  expect(problemsIn(text)).toMatchObject([{ code, message: expect.stringContaining(message) }]);
});

test("a value that is computed from a ranged one is checked again", async () => {
  for (const [expression, returns] of [
    ["n + 1", "integer 1..5"],
    ["tags[1:]", "string[] 1..3"],
  ]) {
    const text = workflow(give(expression), { ...RANGED, returns });
    const { error } = await runFiles(text, undefined, { inputs: { n: 5, share: 0, tags: ["a"] } });
    expect(error).toMatch(/the result does not fit its type: expected at (most 5|least 1 item)/);
  }
});

test("a range bounds a loop", () => {
  const over = (list) => ({ for_each: { variable: "x", in: list, steps: [task("{{x}}")] } });
  const plan = task("q", { output: { steps: "string[] ..4", tries: "integer 0..2" }, save_as: "plan" });
  const again = { while: { condition: "true", max_iterations: "{{n}}", steps: [task("r")] } };
  const text = workflow([plan, over("plan.steps"), over("tags"), again], RANGED);
  const cost = worstCaseCalls(checkFiles(text).programs[0].analysis);
  expect(showPolynomial(cost["calls"])).toBe(`${3 + 4 + 3 + 5}`);
});

test("Lean proves what follows from a range, and no more", WITH_LEAN, async (context) => {
  const rated = task("q", { output: { scores: "(integer 0..10)[]", p: "number -1.5.." }, save_as: "r" });
  const each = {
    for_each: { variable: "s", in: "r.scores", steps: [task("{{s}}", { requires: "s <= 10" })] },
  };
  const texts = [
    requiring(
      "n > 0 and 5 >= n and n != 0 and not (share > 0.5) and share < 0.51 and len(tags) >= 1 and r.p > -2",
      [rated, each],
    ),
    requiring("n > 1"),
    requiring("share < 0.5"),
    requiring("n <= 5", [{ increment: "n" }]),
  ];
  const verdicts = await verdictsOn(
    context,
    texts.map((text) => checkFiles(text).programs[0]),
  );
  expect(verdicts.map(({ faults }) => faults.length)).toEqual([0, 1, 1, 1]);
});
