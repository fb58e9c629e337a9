import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, test } from "vitest";
import { emitGraph } from "../../../compiler/index.js";
import { checkFiles, emitModules, runModules } from "../../support/memory.js";
import { workflow } from "../../support/project.js";

const ask = (instruction, save_as?, rest = {}) => ({
  task: { instruction, ...(save_as && { save_as }), ...rest },
});
const set = (name, value) => ({ set_variable: { name, value } });
const each = (steps, rest = {}) => ({ for_each: { variable: "x", in: ["a", "b", "c"], steps, ...rest } });
const REVIEWS = [
  ask("draft", "draft"),
  ask("style {{draft}}", "style"),
  ask("facts {{draft}}", "facts"),
  ask("merge {{style}} {{facts}}"),
];

/** Runs a program on a model that answers in waves: all that is waiting, at once. Gives each wave's first words. */
async function wavesOf(files) {
  const waves = [];
  let waiting = [];
  let outcome;
  const answer = (texts) =>
    new Promise((resolve) => waiting.push({ word: texts.at(-1).split(" ")[0], resolve }));
  const running = runModules(await emitModules(checkFiles(files)), answer).then((ended) => (outcome = ended));
  for (await nextTurn(); waiting.length > 0; await nextTurn()) {
    const wave = waiting;
    waiting = [];
    waves.push(wave.map(({ word }) => word).join(" "));
    for (const { word, resolve } of wave) resolve(word === "broken" ? undefined : word);
  }
  await running;
  return { waves, ...outcome };
}

test.for<[string, unknown[], string[], object?]>([
  ["reviews of one draft", REVIEWS, ["draft", "style facts", "merge"]],
  [
    "two chains",
    [ask("a", "a"), ask("b {{a}}", "b"), ask("c", "c"), ask("d {{c}}", "d"), ask("e {{b}} {{d}}")],
    ["a c", "b d", "e"],
  ],
  [
    "steps with a computation between them",
    [ask("a", "a"), set("n", "len({{a}})"), ask("b", "b"), ask("c {{n}} {{b}}")],
    ["a b", "c"],
  ],
  ["a chain through prev_output", [ask("a"), ask("b {{prev_output}}")], ["a", "b"]],
  [
    "a variable that is set again",
    [ask("a", "v"), ask("b {{v}}"), ask("c", "v"), ask("d {{v}}")],
    ["a", "b", "c", "d"],
  ],
  [
    "one conversation",
    [{ step: { instruction: "a" } }, ask("b"), { step: { instruction: "c" } }],
    ["a b", "c"],
  ],
  [
    "the iterations of a loop",
    [each([ask("{{x}}"), ask("then {{prev_output}}")])],
    ["a b c", "then then then"],
  ],
  [
    "iterations that append to a list",
    [set("all", "[]"), each([ask("{{x}}", "r"), set("all", "{{all}} + [{{r}}]")]), ask("end {{all}}")],
    ["a b c", "end"],
  ],
  [
    "iterations that save under computed names",
    [each([ask("{{x}}", "r_{{x}}")]), ask("end {{r_a}} {{r_c}}")],
    ["a b c", "end"],
  ],
  [
    "steps that save prev_output",
    [ask("a"), set("a", "{{prev_output}}"), ask("b"), set("b", "{{prev_output}}"), ask("c {{a}} {{b}}")],
    ["a b", "c"],
  ],
  [
    "iterations that count, and append to a list",
    [
      set("n", 0),
      set("all", "[]"),
      each([{ increment: "n" }, ask("{{x}}{{n}}", "r"), set("all", "{{all}} + [{{r}}]")]),
      ask("end{{n}} {{all}}"),
    ],
    ["a1", "b2", "c3", "end3"],
  ],
  [
    "iterations that count after they ask",
    [set("n", 1), each([ask("{{x}}{{n}}"), set("n", "{{n}} + 1")]), ask("end{{n}}")],
    ["a1", "b2", "c3", "end4"],
  ],
  [
    "iterations that take their number from enumerate",
    [
      set("pairs", "list(enumerate(['a', 'b', 'c']))"),
      each([set("n", "{{x}}[0] + 1"), set("item", "{{x}}[1]"), ask("{{item}}{{n}}")], { in: "pairs" }),
    ],
    ["a1 b2 c3"],
  ],
  [
    "iterations that count what the model said",
    [
      set("n", 0),
      each([ask("{{x}}{{n}}", "r"), { if: { condition: "r == a0", then: [{ increment: "n" }] } }]),
    ],
    ["a0", "b1", "c1"],
  ],
  [
    "iterations that read the last one's result",
    [set("r", "z"), each([ask("{{x}} {{r}}", "r")])],
    ["a", "b", "c"],
  ],
  [
    "iterations that may break",
    [each([ask("{{x}}", "r"), { if: { condition: "r == b", then: ["break"] } }])],
    ["a", "b"],
  ],
  [
    "a branch that is not decided",
    [ask("a", "a"), { if: { condition: "a == a", then: [ask("b")] } }, ask("c")],
    ["a c", "b"],
  ],
  [
    "steps after a possible return",
    [ask("a", "v"), { if: { condition: "v == z", then: ["return"] } }, ask("b")],
    ["a", "b"],
  ],
  [
    "steps after a possible failure",
    [ask("a", "v"), { if: { condition: "v == z", then: [{ fail: "no" }] } }, ask("b")],
    ["a", "b"],
  ],
  ["a step with a time limit", [ask("a"), ask("b", undefined, { timeout: 60 })], ["a", "b"]],
  [
    "steps that can write files",
    [ask("a"), ask("b")],
    ["a", "b"],
    { config: { enabled_tools: ["fs_write"] } },
  ],
  ["steps with every tool", [ask("a"), ask("b")], ["a", "b"], { config: { enabled_tools: null } }],
  ["steps that only read files", [ask("a"), ask("b")], ["a b"], { config: { enabled_tools: ["fs_read"] } }],
])("%s", async ([, steps, waves, rest]) => {
  expect(await wavesOf(workflow(steps, rest))).toMatchObject({ waves, result: expect.anything() });
});

test("calls of modules overlap, unless a caller survives their failure", async () => {
  const module = workflow([ask("broken"), ask("later")]);
  expect(
    (
      await wavesOf({
        "workflow.yaml": workflow([{ call: { module: "m.yaml" } }, ask("beside")]),
        "m.yaml": module,
      })
    ).waves,
  ).toEqual(["broken later beside"]);
  expect(
    (
      await wavesOf({
        "workflow.yaml": workflow([{ call: { module: "m.yaml", on_error: "continue" } }]),
        "m.yaml": module,
      })
    ).waves,
  ).toEqual(["broken"]);
});

test("outputs keep their written order", async () => {
  const { waves, result } = await wavesOf(
    workflow([each([ask("p", "p"), ask("q {{p}}"), ask("r")], { in: ["a"] })]),
  );
  expect(waves).toEqual(["p r", "q"]);
  expect(result).toBe("Iteration 1 (x=a): p\n\nIteration 1 (x=a): q\n\nIteration 1 (x=a): r");
});

test("the emitted code shows what overlaps", async () => {
  const gather = [
    set("all", "[]"),
    each([ask("Note {{x}}", "note"), set("all", "{{all}} + [{{note}}]")]),
    ask("Join {{all}}"),
  ];
  const bodies = await Promise.all(
    [REVIEWS, gather].map(async (steps) => (await emitModules(checkFiles(workflow(steps))))["workflow.ts"]),
  );
  expect(bodies.map((text) => text.slice(text.indexOf("  async ("), text.indexOf("\n);"))).join("\n"))
    .toMatchInlineSnapshot(`
      "  async (run): Promise<string> => {
          const draft = literalOrText(await run.task("1", prompt\`draft\`));
          const [style, facts] = await run.together(
            async () => literalOrText(await run.task("2", prompt\`style \${show(draft)}\`)),
            async () => literalOrText(await run.task("3", prompt\`facts \${show(draft)}\`)),
          );
          return await run.task("4", prompt\`merge \${show(style)} \${show(facts)}\`);
        },
        async (run): Promise<string> => {
          let all: readonly Value[] = [];
          const results = await run.map(
            "2",
            ["a", "b", "c"],
            async (iteration, x) => literalOrText(await iteration.task("1", prompt\`Note \${x}\`)),
          );
          for (const result of results) {
            const note: Value = result;
            all = concat(all, [literalOrText(note)]);
          }
          return await run.task("3", prompt\`Join \${show(all)}\`);
        },"
    `);
});

test("the graph marks the critical path", () => {
  const graph = emitGraph(checkFiles(workflow(REVIEWS)).programs[0].analysis);
  expect(graph).toContain("critical path: 3 model steps in a row");
  const labels = /class (.*),legend critical/
    .exec(graph)[1]
    .split(",")
    .map((node) => new RegExp(`${node}\\["task: (\\w+)`).exec(graph)[1]);
  expect(labels).toEqual(["draft", "style", "merge"]);
});
