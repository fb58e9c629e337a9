import { describe, expect, test } from "vitest";
import { lineOf, textOf } from "../../../compiler/1-parse/source.js";
import { showPolynomial } from "../../../compiler/4-analyze/cost/polynomial.js";
import { check, worstCaseCalls } from "../../../compiler/index.js";
import { checkFiles } from "../../support/memory.js";

const TAIL = "\nname: t\ngoal: Test\n";
const complete = (body, modules = {}) =>
  Object.fromEntries(
    Object.entries<string>({ "workflow.yaml": body, ...modules }).map(([path, text]) => [path, text + TAIL]),
  );
const codesOf = (body, modules) =>
  checkFiles(complete(body, modules))
    .found.filter(({ severity }) => severity !== "note")
    .map(({ code }) => code);
const steps = (...list) => `workflow:\n${list.map((step) => `  - ${step}`).join("\n")}`;
const ask = (name, rest = "") => `task: {instruction: q, save_as: ${name}${rest}}`;
const use = (name) => `task: {instruction: "{{${name}}}"}`;

describe("no false alarm", () => {
  test.for<[string, string, object?]>([
    [
      "set in both cases of a boolean",
      steps(
        ask("a", ", output: boolean"),
        `switch: {variable: a, cases: {true: [${ask("b")}], false: [${ask("b")}]}}`,
        use("b"),
      ),
    ],
    [
      "set in a chain of conditions that exhausts an enum",
      steps(
        ask("a", ", output: x | y"),
        `if: {condition: a == x, then: [${ask("b")}], else: [if: {condition: a == y, then: [${ask("b")}]}]}`,
        use("b"),
      ),
    ],
    [
      "set in a loop over a short range",
      steps(`for_each: {variable: i, in: range(3), steps: [${ask("b")}]}`, use("b")),
    ],
    [
      "a piece of a reply as a number",
      steps(ask("a"), 'set_variable: {name: b, value: "{{a}}.strip()"}', "if: {condition: b > 3, then: []}"),
    ],
    [
      "a path into the text that a tool read",
      steps("tool: {name: shell_run, arguments: {text: cat a.json}, save_as: a}", use("a.output.key")),
    ],
    ["a model that is newer than the table", `config: {model: gpt-9.7-mini}\n${steps(ask("a"))}`],
    [
      "set in both branches",
      steps(ask("a"), `if: {condition: a, then: [${ask("b")}], else: [${ask("b")}]}`, use("b")),
    ],
    [
      "set in every case of an enum",
      steps(
        ask("a", ", output: x | y"),
        `switch: {variable: a, cases: {x: [${ask("b")}], y: [${ask("b")}]}}`,
        use("b"),
      ),
    ],
    [
      "an enum narrowed by an earlier return",
      steps(
        ask("a", ", output: x | y | z"),
        "if: {condition: a == z, then: [return]}",
        `switch: {variable: a, cases: {x: [${ask("b")}], y: [${ask("b")}]}}`,
        use("b"),
      ),
    ],
    [
      "set in a loop over a literal list",
      steps(`for_each: {variable: i, in: [1], steps: [${ask("b")}]}`, use("b"), use("i")),
    ],
    [
      "set in a counted loop that surely starts",
      steps(
        "set_variable: {name: i, value: 0}",
        `while: {condition: i < 2, steps: [${ask("b")}, increment: i]}`,
        use("b"),
      ),
    ],
    [
      "set in a loop that only `break` ends",
      steps(`while: {condition: true, steps: [${ask("b")}, if: {condition: b, then: [break]}]}`, use("b")),
    ],
    [
      "set by a step or its handler",
      steps(ask("b", ", on_error: [set_variable: {name: b, value: 0}]"), use("b")),
    ],
    [
      "bare words in conditions",
      steps(
        ask("a"),
        "if: {condition: a == true or a == None or a == no or a != report.txt, then: []}",
        'if: {condition: "{{a.b}} == none", then: []}',
      ),
    ],
    ["braces that are no placeholder", steps('task: {instruction: "{{media/}} {{ or }} {{\\"k\\": 1}}"}')],
    [
      "a loop whose condition a reply changes, to another type",
      steps(
        "set_variable: {name: more, value: 'True'}",
        `while: {condition: more == True, steps: [${ask("more")}]}`,
      ),
    ],
    [
      "a condition on a parameter",
      `parameters: {fast: false}\n${steps("if: {condition: fast, then: [return]}", ask("a"))}`,
    ],
    [
      "text as a number, a list and a map",
      `parameters: {a: "4", b: "[]", c: "\${C}"}\n${steps('set_variable: {name: x, value: "max({{a}} // 2, len({{b}} + [{{c.d}}]))"}', "for_each: {variable: i, in: b, limit: a, steps: []}")}`,
    ],
    [
      "parameters that only the runtime or a bare name reads",
      `parameters: {code_path: /a, workers: 2, sets: []}\n${steps(ask("a"), "parallel: {module: m.yaml, parameters_list: sets, max_workers: workers}")}`,
      { "m.yaml": steps(ask("a")) },
    ],
    [
      "a parameter called `model`, reassigned",
      `parameters: {model: x}\n${steps(use("model"), ask("model"))}`,
    ],
    [
      "`return: prev_output` on a call",
      steps("call: {module: m.yaml, return: prev_output}"),
      { "m.yaml": steps(ask("a")) },
    ],
    [
      "inputs declared only by `function`",
      `submodules: [m.yaml]\n${steps(ask("a"))}`,
      {
        "m.yaml": `function: {name: m, parameters: {model: [q, unread], context: [problem_statement]}}\n${steps(use("q"), use("problem_statement"))}`,
      },
    ],
    [
      "a module in `modules/` that calls `modules/`",
      steps("call: {module: modules/a.yaml}"),
      { "modules/a.yaml": steps("call: {module: modules/b.yaml}"), "modules/b.yaml": steps(ask("a")) },
    ],
    [
      "branches that each loop with the same name",
      steps(
        `parallel: [for_each: {variable: i, in: [1], steps: [${use("i")}]}, for_each: {variable: i, in: [2], steps: [${use("i")}]}]`,
      ),
    ],
    [
      "recursion with a way out",
      steps(ask("a"), "if: {condition: a, then: [return]}", "call: {module: workflow.yaml}"),
    ],
    [
      "prose that mentions keys",
      steps('task: {instruction: "Use the task-breakdown-for-2030-planning, password: required"}'),
    ],
    [
      "a silenced warning inside a prompt",
      `workflow:\n  # spexc-ignore: placeholder-as-text\n  - task:\n      instruction: |\n        {{ gaol }}`,
    ],
  ])("%s", ([, body, modules]) => expect(codesOf(body, modules)).toEqual([]));
});

describe("one mistake is one message", () => {
  test.for<[string, string, string, object?]>([
    [
      "an item that a literal list lacks",
      steps('set_variable: {name: a, value: "[1, 2][5]"}'),
      "expression-invalid",
    ],
    ["the largest of no items", steps('set_variable: {name: a, value: "max([])"}'), "expression-invalid"],
    [
      "a division by a variable that is 0",
      steps("set_variable: {name: n, value: 0}", 'set_variable: {name: a, value: "4 / {{n}}"}'),
      "expression-invalid",
    ],
    [
      "a wider enum as the result",
      `returns: x | y\n${steps(ask("a", ", output: x | y | z"))}`,
      "type-mismatch",
    ],
    [
      "an optional field as a required one",
      `returns: {k: string}\n${steps(ask("a", ', output: {"k?": string}'))}`,
      "type-mismatch",
    ],
    ["a path into a declared string", `inputs: {a: string}\n${steps(use("a.b"))}`, "field-unknown"],
    [
      "an api_base with no scheme",
      `config: {api_base: "localhost:8000/v1"}\n${steps(ask("a"))}`,
      "value-invalid",
    ],
    [
      "a mistake in a computed save_as",
      steps(
        `for_each: {variable: lap, in: [1, 2], steps: [${ask('"time_{{lpa}}"')}]}`,
        use("time_1"),
        use("time_2"),
      ),
      "variable-undefined",
    ],
    [
      "a mistake in a condition on a loop's item",
      steps(
        `for_each: {variable: lap, in: [1, 2], steps: [if: {condition: lpa == 2, then: [${use("a")}]}, ${ask("a")}]}`,
      ),
      "variable-undefined",
    ],
    ["a misspelt key that saves", steps("task: {instruction: q, saveas: a}", use("a")), "key-unknown"],
    [
      "a key that is not indented enough",
      `workflow:\n  - task:\n      instruction: q\n    save_as: a\n  - ${use("a")}`,
      "key-unknown",
    ],
    ["an unknown step that saves", steps("validate: {then: [{save_as: a}]}", use("a")), "step-unknown"],
    ["a missing module's result", steps("call: {module: no.yaml, save_as: a}", use("a.b")), "module-missing"],
    [
      "a module's broken YAML",
      steps("call: {module: m.yaml, save_as: a}", use("a")),
      "yaml-syntax",
      { "m.yaml": "workflow: [" },
    ],
    [
      "a misspelt argument",
      steps("call: {module: m.yaml, parameters: {citty: x}}"),
      "argument-unknown",
      { "m.yaml": `parameters: {city: "\${CITY}"}\n${steps(use("city"))}` },
    ],
    [
      "a misspelt counter",
      steps("set_variable: {name: count, value: 0}", "increment: cuont"),
      "variable-undefined",
    ],
    [
      "a result that the module never sets",
      steps("call: {module: m.yaml, return: b}"),
      "variable-undefined",
      { "m.yaml": steps(ask("a")) },
    ],
    [
      "a result that one branch of the module skips",
      steps("call: {module: m.yaml, return: b}"),
      "variable-unset",
      { "m.yaml": steps(ask("a"), `if: {condition: a, then: [${ask("b")}]}`) },
    ],
    ["a read of a sibling", steps(`parallel: [${ask("a")}, ${use("a")}]`), "parallel-conflict"],
    [
      "a sum over concurrent iterations",
      `parameters: {n: 0}\n${steps("for_each: {variable: i, in: [1], concurrency: 2, steps: [increment: n]}")}`,
      "parallel-conflict",
    ],
    ["a `return` in a branch", steps("parallel: [return]"), "jump-misplaced"],
    [
      "a read in the first iteration of what later iterations set",
      steps(`for_each: {variable: i, in: [1, 2], steps: [${use("a")}, ${ask("a")}]}`),
      "variable-unset",
    ],
    [
      "a variable that a `break` skips",
      steps(
        ask("a"),
        `for_each: {variable: i, in: [1], steps: [if: {condition: a, then: [break]}, ${ask("b")}]}`,
        use("b"),
      ),
      "variable-unset",
    ],
    ["a variable that a failure skips", steps(ask("a", ", on_error: continue"), use("a")), "variable-unset"],
    [
      "a field of a loop's item",
      steps(ask("a", ", output: [{k: string}]"), `for_each: {variable: i, in: a, steps: [${use("i.j")}]}`),
      "field-unknown",
    ],
    [
      "a field of a tool's result",
      steps("tool: {name: fs_list, arguments: {path: .}, save_as: a}", use("a.entires")),
      "field-unknown",
    ],
    [
      "a field of a module's result",
      steps("call: {module: m.yaml, save_as: a}", use("a.j")),
      "field-unknown",
      { "m.yaml": steps(ask("a", ", output: {k: string}")) },
    ],
    [
      "a case that a condition rules out",
      steps(
        ask("a", ", output: {k: x | y}"),
        "if: {condition: a.k != x, then: [switch: {variable: a.k, cases: {x: []}}]}",
      ),
      "case-impossible",
    ],
    [
      "a tool's argument",
      steps("tool: {name: fs_read, arguments: {path: a, max_bytes: lots}}"),
      "type-mismatch",
    ],
    [
      "a module's argument",
      steps("call: {module: m.yaml, parameters: {n: [1]}}"),
      "type-mismatch",
      { "m.yaml": `parameters: {n: 1}\n${steps(use("n"))}` },
    ],
    ["a default", `inputs: {a: low | high}\nparameters: {a: hihg}\n${steps(use("a"))}`, "type-mismatch"],
    [
      "a result",
      `returns: number\n${steps(ask("a", ", output: string[]").replace("string[]", '"string[]"'))}`,
      "type-mismatch",
    ],
    ["a declared string as a number", `inputs: {a: string}\n${steps("increment: a")}`, "type-mismatch"],
    ["a division by zero", steps('set_variable: {name: a, value: "1/0"}'), "expression-invalid"],
    ["a contract's pattern", steps(ask("a", `, ensures: "matches(a, '(')"`)), "expression-invalid"],
    [
      "a silence that covers another line",
      `parameters:\n  a: 1 # spexc-ignore: parameter-unused\n  b: 1\nworkflow: []`,
      "parameter-unused",
    ],
  ])("%s", ([, body, code, modules]) => expect(codesOf(body, modules)).toEqual([code]));
});

describe("what declared types and written values show", () => {
  const set = (name, value) => `set_variable: {name: ${name}, value: ${JSON.stringify(value)}}`;
  const when = (condition) => `if: {condition: ${JSON.stringify(condition)}, then: [${use("goal")}]}`;
  const paper = ask(
    "p",
    ', output: {ok: boolean, "year?": integer, "tags?": [string], "venue?": {name: string}}',
  );
  const kind = ask("k", ", output: ask | answer");
  const counted = `inputs: {n: integer}\nrequires: n > 0\n${steps(use("n"))}`;
  const modules = {
    "m.yaml": counted,
    "modules/ask.yaml": counted,
    "modules/other.yaml": steps(ask("a")),
  };
  const computed = (rest = "") => `call: {module: "modules/{{k}}.yaml"${rest}}`;

  // Each mistake is one diagnostic, given as its code and the text that it underlines.
  test.for<[string, string, string?]>([
    ["arithmetic on an optional field", steps(paper, set("a", "{{p.year}} + 1")), "field-maybe-absent year"],
    ["ordering of one", steps(paper, when("p.year > 2000")), "field-maybe-absent year"],
    [
      "a loop over one",
      steps(paper, `for_each: {variable: t, in: p.tags, steps: [${use("t")}]}`),
      "field-maybe-absent tags",
    ],
    ["a path through one", steps(paper, use("p.venue.name")), "field-maybe-absent venue"],
    ["a mistake inside one", steps(paper, when("p.venue.nmae")), "field-unknown nmae"],
    [
      "one as a typed argument",
      steps(paper, 'call: {module: m.yaml, parameters: {n: "{{p.year}}"}}'),
      "field-maybe-absent year",
    ],
    ["one that is printed", steps(paper, use("p.year"))],
    ["one that is tested first", steps(paper, when("p.year != None and p.year > 2000"))],
    ["one that is looked for", steps(paper, when("'year' in p and p.year > 2000"))],
    ["one with a fallback", steps(paper, set("a", "({{p.year}} or 0) + 1"))],
    [
      "one of a tool",
      steps("tool: {name: fs_read, arguments: {path: a}, save_as: f}", when("len(f.text) > 1")),
    ],
    ["a mistake in `get`", steps(paper, set("a", "{{p}}.get('yeer')")), "field-unknown yeer"],
    ["a text's method on a map", steps(paper, set("a", "{{p}}.strip()")), "type-mismatch p"],
    ["a sum of maps", steps(ask("l", ", output: [{n: number}]"), set("a", "sum({{l}})")), "type-mismatch l"],
    ["`int` of a text", steps(ask("a"), set("b", "[int(n) for n in {{a}}.split(',')]"))],
    ["a boolean against a word", steps(paper, when("p.ok == fine")), "comparison-impossible fine"],
    ["a map against a boolean", steps(paper, when("p == true")), "comparison-impossible true"],
    ["a mistake in a list of words", steps(kind, when("k in [ask, answr]")), "comparison-impossible answr"],
    [
      "a word that a variable hides",
      steps(kind, ask("answer"), when("k == answer")),
      "condition-word answer",
    ],
    ["a word that is nearly a variable", steps(kind, ask("answers"), when("k == answer"))],
    [
      "a mistake in a loop's counter",
      `parameters: {most: 3}\n${steps(set("depth", 0), "while: {condition: dept < most, steps: [increment: depth]}")}`,
      "variable-undefined dept",
    ],
    [
      "a mistake ordered against a reply",
      steps(ask("best"), ask("a"), when("a < bets")),
      "condition-word bets",
    ],
    [
      "a mistake in a short key",
      steps(`for_each: {variable: i, im: [1], steps: [${use("i")}]}`),
      "key-unknown im",
    ],
    ["arithmetic with no braces", steps(set("n", 1), set("n", "n + 1")), 'code-as-text "n + 1"'],
    ["prose made of variables' names", steps(ask("a"), ask("b"), set("c", "a - b"))],
    [
      "a cap that cuts a stride short",
      steps(set("i", 0), `while: {condition: i < 60, steps: [${set("i", "{{i}} + 2")}]}`),
      "loop-cut-short i < 60",
    ],
    [
      "a stride that ends in time",
      steps(set("i", 50), `while: {condition: i > 0, steps: [${set("i", "{{i}} - 2")}]}`),
    ],
    [
      "a mistake in a result's key",
      `returns: {title: string}\n${steps("return: {titel: a}")}`,
      "field-unknown titel",
    ],
    ["a wrong word in a result", `returns: {a: x | y}\n${steps("return: {a: z}")}`, "type-mismatch z"],
    ["a last output of the wrong type", `returns: integer\n${steps(paper)}`, "type-mismatch integer"],
    [
      "a tool's argument by another name",
      steps("tool: {name: shell_run, arguments: {command: ls}}"),
      "argument-unknown command",
    ],
    [
      "an argument that breaks a contract",
      steps("call: {module: m.yaml, parameters: {n: 0}}"),
      "contract-broken call",
    ],
    ["an argument that keeps it", steps('call: {module: m.yaml, parameters: {n: "2"}}')],
    [
      "arithmetic in an argument",
      steps(set("i", 2), 'call: {module: m.yaml, parameters: {n: "{{i}} / 2"}}'),
      "type-mismatch {{i}} / 2",
    ],
    [
      "a fan-out's wrong field",
      steps(ask("l", ", output: [{n: [string]}]"), "parallel: {module: m.yaml, parameters_list: l}"),
      "type-mismatch parallel",
    ],
    [
      "a choice with no module",
      steps(kind, computed(", parameters: {n: 1}")),
      "module-missing modules/{{k}}.yaml",
    ],
    [
      "a field's choice with no module",
      steps(ask("r", ", output: {k: other | gone}"), computed().replace("{{k", "{{r.k")),
      "module-missing modules/{{r.k}}.yaml",
    ],
    [
      "a choice that a test keeps away",
      steps(kind, `if: {condition: k == ask, then: [${computed(", parameters: {n: 1}")}]}`),
    ],
    [
      "a computed call with an argument missing",
      steps(`for_each: {variable: k, in: [ask, other], steps: [${computed()}]}`),
      "argument-missing call",
    ],
    [
      "a computed call with one that only some take",
      steps(`for_each: {variable: k, in: [ask, other], steps: [${computed(", parameters: {n: 1}")}]}`),
    ],
    [
      "two codes in one silence",
      `parameters: {a: 1} # spexc-ignore: loop-stuck, parameter-unused\n${steps(ask("b"))}`,
    ],
    ["a silence's words in a prompt", steps("task:\n      instruction: |\n        # spexc-ignore: nothing")],
  ])("%s", ([, body, wanted]) => {
    const found = checkFiles(complete(body, modules)).diagnostics.filter(
      ({ severity }) => severity !== "note",
    );
    expect(found.map(({ code, span }) => `${code} ${textOf(span)}`)).toEqual(wanted ? [wanted] : []);
  });
});

test.for([
  ["name: ci\nworkflow: [build, test]\n", 0],
  ["name: ci\nworkflow: [{run: make}]\n", 0],
  ["name: ours\nworkflow: [task: {instruction: q}]\n", 1],
])("with no goal, only its steps show that %j is a program", ([text, count]) => {
  const reader = { read: () => String(text), list: () => [] };
  expect(check([{ path: "/a.yaml", root: "/" }], reader).diagnostics).toHaveLength(Number(count));
});

test.for([
  ['"tab\\there \\u00e9\\U0001F600 \\\n        {{nope}}"', 3, 11],
  ["'it''s\n\n        {{nope}}'", 4, 11],
  [">-  # a comment\n        folded\n          {{nope}}", 4, 13],
  ["plain\n        text {{goal}} {{nope}}", 3, 25],
])("the span is exact in the scalar %j", ([scalar, line, column]) => {
  const [found] = checkFiles(`workflow:\n  - return: ${scalar}${TAIL}`).found;
  expect(found).toMatchObject({ line, column, endLine: line, endColumn: Number(column) + 4 });
});

test("a byte order mark and CRLF move no position", () => {
  const text = steps(use("nope")) + TAIL;
  expect(checkFiles(`\uFEFF${text.replaceAll("\n", "\r\n")}`).found).toEqual(checkFiles(text).found);
});

describe("the worst-case count of model calls", () => {
  const plain = "config: {enabled_tools: []}\n";
  const m = `parameters: {list: [1, 2]}\n${steps(`for_each: {variable: i, in: list, steps: [${ask("a")}]}`)}`;
  test.for<[string, string, object?]>([
    ["2", plain + steps(ask("a"), `if: {condition: a, then: [${ask("b")}, return]}`, ask("c"))],
    ["10", steps(ask("a"))],
    ["6", plain + steps(ask("a", ", output: number, retry: 1"))],
    ["26", plain + steps(ask("a"), `while: {condition: a, steps: [${ask("a")}]}`)],
    ["4", plain + steps(ask("a"), `for_each: {variable: i, in: a, limit: 3, steps: [${ask("b")}]}`)],
    [
      "len(xs) × rounds",
      `${plain}parameters: {xs: [1], rounds: 2}\n${steps(`for_each: {variable: i, in: xs, steps: [while: {condition: i, max_iterations: rounds, steps: [${ask("i")}]}]}`)}`,
    ],
    [
      "5",
      plain + steps("call: {module: m.yaml}", "call: {module: m.yaml, parameters: {list: [1, 2, 3]}}"),
      { "m.yaml": m },
    ],
    ["11", plain + steps(ask("a"), "if: {condition: a, then: [call: {module: workflow.yaml}]}")],
    ["unbounded at line 4", plain + steps(ask("a"), `for_each: {variable: i, in: a, steps: [${ask("b")}]}`)],
  ])("is %s", ([wanted, body, modules]) => {
    const cost = worstCaseCalls(checkFiles(complete(body, modules)).programs[0].analysis);
    expect("calls" in cost ? showPolynomial(cost.calls) : `unbounded at line ${lineOf(cost.unbounded)}`).toBe(
      wanted,
    );
  });
});

// Scenarios 1 to 4 are public reports about other agent frameworks. The stale build, which is the fifth, is in cli.test.ts.
describe("faults that users of other frameworks met at run time", () => {
  test("the result reads a step that one branch skips", () => {
    const body = steps(
      ask("verdict"),
      `if:\n      condition: verdict != reject\n      then: [${ask("deploy")}]`,
      "return: deploy",
    );
    expect(checkFiles(complete(body)).found).toMatchObject([
      { line: 6, message: "`deploy` is unset when the condition on line 4 is false." },
    ]);
  });

  test("a rename leaves the old name on the fifth line of a prompt", () => {
    const body = steps(
      ask("summary_text"),
      "task:\n      instruction: |\n        a\n        b\n        c\n        d\n        Use {{summary_txt}}",
    );
    expect(checkFiles(complete(body)).found).toMatchObject([
      { line: 9, column: 15, help: "Did you mean `summary_text`?" },
    ]);
  });

  test("an unknown step stands between two valid ones", () => {
    expect(checkFiles(complete(steps(ask("a"), "notify: {to: me}", ask("b")))).found).toMatchObject([
      { severity: "error", line: 3 },
    ]);
  });

  test("a wrong key and a wrong path are reported together, with the valid choices", () => {
    const { found } = checkFiles(
      complete(steps(ask("a", ", output: {score: number}, prompt: x"), use("a.verdict"))),
    );
    expect(found.map(({ help }) => help)).toEqual([
      expect.stringContaining("`instruction`"),
      "The choices here: `score`.",
    ]);
  });
});
