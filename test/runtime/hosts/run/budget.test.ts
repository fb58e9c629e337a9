import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, test } from "vitest";
import { assistantMessage, textOf } from "../../../../runtime/core/index.js";
import { runWorkflow } from "../../../../runtime/hosts/run/index.js";
import { loadWorkflow } from "../../../support/load.js";
import { checkFiles, emitModules } from "../../../support/memory.js";
import { chooser } from "../../../support/programs.js";
import { project, workflow } from "../../../support/project.js";
import { fanOut, task } from "../../../support/runs.js";

const priceOf = (_, { input, output }) => (input * 2 + output * 8) / 1e6;
const MEASURES = {
  usd: ({ usd }) => usd,
  tokens: ({ inputTokens, outputTokens }) => inputTokens + outputTokens,
};

/** A cheap call, then two steps for each item, the second in a module. */
async function program(config = {}) {
  const steps = [
    task("1 style", { save_as: "style" }),
    fanOut("items", [task("1 {{style}}"), { call: { module: "m.yaml", parameters: { item: "{{item}}" } } }], {
      concurrency: 64,
    }),
  ];
  const files = {
    "workflow.yaml": workflow(steps, { config, inputs: { items: "string[]" } }),
    "m.yaml": workflow([task("{{item}}")], { name: "m", inputs: { item: "string" } }),
  };
  return loadWorkflow(await emitModules(checkFiles(files)));
}

/** A prompt starts with the number of tokens to write. A call ends only when no more can start. */
function meter(charactersPerToken, hasListedPrice) {
  const seen = { usages: [], inFlight: 0, peak: 0 };
  const model = {
    checkReady() {},
    contextWindow: () => 1e6,
    hasPrice: () => true,
    priceOf: hasListedPrice ? priceOf : undefined,
    async ask({ request: { messages } }) {
      seen.peak = Math.max(seen.peak, (seen.inFlight += 1));
      for (let turn = 0; turn < 30; turn += 1) await nextTurn();
      seen.inFlight -= 1;
      const input = Math.ceil(
        messages.reduce((sum, message) => sum + textOf(message).length, 0) / charactersPerToken,
      );
      const output = Number.parseInt(textOf(messages.at(-1)), 10);
      const usage = { inputTokens: input, outputTokens: output, usd: priceOf(null, { input, output }) };
      seen.usages.push(usage);
      return { message: assistantMessage("ok"), usage };
    },
  };
  return { seen, options: { runId: "r", program: "p", env: () => ({}), openModel: () => model } };
}

test("a run ends at most one call past its budget, also over resumes", async (context) => {
  const { path } = project(context);
  const programs = { open: await program(), capped: await program({ model_kwargs: { max_tokens: 50_000 } }) };
  let pauses = 0;
  for (let seed = 0; seed < 30; seed += 1) {
    const { below, pick } = chooser(seed);
    const [kind, limit] = [pick(["open", "capped"]), pick(["usd", "tokens"])];
    // Under a cap any reply may follow any other. Without one, a step's replies are of a kind.
    const usual = pick([2000, 60_000]);
    const output = () =>
      kind === "capped" ? pick([1, 50_000]) : pick([usual, 2 * usual, usual < 4096 ? 1 : usual]);
    const items = Array.from(
      { length: 1 + below(60) },
      () => `${output()} ${"x".repeat(pick([1, 4000, 200_000]))}`,
    );
    const { seen, options } = meter(pick([1, 4]), pick([true, false]));
    let allowed = 0;
    for (const resume of [false, true, true]) {
      allowed += (1 + below(100)) * (limit === "usd" ? 0.02 : 8000);
      const budget = { [limit]: allowed };
      const { status, spend } = await runWorkflow(programs[kind], {
        ...options,
        runDir: path(`${seed}`),
        inputs: { items },
        budget,
        resume,
      });
      const dearest = Math.max(...seen.usages.map(MEASURES[limit]));
      expect(MEASURES[limit](spend), `seed ${seed}`).toBeLessThan(allowed + dearest);
      expect(spend.calls).toBe(seen.usages.length);
      if (status === "done") break;
      expect([status, MEASURES[limit](spend) >= allowed - 1e-9], `seed ${seed}`).toEqual(["paused", true]);
      pauses += 1;
    }
  }
  expect(pauses).toBeGreaterThan(20);
});

test.for([{ usd: 2 }, { tokens: 200_000 }])(
  "a roomy budget of %j leaves a fan-out wide",
  async (budget, context) => {
    const { seen, options } = meter(4, true);
    const inputs = { items: Array.from({ length: 40 }, () => "100 words") };
    const { status } = await runWorkflow(await program(), {
      ...options,
      runDir: project(context).path("run"),
      inputs,
      budget,
    });
    expect(status).toBe("done");
    expect(seen.peak).toBeGreaterThan(16);
  },
);
