import { expect, test } from "vitest";
import { runWorkflow } from "../../../../runtime/hosts/run/index.js";
import { Programs } from "../../../../runtime/hosts/temporal/runs/programs.js";
import { StoredRun } from "../../../../runtime/hosts/temporal/runs/stored-run.js";
import { scriptedModel } from "../../../../runtime/model/scripted.js";
import { memoryStore } from "../../../support/memory-store.js";
import { project } from "../../../support/project.js";
import { compile, event } from "../waits/support.js";

const FOLDER = ".spexc/programs";

test("a program goes once no worker has had it for a day and no run needs it", async (context) => {
  const inner = { ...memoryStore(), localFolder: project(context).dir };
  const stat = async (key) =>
    (await inner.stat(key)) && { size: 1, modifiedAt: key.endsWith("recent") ? Date.now() : 0 };
  const store = {
    ...inner,
    stat,
    list: (key) => (key ? inner.list(key) : Promise.resolve(Object.keys(runs))),
  };
  const runs = {
    done: [{ return: 1 }],
    waiting: [event("go")],
    resumed: [{ fail: "no" }],
    queued: undefined,
  };
  for (const [id, steps] of Object.entries(runs)) {
    await new StoredRun(store, id).saveRequest({ program: id, lines: id === "resumed" ? 99 : 0 } as never);
    const options = {
      store,
      runDir: id,
      runId: id,
      program: id,
      env: () => ({}),
      openModel: () => scriptedModel({}),
    };
    if (steps) await runWorkflow(await compile(steps), options);
  }
  for (const hash of [...Object.keys(runs), "unused", "recent"]) await store.put(`${FOLDER}/${hash}`, hash);
  await new Programs(store, [{ hash: "current", stored: "" }] as never, async () => ({}) as never, 1).open();
  expect(await store.list(FOLDER)).toEqual(["current", "queued", "recent", "resumed", "waiting"]);
});
