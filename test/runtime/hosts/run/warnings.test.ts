import { expect, test } from "vitest";
import { start } from "../../../../runtime/hosts/library/index.js";
import { loadWorkflow } from "../../../support/load.js";
import { checkFiles, emitModules } from "../../../support/memory.js";
import { project, workflow } from "../../../support/project.js";
import { runner, tool } from "../../../support/runs.js";
import { deployment } from "../server/support.js";

const CAPPED = { while: { condition: true, max_iterations: 2, steps: [{ increment: "n" }] } };
const WARNINGS = [
  { step: "1", message: "the loop stopped at max_iterations (2) while its condition still held" },
];

test("a warning is journaled once, and is in the outcome of each later process", async (context) => {
  const run = await runner(context, [CAPPED, { input: { prompt: "More?" } }]);
  expect(await run.start()).toMatchObject({ status: "paused", warnings: WARNINGS });
  expect(await run.resume(["--answer", "no"])).toMatchObject({ status: "done", warnings: WARNINGS });
  expect(run.history().warnings).toEqual(WARNINGS);
  expect((await run.spexc(["runs", "show", "run"])).stdout).toContain(
    `warning: step 1: ${WARNINGS[0].message}`,
  );
  expect(JSON.parse((await run.spexc(["runs", "show", "run", "--json"])).stdout).warnings).toEqual(WARNINGS);
});

test("a warning that quotes a variable is the same in each process", async (context) => {
  const failing = tool("fs_read", { path: "${REPORT}" }, { retry: 1, on_error: [{ increment: "n" }] });
  const run = await runner(context, [failing, { input: { prompt: "More?" } }]);
  const env = { REPORT: "figures.txt" };
  const { warnings } = await run.start([], { env });
  expect(warnings[0].message).toContain("${REPORT}");
  expect((await run.resume(["--answer", "no"], { env })).warnings).toEqual(warnings);
  expect(run.history().warnings).toEqual(warnings);
});

test("a warning of the model's client outlives the process that met it", async (context) => {
  const run = await runner(context, [
    { task: { instruction: "Hi" } },
    { input: { prompt: "{{prev_output}}" } },
  ]);
  run.model.answer = (_, index) => (index === 0 ? { status: 500 } : "ok");
  await run.start([], { env: { LLM_RETRIES: "1" } });
  const { warnings } = await run.resume(["--answer", "no"]);
  expect(warnings).toEqual([{ step: "1", message: expect.stringContaining("Trying again") }]);
});

test("the library's outcome has the warnings", async (context) => {
  const entry = loadWorkflow(await emitModules(checkFiles(workflow([CAPPED]))));
  const { outcome } = start(entry, {}, { runDir: project(context).path("run") });
  expect((await outcome).warnings).toEqual(WARNINGS);
});

test("the server's answer has them", async (context) => {
  const server = await (await deployment(context, { "test.yaml": workflow([CAPPED]) })).start();
  const { text } = await server.post("/v1/workflows/test/runs?wait=60", {});
  expect(JSON.parse(text)).toMatchObject({ status: "done", warnings: WARNINGS });
});
