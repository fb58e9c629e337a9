import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { batchServer } from "../../../support/batch-server.js";
import { casesIn } from "../../../support/cases.js";
import { byRules, lastText, startModelServer } from "../../../support/model-server.js";
import { project, workflow } from "../../../support/project.js";
import { echo, task, tool } from "../../../support/runs.js";
import { until } from "../../../support/waiting.js";
import { activitiesOf, fanOut, handleOf, part, range, shared, sharedTemporal, site } from "./support.js";

const KEY = "sk-the-key-of-the-worker";
const FILES = {};
// Here a history is full after a few signals or children.
const temporalFor = sharedTemporal({ "limit.historyCount.suggestContinueAsNew": 60 });
const cluster = shared(async (context) => {
  const here = site(context, await temporalFor(context), FILES);
  const worker = await here.worker(["flows"], { SERVICE_API_KEY: KEY, TOPIC: "the worker's" });
  return { here, worker };
});

/** Adds a program to those of the one worker. It gives a function that sets up a test of it, with a model of its own. */
function flow(name, steps, rest = {}) {
  const file = `flows/${name}.yaml`;
  FILES[file] = workflow(steps, { name, ...rest });
  return async (context, answer: Parameters<typeof startModelServer>[0] | null = echo) => {
    const temporal = await temporalFor(context);
    const { here, worker } = await cluster(context);
    const model = answer && (await startModelServer(answer));
    context.onTestFinished(() => model?.close());
    here.write(`flows/${name}.env`, envFileOf(model));
    const start = (flags = [], options = {}) => here.start([file, ...flags], options);
    const resume = (...flags) => start(["--resume", ...flags]);
    return { temporal, here, worker, model, file, start, resume };
  };
}

function envFileOf(model) {
  return Object.entries(model?.env ?? {})
    .map((pair) => pair.join("="))
    .join("\n");
}

function textIn(folder) {
  return readdirSync(folder, { recursive: true })
    .map((name) => join(folder, String(name)))
    .flatMap((path) => (statSync(path).isFile() ? readFileSync(path, "utf8") : []))
    .join("\n");
}

const files = flow(
  "files",
  [
    tool("fs_read", { path: "given.txt" }, { save_as: "given" }),
    task("Improve {{given.text}}", { save_as: "better" }),
    tool("fs_write", { path: "outputs/better.txt", content: "{{better}}" }),
    { return: "better" },
  ],
  { config: { enabled_tools: ["fs_read"] } },
);
test("a run is one activity, files go both ways, and what comes back is an ordinary run", async (context) => {
  const { temporal, here, file, start } = await files(context);
  const long = "draft ".repeat(60).trim();
  here.write("work/given.txt", long);
  here.write("work/mine.txt", "mine");
  const run = start(["--workspace-dir", "work"]);
  const id = await run.id();
  here.write("work/mine.txt", "edited meanwhile");
  const { code, stderr, result, runDir } = await run;
  expect(code, stderr).toBe(0);
  expect(result).toBe(`<Improve ${long}>`);
  expect(stderr).toMatch(/✓ 1 fs_read.*\n✓ 2 task.*\n✓ 3 fs_write/);
  expect(here.read("work/outputs/better.txt")).toBe(result);
  expect(here.read("work/mine.txt")).toBe("edited meanwhile");
  expect(await activitiesOf(temporal, id)).toEqual(["advance"]);
  expect(await handleOf(temporal, id).history()).not.toContain("draft");
  const replayed = await here.spexc(["run", file, "--replay", runDir, "--offline"]);
  expect(replayed.stdout.trim(), replayed.stderr).toBe(result);
});

const ask = flow(
  "ask",
  [
    { input: { prompt: "Name?", save_as: "who" } },
    tool("fs_write", { path: "note.txt", content: "{{who}}" }),
    task("Greet {{who}}"),
  ],
  { config: { enabled_tools: ["fs_write"], approve: ["fs_write"] } },
);
test("a signal answers a question, and an approval holds a tool back", async (context) => {
  const { temporal, here, worker, start, resume } = await ask(context);
  const first = start();
  const { code, questions, runDir } = await first;
  expect([code, questions]).toEqual([3, [{ id: "1#1", about: "input", prompt: "Name?" }]]);

  const { signal, status } = handleOf(temporal, await first.id());
  // No approval can be given before it is asked for.
  await signal("answer", { id: "2#1", text: "yes" });
  await signal("answer", "nonsense");
  await signal("answer", { id: "1#1", text: "Ada" });
  await until(async () => (await status())?.questions?.[0]?.about === "approval");
  await signal("answer", { id: "2#1", text: "perhaps" });
  expect((await status()).questions).toMatchObject([{ id: "2#1", prompt: expect.stringContaining('"Ada"') }]);
  await until(() => worker.output.stderr.includes("An answer was not taken"));

  expect(await resume()).toMatchObject({ code: 3, questions: [{ id: "2#1" }] });
  expect(existsSync(here.path(`${runDir}/workspace/note.txt`))).toBe(false);
  const wrong = await resume("--answer", "2#1=perhaps");
  expect(wrong).toMatchObject({ code: 2, stderr: expect.stringContaining("must be yes|no") });
  const last = await resume("--answer", "2#1=yes");
  expect(last, last.stderr).toMatchObject({ code: 0, result: "<Greet Ada>" });
  expect(here.read(`${runDir}/workspace/note.txt`)).toBe("Ada");
});

const note = flow(
  "note",
  [tool("fs_write", { path: "a", content: "{{who}}" }), { input: { prompt: "Go on?" } }],
  { inputs: { who: "string" } },
);
test("a resume that the worker refuses records no answer", async (context) => {
  const { here, start, resume } = await note(context);
  const { runDir } = await start(["--param", "who=Ann"]);
  const before = here.read(`${runDir}/journal.jsonl`);
  const { code } = await resume("--answer", "yes", "--param", "who=Bo");
  expect([code, here.read(`${runDir}/journal.jsonl`)]).toEqual([1, before]);
  expect((await resume("--answer", "yes")).code).toBe(0);
});

const paste = flow("paste", [
  { input: { prompt: "Paste it", save_as: "pasted" } },
  { input: { prompt: "More?", default: "none", save_as: "more" } },
  { return: "{{pasted}} {{more}}" },
]);
test("an answer may be larger than a signal can be, and the end of input gives a default", async (context) => {
  const pasted = "x".repeat(3_000_000);
  const { result, stderr } = await (await paste(context)).start([], { stdin: `${pasted}\n` });
  expect(result === `${pasted} none`, stderr).toBe(true);
});

FILES["flows/part.yaml"] = part([task("a{{n}}"), task("b{{prev_output}}")]);
const fan = flow("fan", [fanOut(30, 30), { return: "all" }], { config: { budget: { calls: 25 } } });
test("a run that has spent its budget continues with a higher one", async (context) => {
  const { model, start, resume } = await fan(context);
  const paused = await start();
  expect(paused, paused.stderr).toMatchObject({ code: 3, usage: { calls: 25 } });
  expect(paused.stderr).toMatch(/--resume .*--temporal .*--budget-calls N/);
  const { result, stderr } = await resume("--budget-calls", "60");
  expect(result, stderr).toEqual(range(30, (n) => `<b<a${n}>>`));
  expect(model.requests).toHaveLength(60);
});

FILES["flows/child.yaml"] = part([
  task("{{n}}", { save_as: "said" }),
  { if: { condition: "n == 2", then: [{ input: { prompt: "Two?", save_as: "said" } }] } },
  tool("fs_write", { path: "outputs/{{n}}.txt", content: "{{said}}" }),
  { return: "said" },
]);
const call = { call: { module: "child.yaml", parameters: { n: "{{n}}" }, isolated: true } };
const spread = flow("spread", [
  { for_each: { variable: "n", in: "range(12)", concurrency: 4, collect: "all", steps: [call] } },
  { return: "all" },
]);
test("isolated calls are child workflows, which Ctrl-C stops and which may ask", async (context) => {
  let isStuck = true;
  const { temporal, here, model, file, start } = await spread(context, (body) =>
    isStuck ? { respond() {} } : echo(body),
  );
  const first = start();
  await until(() => model.requests.length === 4);
  first.child.kill("SIGINT");
  expect(await first).toMatchObject({ code: 130 });
  isStuck = false;
  const { result, usage, runDir, stderr } = await start(["--resume"], { stdin: "two\n" });
  expect(result, stderr).toEqual(range(12, (n) => (n === 2 ? "two" : `<${n}>`)));
  expect([usage.calls, model.requests.length]).toEqual([12, 16]);
  // Four were stopped, and one has asked and gone on.
  await until(async () => (await temporal.count("WorkflowType = 'spexcChild'")) >= 4 + 12 + 1);
  const replayed = await here.spexc(["run", file, "--replay", runDir, "--offline", "--json"]);
  expect(JSON.parse(replayed.stdout).result, replayed.stderr).toEqual(result);
});

const each = { variable: "n", in: "range(3)", collect: "all", failures: "bad", steps: [task("item {{n}}")] };
const items = flow("items", [{ for_each: each }, { return: "all" }]);
test("--retry-failed runs only the failed items again", async (context) => {
  let isBroken = true;
  const { model, start, resume } = await items(context, (body) =>
    isBroken && lastText(body) === "item 1" ? { status: 400 } : echo(body),
  );
  expect(await start()).toMatchObject({ status: "partial", result: ["<item 0>", "<item 2>"] });
  isBroken = false;
  const before = model.requests.length;
  expect(await resume("--retry-failed")).toMatchObject({ code: 0, result: range(3, (n) => `<item ${n}>`) });
  expect(model.requests.slice(before).map(lastText)).toEqual(["item 1"]);
});

const batched = flow("batched", [{ for_each: each }, { return: "all" }], { config: { model: "gpt-5.4" } });
test("--batch sends a loop's calls as one batch", async (context) => {
  const { here, start } = await batched(context, null);
  const server = await batchServer(context);
  here.write("flows/batched.env", envFileOf(server));
  const { result, stderr } = await start(["--batch"]);
  expect(result, stderr).toEqual(range(3, (n) => `<item ${n}>`));
  expect(server.batches).toHaveLength(1);
});

const keys = flow(
  "keys",
  [
    task("Look at ${TOPIC}", { save_as: "said" }),
    { input: { prompt: "Is {{said}} right?" } },
    { fail: "It leaked ${SERVICE_API_KEY}" },
  ],
  { config: { model_kwargs: { user: "${SERVICE_API_KEY}" } } },
);
test("no key reaches the store, the history or the run folder, and variables are the caller's", async (context) => {
  const { temporal, here, model, worker, start } = await keys(context);
  const env = { TOPIC: "owls", SERVICE_API_KEY: "sk-the-key-of-the-caller" };
  const run = start([], { env, stdin: "a private answer\n" });
  const { code, stdout, stderr } = await run;
  expect(model.requests.map((body) => [lastText(body), body.user])).toEqual([["Look at owls", KEY]]);
  expect(code).toBe(1);
  expect(stderr).toMatch(/failed at flows\/keys.yaml:\d+: It leaked \$\{SERVICE_API_KEY\}/);
  const history = await handleOf(temporal, await run.id()).history();
  expect(history).toContain("It leaked");
  expect(history).not.toContain("private answer");
  const stored = [textIn(here.path(".spexc")), textIn(temporal.store)];
  for (const text of [...stored, history, stdout, stderr, worker.output.stderr])
    expect(text).not.toMatch(/sk-the-key|test-key/);
});

const rough = flow("rough", [
  task("slow", { timeout: 1, on_error: [task("after a timeout")] }),
  task("refused {{prev_output}}", { on_error: [task("after a refusal")] }),
  task("stuck {{prev_output}}"),
]);
test("timeouts, failures and Ctrl-C act as they do locally", async (context) => {
  let isStuck = true;
  const { model, start, resume } = await rough(context, (body) => {
    const [word] = lastText(body).split(" ");
    if (word === "slow" || (word === "stuck" && isStuck)) return { respond() {} };
    return word === "refused" ? { status: 400 } : echo(body);
  });
  const run = start();
  await until(() => model.requests.some((body) => lastText(body).startsWith("stuck")));
  run.child.kill("SIGINT");
  expect(await run).toMatchObject({ code: 130, status: "interrupted", usage: { calls: 2 } });
  const before = model.requests.length;
  isStuck = false;
  expect(await resume()).toMatchObject({ result: "<stuck <after a refusal>>" });
  expect(model.requests).toHaveLength(before + 1);
});

const on = flow("on", [task("one"), task("two {{prev_output}}")]);
test("a run outlives its caller, and a local run can move to Temporal", async (context) => {
  let release;
  const held = new Promise((resolve) => (release = resolve));
  const { here, model, file, resume } = await on(context, async (body, index) =>
    index === 0 ? echo(body) : await held.then(() => echo(body)),
  );
  expect((await here.spexc(["run", file, "--budget-calls", "1"])).code).toBe(3);
  const run = resume("--budget-calls", "2");
  await until(() => model.requests.length === 2);
  run.child.kill("SIGKILL");
  await run;
  // Temporal has it, so it cannot continue here as well.
  expect((await here.spexc(["run", file, "--resume"])).code).toBe(2);
  const changed = await resume("--budget-calls", "9");
  expect(changed).toMatchObject({ code: 2, stderr: expect.stringContaining("is in progress") });
  const again = resume();
  await again.id();
  release();
  expect(await again).toMatchObject({ code: 0, result: "<two <one>>", usage: { calls: 2 } });
  expect(model.requests).toHaveLength(2);
});

const keyless = flow("keyless", [task("hi")]);
test("a worker that cannot run it says why, and nothing is left behind", async (context) => {
  const { temporal, here, start } = await keyless(context, null);
  const refused = await start();
  expect(refused).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/a worker refused .*OPENAI_API_KEY/),
  });
  const apart = await start(["--store", "elsewhere"]);
  expect(apart).toMatchObject({ code: 1, stderr: expect.stringContaining("must have the same --store") });
  const left = [here.path(".spexc/runs"), temporal.store].flatMap((folder) => readdirSync(folder));
  expect(left.filter((name) => name.startsWith("keyless"))).toEqual([]);
});

const edited = flow("edited", [task("hi")]);
test("a run that no worker can take says so", async (context) => {
  const { here, file, start } = await edited(context);
  here.write(file, workflow([task("hello")], { name: "edited" }));
  here.write("other.yaml", workflow([task("hello")], { name: "other" }));
  const [changed, other] = [start(), here.start(["other.yaml"])];
  await until(() => changed.output.stderr.includes("no worker has been started with exactly this program"));
  await until(() => other.output.stderr.includes("Waiting for a worker that serves this workflow"));
  for (const { child } of [changed, other]) child.kill("SIGINT");
  expect([(await changed).code, (await other).code]).toEqual([130, 130]);
});

const nap = flow("nap", [
  { let: { began: "now()" } },
  { wait: "2s" },
  { input: { prompt: "Well?", timeout: "2s", default: "silence", save_as: "said" } },
  { let: { slept: "(now() - began).total_seconds()" } },
  { return: ["{{slept}}", "{{said}}"] },
]);
test("Temporal's timers end a wait and a question", async (context) => {
  const { temporal, start } = await nap(context);
  const run = start();
  const { result, stderr } = await run;
  expect(result, stderr).toEqual([expect.toSatisfy((slept) => slept >= 4), "silence"]);
  expect(await handleOf(temporal, await run.id()).history()).toContain("TimerFired");
});

const paid = flow("paid", [
  { wait: { event: "paid", output: { amount: "number" }, timeout: "30d", save_as: "payment" } },
  { wait: { event: "packed", save_as: "parcel" } },
  { return: ["{{payment.amount}}", "{{parcel}}"] },
]);
test("events come by signal and by `runs send`, and an early one is kept", async (context) => {
  const { temporal, here, worker, file, start, resume } = await paid(context);
  const run = start();
  const { code, waits, runDir } = await run;
  expect({ code, waits }).toMatchObject({ code: 3, waits: [{ event: "paid" }] });
  // A timer or a signal may wake it, so it cannot continue here as well.
  expect((await here.spexc(["run", file, "--resume"])).code).toBe(2);
  const { signal, result } = handleOf(temporal, await run.id());
  await signal("event", { name: "paid", payload: { amount: "much" } });
  await signal("event", { name: "packed", payload: 2 ** 60 });
  await signal("event", { name: "packed", payload: "box" });
  await until(() => /does not fit its type[^]*so long an integer/.test(worker.output.stderr));
  expect((await here.runs("send", runDir, "paid", "[]")).code).toBe(2);
  expect(await here.runs("send", runDir, "paid", '{"amount": 5}')).toMatchObject({
    code: 0,
    stderr: "Sent paid.\n",
  });
  expect(await result()).toMatchObject({ result: { status: "done" } });
  // Fetching the result after a deploy does not run the new program.
  here.write(file, workflow([task("new")], { name: "paid" }));
  expect(await resume()).toMatchObject({ code: 0, result: [5, "box"] });
});

const due = flow(
  "due",
  [
    tool("fs_write", { path: "a", content: "{{who}}" }),
    { input: { prompt: "Go on?", timeout: "30d", default: "no", save_as: "said" } },
    { wait: { event: "go" } },
    { return: "{{who}} {{said}}" },
  ],
  { inputs: { who: "string" } },
);
test("a waiting run outlasts a refused resume, and can be shown, answered and woken", async (context) => {
  const { temporal, here, start, resume } = await due(context);
  const run = start(["--param", "who=Ann", "--run-dir", "mine"]);
  expect((await run).code).toBe(3);
  const id = await run.id();
  const { history, result } = handleOf(temporal, id);
  // A limit on attempts would end the workflow in a long outage.
  expect(await history()).toMatch(/retryPolicy\.maximumInterval/);
  expect(await history()).not.toMatch(/maximumAttempts/);
  const again = (...flags) => resume("--run-dir", "mine", ...flags);
  expect(await again("--param", "who=Bo")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("goes on waiting"),
  });
  await until(async () => (await history()).includes("TimerStarted"));
  expect(existsSync(here.path("mine/journal.jsonl"))).toBe(false);

  expect((await here.runs("show", "mine")).stdout).toMatch(/^due: paused[^]*Go on\?/);
  expect(await here.runs("answer", "mine", "yes")).toMatchObject({ code: 0, stderr: "Answered 2#1.\n" });
  expect((await here.runs("send", id, "go", "--store", temporal.store)).stderr).toBe("Sent go.\n");
  expect(await result()).toMatchObject({ result: { status: "done" } });
  expect(await again()).toMatchObject({ code: 0, result: "Ann yes" });
});

const tick = { wait: { event: "tick", save_as: "tick" } };
const ticks = flow("ticks", [
  task("first"),
  { for_each: { variable: "n", in: "range(16)", collect: "all", steps: [tick, { let: { got: "tick" } }] } },
  task("last"),
]);
test("a run continues as new during a call and between events, and loses neither", async (context) => {
  let release;
  const held = new Promise((resolve) => (release = resolve));
  const { temporal, here, model, start } = await ticks(context, (body) => held.then(() => echo(body)));
  const run = start();
  const id = await run.id();
  const { signal, result } = handleOf(temporal, id);
  await until(() => model.requests.length > 0);
  for (let n = 0; n < 15; n += 1) await signal("event", { name: "tick", payload: n });
  await until(
    async () => (await temporal.count(`WorkflowId = '${id}' AND ExecutionStatus = 'ContinuedAsNew'`)) > 0,
  );
  release();
  const { code, runDir } = await run;
  expect(code).toBe(3);
  await signal("event", { name: "tick", payload: 15 });
  expect(await result()).toMatchObject({ result: { status: "done" } });
  const journal = readFileSync(join(temporal.store, id, "journal.jsonl"), "utf8")
    .trim()
    .split("\n");
  const taken = journal.map((line) => JSON.parse(line)).filter(({ kind }) => kind === "wait");
  expect(taken.map(({ result }) => result)).toEqual(range(16, String));
  expect(model.requests.map(lastText)).toEqual(["first", "last"]);
  expect(existsSync(here.path(`${runDir}/journal.jsonl`))).toBe(false);
});

const quiz = flow("quiz", [task("{{question}}")], { inputs: { question: "string" } });
test("an evaluation's items run on the workers, and a bad key fails none", async (context) => {
  let hasBadKey = true;
  const { temporal, here, model, file } = await quiz(context, (body) =>
    hasBadKey ? { status: 401 } : echo(body),
  );
  here.write("quiz.csv", "question,expected\na,<a>\nb,<b>\nc,wrong\n");
  const evaluate = (...flags) => here.command(["eval", file, "quiz.csv", "--json", ...flags]);
  expect(await evaluate("--budget-usd", "1")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("share no budget"),
  });
  const halted = await evaluate();
  expect([halted.code, JSON.parse(halted.stdout).arms[0].failed], halted.stderr).toEqual([1, 0]);
  hasBadKey = false;
  const before = model.requests.length;
  const { code, stdout, stderr } = await evaluate();
  expect([code, JSON.parse(stdout).arms[0].right], stderr).toEqual([0, 2]);
  expect(stderr).toContain("This command made 3 model calls");
  expect(model.requests).toHaveLength(before + 3);
  expect(readdirSync(temporal.store).filter((name) => name.startsWith("quiz_"))).toHaveLength(3);
});

// Only what the caller gives takes another way on Temporal.
for (const { name, folder, replies, env, stdin, expect: wanted } of casesIn("run").filter(
  (each) => each.stdin ?? each.env,
)) {
  for (const file of readdirSync(folder, { recursive: true })
    .map(String)
    .filter((each) => each.endsWith(".yaml")))
    FILES[`flows/${name}/${file}`] = readFileSync(join(folder, file), "utf8");
  test(`the conformance program ${name} gives what it does locally`, async (context) => {
    await temporalFor(context);
    const { here } = await cluster(context);
    const local = await project(context, folder).run(byRules(replies), { env, stdin });
    const remote = await here.serve(byRules(replies));
    here.write(`flows/${name}/workflow.env`, envFileOf(remote));
    const { code, result, usage, stderr } = await here.start([`flows/${name}/workflow.yaml`], { env, stdin });
    expect({ code, result, usage }, stderr).toEqual({
      code: wanted.code ?? 0,
      result: local.result,
      usage: local.usage,
    });
    expect(remote.requests).toEqual(local.requests);
  });
}

test.for([
  [["run", "w.yaml", "--temporal"], 2, "'--temporal <value>' argument missing"],
  [["run", "w.yaml", "--temporal=unused", "--sandbox", "none"], 2, "--sandbox is a flag of `spexc worker`"],
  [["run", "w.yaml", "--temporal", "unused", "--replay", "old"], 2, "cannot be used with --temporal"],
  [["run", "w.yaml", "--temporal", "unused", "--resume"], 2, "there is no run of test"],
  [["run", "w.yaml", "--temporal", "unused"], 1, "npm install @temporalio/client"],
  [["worker", "w.yaml", "--temporal", "unused"], 1, "npm install @temporalio/client"],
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
    stderr: expect.stringContaining("there is no program in flows"),
  });
});
