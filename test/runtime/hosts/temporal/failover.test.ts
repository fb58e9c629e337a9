import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { contentsSeen, DOCS, eachDoc, SCANS } from "../../../support/documents.js";
import { lastText } from "../../../support/model-server.js";
import { needs, ROOT } from "../../../support/processes.js";
import { workflow } from "../../../support/project.js";
import { echo, never, task, tool } from "../../../support/runs.js";
import { startBucket } from "../../../support/store-servers.mjs";
import { eventually, until } from "../../../support/waiting.js";
import { SDK_ENV } from "./servers.mjs";
import { sharedTemporal, site } from "./support.js";

const temporalFor = sharedTemporal();

const CHARGE = `
import { appendFileSync, existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

/** Charges a card. */
export async function charge({ ledger }: { ledger: string }): Promise<string> {
  appendFileSync(ledger, "charged\\n");
  while (!existsSync(ledger + ".done")) await sleep(50);
  return "paid";
}`;

/** A run whose worker is in the middle of a tool with side effects. `replace` starts another worker. */
async function duringCharge(context, name, env = {}) {
  const temporal = await temporalFor(context);
  const steps = [
    task("first", { save_as: "first" }),
    tool("fs_write", { path: "kept.txt", content: "{{first}}" }),
    tool("charge", { ledger: "{{ledger}}" }),
    tool("fs_read", { path: "kept.txt" }, { save_as: "kept" }),
    { return: "{{kept.text}}" },
  ];
  const config = { enabled_tools: ["fs_read", "fs_write", "charge"] };
  const pay = workflow(steps, { name, config, tools: ["charge.ts"], inputs: { ledger: "string" } });
  const here = site(context, temporal, { "pay.yaml": pay, "charge.ts": CHARGE }, { env });
  const model = await here.serve(echo);
  const replace = () => here.worker(["pay.yaml"], model.env);
  const owner = await replace();
  const run = here.start(["pay.yaml", "--param", `ledger=${here.path("ledger")}`]);
  await until(() => existsSync(here.path("ledger")));
  return { temporal, here, model, run, owner, replace };
}

test.concurrent("on S3, a tool that a kill cut short waits for a person each time", async (context) => {
  needs(context, "weed");
  const bucket = await startBucket(site(context, await temporalFor(context), {}).dir);
  context.onTestFinished(bucket.stop);
  const env = { ...bucket.env, SPEXC_STORE: bucket.location, SPEXC_GRACE_SECONDS: "0" };
  const { here, model, run, owner, replace } = await duringCharge(context, "killed", env);
  owner.child.kill("SIGKILL");
  const second = await replace();
  const inDoubt = { code: 3, questions: [{ id: "3#1", about: "doubt" }] };
  expect(await run, run.output.stderr).toMatchObject(inDoubt);
  expect(here.read("ledger")).toBe("charged\n");

  const repeated = here.start(["pay.yaml", "--resume", "--answer", "repeat"]);
  await until(() => here.read("ledger") === "charged\ncharged\n");
  second.child.kill("SIGKILL");
  await replace();
  expect(await repeated, repeated.output.stderr).toMatchObject(inDoubt);

  here.write("ledger.done", "");
  const ended = await here.start(["pay.yaml", "--resume", "--answer", "repeat"]);
  expect(ended, ended.stderr).toMatchObject({ code: 0, result: "<first>" });
  expect(here.read("ledger")).toBe("charged\n".repeat(3));
  expect(model.requests).toHaveLength(1);
});

test.concurrent("a worker that wakes after its run has moved changes nothing", async (context) => {
  const { temporal, here, run, owner, replace } = await duringCharge(context, "frozen", {
    SPEXC_GRACE_SECONDS: "0",
  });
  owner.child.kill("SIGSTOP");
  await replace();
  const { code, runDir } = await run;
  expect(code).toBe(3);
  here.write("ledger.done", "");
  owner.child.kill("SIGCONT");
  owner.child.kill("SIGTERM");
  await until(() => owner.child.exitCode !== null);
  const stored = readFileSync(join(temporal.store, await run.id(), "journal.jsonl"), "utf8");
  expect(stored).toBe(here.read(`${runDir}/journal.jsonl`));
  expect(here.read("ledger")).toBe("charged\n");
});

test.concurrent(
  "a worker that takes over has the files of the inputs and those of tools",
  async (context) => {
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
  },
);

test.concurrent(
  "in a deploy the tool in flight finishes, and the run ends on its own program",
  async (context) => {
    const { here, run, owner, replace } = await duringCharge(context, "drained");
    here.write("pay.yaml", here.read("pay.yaml").replace("{{kept.text}}", "edited {{kept.text}}"));
    await replace();
    owner.child.kill("SIGTERM");
    await until(() => owner.output.stderr.includes("Stopping"));
    here.write("ledger.done", "");
    const ended = await run;
    expect(ended, ended.stderr).toMatchObject({ code: 0, result: "<first>" });
    expect(here.read("ledger")).toBe("charged\n");
    expect(owner.output.stderr).toContain(": interrupted");
    await until(() => owner.child.exitCode === 0);
  },
);

// spexc 0.1.0 wrote the store, which alone has the journal of this paused run. It is never to be written again.
test.concurrent("a run in a store of 0.1.0 resumes with its files, and repeats no call", async (context) => {
  const here = site(context, await temporalFor(context), join(ROOT, "test/fixtures/temporal-format-1"));
  // Express hoists this older version of a package that the SDK needs too.
  here.write("node_modules/ms/package.json", '{ "name": "ms", "version": "2.1.3" }');
  here.write("node_modules/ms/index.js", 'throw new Error("the wrong ms");');
  const modules = SDK_ENV.NODE_PATH;
  const [sdk, nested] = [
    here.path("node_modules/@temporalio"),
    here.path("node_modules/@temporalio/node_modules"),
  ];
  const isCode = (path) => !/\.(map|ts)$|core-bridge\/./.test(path);
  cpSync(join(modules, "@temporalio"), sdk, { recursive: true, filter: isCode });
  rmSync(join(sdk, "core-bridge"), { recursive: true });
  symlinkSync(join(modules, "@temporalio/core-bridge"), join(sdk, "core-bridge"));
  mkdirSync(nested);
  for (const name of readdirSync(modules))
    if (name !== "@temporalio") symlinkSync(join(modules, name), join(nested, name));

  const model = await here.serve(echo);
  here.write("store/.spexc/bundles/of-another-version", "");
  await here.worker(["note.yaml", "--store", "store"], { ...model.env, NODE_PATH: "" });
  expect(readdirSync(here.path("store/.spexc/bundles"))).toEqual([expect.not.stringContaining("another")]);
  const resume = ["--resume", "--run-dir", "run", "--store", "store", "--answer", "Ann"];
  const { result, stderr } = await here.start(["note.yaml", ...resume]);
  expect(result, stderr).toBe("<Send <Draft> to Ann>");
  expect(model.requests.map(lastText)).toEqual(["Send <Draft> to Ann"]);
  expect(here.read("run/journal.jsonl").match(/"tool":"fs_write"/g)).toHaveLength(1);
});

test("a tool runs on while Temporal is down for longer than a heartbeat may take", async (context) => {
  const { temporal, here, run, owner } = await duringCharge(context, "outage");
  const id = await run.id();
  temporal.child.kill("SIGSTOP");
  await until(() => run.output.stderr.includes("Temporal, which does not answer"));
  // Otherwise a heartbeat could reach Temporal before it has given the attempt up.
  owner.child.kill("SIGSTOP");
  temporal.child.kill("SIGCONT");
  const activity = async () =>
    (await temporal.json("workflow", "describe", "--workflow-id", id)).pendingActivities[0];
  await eventually(async () => expect((await activity()).attempt).toBeGreaterThan(1));
  const frozen = (await activity()).lastHeartbeatTime;
  owner.child.kill("SIGCONT");
  // The next attempt has reached the worker, and waits for the tool of the first.
  await eventually(async () =>
    expect([frozen, undefined]).not.toContain((await activity()).lastHeartbeatTime),
  );
  here.write("ledger.done", "");
  expect(await run, run.output.stderr).toMatchObject({ code: 0, result: "<first>" });
  expect(here.read("ledger")).toBe("charged\n");
});
