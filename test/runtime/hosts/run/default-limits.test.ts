import { describe, expect, test } from "vitest";
import { verdictsOnRuns, WITH_LEAN } from "../../../support/lean.js";
import { checkFiles } from "../../../support/memory.js";
import { lastText } from "../../../support/model-server.js";
import { PAYMENTS, runner, task, tool, WITH_PAY } from "../../../support/runs.js";
import { chatbot, flow, llm, say } from "../chat/support.js";

const names = (count) => Array.from({ length: count }, (_, index) => `${index}\n`).join("");

/** Pays so many people, one with each reply, and then answers. */
const paying =
  (count, answer: unknown = "done", padding?: string) =>
  (body) => {
    const paid = body.messages.filter(({ role }) => role === "tool").length;
    const mayCall = body.tools && body.tool_choice !== "none";
    return paid < count && mayCall
      ? { say: padding, call: { name: "pay", arguments: { to: `${paid}` } } }
      : answer;
  };

const loop = (rest = {}) => [
  { set_variable: { name: "n", value: 0 } },
  {
    while: {
      condition: "n < 30",
      ...rest,
      steps: [task("Ask {{n}}"), tool("pay", { to: "{{n}}" }), { increment: "n" }],
    },
  },
  { return: "n" },
];

describe.concurrent("a limit that nobody wrote", () => {
  test("fails a loop, which continues once the limit is written", async (context) => {
    const run = await runner(context, loop(), WITH_PAY, PAYMENTS);
    const failed = await run.start();
    expect([failed.code, failed.asked.length]).toEqual([1, 25]);
    expect(failed.stderr).toMatch(/workflow\.yaml:\d+: .*`max_iterations`/);
    expect((await run.resume()).asked).toEqual([]);
    await run.edit(loop({ max_iterations: 50 }));
    const { result, asked } = await run.resume();
    expect([result, asked.length, run.read("ledger.txt")]).toEqual([30, 5, names(30)]);
  });

  test.for(["in the file", "by a flag"])(
    "fails a tool loop, whatever its `retry`, until it is written %s",
    async (how, context) => {
      const steps = [task("Pay all", { retry: 2 })];
      const run = await runner(context, steps, WITH_PAY, PAYMENTS);
      run.model.answer = paying(12);
      const failed = await run.start();
      expect([failed.code, failed.usage.calls]).toEqual([1, 10]);
      expect(failed.message).toContain("`max_tool_calls_per_step`");
      if (how === "in the file")
        await run.edit(steps, { ...WITH_PAY, config: { ...WITH_PAY.config, max_tool_calls_per_step: 20 } });
      const { result, usage } = await run.resume(
        how === "by a flag" ? ["--max-tool-calls-per-step", "20"] : [],
      );
      expect([result, usage.calls, run.read("ledger.txt")]).toEqual(["done", 13, names(12)]);
    },
  );

  test("fails a step that fills the window, until `context_threshold` is written", async (context) => {
    const run = await runner(context, [task("Pay all")], WITH_PAY, PAYMENTS);
    run.model.answer = paying(4, "done", "word ".repeat(800));
    const env = { SPEXC_MODELS: '{"m": {"contextWindow": 5000}}' };
    expect((await run.start(["--model", "m"], { env })).message).toContain("`context_threshold`");
    await run.edit([task("Pay all")], { ...WITH_PAY, config: { ...WITH_PAY.config, context_threshold: 1 } });
    const { result, usage } = await run.resume([], { env });
    expect([result, usage.calls, run.read("ledger.txt")]).toEqual(["done", 5, names(4)]);
  });

  test("lets a step finish by itself on its last request", async (context) => {
    const run = await runner(context, [task("Pay all")], WITH_PAY, PAYMENTS);
    run.model.answer = paying(9);
    const { result, requests, warnings } = await run.start();
    expect([result, requests.length, warnings]).toEqual(["done", 10, undefined]);
    expect(lastText(requests.at(-1))).toBe('"paid 8"');
  });

  test("leaves a journal that Lean accepts", WITH_LEAN, async (context) => {
    const runs = [];
    const config = { enabled_tools: ["fs_list"] };
    for (const steps of [
      [{ while: { condition: "prev_output != stop", steps: [task("Ask")] } }],
      [task("List")],
    ]) {
      const run = await runner(context, steps, { config });
      run.model.answer = (body) =>
        lastText(body) === "Ask" ? "ok" : { call: { name: "fs_list", arguments: { path: "." } } };
      const { stderr } = await run.start();
      expect(stderr).toContain("at the default");
      runs.push({ program: checkFiles(run.read("workflow.yaml")).programs[0], history: run.history() });
    }
    expect((await verdictsOnRuns(context, runs)).map(({ isAccepted }) => isAccepted)).toEqual([true, true]);
  });

  test("fails a chatbot's turn, which continues once config.yml has it", async (context) => {
    const agents = {
      tools: ["tools.ts"],
      clerk: llm("Pay.", { uses: ["pay"] }),
      main: flow(["user", { call: "clerk" }]),
    };
    const bot = await chatbot(context, agents, PAYMENTS);
    const answer = paying(12, say({ bot: "All paid", status: "running" }));
    const failed = await bot.talk(["Pay all"], answer);
    expect(failed.stdout + failed.stderr).toMatch(/`max_tool_calls_per_step`.*config\.yml/);
    bot.write("config.yml", "max_tool_calls_per_step: 20\n");
    await bot.build("agents.yml");
    const { said, requests } = await bot.talk(["Pay all"], answer);
    expect([said.flat(), requests.length, bot.read("ledger.txt")]).toEqual([["All paid"], 3, names(12)]);
  });
});
