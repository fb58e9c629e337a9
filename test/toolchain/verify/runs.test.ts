import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { expect, test } from "vitest";
import { assistantMessage, textOf } from "../../../runtime/core/index.js";
import { runWorkflow } from "../../../runtime/hosts/run/index.js";
import { History, readRun } from "../../../runtime/journal/index.js";
import { localStore } from "../../../runtime/storage/folder.js";
import { verdictsOn, verdictsOnRuns, WITH_LEAN } from "../../support/lean.js";
import { loadWorkflow } from "../../support/load.js";
import { checkFiles, emitModules } from "../../support/memory.js";
import { byRules } from "../../support/model-server.js";
import { answerTo, generateProgram } from "../../support/programs.js";
import { project, workflow } from "../../support/project.js";

const FIRST_SEED = Number(process.env.SPEXC_FIRST_SEED ?? 0);
const COUNT = Number(process.env.SPEXC_LEAN_PROGRAMS ?? 32);

/** The journal without the effects that `change` gives nothing for. */
const edited = ({ entries }: History, change) =>
  new History(entries.flatMap((entry) => ("hash" in entry ? (change(entry) ?? []) : entry)));

/** Runs the emitted code on the real journaled host, in this process. */
async function record(runDir, checked, answer) {
  const model = {
    checkReady() {},
    contextWindow: () => Infinity,
    hasPrice: () => false,
    async ask({ request }) {
      const content = await answer(request.messages.slice(1).map(textOf));
      if (content === undefined) throw new Error("the model failed");
      return { message: assistantMessage(content) };
    },
  };
  const options = { runDir, runId: "r", program: "p", env: () => ({}), openModel: () => model };
  await runWorkflow(loadWorkflow(await emitModules(checked)), options);
  return await readRun(localStore, runDir);
}

test(
  "the journals of generated programs are accepted, and refused without their first step",
  WITH_LEAN,
  async (context) => {
    const { dir } = project(context);
    const runs = [];
    for (let seed = FIRST_SEED; seed < FIRST_SEED + COUNT; seed += 1) {
      const checked = checkFiles(generateProgram(seed).files);
      if (checked.found.some(({ severity }) => severity === "error")) continue;
      runs.push({
        seed,
        program: checked.programs[0],
        history: await record(join(dir, `${seed}`), checked, answerTo),
      });
    }
    const done = runs.filter(({ history }) => history.end.status === "done").slice(0, COUNT / 4);
    expect(done.length).toBeGreaterThan(COUNT / 8);
    const skipping = done.map((run) => ({
      ...run,
      history: edited(run.history, (entry) => (entry.step === "1" ? undefined : entry)),
    }));
    const verdicts = await verdictsOnRuns(context, [...runs, ...skipping]);
    for (const [index, { seed }] of [...runs, ...skipping].entries())
      expect
        .soft(verdicts[index].isAccepted, `seed ${seed}: ${verdicts[index].faults.join(" ")}`)
        .toBe(index < runs.length);
  },
);

const FILES = {
  "workflow.yaml": workflow(
    [
      {
        task: {
          instruction: "Plan",
          output: { topics: "string[]", mood: "calm | wild" },
          ensures: "len(plan.topics) > 1",
          save_as: "plan",
        },
      },
      {
        if: {
          condition: "plan.mood == wild",
          then: [{ task: { instruction: "Calm down", enabled_submodules: [] } }],
        },
      },
      {
        for_each: {
          variable: "topic",
          in: "plan.topics",
          concurrency: 2,
          steps: [{ task: { instruction: "Cite {{topic}}", ensures: "isValidBibtex(result)" } }],
        },
      },
      { tool: { name: "fs_write", arguments: { path: "a.txt", content: "a" } } },
      { task: { instruction: "Research", enabled_tools: ["fs_read"] } },
      {
        tool: {
          name: "fs_read",
          arguments: { path: "absent.txt" },
          retry: 1,
          on_error: [{ task: { instruction: "Apologise" } }],
        },
      },
      { input: { prompt: "More?", save_as: "more" } },
      { parallel: [{ task: { instruction: "Left {{more}}" } }, { task: { instruction: "Right" } }] },
    ],
    { config: { enabled_tools: ["fs_read"] }, submodules: [{ name: "helper", path: "helper.yaml" }] },
  ),
  "helper.yaml": workflow([{ task: { instruction: "Assist" } }], {
    function: { name: "helper", description: "Helps" },
  }),
};

const REPLIES = [
  { when: "Plan", say: '{"topics": ["ants", "bees"], "mood": "wild"}' },
  { when: "Cite ants", say: "no entry" },
  { when: "cannot be used", say: "@book{a, title={Ants}}" },
  { when: "Cite", say: "@book{b, title={Bees}}" },
  {
    when: "Research",
    call: [{ name: "helper" }, { name: "fs_read", arguments: { path: "a.txt" } }, { name: "shell_run" }],
  },
];

test(
  "a run with every kind of step is accepted, and each way to falsify it is refused",
  WITH_LEAN,
  async (context) => {
    const folder = project(context, FILES);
    const { code, stderr } = await folder.run(byRules(REPLIES), {
      args: ["--run-dir", "run"],
      stdin: "yes\n",
    });
    expect(code, stderr).toBe(0);
    const history = await readRun(localStore, folder.path("run"));
    const at = (step, change) => edited(history, (entry) => (entry.step === step ? change(entry) : entry));
    const without = (step) => at(step, () => undefined);
    const saying = (step, content) =>
      at(step, (entry) => ({ ...entry, result: { message: assistantMessage(content) } }));
    const histories = {
      "as recorded": history,
      "cut short": new History(
        history.entries.slice(
          0,
          history.entries.findIndex((entry) => "hash" in entry && entry.step === "4"),
        ),
      ),
      "cut short in the submodule": new History(
        history.entries.slice(
          0,
          history.entries.findIndex((entry) => "hash" in entry && entry.step === "5.tool.1.1.1"),
        ),
      ),
      "no branch": without("2.then.1"),
      "no last round": without("3.2.1"),
      "no tool call": without("4"),
      "no step in the submodule": without("5.tool.1.1.1"),
      "no handler": without("6.catch.1"),
      "no parallel branch": without("8.p2"),
      "a broken ensures": saying("3.2.1", "no entry"),
      "a broken length": saying("1", '{"topics": ["ants"], "mood": "wild"}'),
      "a broken type": saying("1", '{"topics": ["ants", "bees"], "mood": "odd"}'),
      "the other branch": saying("1", '{"topics": ["ants", "bees"], "mood": "calm"}'),
      "another tool": at("5", (entry) =>
        entry.kind === "tool" ? { ...entry, request: { name: "shell_run" } } : entry,
      ),
      "too many requests": at("8.p1", (entry) =>
        Array.from({ length: 11 }, (_, turn) => ({ ...entry, turn: `${turn + 1}` })),
      ),
    };
    const verdicts = await verdictsOnRuns(
      context,
      Object.values(histories).map((each) => ({ program: checkFiles(FILES).programs[0], history: each })),
    );
    expect(verdicts.map(({ isAccepted }) => isAccepted)).toEqual(verdicts.map((_, index) => index < 3));
    const reasons = Object.keys(histories).map((name, index) => [
      name,
      verdicts[index].faults.join().replace(/(?<=ine )\d+/, "N"),
    ]);
    expect(Object.fromEntries(reasons)).toMatchInlineSnapshot(`
      {
        "a broken ensures": "28: The recorded values break this contract.",
        "a broken length": "10: The recorded values break this contract.",
        "a broken type": "10: Line N of the journal is an error or is not of this step's type, yet the run continues.",
        "another tool": "36: No execution has line N of the journal, from step 5, at that point.",
        "as recorded": "",
        "cut short": "",
        "cut short in the submodule": "",
        "no branch": "20: This step should run next, as 2.then.1, but the journal skips it.",
        "no handler": "46: This step should run next, as 6.catch.1, but the journal skips it.",
        "no last round": "28: This step should run next, as 3.2.1, but the journal skips it.",
        "no parallel branch": "54: This step should run next, as 8.p2, but the journal skips it.",
        "no step in the submodule": "9: This step should run next, as 5.tool.1, but the journal skips it.",
        "no tool call": "31: This step should run next, as 4, but the journal skips it.",
        "the other branch": "20: No execution has line N of the journal, from step 2.then.1, at that point.",
        "too many requests": "52: No execution has line N of the journal, from step 8.p1, at that point.",
      }
    `);
  },
);

test("paths that types and short ranges rule out are proved, and replayed", WITH_LEAN, async (context) => {
  const ask = (instruction, save_as) => [{ task: { instruction, save_as } }];
  const when = (condition, then, otherwise = []) => [{ if: { condition, then, else: otherwise } }];
  const counting = (steps) => ({ for_each: { variable: "i", in: "range(3)", steps } });
  const checked = checkFiles(
    workflow([
      { task: { instruction: "Pick", output: { v: "low | high", b: "boolean" }, save_as: "r" } },
      ...when("r.v == low", ask("A", "a"), when("r.v == high", ask("B", "a"))),
      { switch: { variable: "r.b", cases: { true: ask("C {{a}}", "c"), false: ask("D", "c") } } },
      counting(when("i == 0", ask("E {{c}}", "d"), ask("F {{d}}", "d"))),
      counting(ask("G {{i}}", "e")),
      { return: "{{d}} {{e}}" },
    ]),
  );
  expect(checked.found.filter(({ severity }) => severity === "error")).toEqual([]);
  const [program] = checked.programs;
  expect(await verdictsOn(context, [program])).toMatchObject([{ unproved: [] }]);
  const { path } = project(context);
  const runs = [];
  for (const pick of [
    { v: "low", b: true },
    { v: "high", b: false },
  ]) {
    const answer = async ([text]) => (text.includes("Pick") ? JSON.stringify(pick) : "ok");
    const history = await record(path(pick.v), checked, answer);
    expect(history.end.status).toBe("done");
    runs.push({ program, history });
  }
  const history = edited(runs[0].history, (entry) => (entry.step.startsWith("4.3.") ? undefined : entry));
  const verdicts = await verdictsOnRuns(context, [...runs, { program, history }]);
  expect(verdicts.map(({ isAccepted }) => isAccepted)).toEqual([true, true, false]);
});

test("a failed run may lack a step that was overlapped with a later one", WITH_LEAN, async (context) => {
  const steps = ["Fail", "Second"].map((instruction) => ({ task: { instruction, save_as: instruction } }));
  const checked = checkFiles(workflow([...steps, { return: "{{Fail}} {{Second}}" }]));
  const history = await record(project(context).path("run"), checked, async ([text]) => {
    if (text !== "Fail") return "ok";
    await setTimeout(200);
    return undefined;
  });
  expect([...history.effects.keys()]).toEqual(["2#1"]);
  expect(await verdictsOnRuns(context, [{ program: checked.programs[0], history }])).toEqual([
    { isAccepted: true, faults: [] },
  ]);
});

test("a run of a program with flow equations is accepted", WITH_LEAN, async (context) => {
  const { dir } = project(context);
  const steps = [
    { task: { instruction: "Read {{mail}}", enabled_tools: [], save_as: "summary" } },
    { task: { instruction: "Answer {{summary}}" } },
  ];
  const config = { enabled_tools: ["slack_add_reaction"], approve: ["slack_add_reaction"] };
  const top = { parameters: { mail: "Hello" }, untrusted: ["mail"] };
  const program = checkFiles(workflow(steps, { ...top, config })).programs[0];
  // The model calls no tool, so the run is the same without one.
  const history = await record(dir, checkFiles(workflow(steps, top)), () => "Fine");
  expect(history.end.status).toBe("done");
  expect(await verdictsOnRuns(context, [{ program, history }])).toEqual([{ isAccepted: true, faults: [] }]);
});
