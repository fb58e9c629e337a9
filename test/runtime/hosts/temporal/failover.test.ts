import { existsSync, mkdirSync, rmSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { contentsSeen, DOCS, eachDoc, SCANS } from "../../../support/documents.js";
import { lastText } from "../../../support/model-server.js";
import { needs } from "../../../support/processes.js";
import { workflow } from "../../../support/project.js";
import { echo, never, task, tool } from "../../../support/runs.js";
import { until } from "../../../support/waiting.js";
import { startBucket } from "../../../support/store-servers.mjs";
import { activitiesOf, fanOut, part, range, sharedTemporal, site } from "./support.js";

const temporalFor = sharedTemporal();
// Here a history is long after a few calls.
const hastyTemporalFor = sharedTemporal({ "limit.historyCount.suggestContinueAsNew": 25 });

test("a fan-out of 1,000 across two workers is right after its owner is killed", async (context) => {
  const temporal = await temporalFor(context);
  const here = site(context, temporal, {
    "fan.yaml": workflow([fanOut(1000, 50), { return: "all" }], { name: "fan" }),
    "part.yaml": part([task("item {{n}}")]),
  });
  const models = [await here.serve(echo), await here.serve(echo)];
  const workers = await Promise.all(models.map(({ env }) => here.worker(["fan.yaml"], env)));
  const asked = () => models.flatMap(({ requests }) => requests.map(lastText));
  const run = here.start(["fan.yaml"]);
  await until(() => asked().length >= 300);
  expect(models.map(({ requests }) => requests.length > 0)).toEqual([true, true]);
  workers.find(({ isOwner }) => isOwner()).child.kill("SIGKILL");
  expect(asked().length).toBeLessThan(900);

  const { result, usage, stderr } = await run;
  expect(result, stderr.slice(-2000)).toEqual(range(1000, (n) => `<item ${n}>`));
  expect(usage.calls).toBe(1000);
  // Only calls in flight may be made twice, and there are at most 32.
  expect(asked().length).toBeLessThanOrEqual(1032);
  await until(async () => (await temporal.count("WorkflowType = 'spexcModuleCall'")) >= 1000);
  await until(async () => (await temporal.count("ExecutionStatus = 'Running'")) === 0);
}, 900_000);

const CHARGE = `
import { appendFileSync, existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

/** Charges a card. */
export async function charge({ ledger }: { ledger: string }): Promise<string> {
  appendFileSync(ledger, "charged\\n");
  while (!existsSync(ledger + ".done")) await sleep(50);
  return "paid";
}`;

/** A run whose owner is in the middle of a tool with side effects, and a second worker. */
async function duringCharge(context, name, { isOnBucket = false } = {}) {
  const temporal = await temporalFor(context);
  const steps = [
    task("first", { save_as: "first" }),
    tool("fs_write", { path: "kept.txt", content: "{{first}}" }),
    tool("charge", { ledger: "{{ledger}}" }),
    tool("fs_read", { path: "kept.txt" }, { save_as: "kept" }),
    { return: "{{kept.text}}" },
  ];
  const config = { enabled_tools: ["fs_read", "fs_write", "charge"] };
  const env = {};
  const here = site(
    context,
    temporal,
    {
      "pay.yaml": workflow(steps, { name, config, tools: ["charge.ts"], inputs: { ledger: "string" } }),
      "charge.ts": CHARGE,
    },
    { env },
  );
  if (isOnBucket) {
    needs(context, "weed");
    mkdirSync(here.path("bucket"));
    const bucket = await startBucket(here.path("bucket"));
    context.onTestFinished(bucket.stop);
    Object.assign(env, bucket.env, { SPEXC_STORE: bucket.location });
  }
  const model = await here.serve(echo);
  const workers = await Promise.all([1, 2].map(() => here.worker(["pay.yaml"], model.env)));
  const run = here.start(["pay.yaml", "--param", `ledger=${here.path("ledger")}`]);
  await until(() => existsSync(here.path("ledger")));
  return { temporal, here, model, run, owner: workers.find(({ isOwner }) => isOwner()) };
}

test("with an S3 store, a tool that was cut short waits for a person, and the workspace moves", async (context) => {
  const { here, model, run, owner } = await duringCharge(context, "killed", { isOnBucket: true });
  owner.child.kill("SIGKILL");
  const paused = await run;
  expect(paused, paused.stderr).toMatchObject({ code: 3, questions: [{ id: "3#1", about: "doubt" }] });
  expect(here.read("ledger")).toBe("charged\n");

  here.write("ledger.done", "");
  const ended = await here.start(["pay.yaml", "--resume", "--answer", "repeat"]);
  expect(ended, ended.stderr).toMatchObject({ code: 0, result: "<first>" });
  expect(here.read("ledger")).toBe("charged\ncharged\n");
  expect(model.requests).toHaveLength(1);
  expect(existsSync(here.path(".spexc/store"))).toBe(false);
});

test("a worker that is told to stop finishes its tool, so the run moves with nothing in doubt", async (context) => {
  const { here, run, owner } = await duringCharge(context, "drained");
  owner.child.kill("SIGTERM");
  await until(() => owner.output.stderr.includes("Stopping"));
  here.write("ledger.done", "");
  const ended = await run;
  expect(ended, ended.stderr).toMatchObject({ code: 0, result: "<first>" });
  expect(here.read("ledger")).toBe("charged\n");
  expect(owner.output.stderr).toContain("handed over");
  await until(() => owner.child.exitCode === 0);
});

test("a tool runs on while Temporal is down for longer than a heartbeat may take", async (context) => {
  const { temporal, here, run } = await duringCharge(context, "outage");
  temporal.child.kill("SIGSTOP");
  await sleep(12_000);
  temporal.child.kill("SIGCONT");
  await sleep(3000);
  here.write("ledger.done", "");
  const ended = await run;
  expect(ended, ended.stderr).toMatchObject({ code: 0, result: "<first>" });
  expect(here.read("ledger")).toBe("charged\n");
});

test("an owner that wakes after its run has moved changes nothing", async (context) => {
  const { here, run, owner } = await duringCharge(context, "frozen");
  owner.child.kill("SIGSTOP");
  const { code, runDir } = await run;
  expect(code).toBe(3);
  const journal = here.read(`${runDir}/journal.jsonl`);
  here.write("ledger.done", "");
  owner.child.kill("SIGCONT");
  await until(() => owner.output.stderr.includes("another process has taken over"));
  expect(await here.start(["pay.yaml", "--resume"])).toMatchObject({
    code: 3,
    questions: [{ about: "doubt" }],
  });
  expect(here.read(`${runDir}/journal.jsonl`).slice(journal.length)).not.toContain("paid");
  expect(here.read("ledger")).toBe("charged\n");
});

test("a long run continues as new, with its children, and its tools keep their state", async (context) => {
  const temporal = await hastyTemporalFor(context);
  const steps = [
    tool("count", {}),
    fanOut(16, 16),
    tool("count", {}, { save_as: "counted" }),
    { return: ["{{counted}}", "{{all}}"] },
  ];
  const here = site(context, temporal, {
    "long.yaml": workflow(steps, { name: "long", tools: ["count.ts"], config: { enabled_tools: ["count"] } }),
    "count.ts": "let calls = 0;\n/** Counts. */\nexport function count(): number { return ++calls; }",
    "part.yaml": part([task("{{n}}"), ...range(3, () => task("{{prev_output}}"))]),
  });
  const model = await here.serve(echo);
  const workers = await Promise.all([1, 2].map(() => here.worker(["long.yaml"], model.env)));
  const { result } = await here.start(["long.yaml"]);
  expect(result, workers.map(({ output }) => output.stderr).join("")).toEqual([
    2,
    range(16, (n) => `<<<<${n}>>>>`),
  ]);
  expect(model.requests).toHaveLength(16 * 4);
  await until(async () => (await temporal.count("ExecutionStatus = 'ContinuedAsNew'")) > 0);
  await until(async () => (await temporal.count("WorkflowType = 'spexcModuleCall'")) > 16);
});

test("a chain of quick calls shares activities, and a kill repeats only the call in flight", async (context) => {
  const temporal = await temporalFor(context);
  const chain = { variable: "n", in: "range(400)", steps: [task("{{n}} after {{prev_output}}")] };
  const here = site(context, temporal, { "chain.yaml": workflow([{ for_each: chain }], { name: "chain" }) });
  let workers;
  const model = await here.serve((body, index) => {
    if (index === 200) workers.find(({ isOwner }) => isOwner()).child.kill("SIGKILL");
    return `r${Number.parseInt(lastText(body))}`;
  });
  workers = await Promise.all([1, 2].map(() => here.worker(["chain.yaml"], model.env)));
  const run = here.start(["chain.yaml"]);
  const { code, stderr, usage } = await run;
  expect({ code, calls: usage?.calls }, stderr.slice(-2000)).toEqual({ code: 0, calls: 400 });
  const asked = model.requests.map(lastText).slice(1);
  expect([...new Set(asked)]).toEqual(range(399, (n) => `${n + 1} after r${n}`));
  expect(asked.length).toBeLessThanOrEqual(400);
  expect(await activitiesOf(temporal, await run.id())).toContain("callSeries");
});

test("a worker that takes over has the files of the inputs and those that tools made", async (context) => {
  const steps = [
    tool("fs_write", { path: "made.txt", content: "DOC_MADE" }),
    tool("fs_file", { path: "made.txt" }, { save_as: "made" }),
    tool("fs_remove", { path: "made.txt" }),
    ...eachDoc(task("Read", { attach: ["doc", "made"] })),
  ];
  const here = site(context, await temporalFor(context), { ...SCANS, "read.yaml": workflow(steps, DOCS) });
  const [silent, model] = [await here.serve(never), await here.serve(contentsSeen)];
  const owner = await here.worker(["read.yaml"], silent.env);
  const run = here.start(["read.yaml", "--param", "docs=scans"]);
  await until(() => silent.requests.length > 0);
  owner.child.kill("SIGKILL");
  rmSync(here.path("scans/sub"), { recursive: true });
  await here.worker(["read.yaml"], model.env);
  const { result, stderr } = await run;
  expect(result, stderr).toEqual(["DOC_2 DOC_MADE", "DOC_10 DOC_MADE", "DOC_1 DOC_MADE"]);

  here.write("scans/p2.txt", "DOC_NEW");
  const resumed = await here.start(["read.yaml", "--resume"]);
  expect(resumed.result, resumed.stderr).toEqual(["DOC_NEW DOC_MADE", ...result.slice(1)]);
  expect(model.requests).toHaveLength(4);
});
