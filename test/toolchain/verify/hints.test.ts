import { afterEach, expect, test, vi } from "vitest";
import { constant, valueOf } from "../../../compiler/4-analyze/cost/polynomial.js";
import { Sizes } from "../../../compiler/4-analyze/cost/sizes.js";
import { Visit } from "../../../compiler/4-analyze/cost/visits.js";
import { Analysis } from "../../../compiler/4-analyze/index.js";
import { ReorderRules } from "../../../compiler/5-optimize/reorder-rules.js";
import { withBodies } from "../../../compiler/5-optimize/rewriter.js";
import { versionsOf } from "../../../compiler/5-optimize/scheduled.js";
import { Layout } from "../../../compiler/6-emit/layout.js";
import { emitLean } from "../../../compiler/6-emit/lean/index.js";
import { Names } from "../../../compiler/6-emit/lean/text.js";
import { hasErrors } from "../../../compiler/index.js";
import { verdictsOnSubjects, WITH_LEAN } from "../../support/lean.js";
import { checkFiles } from "../../support/memory.js";
import { workflow } from "../../support/project.js";

const INPUTS = { inputs: { x: "string", n: "integer", k: "integer 1..4", items: "string[]" } };
const ask = (instruction, save_as?, more = {}) => ({ task: { instruction, save_as, ...more } });
const set = (name, value) => ({ set_variable: { name, value } });
const each = (source, steps, more = {}) => ({ for_each: { variable: "i", in: source, steps, ...more } });
const when = (condition, then, otherwise = []) => ({ if: { condition, then, else: otherwise } });
const write = (content) => ({ tool: { name: "fs_write", arguments: { path: "a.txt", content } } });

afterEach(() => vi.restoreAllMocks());

function programOf(source) {
  const checked = checkFiles(Array.isArray(source) ? workflow(source, INPUTS) : source);
  expect(hasErrors(checked.diagnostics), checked.report).toBe(false);
  return checked.programs[0];
}

const namespaces = new Names();

function subjectOf(program, versions = versionsOf(program.analysis)) {
  return { program, emitted: emitLean(versions, new Layout(program.root), {}, namespaces) };
}

/** The subject with its Lean text changed. */
function edited({ program, emitted }, from, to) {
  expect(emitted.text.replace(from, to)).not.toBe(emitted.text);
  return {
    program,
    emitted: { ...emitted, bodyWith: (wanted) => emitted.bodyWith(wanted).replace(from, to) },
  };
}

/** What Lean does not prove of each subject, from one process. */
async function refusalsOf(context, subjects) {
  const verdicts = await verdictsOnSubjects(context, Object.values(subjects));
  return Object.fromEntries(Object.keys(subjects).map((name, index) => [name, verdicts[index].unproved]));
}

const all = (cases, change) =>
  Object.fromEntries(Object.entries(cases).map(([name, each]) => [name, change(each)]));

const go = [ask("Go {{i}}")];
const typed = (output) => ask("List", "r", { output });
const calling = (parameters, inputs, steps, more = {}) => ({
  "workflow.yaml": workflow([{ call: { module: "m.yaml", parameters } }], INPUTS),
  "m.yaml": workflow(steps, { inputs, ...more }),
});

const LOOPS = {
  "an input": [each("items", go)],
  "a written list": [each(["a", "b", "c"], go)],
  "a long range": [each("range(150)", go)],
  "a range": [each("range(1, n)", go)],
  "a limit": [ask("List", "r"), each("r", go, { limit: 3 })],
  "a slice": [typed("string[]"), each("r[:k]", go)],
  "a type": [typed({ tags: "string[] ..3" }), set("copy", "{{r.tags}}"), each("copy", go)],
  "a sum": [typed("string[] ..3"), { let: { both: "sorted(r + items + ['z'])" } }, each("both", go)],
  "a sum of numbers": [{ let: { both: "n + k" } }, each("range(both)", go)],
  "a product": [each("range(k * 2)", go)],
  "a comprehension": [each("[j for j in items if j != x]", go)],
  "a collected list": [each("items", [ask("A {{i}}", "a")], { collect: "found" }), each("found", go)],
  "a value that outlives a split loop": [
    set("r", []),
    each("items", [ask("List {{i}}", "r", { output: "string[] ..3" })]),
    each("r", go),
  ],
  "either branch": [when("x == 'a'", [typed("string[] ..2")], [typed("string[] ..5")]), each("r", go)],
  "a written max_iterations": [
    { while: { condition: "x", max_iterations: 3, steps: [ask("Go", "x", { output: "string" })] } },
  ],
  "an input as max_iterations": [
    { while: { condition: "x", max_iterations: "{{n}}", steps: [ask("Go", "x", { output: "string" })] } },
  ],
  "a retry": [ask("Go", "a", { retry: "{{k}}" })],
  "a module's argument": calling({ list: "{{items}}" }, { list: "string[]" }, [each("list", go)]),
  "a module's requires": calling(
    { most: "{{k}}" },
    { most: "integer" },
    [typed("string[]"), each("r[:most]", go)],
    {
      requires: "most >= 1",
    },
  ),
};

/** Each term of the bound is one less. */
const lowered = (bound) => bound && new Map([...bound].map(([term, factor]) => [term, factor - 1n]));

test("Lean proves the bound of each loop, and refuses one that is too low", WITH_LEAN, async (context) => {
  const programs = all(LOOPS, programOf);
  const right = all(programs, subjectOf);
  for (const [name, { emitted }] of Object.entries(right))
    expect(emitted.theorems, name).toContain("endsWithin");

  // oxlint-disable-next-line typescript/unbound-method -- The mock calls the original with its own `this`.
  const { iterationsOf, triesOf } = Visit.prototype;
  vi.spyOn(Visit.prototype, "iterationsOf").mockImplementation(function (this: Visit, loop) {
    return lowered(iterationsOf.call(this, loop));
  });
  vi.spyOn(Visit.prototype, "triesOf").mockImplementation(function (this: Visit, step) {
    return step.retry ? lowered(triesOf.call(this, step)) : triesOf.call(this, step);
  });
  const low = [
    "an input",
    "a written list",
    "a limit",
    "a written max_iterations",
    "a retry",
    "a module's requires",
  ].map((name) => [`${name}, too low`, subjectOf(programs[name])]);
  vi.restoreAllMocks();

  // The loop's own bound agrees with these, so only the claim before it can be refused.
  // oxlint-disable-next-line typescript/unbound-method -- The mock calls the original with its own `this`.
  const { of } = Sizes.prototype;
  vi.spyOn(Sizes.prototype, "of").mockImplementation(function (this: Sizes, expression) {
    const size = of.call(this, expression);
    const isCorrupted = expression.kind === "read" && /^(r|items)$/.test(expression.variable.name);
    return isCorrupted && size.length && valueOf(size.length) !== 1n
      ? { ...size, length: constant(1) }
      : size;
  });
  const small = ["a sum", "either branch", "a module's argument"].map((name) => [
    `${name}, too small`,
    subjectOf(programs[name]),
  ]);
  vi.restoreAllMocks();

  const wrong = Object.fromEntries([...low, ...small]);
  const unclaimed = edited(subjectOf(programs["an input"]), /some \[.*\]⟩/, "none⟩");
  expect(await refusalsOf(context, { ...right, ...wrong, unclaimed })).toEqual({
    ...all(right, () => []),
    ...all(wrong, () => ["boundsHold", "endsWithin"]),
    unclaimed: ["endsWithin"],
  });
});

const pick = typed({ v: "low | high", b: "boolean" });
const use = ask("Use {{a}}");

const RULINGS = {
  "an enum": [pick, when("r.v == low", [ask("A", "a")], [when("r.v == high", [ask("B", "a")])]), use],
  "an enum's cases": [
    pick,
    { switch: { variable: "r.v", cases: { low: [ask("A", "a")], high: [ask("B", "a")] } } },
    use,
  ],
  "a boolean's cases": [
    pick,
    { switch: { variable: "r.b", cases: { true: [ask("A", "a")], false: [ask("B", "a")] } } },
    use,
  ],
  "a loop's item": [each("range(3)", [when("i == 0", [ask("A", "a")], [ask("B {{a}}", "a")])]), use],
  "a first iteration": [{ while: { condition: true, max_iterations: 2, steps: [ask("A", "a")] } }, use],
};

test("a path is left out only if Lean proves that no run takes it", WITH_LEAN, async (context) => {
  const programs = all(RULINGS, programOf);
  const right = all(programs, subjectOf);
  for (const [name, { emitted }] of Object.entries(right))
    expect([emitted.text.includes(".ruledOut"), emitted.guardedReads], name).toEqual([true, 0]);

  // Lean cannot follow a type through a copy, so it gets the path.
  const copied = subjectOf(
    programOf([
      pick,
      set("v", "{{r.v}}"),
      { switch: { variable: "v", cases: { low: [ask("A", "a")], high: [ask("B", "a")] } } },
      use,
    ]),
  );
  expect([copied.emitted.text.includes(".ruledOut"), copied.emitted.guardedReads]).toEqual([false, 1]);

  const hiding = programOf([
    pick,
    when("r.v == low", [{ tool: { ...write("a").tool, requires: "isValidUrl(x)" } }]),
  ]);
  const { entry } = hiding.analysis.program;
  const { decisions } = hiding.analysis.flowOf(entry);
  Map.prototype.set.call(
    decisions,
    entry.body.find(({ kind }) => kind === "if"),
    { ruledOut: [true, false] },
  );

  const wrong = {
    "a wider enum": edited(subjectOf(programs["an enum"]), '["low", "high"]', '["low", "high", "odd"]'),
    "a wider switch": edited(
      subjectOf(programs["an enum's cases"]),
      '["low", "high"]',
      '["low", "high", "odd"]',
    ),
    "the other constant": edited(
      subjectOf(programs["a loop's item"]),
      /(\.branch .*)\(\.bool false\)/,
      "$1(.bool true)",
    ),
    "the whole body": edited(
      subjectOf(programOf([ask("A")])),
      /def body : Stmt := [^]*?\n\nend/,
      "def body : Stmt := .ruledOut ⟨1, 1⟩ (.bool false)\n\nend",
    ),
  };
  expect(await refusalsOf(context, { ...right, copied, hiding: subjectOf(hiding), ...wrong })).toEqual({
    ...all(right, () => []),
    copied: [],
    hiding: ["meetsRequires"],
    ...all(wrong, () => expect.arrayContaining(["rulingsHold", "readsOnlySet", "callsOnly"])),
  });
});

const together = (...branches) => ({
  kind: "parallel",
  id: "",
  span: branches[0][0].span,
  isImplicit: true,
  branches,
});
const atOnce = (loop) => ({ ...loop, concurrency: { kind: "literal", value: Infinity, span: loop.span } });
const swap = (at) => (body) => body.with(at, body[at + 1]).with(at + 1, body[at]);
const fork = (at) => (body) => body.toSpliced(at, 2, together([body[at]], [body[at + 1]]));
const [AB, RETURN] = [[ask("A", "a"), ask("B", "b")], { return: "{{a}} {{b}}" }];
const appending = [
  set("a", ""),
  each("items", [ask("A {{i}}", "b"), set("a", "{{a}} {{b}}")]),
  { return: "a" },
];
const joined = [when("x", [ask("A"), ask("B")]), { return: "prev_output" }];
const inside = (change) => (body) =>
  body.map((step) => (step.kind === "if" ? { ...step, whenTrue: change(step.whenTrue) } : step));

/** Each changes the written body. */
const SCHEDULES = {
  "a read before its write": [[set("a", "old"), ask("A", "a"), ask("B {{a}}", "b"), RETURN], swap(1)],
  "a write before a read": [[ask("A {{x}}", "a"), set("x", "new"), { return: "{{a}} {{x}}" }], swap(0)],
  "two writes": [[ask("A", "a"), when("x", [ask("B", "a")]), { return: "a" }], swap(0)],
  "two side effects": [[write("a"), write("b")], fork(0)],
  "a read of a file before its write": [
    [write("a"), { tool: { name: "fs_read", arguments: { path: "a.txt" } } }],
    swap(0),
  ],
  "a side effect in a module": [
    {
      "workflow.yaml": workflow([{ call: { module: "m.yaml" } }, ask("A")]),
      "m.yaml": workflow([write("a")]),
    },
    fork(0),
  ],
  "a question": [[{ input: { prompt: "Go on?" } }, ask("A")], fork(0)],
  "an exit": [[when("x", [{ return: "x" }]), ask("A")], swap(0)],
  "one conversation": [
    [{ step: { instruction: "A" } }, { step: { instruction: "B" } }],
    (body) => fork(body.findIndex(({ kind }) => kind === "model"))(body),
  ],
  "a lost step": [[ask("A"), ask("B")], (body) => body.slice(1)],
  "a repeated step": [[ask("A"), ask("B")], (body) => [body[0], ...body]],
  "a lost result": [
    [set("a", "old"), ...AB, RETURN],
    (body) => body.with(1, { ...body[1], target: undefined }),
  ],
  "outputs out of order": [joined, inside(swap(0))],
  "iterations that carry a value": [appending, (body) => body.with(1, atOnce(body[1]))],
  "iterations with side effects": [
    [each("items", [write("{{i}}")])],
    (body) => body.with(0, atOnce(body[0])),
  ],
  "iterations that break": [
    [each("items", [ask("A {{i}}", "a"), when("a", [{ break: null }])])],
    (body) => body.with(0, atOnce(body[0])),
  ],
  "the last iteration's value": [
    [set("a", ""), each("items", [ask("A {{i}}", "a")]), { return: "a" }],
    (body) => body.with(1, atOnce(body[1])),
  ],
} as Record<string, [unknown, (body) => unknown]>;

function rescheduled(source, change, from = "written") {
  const program = programOf(source);
  const versions = versionsOf(program.analysis);
  const { program: before } = versions[from];
  const bodies = before.workflows.map((each) =>
    each === before.entry ? change(versions[from].liveness.stepsThatMatter(each.body)) : each.body,
  );
  return subjectOf(program, { ...versions, overlapped: new Analysis(withBodies(before, bodies)) });
}

test("Lean refuses a schedule that loses a dependency", WITH_LEAN, async (context) => {
  const right = all({ steps: [...AB, RETURN], outputs: joined, "a split loop": appending }, (source) =>
    subjectOf(programOf(source)),
  );
  for (const [name, { emitted }] of Object.entries(right))
    expect(emitted.text, name).toMatch(/\.both|Each\.together/);
  const wrong = all(SCHEDULES, ([source, change]) => rescheduled(source, change));
  wrong["a split loop's second half"] = rescheduled(
    appending,
    (body) => body.with(2, atOnce(body[2])),
    "overlapped",
  );

  vi.spyOn(ReorderRules.prototype, "isSideEffectFree").mockReturnValue(true);
  wrong["an optimizer that overlooks side effects"] = subjectOf(programOf([write("a"), write("b")]));
  vi.restoreAllMocks();
  vi.spyOn(ReorderRules.prototype, "mustStayInOrder").mockReturnValue(false);
  wrong["an optimizer that overlooks a handler"] = subjectOf(
    programOf({
      "workflow.yaml": workflow([{ call: { module: "m.yaml", on_error: "continue" } }]),
      "m.yaml": workflow([...AB, RETURN]),
    }),
  );
  vi.restoreAllMocks();

  expect(await refusalsOf(context, { ...right, ...wrong })).toEqual({
    ...all(right, () => []),
    ...all(wrong, () => expect.arrayContaining(["keepsDependencies"])),
  });
});

test("Lean says which claims are empty", WITH_LEAN, async (context) => {
  const sources = [
    workflow([{ tool: write("a").tool }]),
    [
      ...RULINGS["an enum"],
      ask("A {{a}}", "b"),
      ask("B {{a}}", "c", { requires: "isValidJson(r)" }),
      { return: "{{b}} {{c}}" },
    ],
  ];
  const verdicts = await verdictsOnSubjects(
    context,
    sources.map((source) => subjectOf(programOf(source))),
  );
  expect(verdicts.map(({ unproved, empty }) => [unproved, empty])).toEqual([
    [[], expect.arrayContaining(["raceFree", "meetsRequires", "rulingsHold", "keepsDependencies"])],
    [[], []],
  ]);
});
