import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { runWorkflow } from "../../../../runtime/hosts/run/index.js";
import { loadWorkflow } from "../../../support/load.js";
import { memoryStore } from "../../../support/memory-store.js";
import { checkFiles, emitModules } from "../../../support/memory.js";
import { modelOn, says } from "../../../support/models.js";
import { project, workflow } from "../../../support/project.js";
import { task } from "../../../support/runs.js";

/** Runs two dependent calls against a server. `beforeFlush` delays or fails each flush of the journal. */
async function run(context, model, beforeFlush) {
  const store = memoryStore();
  const openLog = async (key, size) => {
    const log = await store.openLog(key, size);
    return { ...log, flush: () => beforeFlush().then(() => log.flush()) };
  };
  const source = workflow([task("First"), task("After {{prev_output}}")]);
  return await runWorkflow(loadWorkflow(await emitModules(checkFiles({ "workflow.yaml": source }))), {
    store: { ...store, openLog },
    runDir: project(context).path("run"),
    runId: "test",
    program: "test",
    env: () => ({}),
    openModel: () => model,
  });
}

test("a request is sent only after the flush of the result before it", async (context) => {
  const { model, requests } = await modelOn(context, [says("hi")]);
  let flushedAt = Infinity;
  const { status } = await run(context, model, async () => {
    if (requests.length !== 1) return;
    await sleep(200);
    flushedAt = Math.min(flushedAt, performance.now());
  });
  expect(status).toBe("done");
  expect(requests[1].at).toBeGreaterThan(flushedAt);
});

test("a flush that fails stops the run, and the request that waited for it is never sent", async (context) => {
  const { model, requests } = await modelOn(context, [says("hi")]);
  const { message, warnings } = await run(context, model, async () => {
    if (requests.length === 0) return;
    await sleep(200);
    throw new Error("the disk is full");
  });
  expect(message).toMatch(/^cannot write .*the disk is full$/);
  expect([requests.length, warnings]).toEqual([1, []]);
});
