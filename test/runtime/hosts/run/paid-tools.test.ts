import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { tools as advisers } from "../../../../runtime/tools/families/advisers.js";
import { tools as figures } from "../../../../runtime/tools/families/figures.js";
import { tools as retrieval } from "../../../../runtime/tools/families/retrieval.js";
import { PAID_TOOLS } from "../../../../runtime/tools/paid.js";
import { specOf } from "../../../../runtime/tools/parameters.js";
import { lastText } from "../../../support/model-server.js";
import { echo, fanOut, runner, task, tool } from "../../../support/runs.js";
import { site } from "../../../support/services.js";

const expert = (question, given = {}, rest = {}) => tool("ask_ai_expert", { question, ...given }, rest);
const EXPERT = { config: { enabled_tools: ["ask_ai_expert"] } };
/** Ten tokens in and five out, at gpt-5.4's prices. */
const ONE_CALL = 0.0001;

test("the table, the tools and Lean name the same tools, and a pause leaves none in doubt", () => {
  const names = Object.keys(PAID_TOOLS);
  const specs = Object.entries({ ...advisers, ...figures, ...retrieval }).map(([name, each]) =>
    specOf(name, each),
  );
  expect(specs).toMatchObject(names.map((name) => ({ name, idempotent: true, onlyWhenNamed: true })));
  const [, listed] = /def paidTools .* := (.*)/.exec(readFileSync("verifier/Spexc/Language.lean", "utf8"));
  expect(JSON.parse(listed)).toEqual(names);
});

describe.concurrent("a tool that asks a model", () => {
  test("pauses at the limit, and is counted once over resume and replay", async (context) => {
    const run = await runner(context, [expert("a"), expert("b"), expert("c")], EXPERT);
    const paused = await run.start(["--budget-calls", "2"]);
    expect(paused).toMatchObject({ code: 3, asked: ["a", "b"], usage: { calls: 2, inputTokens: 20 } });
    expect(await run.resume()).toMatchObject({ code: 3, asked: [] });
    const done = await run.resume(["--budget-calls", "3"]);
    expect(done).toMatchObject({ code: 0, asked: ["c"], result: { output: "<c>" }, usage: { calls: 3 } });
    expect(done.usage.usd).toBeCloseTo(3 * ONE_CALL, 9);
    expect((await run.spexc(["runs", "show", "run"])).stdout).toContain("3 model calls, 45 tokens");
    expect(await run.replay(["--budget-calls", "1"])).toMatchObject({ code: 0, usage: { calls: 0 } });
  });

  test("shares the limit between branches", async (context) => {
    const run = await runner(context, [fanOut(["a", "b", "c", "d", "e", "f"], [expert("{{item}}")])], EXPERT);
    expect((await run.start(["--budget-calls", "4"])).asked).toHaveLength(4);
    const rest = await run.resume(["--budget-calls", "6"]);
    expect([rest.code, rest.asked.length, rest.usage.calls]).toEqual([0, 2, 6]);
  });

  test("shares it with the model that calls it, which is told nothing of the cost", async (context) => {
    const run = await runner(context, [task("start")], EXPERT);
    const call = ["a", "b"].map((question) => ({ name: "ask_ai_expert", arguments: { question } }));
    run.model.answer = (body) => (lastText(body) === "start" ? { call } : echo(body));
    expect(await run.start(["--budget-tokens", "30"])).toMatchObject({ code: 3, asked: ["start", "a"] });
    const done = await run.resume(["--budget-tokens", "60"]);
    expect(done).toMatchObject({ code: 0, usage: { calls: 4 } });
    expect(JSON.stringify(done.requests)).not.toContain("inputTokens");
  });

  test("counts an answer that is of no use, and not a call that asked nothing", async (context) => {
    const goOn = { on_error: [{ set_variable: { name: "failed", value: 1 } }] };
    const look = tool("analyze_screenshot", { file_path: "none.png", query: "What?" }, goOn);
    const config = { enabled_tools: ["ask_ai_expert", "analyze_screenshot"] };
    const run = await runner(context, [look, expert("a")], { config });
    run.model.answer = () => ({ say: "Half", finish: "length" });
    expect(await run.start()).toMatchObject({ code: 1, usage: { calls: 1, outputTokens: 5 } });
    expect(run.history().spend.calls).toBe(1);
  });

  test("does not ask a model of unknown price under a budget in dollars", async (context) => {
    const run = await runner(context, [expert("a", { model: "home-made" })], EXPERT);
    const refused = await run.start(["--budget-usd", "1"]);
    expect(refused).toMatchObject({
      code: 1,
      asked: [],
      stderr: expect.stringContaining("price of home-made"),
    });

    await run.edit([task("first"), tool("analyze_screenshot", { file_path: "a.png", query: "What?" })], {
      config: { enabled_tools: ["analyze_screenshot"] },
    });
    const early = await run.start(["--budget-usd", "1"], { runDir: "other", env: { VISION_MODEL: "seer" } });
    expect(early).toMatchObject({ code: 1, asked: [], stderr: expect.stringContaining("price of seer") });
  });

  test.for([
    [
      {
        promptTokenCount: 100,
        candidatesTokenCount: 1200,
        thoughtsTokenCount: 20,
        candidatesTokensDetails: [{ modality: "IMAGE", tokenCount: 1120 }],
      },
      (100 * 0.5 + 100 * 3 + 1120 * 60) / 1e6,
    ],
    [undefined, (1290 * 60) / 1e6],
  ])("pays a picture's price for a picture", async ([usageMetadata, usd], context) => {
    const candidates = [{ content: { parts: [{ inlineData: { data: btoa("picture") } }] } }];
    const gemini = await site(context, () => ({ json: { candidates, usageMetadata } }));
    const draw = tool("generate_figure", { sections_dir: ".", description_file: "a.txt" });
    const run = await runner(context, [tool("fs_write", { path: "a.txt", content: "Moons" }), draw, draw], {
      config: { enabled_tools: ["fs_write", "generate_figure"], budget: { usd: 0.05 } },
    });
    const paused = await run.start([], {
      env: { GEMINI_API_URL: gemini.url, GOOGLE_API_KEY: "a-google-key" },
    });
    expect([paused.code, gemini.requests.length]).toEqual([3, 1]);
    expect(paused.usage.usd).toBeCloseTo(Number(usd), 4);
  });
});
