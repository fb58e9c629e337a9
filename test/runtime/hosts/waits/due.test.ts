import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { listRuns, resumeDue, send, start } from "../../../../runtime/hosts/library/index.js";
import { application } from "../../../support/applications.js";
import { memoryStore } from "../../../support/memory-store.js";
import { project } from "../../../support/project.js";
import { never } from "../../../support/runs.js";
import { eventually } from "../../../support/waiting.js";
import { child, module } from "../children/support.js";
import { compile, event } from "./support.js";

test("the library resumes only the runs that are due", async (context) => {
  const folder = project(context).dir;
  const ask = { input: { timeout: "20ms", default: "nobody", save_as: "who" } };
  const workflow = await compile([ask, event("go", { timeout: "1d" }), { wait: "50ms" }, { return: "who" }]);
  const options = { folder, longestSleep: 0, ask: never, env: {} };
  for (const name of ["a", "b"])
    await start(workflow, {} as never, { ...options, runDir: `${folder}/${name}` }).outcome;
  expect(await resumeDue([workflow], options)).toEqual([]);
  await send(`${folder}/b`, "go");
  const outcomes = [];
  await eventually(async () => {
    outcomes.push(...(await resumeDue([workflow], options)));
    expect(outcomes.at(-1)).toMatchObject({ status: "done", result: "nobody" });
  });
  expect(new Set(outcomes.map(({ runDir }) => runDir))).toEqual(new Set([`${folder}/b`]));
});

/** A timer is due a millisecond after it is set. */
const due = (workflows, options) => sleep(3).then(() => resumeDue(workflows, options));

test("runs are woken whatever their folder, unless one is named", async (context) => {
  const workflow = await compile([event("go")]);
  const options = { store: { ...memoryStore(), localFolder: project(context).dir }, env: {} };
  for (const runDir of ["top", "jobs/a", "jobs/2027/b", "jobs-old/c"]) {
    await start(workflow, {} as never, { ...options, runDir }).outcome;
    await send(runDir, "go", {}, options);
  }
  const woken = async (folder?) =>
    (await due([workflow], { ...options, folder }))
      .map(({ runDir }) => runDir)
      .toSorted((a, b) => a.localeCompare(b));
  expect(await woken("jobs")).toEqual(["jobs/2027/b", "jobs/a"]);
  expect(await woken()).toEqual(["jobs-old/c", "top"]);
});

test("of several processes that find a run due, one resumes it, and none throws", async (context) => {
  const workflow = await compile([event("go"), { fail: "once" }]);
  const options = { store: memoryStore(), folder: project(context).dir, env: {} };
  const runDir = `${options.folder}/a`;
  await start(workflow, {} as never, { ...options, runDir }).outcome;
  await send(runDir, "go", {}, options);
  // The last has seen that the run is due, and gets its lease only after the others have stopped.
  const others = Promise.all([due([workflow], options), due([workflow], options)]);
  const store = { ...options.store, lease: (key) => others.then(() => options.store.lease(key)) };
  const late = await due([workflow], { ...options, store });
  expect([...(await others), late].flat()).toMatchObject([{ status: "failed" }]);
});

test("a run that has begun is woken, at whichever write its process dies", async (context) => {
  const workflow = await compile([{ let: { at: "now()" } }, { wait: "30ms" }, { return: 1 }]);
  const folder = project(context).dir;
  let resumed = 0;
  for (let writes = 0, left = -1; left < 0; writes += 1) {
    left = writes;
    const options = { store: memoryStore(), folder, env: {}, longestSleep: 0 };
    const mortal =
      (action) =>
      (...given) =>
        left-- > 0 ? action(...given) : Promise.reject(new Error("killed"));
    const [put, remove, openLog] = ["put", "remove", "openLog"].map((name) => options.store[name]);
    const store = {
      ...options.store,
      put: mortal(put),
      remove: mortal(remove),
      openLog: (key, size) => openLog(key, size).then((log) => ({ ...log, flush: mortal(log.flush) })),
    };
    await start(workflow, {} as never, { ...options, store, runDir: `${folder}/a` }).outcome.catch(() => {});
    if (!String(await store.load(`${folder}/a/journal.jsonl`)).includes('"now"')) continue;
    await eventually(async () => {
      await resumeDue([workflow], options);
      expect(await listRuns(options)).toMatchObject([{ status: "done" }]);
    });
    resumed += 1;
  }
  expect(resumed).toBeGreaterThan(2);
});

test("a run that its caller has stopped is not woken", async (context) => {
  const app = await application(context, [{ task: { instruction: "Confirm" } }, event("paid")]);
  const stop = new AbortController();
  app.model.answer = () => (stop.abort(), { say: "Sent" });
  expect(await app.start({}, { signal: stop.signal })).toMatchObject({ status: "interrupted" });
  expect(await due([app.workflow], { folder: app.dir, env: app.env })).toEqual([]);
});

test("a deploy loses no event: a run takes its own build, or one that does no step again", async (context) => {
  const steps = (instruction, word) => [
    { task: { instruction } },
    event("paid", { save_as: "amount" }),
    { return: `${word} {{amount}}` },
  ];
  const app = await application(context, steps("Confirm", "old"));
  const [first, options] = [app.workflow, { folder: app.dir, env: app.env }];
  await app.start({}, { runDir: app.path("a") });
  await app.start({}, { runDir: app.path("b") });
  await app.edit(steps("Confirm kindly", "new"));
  const reworded = app.workflow;
  await app.start({}, { runDir: app.path("c") });

  await Promise.all([send(app.path("a"), "paid", 1), send(app.path("c"), "paid", 3)]);
  await expect(due([reworded], options)).rejects.toMatchObject({
    message: expect.stringMatching(/another build .* step 1\b.*Give `resumeDue` that build too/),
    outcomes: [{ result: "new 3" }],
  });
  expect(await due([reworded, first], options)).toMatchObject([{ result: "old 1", usage: { calls: 1 } }]);

  await app.edit(steps("Confirm", "new"));
  await send(app.path("b"), "paid", 2);
  expect(await due([app.workflow], options)).toMatchObject([{ result: "new 2", usage: { calls: 1 } }]);
});

test.for([
  ["another result", [{ return: 2 }]],
  ["another step", [event("sent"), { return: 1 }]],
] as const)(
  "a run stays on its build if a child that has ended would have %s",
  async ([, edited], context) => {
    const build = (steps, result) =>
      compile([child(), event("paid"), { return: result }], {}, { "child.yaml": module(steps) });
    const options = { folder: project(context).dir, env: {} };
    const runDir = `${options.folder}/a`;
    await start(await build([{ return: 1 }], 1), {} as never, { ...options, runDir }).outcome;
    await send(runDir, "paid");
    await expect(due([await build(edited, 2)], options)).rejects.toThrow("changes or drops step 1");
    expect(await due([await build([{ return: 1 }], 2)], options)).toMatchObject([{ result: 2 }]);
  },
);
