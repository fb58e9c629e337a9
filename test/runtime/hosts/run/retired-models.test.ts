import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { DEFAULTS } from "../../../../runtime/core/index.js";
import { lastText } from "../../../support/model-server.js";
import { ROOT } from "../../../support/processes.js";
import { project } from "../../../support/project.js";
import { chain, echo, PAYMENTS, runner, task, tool, WITH_PAY } from "../../../support/runs.js";

const NOT_FOUND = { status: 404, error: { code: "model_not_found", message: "The model does not exist" } };

describe.concurrent("a model that is gone", () => {
  // spexc 0.1.0 wrote the folder. Its default model and one tool's description have changed since.
  test("a run that began on the former default continues, with nothing paid twice", async (context) => {
    const user = project(context, join(ROOT, "test/fixtures/run-former-default"));
    const server = await user.serve(echo);
    const resume = (...more) =>
      user.spexc(["run", "workflow.yaml", "--resume", "--run-dir", "run", ...more], { env: server.env });
    const { stdout, stderr } = await resume("--answer", "yes");
    expect(stdout, stderr).toBe("<Saved yes>\n");
    expect((await resume()).stdout).toBe("<Saved yes>\n");
    expect(server.requests.map((each) => [each.model, lastText(each)])).toEqual([
      [DEFAULTS.model, "Saved yes"],
    ]);
  });

  test("the error names the successor, and the program can be edited to it", async (context) => {
    const run = await runner(context, chain("a", "b"), { config: { model: "gpt-5", enabled_tools: [] } });
    run.model.answer = (body) => (body.model === "gpt-5" && lastText(body) !== "a" ? NOT_FOUND : echo(body));
    const { message } = await run.start();
    expect(message).toMatch(/2026-12-11, and its successor is gpt-6-sol\. Choose another model with --model/);
    await run.edit(chain("a", "b"), { config: { model: "gpt-6-sol", enabled_tools: [] } });
    expect(await run.resume()).toMatchObject({ code: 0, asked: ["b <a>"] });
  });

  test("--model finishes the run after any 404, though a tool has acted", async (context) => {
    const steps = [task("a"), tool("pay", { to: "{{prev_output}}" }), task("b", { model: "new-today" })];
    const run = await runner(context, steps, WITH_PAY, PAYMENTS);
    run.model.answer = (body) => (body.model === "new-today" ? NOT_FOUND : echo(body));
    expect((await run.start()).message).toContain("no such model");
    expect(await run.resume(["--model", "other"])).toMatchObject({ code: 0, asked: ["b"] });
    expect(await run.resume()).toMatchObject({ code: 0, asked: [] });
    expect(run.read("ledger.txt")).toBe("<a>\n");
  });

  test("a replay with another model asks that model", async (context) => {
    const run = await runner(context, chain("a"), { config: { model: "gpt-5", enabled_tools: [] } });
    await run.start();
    expect((await run.replay(["--model", "gpt-6-sol"])).asked).toEqual(["a"]);
  });
});
