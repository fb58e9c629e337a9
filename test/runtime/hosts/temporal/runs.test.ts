import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { lastText } from "../../../support/model-server.js";
import { project, workflow } from "../../../support/project.js";
import { echo, task, tool } from "../../../support/runs.js";
import { until } from "../../../support/waiting.js";
import { activitiesOf, fanOut, part, range, sharedTemporal, site } from "./support.js";

const temporalFor = sharedTemporal();

/** A worker that serves these files, and a model for it. */
async function served(context, files, answer = echo, { flags = [], env = {} } = {}) {
  const temporal = await temporalFor(context);
  const here = site(context, temporal, files);
  const model = await here.serve(answer);
  const worker = await here.worker(["flows", ...flags], { ...model.env, ...env });
  return { temporal, here, model, worker };
}

function textIn(folder) {
  return readdirSync(folder, { recursive: true })
    .map((name) => join(folder, String(name)))
    .flatMap((path) => (statSync(path).isFile() ? readFileSync(path, "utf8") : []))
    .join("\n");
}

test("calls are activities, files go both ways, and what comes back is an ordinary run", async (context) => {
  const steps = [
    tool("fs_read", { path: "given.txt" }, { save_as: "given" }),
    task("Improve {{given.text}}", { save_as: "better" }),
    tool("fs_write", { path: "outputs/better.txt", content: "{{better}}" }),
    { return: "better" },
  ];
  const long = "draft ".repeat(60).trim();
  const { temporal, here } = await served(context, {
    "flows/deep/files.yaml": workflow(steps, { name: "files", config: { enabled_tools: ["fs_read"] } }),
    "work/given.txt": long,
    "work/mine.txt": "mine",
  });
  const run = here.start(["flows/deep/files.yaml", "--workspace-dir", "work"]);
  const id = await run.id();
  here.write("work/mine.txt", "edited meanwhile");
  const { code, stderr, result, runDir } = await run;
  expect(code, stderr).toBe(0);
  expect(result).toBe(`<Improve ${long}>`);
  expect(stderr).toMatch(/✓ 1 fs_read.*\n✓ 2 task.*\n✓ 3 fs_write/);
  expect(here.read("work/outputs/better.txt")).toBe(result);
  expect(here.read("work/mine.txt")).toBe("edited meanwhile");
  const names = ["findHome", "runProgram", "callTool", "askModel", "callTool"];
  expect(await activitiesOf(temporal, id)).toEqual(names);
  const replayed = await here.spexc(["run", "flows/deep/files.yaml", "--replay", runDir, "--offline"]);
  expect(replayed.stdout.trim(), replayed.stderr).toBe(result);
});

test("a signal answers a question, and an approval holds a tool back", async (context) => {
  const steps = [
    { input: { prompt: "Name?", save_as: "who" } },
    tool("fs_write", { path: "note.txt", content: "{{who}}" }),
    task("Greet {{who}}"),
  ];
  const config = { enabled_tools: ["fs_write"], approve: ["fs_write"] };
  const { temporal, here, worker } = await served(context, {
    "flows/ask.yaml": workflow(steps, { name: "ask", config }),
  });
  const first = here.start(["flows/ask.yaml"]);
  const { code, questions, runDir } = await first;
  expect({ code, questions }).toEqual({
    code: 3,
    questions: [{ id: "1#1", about: "input", prompt: "Name?" }],
  });

  const named = ["--workflow-id", await first.id()];
  const signal = (answer) =>
    temporal.cli("workflow", "signal", ...named, "--name", "answer", "--input", JSON.stringify(answer));
  const waiting = async () =>
    (await temporal.json("workflow", "query", ...named, "--type", "status")).queryResult?.[0].questions ?? [];
  // No leave can be given before it is asked for.
  await signal({ id: "2#1", text: "yes" });
  await signal("nonsense");
  await signal({ id: "1#1", text: "Ada" });
  await until(async () => (await waiting())[0]?.about === "approval");
  await signal({ id: "2#1", text: "perhaps" });
  expect(await waiting()).toMatchObject([{ id: "2#1", prompt: expect.stringContaining('"Ada"') }]);
  await until(() => worker.output.stderr.includes("An answer was not taken"));

  expect(await here.start(["flows/ask.yaml", "--resume"])).toMatchObject({
    code: 3,
    questions: [{ id: "2#1" }],
  });
  expect(existsSync(here.path(`${runDir}/workspace/note.txt`))).toBe(false);
  const wrong = await here.start(["flows/ask.yaml", "--resume", "--answer", "2#1=perhaps"]);
  expect(wrong).toMatchObject({ code: 2, stderr: expect.stringContaining("must be yes|no") });
  const last = await here.start(["flows/ask.yaml", "--resume", "--answer", "2#1=yes"]);
  expect(last, last.stderr).toMatchObject({ code: 0, result: "<Greet Ada>" });
  expect(here.read(`${runDir}/workspace/note.txt`)).toBe("Ada");
});

test("a resume that the worker refuses records no answer", async (context) => {
  const steps = [tool("fs_write", { path: "a", content: "{{who}}" }), { input: { prompt: "Go on?" } }];
  const files = { "flows/note.yaml": workflow(steps, { name: "note", inputs: { who: "string" } }) };
  const { here } = await served(context, files);
  const { runDir } = await here.start(["flows/note.yaml", "--param", "who=Ann"]);
  const before = here.read(`${runDir}/journal.jsonl`);
  const answer = (...flags) => here.start(["flows/note.yaml", "--resume", "--answer", "yes", ...flags]);
  expect([(await answer("--param", "who=Bo")).code, here.read(`${runDir}/journal.jsonl`)]).toEqual([
    1,
    before,
  ]);
  expect((await answer()).code).toBe(0);
});

test("an answer may be larger than a signal can be", async (context) => {
  const steps = [{ input: { prompt: "Paste it", save_as: "pasted" } }, { return: "pasted" }];
  const { here } = await served(context, { "flows/paste.yaml": workflow(steps, { name: "paste" }) });
  const pasted = "x".repeat(3_000_000);
  const { result, stderr } = await here.start(["flows/paste.yaml"], { stdin: `${pasted}\n` });
  expect(result === pasted, stderr).toBe(true);
});

test("child workflows share one budget, and the run continues with a higher one", async (context) => {
  const { temporal, here, model } = await served(context, {
    "flows/fan.yaml": workflow([fanOut(30, 30), { return: "all" }], {
      name: "fan",
      config: { budget: { calls: 25 } },
    }),
    "flows/part.yaml": part([task("a{{n}}"), task("b{{prev_output}}")]),
  });
  const first = here.start(["flows/fan.yaml"]);
  const paused = await first;
  expect(paused, paused.stderr).toMatchObject({ code: 3, usage: { calls: 25 } });
  expect(paused.stderr).toMatch(/--resume .*--temporal .*--budget-calls N/);
  expect(model.requests).toHaveLength(25);
  const { result, stderr } = await here.start(["flows/fan.yaml", "--resume", "--budget-calls", "60"]);
  expect(result, stderr).toEqual(range(30, (n) => `<b<a${n}>>`));
  expect(model.requests).toHaveLength(60);
  expect(await activitiesOf(temporal, `${await first.id()}/1.30.1`)).toEqual(["askModel", "askModel"]);
});

test("every module call of a large fan-out is a child workflow, however few run at once", async (context) => {
  const { temporal, here } = await served(context, {
    "flows/sizes.yaml": workflow([fanOut(15, 15), fanOut(16, 2)], { name: "sizes" }),
    // A time limit keeps the two loops in order. Overlapped, they would be one large fan-out.
    "flows/part.yaml": part([task("{{n}}", { timeout: "1h" })]),
  });
  const run = here.start(["flows/sizes.yaml"]);
  expect(await run).toMatchObject({ code: 0, usage: { calls: 31 } });
  const id = await run.id();
  const { events } = await temporal.json("workflow", "show", "--workflow-id", id);
  const children = events.flatMap(
    (event) => event.startChildWorkflowExecutionInitiatedEventAttributes?.workflowId ?? [],
  );
  expect(new Set(children)).toEqual(new Set(range(16, (n) => `${id}/2.${n + 1}.1`)));
  expect((await activitiesOf(temporal, id)).filter((name) => name === "askModel")).toHaveLength(15);
});

test("no key reaches the store, the history or the run folder, and variables are the caller's", async (context) => {
  const key = "sk-the-key-of-the-worker";
  const steps = [
    task("Look at ${TOPIC}", { save_as: "said" }),
    { input: { prompt: "Is {{said}} right?" } },
    { fail: "It leaked ${SERVICE_API_KEY}" },
  ];
  const { temporal, here, model, worker } = await served(
    context,
    {
      "flows/keys.yaml": workflow(steps, {
        name: "keys",
        config: { model_kwargs: { user: "${SERVICE_API_KEY}" } },
      }),
    },
    echo,
    {
      env: { SERVICE_API_KEY: key, TOPIC: "the worker's" },
    },
  );
  const run = here.start(["flows/keys.yaml"], {
    env: { TOPIC: "owls", SERVICE_API_KEY: "sk-the-key-of-the-caller" },
    stdin: "yes\n",
  });
  const { code, stdout, stderr } = await run;
  expect(model.requests.map((body) => [lastText(body), body.user])).toEqual([["Look at owls", key]]);
  expect(code).toBe(1);
  expect(stderr).toMatch(/failed at flows\/keys.yaml:\d+: It leaked \$\{SERVICE_API_KEY\}/);
  const history = await temporal.cli("workflow", "show", "--workflow-id", await run.id(), "--detailed");
  expect(history).toContain("It leaked");
  for (const text of [textIn(here.path(".spexc")), history, stdout, stderr, worker.output.stderr])
    expect(text).not.toMatch(/sk-the-key|test-key/);
});

test("timeouts, failures and Ctrl-C act as they do locally", async (context) => {
  let isStuck = true;
  const steps = [
    task("slow", { timeout: 1, on_error: [task("after a timeout")] }),
    task("refused {{prev_output}}", { on_error: [task("after a refusal")] }),
    task("stuck {{prev_output}}"),
  ];
  const { here, model } = await served(
    context,
    { "flows/rough.yaml": workflow(steps, { name: "rough" }) },
    (body) => {
      const [word] = lastText(body).split(" ");
      if (word === "slow" || (word === "stuck" && isStuck)) return { respond() {} };
      return word === "refused" ? { status: 400 } : echo(body);
    },
  );
  const run = here.start(["flows/rough.yaml"]);
  await until(() => model.requests.some((body) => lastText(body).startsWith("stuck")));
  run.child.kill("SIGINT");
  expect(await run).toMatchObject({ code: 130, status: "interrupted", usage: { calls: 2 } });
  const before = model.requests.length;
  isStuck = false;
  expect(await here.start(["flows/rough.yaml", "--resume"])).toMatchObject({
    result: "<stuck <after a refusal>>",
  });
  expect(model.requests).toHaveLength(before + 1);
});

test("a run outlives its caller, and a local run can move to Temporal", async (context) => {
  let release;
  const held = new Promise((resolve) => (release = resolve));
  const { here, model } = await served(
    context,
    { "flows/on.yaml": workflow([task("one"), task("two {{prev_output}}")], { name: "on" }) },
    async (body, index) => (index === 0 ? echo(body) : await held.then(() => echo(body))),
  );
  const local = await here.spexc(["run", "flows/on.yaml", "--budget-calls", "1"], { env: model.env });
  expect(local.code).toBe(3);
  const run = here.start(["flows/on.yaml", "--resume", "--budget-calls", "2"]);
  await until(() => model.requests.length === 2);
  run.child.kill("SIGKILL");
  await run;
  // It is Temporal's now, so it cannot continue here as well.
  expect((await here.spexc(["run", "flows/on.yaml", "--resume"], { env: model.env })).code).toBe(2);
  const changed = await here.start(["flows/on.yaml", "--resume", "--budget-calls", "9"]);
  expect(changed).toMatchObject({ code: 2, stderr: expect.stringContaining("is in progress") });
  const again = here.start(["flows/on.yaml", "--resume"]);
  await again.id();
  release();
  expect(await again).toMatchObject({ code: 0, result: "<two <one>>", usage: { calls: 2 } });
  expect(model.requests).toHaveLength(2);
});

test("a worker that cannot run it says why, and nothing is left behind", async (context) => {
  const here = site(context, await temporalFor(context), {
    "w.yaml": workflow([task("hi")], { name: "keyless" }),
  });
  await here.worker(["w.yaml"]);
  const keyless = await here.start(["w.yaml"]);
  expect(keyless).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/a worker refused .*OPENAI_API_KEY/),
  });
  const apart = await here.start(["w.yaml", "--store", "elsewhere"]);
  expect(apart).toMatchObject({ code: 1, stderr: expect.stringContaining("must have the same --store") });
  expect(readdirSync(here.path(".spexc/runs"))).toEqual([]);
});

test.for([
  [["run", "w.yaml", "--temporal"], 2, "'--temporal <value>' argument missing"],
  [
    ["run", "w.yaml", "--temporal=127.0.0.1:1", "--sandbox", "none"],
    2,
    "--sandbox is a flag of `spexc worker`",
  ],
  [["run", "w.yaml", "--temporal", "127.0.0.1:1", "--replay", "old"], 2, "cannot be used with --temporal"],
  [["run", "w.yaml", "--temporal", "127.0.0.1:1", "--resume"], 2, "there is no run of test"],
  [["run", "w.yaml", "--temporal", "127.0.0.1:1"], 1, "npm install @temporalio/client"],
  [["worker", "w.yaml", "--temporal", "127.0.0.1:1"], 1, "npm install @temporalio/client"],
  [["worker", "w.yaml"], 2, "--temporal"],
])("with no SDK, spexc %j is refused", async ([args, code, message], context) => {
  const folder = project(context, { "w.yaml": workflow([task("hi")]) });
  expect(await folder.spexc(args)).toMatchObject({ code, stderr: expect.stringContaining(message) });
  expect(existsSync(folder.path(".spexc"))).toBe(false);
});

test("a worker ignores the YAML in a folder that is no program", async (context) => {
  const folder = project(context, { "flows/w.test.yaml": "tests: []\n", "flows/replies.yaml": "a: b\n" });
  expect(await folder.spexc(["worker", "flows", "--temporal", "unused"])).toMatchObject({
    code: 2,
    stderr: "error: there is no workflow in flows\n",
  });
});

test("a worker sleeps through a wait, and a workflow that waits for an event is refused", async (context) => {
  const steps = [
    { let: { began: "now()" } },
    { wait: "1s" },
    { let: { slept: "(now() - began).total_seconds()" } },
  ];
  const { here } = await served(context, {
    "flows/nap.yaml": workflow([...steps, { return: "slept" }], { name: "nap" }),
    "flows/paid.yaml": workflow([{ wait: { event: "paid" } }], { name: "paid" }),
  });
  expect((await here.start(["flows/nap.yaml"])).result).toBeGreaterThanOrEqual(1);
  expect(await here.start(["flows/paid.yaml"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("waits for events"),
  });
});
