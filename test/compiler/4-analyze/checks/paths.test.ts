import { describe, expect, test } from "vitest";
import { textOf } from "../../../../compiler/1-parse/source.js";
import { checkFiles, runFiles } from "../../../support/memory.js";

const HEAD = `name: t
goal: Test
config: {enabled_tools: []}
types: {Paper: {score: integer, "year?": integer}}
inputs: {deep: boolean, quick: boolean, n: integer, x: number, mode: string, level: low | high, xs: [integer]}
`;
const INPUTS = { deep: true, quick: false, n: 3, x: 0.5, mode: "a", level: "low", xs: [1] };
const USE_ALL = `task: {instruction: "${Object.keys(INPUTS)
  .map((name) => `{{${name}}}`)
  .join("")}"}`;
const MODULES = {
  "counted.yaml": "name: m\ngoal: Test\ninputs: {n: integer}\nworkflow: [return: n]",
  "levelled.yaml": "name: m\ngoal: Test\ninputs: {level: low | high}\nworkflow: [return: level]",
  "maybe.yaml": `name: m\ngoal: Test\ninputs: {n: integer}\nworkflow: [set_variable: {name: r, value: "{'score': 1} if {{n}} else None"}, return: r]`,
};
const files = (steps, head = "") => ({
  "workflow.yaml": `${HEAD}${head}\nworkflow:\n${[USE_ALL, ...steps].map((step) => `  - ${step}`).join("\n")}`,
  ...MODULES,
});
const problemsIn = (steps, head?) =>
  checkFiles(files(steps, head))
    .diagnostics.filter(({ severity }) => severity !== "note")
    .map(({ code, span }) => `${code} ${textOf(span)}`);

const when = (condition, then, otherwise = "") =>
  `if: {condition: "${condition}", then: [${then}], else: [${otherwise}]}`;
const set = (name, value) => `set_variable: {name: ${name}, value: "${value}"}`;
const ask = (name, type = "Paper", rest = "") =>
  `task: {instruction: q, output: ${type}, save_as: ${name}${rest}}`;
const use = (path) => `task: {instruction: "{{${path}}}"}`;
const each = (steps, rest = "") => `for_each: {variable: i, in: xs, steps: [${steps}]${rest}}`;
const call = (module, parameters) =>
  `call: {module: ${module}.yaml, parameters: {${parameters}}, save_as: got}`;
const [SET, USE] = [ask("notes"), use("notes")];

describe("a variable that is set under one condition and read under another", () => {
  test.for([
    ["deep", "deep"],
    ["deep", "deep == true"],
    ["deep", "quick and deep"],
    ["deep or quick", "quick"],
    ["deep and quick", "quick and deep"],
    ["not (deep and quick)", "not deep"],
    ["n > 3", "n >= 4"],
    ["x > 0.5", "0.7 < x"],
    ["n < x", "x > n"],
    ["mode == a", "mode == 'a'"],
    ["mode != a", "mode == b"],
    ["mode in [a, b]", "mode == b"],
    ["level != low", "level == high"],
    ["len(xs) > 1", "len(xs) > 2"],
    ["matches(mode, 'a+')", "matches(mode, 'a+')"],
  ])("`%s` follows from `%s`", ([first, second]) => {
    expect(problemsIn([when(first, SET), ask("other"), when(second, USE)])).toEqual([]);
  });

  test.for([
    ["deep", "quick"],
    ["deep", "not deep"],
    ["deep", "deep or quick"],
    ["deep and quick", "deep"],
    ["n > 3", "n >= 3"],
    ["x >= 4", "x > 3"],
    ["n < x", "n <= x"],
    ["mode == a", "mode != b"],
    ["mode == '1'", "mode == '1.0'"],
    ["matches(mode, 'a+')", "matches(mode, 'b+')"],
  ])("`%s` does not follow from `%s`", ([first, second]) => {
    expect(problemsIn([when(first, SET), when(second, USE)])).toEqual(["variable-unset notes"]);
  });

  const cases = (body) => `switch: {variable: mode, cases: {a: [${body}], b: []}}`;
  test.for<[string, string[]]>([
    ["in an else", [when("deep", "", SET), when("not deep", USE)]],
    ["in the same case", [cases(SET), cases(USE)]],
    ["in a case, and under its comparison", [cases(SET), when("mode == a", USE)]],
    ["after the other path has left", [when("deep", SET), when("not deep", "return"), USE]],
    ["in nested conditions", [when("deep", when("quick", SET)), when("quick", when("deep", USE))]],
    ["later in one condition", [when("deep", SET), when("deep and notes.score > 1", "")]],
    ["in a loop that leaves the flag alone", [when("deep", SET), each(when("deep", USE))]],
    ["in each iteration", [each([ask("deep", "boolean"), when("deep", SET), when("deep", USE)])]],
    ["under a field", [ask("p"), when("p.score > 1", SET), when("p.score > 1", USE)]],
    [
      "under an untyped reply",
      ["task: {instruction: q, save_as: r}", when("r == go", SET), when("r == go", USE)],
    ],
    [
      "under a flag that is set with it",
      [set("ok", "False"), when("n > 1", [SET, set("ok", "True")]), when("ok", USE)],
    ],
  ])("%s is no mistake", ([, steps]) => expect(problemsIn(steps)).toEqual([]));

  const flip = ask("deep", "boolean");
  test.for<[string, string[]]>([
    ["between the two", [when("deep", SET), flip, when("deep", USE)]],
    ["on one path", [when("deep", SET), when("quick", flip), when("deep", USE)]],
    ["in the else", [when("deep", SET, flip), when("deep", USE)]],
    ["in an earlier iteration", [when("deep", SET), each([when("deep", USE), flip])]],
    [
      "by a step that may fail",
      [when("deep", SET), ask("deep", "boolean", ", on_error: continue"), when("deep", USE)],
    ],
    ["in a parallel branch", [when("deep", SET), `parallel: [${flip}]`, when("deep", USE)]],
    ["as a loop's item", [when("n", SET), "for_each: {variable: n, in: xs, steps: []}", when("n", USE)]],
  ])("a flag that changes %s proves nothing", ([, steps]) => {
    expect(problemsIn(steps)).toEqual(["variable-unset notes"]);
  });

  test.for([true, false])("it runs with the flag %s", async (deep) => {
    const steps = [when("deep", SET), when("deep", "return: notes.score"), "return: n"];
    const { result } = await runFiles(files(steps), () => '{"score": 7}', { inputs: { ...INPUTS, deep } });
    expect(result).toBe(deep ? 7 : 3);
  });
});

describe("a value that has the wrong type on some path", () => {
  const best = [
    set("best", "None"),
    each([ask("p"), when("not best or p.score > best.score", set("best", "{{p}}"))]),
  ];
  const collect = (step) => each(step, ", collect: all");
  const REVIEW = "task: {instruction: q, output: Paper}";
  const flaky = (handler) => collect(REVIEW.replace("}", `, on_error: ${handler}}`));
  const scores = (filter = "") => set("s", `[r.score for r in {{all}}${filter}]`);
  const maybeCount = [set("c", "None"), when("deep", set("c", "1"))];

  test.for<[string, string[], string, string?]>([
    ["None after an empty loop", [...best, use("best.score")], "best"],
    ["None in the first iteration", [set("b", "None"), each([use("b.score"), ask("b")])], "b"],
    ["None from an earlier iteration", [set("c", "0"), each([set("d", "{{c}} + 1"), set("c", "None")])], "c"],
    ["None from a module", [call("maybe", "n: 1"), use("got.score")], "got"],
    ["None from a handler", [ask("p", "Paper", `, on_error: [${set("p", "None")}]`), use("p.score")], "p"],
    ["None in an ordering", [...maybeCount, when("c > 1", "")], "c"],
    ["None as an argument", [...maybeCount, call("counted", 'n: "{{c}}"')], "c"],
    ["None as a bound", [...maybeCount, each("", ", limit: c")], "c"],
    ["None in a sum", [...maybeCount, set("s", "sum([{{c}}, 1])")], "[{{c}}, 1]"],
    ["None from `get`", [ask("p"), set("s", "sorted([{{p}}.get('year'), 1])")], "[{{p}}.get('year'), 1]"],
    ["the output of a failed step", [flaky("continue"), scores()], "r"],
    ["the output of an `if` with no else", [collect(when("i > 1", REVIEW)), scores()], "r"],
    [
      "the joined outputs of two steps",
      [when("deep", [REVIEW, REVIEW], REVIEW), use("prev_output.score")],
      "prev_output",
    ],
    ["a record of another shape", [when("deep", ask("p"), ask("p", "{title: string}")), use("p.score")], "p"],
    [
      "a number or a list",
      [when("deep", set("c", "1"), set("c", "[1]")), "for_each: {variable: j, in: c, steps: []}"],
      "c",
    ],
    ["a fraction as a result", [set("h", "{{n}} / 2"), "return: h"], "h", "returns: integer"],
    ["a fraction in a field", [set("h", "{'score': {{x}} * 2}"), "return: h"], "h", "returns: Paper"],
    ["a fraction as an index", [set("h", "{{xs}}[{{n}} / 2]")], "{{n}} / 2"],
    ["a fraction for a tool", ['tool: {name: fs_read, arguments: {path: a, max_bytes: "{{x}}"}}'], "x"],
    ["an item of a pair", [ask("ps", "[Paper]"), set("s", "[k + p for k, p in enumerate({{ps}})]")], "p"],
    [
      "None as a map's value",
      [...maybeCount, set("s", "sum({k: {{c}} for k in {{xs}}}.values())")],
      "{k: {{c}} for k in {{xs}}}.values()",
    ],
    ["an empty map", [set("p", "{}"), when("deep", ask("p")), use("p.score")], "p"],
    ["a sentence as a record", ['return: "{{n}} points"'], "{{n}} points", "returns: Paper"],
    ["any text for an enum", [call("levelled", 'level: "{{mode}}"')], "mode"],
    [
      "another word for an enum",
      [when("deep", set("w", "low"), set("w", "mid")), call("levelled", 'level: "{{w}}"')],
      "w",
    ],
  ])("%s gets a warning", ([, steps, place, head]) => {
    expect(problemsIn(steps, head)).toEqual([`type-maybe-wrong ${place}`]);
  });

  test("a test of an optional field covers only the steps under it", () => {
    const steps = [ask("p"), when("p.year", set("a", "{{p.year}} + 1")), set("b", "{{p.year}} + 1")];
    expect(problemsIn(steps)).toEqual(["field-maybe-absent year"]);
  });

  test.for<[string, string[], string?]>([
    ["under a test", [...best, when("best", use("best.score"))]],
    ["under a comparison with None", [...best, when("best != None", use("best.score"))]],
    ["after a failure for None", [...best, when("best is None", "fail: empty"), use("best.score")]],
    ["under a contract", [...best, 'task: {instruction: "{{best.score}}", requires: best}']],
    ["after a loop over a list with items", [...best, use("best.score")], "requires: len(xs) > 0"],
    ["under a test of the list", [...best, when("xs", use("best.score"))]],
    ["with a fallback", [...maybeCount, set("d", "({{c}} or 0) + 1")]],
    ["in a conditional value", [...maybeCount, set("d", "{{c}} + 1 if {{c}} != None else 0")]],
    ["under the flag that set it", [...maybeCount, when("deep", set("d", "{{c}} + 1"))]],
    [
      "after a loop that waits for it",
      [set("p", "None"), `while: {condition: not p, steps: [${ask("p")}]}`, use("p.score")],
    ],
    [
      "after a counted loop",
      [
        set("p", "None"),
        set("k", "0"),
        `while: {condition: k < 2, steps: [${ask("p")}, increment: k]}`,
        use("p.score"),
      ],
    ],
    ["behind a filter", [flaky("continue"), scores(" if r")]],
    ["with failed iterations left out", [flaky("[continue]"), scores()]],
    ["from both branches", [collect(when("i > 1", REVIEW, REVIEW)), scores()]],
    [
      "that a reply's contract requires",
      [ask("p", "Paper", ", ensures: result.year"), set("a", "{{p.year}} + 1")],
    ],
    ["whose default is whole", [call("counted", 'n: "{{k}}"')], "parameters: {k: 5}"],
    ["in a reused name", [set("c", "None"), use("c"), set("c", "0"), each(set("c", "{{c}} + 1"))]],
    [
      "made whole",
      [set("h", "{{n}} // 2 + round({{x}}) + int({{x}}) + sum({{xs}}) + {{n}} ** 2"), "return: h"],
      "returns: integer",
    ],
    [
      "that is one of the words",
      [when("deep", set("w", "low"), set("w", "high")), call("levelled", 'level: "{{w}}"')],
    ],
    [
      "that was compared with the words",
      [when("mode in [low, high]", call("levelled", 'level: "{{mode}}"'))],
    ],
  ])("a value %s does not", ([, steps, head]) => expect(problemsIn(steps, head)).toEqual([]));

  test("an absent field can be passed on", async () => {
    const steps = [ask("p"), 'return: {score: "{{p.score}}", year: "{{p.year}}"}'];
    expect(problemsIn(steps, "returns: Paper")).toEqual([]);
    const { result } = await runFiles(files(steps, "returns: Paper"), () => '{"score": 7}', {
      inputs: INPUTS,
    });
    expect(result).toEqual({ score: 7 });
  });

  test("an absent field reads as None in a variable that started as None", async () => {
    const steps = [...best, when("best", "return: best.year"), "fail"];
    expect(await runFiles(files(steps), () => '{"score": 7}', { inputs: INPUTS })).toMatchObject({
      result: null,
      error: undefined,
    });
  });
});

describe("a flag that a loop sets", () => {
  const FOUND = set("found", "True");
  const search = (steps, rest = "") => [
    set("found", "False"),
    each(when("i > n", steps) + rest),
    when("found", USE),
  ];

  test.for([`${FOUND}, ${SET}`, `${SET}, ${FOUND}, break`])("vouches for a variable in %s", (steps) => {
    expect(problemsIn(search(steps))).toEqual([]);
  });

  test.for([
    [`${FOUND}, ${when("deep", "break")}, ${SET}`, ""],
    [`${FOUND}, ${when("deep", SET)}`, ""],
    [`${FOUND}, ${SET}`, `, ${when("quick", FOUND)}`],
  ])("does not in %s%s", ([steps, rest]) => {
    expect(problemsIn(search(steps, rest))).toEqual(["variable-unset notes"]);
  });
});

test("a string in another case is not yet one of an enum's words", () => {
  const [lower, pass] = [set("word", "{{mode}}.lower()"), call("levelled", 'level: "{{word}}"')];
  expect(problemsIn([lower, pass])).toEqual(["type-maybe-wrong word"]);
  expect(problemsIn([lower, when("word in ['low', 'high']", pass)])).toEqual([]);
});

test("a map with computed keys may lack a field", () => {
  const steps = [set("paper", "{key: 1 for key in [{{mode}}]}"), "return: paper"];
  expect(problemsIn(steps, "returns: Paper")).toEqual(["type-maybe-wrong paper"]);
});

test("the number of workers is an integer", () => {
  expect(problemsIn([each(use("i"), ", concurrency: x")])).toEqual(["type-maybe-wrong x"]);
  expect(problemsIn([each(use("i"), ", concurrency: n")])).toEqual([]);
});

test.for([
  ["continue", ""],
  [`[${set("note", "missing")}]`, "missing"],
  [`[${set("got", "None")}]`, null],
])(
  "an iteration that fails with on_error: %s collects nothing of an earlier iteration",
  async ([handler, second]) => {
    const step = `task: {instruction: "Item {{i}}", output: Paper, save_as: got, on_error: ${handler}}`;
    const source = files([set("got", "None"), each(step, ", collect: all"), "return: all"]);
    const reply = (request) => (JSON.stringify(request).includes("Item 1") ? '{"score": 4}' : "?");
    const { result } = await runFiles(source, reply, { inputs: { ...INPUTS, xs: [1, 2] } });
    expect(result).toEqual([{ score: 4 }, second]);
  },
);
