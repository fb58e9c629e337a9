import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { afterEach, describe, expect, test, vi } from "vitest";
import { assistantMessage, show, textOf } from "../../../../runtime/core/index.js";
import { runWorkflow } from "../../../../runtime/hosts/run/index.js";
import { Recall } from "../../../../runtime/hosts/run/recall.js";
import { byAsking } from "../../../../runtime/hosts/suspension.js";
import { readRun } from "../../../../runtime/journal/reader.js";
import { Snapshots } from "../../../../runtime/journal/snapshots.js";
import { loadWorkflow } from "../../../support/load.js";
import { memoryStore } from "../../../support/memory-store.js";
import { checkFiles, emitModules } from "../../../support/memory.js";
import { project, workflow } from "../../../support/project.js";
import { fanOut, task } from "../../../support/runs.js";
import { until } from "../../../support/waiting.js";

const write = (path) => ({ tool: { name: "fs_write", arguments: { path, content: "x" } } });
const branch = (steps) => ({ if: { condition: "true", then: steps } });

/** Makes each lookup of a recorded result, and each restore of files, take from 0 to 12 ms. */
function slowDown(seed) {
  const delayed = (target, method: string) => {
    const prototype: Record<string, (...given) => Promise<unknown>> = target;
    const original = prototype[method];
    vi.spyOn(prototype, method).mockImplementation(async function (this: unknown, ...given) {
      seed = (seed * 48_271 + 11) % 2_147_483_647;
      if (seed % 4 > 0) await sleep((seed % 4) * 4);
      return await original.apply(this, given);
    });
  };
  delayed(Recall.prototype, "find");
  delayed(Snapshots.prototype, "restore");
}

/** Runs programs on a store whose every call takes time. `made` lists the real calls and questions of one run. */
function world(context, before = async (_prompt) => {}) {
  const { path } = project(context);
  const store = memoryStore();
  return async (
    steps,
    { runDir = "run", files = {}, ...options }: { runDir?: string; [name: string]: unknown } = {},
  ) => {
    const made: string[] = [];
    const ask = async ({ request }) => {
      const prompt = textOf(request.messages.at(-1));
      made.push(prompt);
      await before(prompt);
      return { message: assistantMessage(`<${prompt}>`) };
    };
    const outcome = await runWorkflow(
      loadWorkflow(await emitModules(checkFiles({ "workflow.yaml": workflow(steps), ...Object(files) }))),
      {
        store,
        runDir: path(runDir),
        runId: "test",
        program: JSON.stringify(steps),
        env: () => ({}),
        openModel: () => ({ checkReady() {}, hasPrice: () => true, contextWindow: () => Infinity, ask }),
        openTools: (_, workspace) => ({
          async checkReady() {},
          async close() {},
          list: async () => [{ name: "fs_write", description: "", parameters: {}, isConfined: true }],
          async call({ arguments: given }) {
            made.push(show(given.path));
            writeFileSync(join(workspace, show(given.path)), "x");
            return { value: null };
          },
        }),
        wait: byAsking(({ prompt }) => (made.push(prompt), "yes")),
        ...options,
      },
    );
    const { entries } = await readRun(store, path(runDir));
    return { ...outcome, made, entries, runDir: path(runDir) };
  };
}

afterEach(() => void vi.restoreAllMocks());

describe.for([1, 2, 3])("when recorded results take time to load (seed %i)", (seed) => {
  test("a new step waits until the other branches have taken theirs", async (context) => {
    const run = world(context);
    const long = branch([task("a"), task("b {{prev_output}}"), write("file"), task("c")]);
    await run([{ parallel: [long, branch([task("d")])] }]);
    slowDown(seed);
    const edited = [{ parallel: [long, branch([task("d"), task("new")])] }];
    const { message, made, entries } = await run(edited, { resume: true });
    expect({ message, made }).toEqual({ message: undefined, made: ["new"] });
    expect(entries.map(({ kind }) => kind)).not.toContain("withdrawal");
  });

  test("an answer is asked for again if another branch's earlier work has changed", async (context) => {
    const run = world(context);
    const asking = branch([
      task("x"),
      task("y {{prev_output}}"),
      task("z {{prev_output}}"),
      { input: { prompt: "Send?" } },
    ]);
    const drafting = (draft) => branch([task("a"), task(draft), task("b {{prev_output}}")]);
    await run([{ parallel: [asking, drafting("old")] }]);
    slowDown(seed);
    const { made } = await run([{ parallel: [asking, drafting("new")] }], { resume: true });
    expect(made.toSorted()).toEqual(["Send?", "b <new>", "new"]);
  });

  test("a recorded failure is repeated only after the other branches have theirs", async (context) => {
    let hasFinished = false;
    const run = world(context, async (prompt) => {
      if (prompt.startsWith("c")) hasFinished = true;
      if (prompt !== "fail") return;
      await until(() => hasFinished);
      throw new Error("refused");
    });
    const long = branch([task("a"), task("b {{prev_output}}"), task("c {{prev_output}}")]);
    const files = { "both.yaml": workflow([{ parallel: [long, task("fail")] }]) };
    const steps = [{ call: { module: "both.yaml", on_error: "continue" } }, task("end")];
    const first = await run(steps, { files });
    slowDown(seed);
    const { made, reused, result } = await run(steps, { files, resume: true });
    expect({ made, reused, result }).toEqual({ made: [], reused: 4, result: first.result });
  });

  test("a replay restores the files of concurrent calls in the recorded order", async (context) => {
    const run = world(context, (prompt) => sleep(60 - 15 * Number(prompt)));
    const steps = [fanOut([1, 2, 3], [task("{{item}}"), write("{{item}}.txt")])];
    const first = await run(steps);
    slowDown(seed);
    const { made, runDir } = await run(steps, { runDir: "replay", replay: { runDir: first.runDir } });
    expect(made).toEqual([]);
    expect(readdirSync(join(runDir, "workspace"))).toEqual(["1.txt", "2.txt", "3.txt", "outputs"]);
  });
});
