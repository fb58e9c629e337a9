import { join } from "node:path";
import { expect, test } from "vitest";
import { valueOf } from "../../../compiler/4-analyze/cost/polynomial.js";
import { versionsOf } from "../../../compiler/5-optimize/scheduled.js";
import { Layout } from "../../../compiler/6-emit/layout.js";
import { emitLean, PRELUDE } from "../../../compiler/6-emit/lean/index.js";
import { Names } from "../../../compiler/6-emit/lean/text.js";
import { check, hasErrors, worstCaseCalls } from "../../../compiler/index.js";
import { disk } from "../../../toolchain/system/files.js";
import { InstalledLean } from "../../../toolchain/system/lean/installed.js";
import { quickToRead } from "../../../toolchain/verify/theorems.js";
import { casesIn } from "../../support/cases.js";
import { needsLean, verdictsOn, verdictsOnSubjects, WITH_LEAN } from "../../support/lean.js";
import { checkFiles } from "../../support/memory.js";
import { generateProgram } from "../../support/programs.js";
import { workflow } from "../../support/project.js";
import { generateTypedProgram } from "../../support/typed-programs.js";

const FIRST_SEED = Number(process.env.SPEXC_FIRST_SEED ?? 0);
const COUNT = Number(process.env.SPEXC_LEAN_PROGRAMS ?? 24);

const programOf = (files) => checkFiles(files).programs[0];
const ask = (more = {}) => ({ task: { instruction: "Go", ...more } });
const need = (requires) => ask({ requires });
const set = (name, value) => ({ set_variable: { name, value } });
const when = (condition, then, otherwise = []) => ({ if: { condition, then, else: otherwise } });
const ANY = { inputs: { x: "any", y: "any", items: "string[]" } };

test("Lean refuses an unset read and a race by itself, and says where", WITH_LEAN, async (context) => {
  const sources = [
    [when("x", [ask({ save_as: "a" })]), ask({ instruction: "{{a}}" })],
    [ask({ save_as: "a", on_error: "continue" }), { return: "a" }],
    [{ parallel: [ask({ save_as: "a" }), ask({ save_as: "a" })] }, { return: "a" }],
    [{ parallel: [ask({ save_as: "x" }), ask({ instruction: "{{x}}" })] }],
    [
      {
        for_each: {
          variable: "i",
          in: "items",
          concurrency: 2,
          steps: [ask({ instruction: "{{x}}", save_as: "x" })],
        },
      },
    ],
  ];
  const verdicts = await verdictsOn(
    context,
    sources.map((steps) => programOf(workflow(steps, ANY))),
  );
  expect(verdicts.map(({ unproved, faults }) => [...unproved, ...faults])).toMatchInlineSnapshot(`
    [
      [
        "readsOnlySet",
        "17: A run can come here with \`a\` unset.",
      ],
      [
        "readsOnlySet",
        "14: A run can come here with \`a\` unset.",
      ],
      [
        "raceFree",
        "10: Work that runs at the same time shares \`a\`.",
      ],
      [
        "raceFree",
        "10: Work that runs at the same time shares \`x\`.",
      ],
      [
        "raceFree",
        "10: Work that runs at the same time shares \`x\`.",
      ],
    ]
  `);
});

test("Lean refuses a bound that is one too low, and proves the one of --cost", WITH_LEAN, async (context) => {
  const program = programOf({
    "workflow.yaml": workflow(
      [
        { while: { condition: "x", max_iterations: 3, steps: [ask({ retry: 1, save_as: "x" })] } },
        when("y", [ask({ output: "integer" }), { return: "x" }]),
        ask(),
      ],
      {
        ...ANY,
        submodules: [{ name: "helper", path: "helper.yaml" }],
        config: { max_tool_calls_per_step: 2 },
      },
    ),
    "helper.yaml": workflow([ask()], { function: { name: "helper", description: "Helps" } }),
  });
  const cost = worstCaseCalls(program.analysis);
  const most = "calls" in cost ? valueOf(cost.calls) : undefined;
  expect(most).toBe(6n * 34n + 37n);
  const [exact] = await verdictsOn(context, [program]);
  expect(exact.unproved).toEqual([]);
  expect(exact.emitted.text).toContain(`program.EndsWithin [(${most}, [])]`);
  expect((await verdictsOn(context, [program], { maxCalls: most - 1n }))[0].unproved).toEqual(["endsWithin"]);
});

test("the bound counts the tools that ask a model", WITH_LEAN, async (context) => {
  const expert = { tool: { name: "ask_ai_expert", arguments: { question: "Why?" }, retry: 2 } };
  const program = programOf({
    "workflow.yaml": workflow([expert, ask({ enabled_tools: ["ask_ai_expert"] }), ask()], {
      config: { enabled_tools: undefined, max_tool_calls_per_step: 2 },
    }),
  });
  const most = 3n + (2n + 32n) + 2n;
  expect(worstCaseCalls(program.analysis)).toEqual({ calls: new Map([["", most]]) });
  expect((await verdictsOn(context, [program]))[0].unproved).toEqual([]);
  expect((await verdictsOn(context, [program], { maxCalls: most - 1n }))[0].unproved).toEqual(["endsWithin"]);
});

test("a `+` that may join two texts gives no bound, and Lean has no law for it", () => {
  const loop = { while: { condition: "true", max_iterations: "{{n}}", steps: [ask()] } };
  const outcomes = ["any", "string", "integer"].map((type) => {
    const { analysis, root } = programOf(
      workflow([{ let: { n: "a + b" } }, loop], { inputs: { a: type, b: type } }),
    );
    const { cost, text } = emitLean(versionsOf(analysis), new Layout(root));
    return ["calls" in cost, text.includes('.apply "add" ')];
  });
  expect(outcomes).toEqual([
    [false, false],
    [false, false],
    [true, true],
  ]);
});

test("Lean refuses a tool that is not permitted, however it is reached", WITH_LEAN, async (context) => {
  const shell = { tool: { name: "shell_run", arguments: { text: "ls" } } };
  const sources = [
    workflow([ask({ enabled_tools: ["fs_read"] })], { config: { enabled_tools: ["fs_read", "shell_run"] } }),
    workflow([shell]),
    workflow([ask()], { config: { enabled_tools: ["fs_read", "fs_write"] } }),
    workflow([ask()], { config: { enabled_tools: undefined } }),
    workflow([ask()], {
      config: { enable_inline_tool_calls: true, allow_inline_tools_without_enable: true },
    }),
    { "workflow.yaml": workflow([{ call: { module: "inner.yaml" } }]), "inner.yaml": workflow([shell]) },
    workflow([ask({ attach: "scan.png" })]),
  ];
  const verdicts = await verdictsOn(context, sources.map(programOf), { tools: ["fs_read"] });
  expect(verdicts.map(({ unproved, faults }) => [...unproved, ...faults])).toMatchInlineSnapshot(`
    [
      [],
      [
        "callsOnly",
        "6: This step can call \`shell_run\`, which is not permitted.",
      ],
      [
        "callsOnly",
        "8: This step can call \`fs_write\`, which is not permitted.",
      ],
      [
        "callsOnly",
        "5: This step can call any tool.",
      ],
      [
        "callsOnly",
        "8: This step can call \`shell_run\`, which is not permitted.",
      ],
      [
        "callsOnly",
        "6: This step can call \`shell_run\`, which is not permitted.",
      ],
      [
        "callsOnly",
        "6: This step can call \`fs_file\`, which is not permitted.",
      ],
    ]
  `);
});

const URL = "isValidUrl(x)";
const giveUrl = (more = {}) => ask({ save_as: "x", ensures: URL, ...more });
const loop = (steps) => ({ while: { condition: "y", steps } });
const calling = (before, parameters, after = []) => ({
  "workflow.yaml": workflow(
    [...before, { call: { module: "m.yaml", parameters, save_as: "y" } }, ...after],
    ANY,
  ),
  "m.yaml": workflow([ask({ instruction: "{{page}}", save_as: "b" }), { return: "b" }], {
    inputs: { page: "string" },
    requires: "isValidUrl(page)",
    ensures: "isValidBibtex(result)",
  }),
});

const ALL_URLS = "all(isValidUrl(each) for each in links)";
const giveLinks = (ensures) => ask({ output: "string[]", save_as: "links", ensures });

const FOLLOWS = {
  "an ensures on each item of a reply": [giveLinks(ALL_URLS), need(ALL_URLS)],
  "an ensures": [giveUrl(), need(URL)],
  "a stronger predicate": [giveUrl(), need("isNonEmptyString(x)")],
  "a copy": [giveUrl({ output: "string" }), set("z", "{{x}}"), need("isValidUrl(z)")],
  prev_output: [ask({ ensures: "isNonEmptyString(prev_output)" }), need("isNonEmptyString(prev_output)")],
  "a long text": [set("x", "Some words. ".repeat(500)), need("isNonEmptyString(x)")],
  "a guard": [when(`${URL} and len(y) > 3`, [need("len(y) > 3"), need(URL)])],
  "a guard that leaves": [when(`not ${URL}`, [{ fail: "no" }]), need(URL)],
  "the else of a guard": [when("y == 1", [], [need("y != 1")])],
  "a loop's condition": [{ while: { condition: URL, steps: [need(URL), ask({ save_as: "x" })] } }],
  "both branches": [when("y", [giveUrl()], [set("x", "https://example.com/a")]), need(URL)],
  "either half of an or": [giveUrl(), need(`y or ${URL}`)],
  "a loop's invariant": [giveUrl(), loop([need(URL), giveUrl(), ask({ save_as: "y" })]), need(URL)],
  "a retried step": [giveUrl({ retry: 2 }), need(URL)],
  "a handler that mends": [giveUrl({ on_error: [set("x", "http://example.com")] }), need(URL)],
  "a parallel branch": [{ parallel: [giveUrl(), ask({ save_as: "y" })] }, need(URL)],
  "an enum": [
    ask({ output: { v: "low | high" }, save_as: "r" }),
    need(["isNonEmptyString(r.v)", "r.v in [low, high, none_]"]),
  ],
  "a record type": [ask({ output: { v: "string" }, save_as: "r" }), need("isValidJson(r)")],
  "a tool's result": [
    { tool: { name: "fs_list", arguments: { path: "." }, save_as: "r" } },
    need("isValidJson(r.entries)"),
  ],
  "a written list": [
    { for_each: { variable: "p", in: ["a.txt", "b/c.txt"], steps: [need("isValidFilePath(p)")] } },
  ],
  "a module's contracts": calling([giveUrl()], { page: "{{x}}" }, [need("isValidBibtex(y)")]),
};

const DOES_NOT_FOLLOW = {
  "opposite ensures on two replies": [giveLinks(ALL_URLS), giveLinks(`not ${ALL_URLS}`), need(URL)],
  nothing: [ask({ save_as: "x" }), need(URL)],
  "a weaker predicate": [giveUrl({ ensures: "isNonEmptyString(x)" }), need(URL)],
  "another variable": [giveUrl(), need("isValidUrl(y)")],
  "an overwritten value": [giveUrl(), ask({ save_as: "x" }), need(URL)],
  "one branch": [when("y", [giveUrl()]), need(URL)],
  "the wrong side of a guard": [when(URL, [], [need(URL)])],
  "half of an or": [when(`y or ${URL}`, [need(URL)])],
  "a second round": [giveUrl(), loop([need(URL), ask({ save_as: "x" })])],
  "a loop with no rounds": [loop([giveUrl()]), need(URL)],
  "a step that may fail": [giveUrl({ on_error: "continue" }), need(URL)],
  "a long text of another kind": [set("x", "Some words. ".repeat(500)), need(URL)],
  "a long template": [set("z", "Some words. ".repeat(500) + "{{x}}"), need("isValidUrl(z)")],
  "a wrong constant": [set("x", "ftp://example.com"), need(URL)],
  "a text type": [ask({ output: "string", save_as: "x" }), need("isNonEmptyString(x)")],
  "one item of a list": [
    { for_each: { variable: "p", in: ["a.txt", "../c.txt"], steps: [need("isValidFilePath(p)")] } },
  ],
  "a module's argument": calling([], { page: "{{x}}" }),
};

test("a requires is proved exactly where it follows", WITH_LEAN, async (context) => {
  const cases = [...Object.entries(FOLLOWS), ...Object.entries(DOES_NOT_FOLLOW)];
  const checked = cases.map(([, steps]) => checkFiles(Array.isArray(steps) ? workflow(steps, ANY) : steps));
  expect(checked.filter(({ diagnostics }) => hasErrors(diagnostics)).map(({ report }) => report)).toEqual([]);
  const verdicts = await verdictsOn(
    context,
    checked.map(({ programs }) => programs[0]),
  );
  for (const [index, { unproved, faults }] of verdicts.entries()) {
    const follows = index < Object.keys(FOLLOWS).length;
    expect.soft(unproved, cases[index][0]).toEqual(follows ? [] : ["meetsRequires"]);
    expect
      .soft([...new Set(faults)], cases[index][0])
      .toEqual(follows ? [] : [expect.stringContaining("does not follow")]);
  }
});

test("a tool's arguments are owed where declared types settle them", WITH_LEAN, async (context) => {
  const read = (max_bytes) => ({ tool: { name: "fs_read", arguments: { path: "{{x}}", max_bytes } } });
  const write = (mode) => ({ tool: { name: "fs_write", arguments: { path: "a", content: "a", mode } } });
  const give = (output) => ask({ output, save_as: "r" });
  const cases = {
    "an input": [read("{{n}}")],
    "a field, in a loop": [give({ n: "integer" }), loop([read("{{r.n}}"), give({ n: "integer" })])],
    "a tool's result": [{ tool: { ...write("text").tool, save_as: "r" } }, read("{{r.size}}")],
    "an enum": [give("text | base64"), write("{{r}}")],
    "a wider enum": [give("text | hex"), write("{{r}}")],
    "a list": [give("string[]"), read("{{r}}")],
    "a narrowed enum": [give("text | hex"), when("r == text", [write("{{r}}")])],
    "a tool's text": [{ tool: { ...write("text").tool, save_as: "r" } }, read("{{r.path}}")],
    "an untyped value": [read("{{x}}")],
    "a counter": [{ increment: "n" }, read("{{n}}")],
    "an optional field": [give({ "n?": "integer" }), read("{{r.n}}")],
  };
  const verdicts = await verdictsOn(
    context,
    Object.values(cases).map((steps) =>
      programOf(workflow(steps, { inputs: { ...ANY.inputs, n: "integer" } })),
    ),
  );
  const outcomes = verdicts.map(({ emitted, unproved }) =>
    unproved.length > 0 ? unproved.join() : emitted.text.includes(".require ") ? "proved" : "not owed",
  );
  expect(Object.fromEntries(Object.keys(cases).map((name, index) => [name, outcomes[index]]))).toEqual({
    "an input": "proved",
    "a field, in a loop": "proved",
    "a tool's result": "proved",
    "an enum": "proved",
    "a wider enum": "meetsRequires",
    "a list": "meetsRequires",
    "a narrowed enum": "not owed",
    "a tool's text": "not owed",
    "an untyped value": "not owed",
    "a counter": "not owed",
    "an optional field": "not owed",
  });
  expect(verdicts[4].faults.join()).toContain(
    "`mode: text | base64`, which fs_write requires, does not follow",
  );
});

test("every case that runs is proved, and so is awkward text, and recursion", WITH_LEAN, async (context) => {
  const cases = casesIn("run").map(
    ({ folder }) => check([{ path: join(folder, "workflow.yaml"), root: folder }], disk).programs[0],
  );
  const text = 'a" -/ /- \\ \n#exit\r\u2028\u0000 \ud800 😀 «»';
  const names = ["end", "by", "a-b", "a_b", "名前", "rec", "_"];
  const awkward = workflow(
    [
      ...names.map((name) => set(name, text)),
      ask({
        name: text,
        instruction: names.map((name) => `{{${name}}}`).join(""),
        save_as: "x",
        ensures: `x != 'a -/ "b"'`,
      }),
      { switch: { variable: "x", cases: { [text]: [ask()], "-1.5": [set("x", -1.5e-30)] } } },
      set(
        "x",
        Array.from({ length: 500 }, (_, index) => [index, -0.25]),
      ),
    ],
    { name: "-- x" },
  );
  const recursive = (more) =>
    workflow([ask({ save_as: "x" }), when("x == again", [{ call: { module: "workflow.yaml" } }])], more);
  const others = [awkward, recursive({}), recursive({ parameters: { recursion_max_depth: 50 } })].map(
    (source) => {
      const { programs, diagnostics, report } = checkFiles(source);
      expect(hasErrors(diagnostics), report).toBe(false);
      return programs[0];
    },
  );
  const verdicts = await verdictsOn(context, [...cases, ...others]);
  expect(
    verdicts.flatMap(({ program, faults }) => faults.map((fault) => `${program.path}:${fault}`)),
  ).toEqual([]);
  expect(verdicts.slice(-2).map(({ emitted }) => emitted.theorems.includes("endsWithin"))).toEqual([
    true,
    false,
  ]);
});

test("the quick reading of a program is the one that Lean gives its file", WITH_LEAN, async (context) => {
  needsLean(context);
  const sources = [
    workflow([set("x", -1.5), set("y", 'a"\n😀 v.x -- "')]),
    generateProgram(1).files,
    generateProgram(2).files,
  ];
  const parts = sources.map(programOf).map(({ analysis, root }, index) => {
    const lean = emitLean(versionsOf(analysis), new Layout(root));
    const as = (name) => lean.bodyWith([]).replaceAll(lean.namespace, `${name}${index}`);
    return `${as("Usual")}\n${quickToRead(as("Quick"))}\nexample : Quick${index}.program = Usual${index}.program := rfl`;
  });
  expect(parts.join()).toContain("literal%");
  const said = await InstalledLean.use((lean) => lean.check([`import Spexc.Literal\n${PRELUDE}`, ...parts]));
  expect(said.flat()).toEqual([]);
});

test("programs that set and read a variable under one condition verify", WITH_LEAN, async (context) => {
  const programs = Array.from(
    { length: COUNT * 4 },
    (_, index) => generateTypedProgram(FIRST_SEED + index).files,
  )
    .filter((files) => files["workflow.yaml"].includes("{{late_"))
    .map((files) => checkFiles(files))
    .filter(({ diagnostics }) => !hasErrors(diagnostics))
    .slice(0, COUNT / 4);
  expect(programs.length).toBeGreaterThan(2);
  const verdicts = await verdictsOn(
    context,
    programs.map((checked) => checked.programs[0]),
  );
  expect(verdicts.flatMap(({ unproved }) => unproved)).toEqual([]);
});

test("on generated programs, the checker and Lean agree", WITH_LEAN, async (context) => {
  const all = Array.from({ length: COUNT * 12 }, (_, index) => {
    const { files } = generateProgram(FIRST_SEED + index);
    const { programs, found } = checkFiles(files);
    const errors = found.filter(({ severity }) => severity === "error");
    const kind = [...new Set(errors.map(({ code }) => code))].join();
    return { index, program: programs[0], errors, kind, length: JSON.stringify(files).length };
  });
  // Lean's time grows with a program's length, so of the faulty ones it gets the shortest.
  const faulty = (kind) =>
    all
      .filter((each) => each.kind === kind)
      .toSorted((a, b) => a.length - b.length)
      .slice(0, COUNT / 2);
  const sample = [
    ...all.filter(({ kind }) => kind === "").slice(0, COUNT),
    ...faulty("variable-unset"),
    ...faulty("parallel-conflict"),
  ];
  // A faulty program is never overlapped, which could discard the very write that is at fault.
  const names = new Names();
  const verdicts = await verdictsOnSubjects(
    context,
    sample.map(({ program, kind }) => {
      const { analysis, root } = program;
      const versions = kind === "" ? versionsOf(analysis) : { written: analysis, overlapped: analysis };
      return { program, emitted: emitLean(versions, new Layout(root), {}, names) };
    }),
  );
  for (const [position, { unproved }] of verdicts.entries()) {
    const { index, errors } = sample[position];
    const has = (wanted) => errors.some(({ code }) => code === wanted);
    const seed = `seed ${FIRST_SEED + index}: ${errors.map(({ message }) => message).join(" ")}`;
    // To Lean, a read of what another branch sets may be an unset read as well.
    const expected = has("parallel-conflict") ? ["raceFree"] : has("variable-unset") ? ["readsOnlySet"] : [];
    expect
      .soft(
        unproved.filter((name) => name !== "readsOnlySet" || !has("parallel-conflict")),
        seed,
      )
      .toEqual(expected);
  }
  for (const theorem of ["readsOnlySet", "raceFree"])
    expect(
      verdicts.filter(({ unproved }) => unproved.some((name) => name === theorem)).length,
    ).toBeGreaterThan(3);
});
