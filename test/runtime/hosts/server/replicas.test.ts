import { expect, test, vi } from "vitest";
import { nameOf, RunIndex } from "../../../../runtime/hosts/server/replicas/run-index.js";
import { SharedRunner } from "../../../../runtime/hosts/server/replicas/runner.js";
import { ABANDONED_MS, Tasks } from "../../../../runtime/hosts/server/replicas/tasks.js";
import { TaskWorker } from "../../../../runtime/hosts/server/replicas/worker.js";
import { Runs } from "../../../../runtime/hosts/server/runs/index.js";
import { memoryStore } from "../../../support/memory-store.js";
import { project } from "../../../support/project.js";
import { compile, event } from "../waits/support.js";

function stopClock(context) {
  vi.useFakeTimers({ toFake: ["Date"] });
  context.onTestFinished(() => void vi.useRealTimers());
  return (ms) => vi.setSystemTime(Date.now() + ms);
}

test("an event that is stored wakes its run, at whichever write its replica dies", async (context) => {
  const pass = stopClock(context);
  const workflow = await compile([event("go", { save_as: "got" }), { return: "got" }]);
  const served = {
    name: "w",
    workflow,
    bundle: {},
    hash: "1",
    stored: "",
    source: "w.yaml",
    env: () => ({}),
  };
  const { signal } = new AbortController();
  const { dir: folder } = project(context);
  const statuses = [];
  for (let writes = 0, left = -1; left < 0; writes += 1) {
    const store = memoryStore();
    const common = { store, folder, signal, log() {}, workflows: new Map([["w", served]]), settings: {} };
    const worker = new TaskWorker({ ...common, chatbots: [] } as never, async () => {});
    const withLease = (_, action) => action(store);
    const start = async (task) =>
      void (await worker.advance(task, { signal, deadline: signal, isCancelled: () => false, withLease }));
    const { id } = await worker.runs.start("w", { inputs: {} });
    await start(["run", id]);

    left = writes;
    const mortal =
      (action) =>
      (...given) =>
        left-- > 0 ? action(...given) : Promise.reject(new Error("killed"));
    const dying = { ...store, put: mortal(store["put"]), create: mortal(store["create"]) };
    const tasks = new Tasks(mortal(start), { ...common, store: dying });
    const replica = new SharedRunner(tasks, { ...common, store: dying, folder: `${folder}/runs` } as never);
    await new Runs(replica).send(id, { name: "go", payload: 1 }).catch(() => {});
    pass(ABANDONED_MS + 1);
    await new Tasks(start, common).sweep();
    const isStored = (await store.list(`${folder}/runs/${id}/events`)).length > 0;
    statuses.push(`${isStored} ${(await worker.runs.get(id)).status}`);
  }
  expect(new Set(statuses)).toEqual(new Set(["false paused", "true done"]));
});

test("a replica that has read the index of runs reads only its changes", async (context) => {
  const pass = stopClock(context);
  const store = memoryStore();
  const [writer, reader] = [new RunIndex(store, "index"), new RunIndex(store, "index")];
  const createdAt = new Date().toISOString();
  const name = (id, status, revision = 0) => nameOf({ id, workflow: "w", createdAt, status }, revision);
  const listed = async (index) => (await index.list()).map(({ id, status }) => `${id} ${status}`);
  for (const id of "abc") await writer.add(name(id, "paused"));
  pass(3_000_000);
  await writer.removeOldChanges();
  expect(await store.list("index-changes")).toEqual([]);
  expect(await listed(reader)).toEqual(["a paused", "b paused", "c paused"]);

  await writer.add(name("a", "done", 2), name("a", "paused"));
  await writer.remove(name("b", "paused"));
  await writer.add(name("d", "queued"));
  const list = vi.spyOn(store, "list");
  expect(await listed(reader)).toEqual(["a done", "c paused", "d queued"]);
  expect(list.mock.calls).toEqual([["index-changes"]]);

  await writer.remove(name("c", "paused"));
  pass(700_000);
  await writer.removeOldChanges();
  expect(await listed(reader)).toEqual(["a done", "d queued"]);
});
