import { describe, expect, test } from "vitest";
import { LONG_TIMERS } from "../../../support/long-timers.mjs";
import { checkFiles } from "../../../support/memory.js";
import { lastText } from "../../../support/model-server.js";
import { workflow } from "../../../support/project.js";
import { chain, fanOut, never, PAYMENTS, runner, task, tool, WITH_PAY } from "../../../support/runs.js";

const idsOf = ({ questions }) => questions.map(({ id }) => id);

describe.concurrent("questions", () => {
  test("each waiting branch has its own, and an answer moves only that one", async (context) => {
    const run = await runner(context, [
      fanOut(["a", "b", "c"], [{ input: { prompt: "For {{item}}?" } }, task("{{item}} {{user_input}}")]),
    ]);
    const paused = await run.start();
    expect([paused.code, idsOf(paused)]).toEqual([3, ["1.1.1#1", "1.2.1#1", "1.3.1#1"]]);
    expect((await run.spexc(["runs", "answer", "run", "x"])).stderr).toContain("say which question");
    expect((await run.spexc(["runs", "answer", "run", "1.2.1", "x=1"])).code).toBe(0);
    const second = await run.resume();
    expect([second.asked, idsOf(second)]).toEqual([["b x=1"], ["1.1.1#1", "1.3.1#1"]]);
    const last = await run.resume(["--answer", "1.3.1#1=z=2"], { stdin: "\uFEFFy\r\n" });
    expect([last.code, last.asked.toSorted()]).toEqual([0, ["a y", "c z=2"]]);
  });

  test("three guarded calls in one reply have stable ids, and each runs once, in its turn", async (context) => {
    const run = await runner(
      context,
      [task("settle")],
      { ...WITH_PAY, config: { enabled_tools: ["pay"], approve: ["pay"] } },
      PAYMENTS,
    );
    const call = ["Ann", "Bo", "Cy"].map((to) => ({ name: "pay", arguments: { to } }));
    run.model.answer = (body) => (lastText(body) === "settle" ? { call } : "done");
    const ids = ["1#1.1", "1#1.2", "1#1.3"];
    expect(idsOf(await run.start())).toEqual(ids);
    expect((await run.resume(["--answer", "1#1.3=perhaps"])).stderr).toContain("must be yes|no");
    expect(idsOf(await run.resume(["--answer", "1#1.3=yes"]))).toEqual(ids.slice(0, 2));
    expect(idsOf(await run.resume(["--answer", "1#1.2=no"]))).toEqual(ids.slice(0, 1));
    expect(run.read("ledger.txt")).toBe("");
    const { code, requests } = await run.resume(["--answer", "1#1.1=y"]);
    expect([code, run.read("ledger.txt")]).toEqual([0, "Ann\nCy\n"]);
    expect(requests[0].messages.slice(-3).map(({ content }) => content)).toEqual([
      '"paid Ann"',
      expect.stringContaining("declined"),
      '"paid Cy"',
    ]);
    expect((await run.spexc(["runs", "show", "run"])).stdout).toContain("2 tool calls, 1 declined");
  });

  test("a module cannot lift its caller's guard, and a yes does not cover a changed call", async (context) => {
    const child = (path) => workflow([tool("fs_write", { path, content: "x" })], { config: { approve: [] } });
    const steps = [{ call: { module: "child.yaml" } }];
    const run = await runner(
      context,
      steps,
      { config: { approve: ["write_file"] } },
      { "child.yaml": child("a") },
    );
    expect((await run.start([], { stdin: "something else\n" })).code).toBe(3);
    await run.spexc(["runs", "answer", "run", "yes"]);
    run.write("child.yaml", child("b"));
    await run.edit(steps);
    expect(await run.resume()).toMatchObject({
      code: 3,
      questions: [{ prompt: expect.stringContaining('"b"') }],
    });
    expect((await run.resume([], { stdin: "yes\n" })).code).toBe(0);
  });
});

test("calls that wait their turn are not made once a branch has failed", async (context) => {
  const items = Array.from({ length: 40 }, (_, index) => index);
  const run = await runner(context, [fanOut(items, [task("{{item}}")], { concurrency: 40 })]);
  run.model.answer = () => ({ status: 400 });
  const { code, asked } = await run.start(["--concurrency", "2"]);
  expect(code).toBe(1);
  expect(asked.length).toBeLessThan(6);
});

describe.concurrent("a budget", () => {
  test("of tokens stops endless tool loops in all branches, and survives resume", async (context) => {
    const config = { enabled_tools: ["fs_list"], max_tool_calls_per_step: 1000, budget: { tokens: 75 } };
    const run = await runner(context, [fanOut([1, 2, 3, 4, 5, 6, 7, 8], [task("go {{item}}")])], { config });
    run.model.answer = () => ({ call: { name: "fs_list", arguments: { path: "." } }, delayMs: 20 });
    const paused = await run.start();
    expect([paused.code, paused.asked.length, paused.message]).toEqual([
      3,
      5,
      "the budget of 75 tokens is spent: the run has used 75 tokens",
    ]);
    expect(await run.resume()).toMatchObject({ code: 3, asked: [] });
    expect((await run.resume(["--budget-tokens", "120"])).asked).toHaveLength(3);
    expect(await run.resume()).toMatchObject({ code: 3, asked: [], usage: { calls: 8 } });
  });

  test("of calls is exact, is no failure to handle, and does not count what a replay reuses", async (context) => {
    const run = await runner(context, [
      fanOut([1, 2, 3, 4, 5], [task("{{item}}", { retry: 2, on_error: "continue" })]),
    ]);
    expect(await run.start(["--budget-calls", "3"])).toMatchObject({ code: 3, usage: { calls: 3 } });
    expect(await run.replay(["--budget-calls", "2"])).toMatchObject({ code: 0, usage: { calls: 2 } });
    expect(await run.resume(["--budget-calls", "5"])).toMatchObject({ code: 0, usage: { calls: 5 } });
  });

  test("of dollars uses the price table", async (context) => {
    // Each call is 10 tokens in at $0.75 a million and 5 out at $4.50.
    const run = await runner(context, chain("a", "b", "c"), {
      config: { model: "gpt-5.4-mini", budget: { usd: "${LIMIT}" } },
    });
    const { code, usage } = await run.start([], { env: { LIMIT: "0.00006" } });
    expect([code, usage.calls, usage.usd]).toEqual([3, 2, expect.closeTo(0.00006, 9)]);
  });

  test("of time ends a call that hangs", async (context) => {
    const run = await runner(context, [task("a", { on_error: "continue" })], {
      config: { budget: { time: "1h" } },
    });
    // The timer fires early here, as a real one may by a millisecond.
    const { stderr } = await run.stopAt("a", [], { signal: "SIGUSR2", env: LONG_TIMERS });
    expect(stderr).toMatch(/the budget of 3600 s is spent[^]*--budget-time N/);
    expect(await run.resume()).toMatchObject({ code: 3, asked: [] });
    expect((await run.resume(["--budget-time", "2h"])).result).toBe("<a>");
    run.model.answer = never;
    const short = await run.start(["--budget-time", "500ms"], { runDir: "short" });
    expect(short.stderr).toContain("the budget of 0.5 s is spent");
  });
});

test.for([
  [{ budget: { token: 5 } }, "key-unknown"],
  [{ budget: { calls: 1.5 } }, "value-invalid"],
  [{ budget: { usd: -1 } }, "value-invalid"],
  [{ budget: { time: "soon" } }, "value-invalid"],
  [{ budget: 5 }, "value-invalid"],
  [{ approve: ["shel_run"] }, "tool-unknown"],
])("the config %j is an error", ([config, code]) => {
  expect(checkFiles(workflow([task("a")], { config })).found).toMatchObject([{ code, severity: "error" }]);
});

test("a module's budget is an error, unless the entry file has one in its place", () => {
  const files = {
    "workflow.yaml": workflow([{ call: { module: "child.yaml" } }]),
    "child.yaml": workflow([task("a")], { config: { budget: { calls: 1 } } }),
  };
  expect(checkFiles(files).found).toMatchObject([{ code: "limit-unenforced", file: "child.yaml" }]);
  const limited = workflow([{ call: { module: "child.yaml" } }], { config: { budget: { calls: 9 } } });
  expect(checkFiles({ ...files, "workflow.yaml": limited }).found).toMatchObject([
    { code: "key-ineffective" },
  ]);
});
