import { describe, expect, test } from "vitest";
import { answers, delta, modelOn, says, streams, used } from "../../support/models.js";
import { runner, task, tool } from "../../support/runs.js";

describe.concurrent("model_kwargs", () => {
  const kwargs = { api_key: "key-for-claude", thinking: { type: "enabled" }, max_tokens: 50 };
  const config = { model: "claude-haiku-4-5", model_kwargs: kwargs, enabled_tools: [] };
  const sent = async (context, steps, { args = [], files = {}, more = {} } = {}) => {
    const run = await runner(context, steps, { config: { ...config, ...more } }, files);
    const { requests, stderr } = await run.start(args, {
      env: { ANTHROPIC_BASE_URL: run.server.env.OPENAI_BASE_URL },
    });
    const seen = requests.map((each) => [
      each.model,
      "thinking" in each,
      each.max_tokens ?? each.max_completion_tokens,
    ]);
    return { seen, stderr };
  };

  test("stay with the provider that they were written for, but for those that all take", async (context) => {
    const steps = [task("a", { model: "claude-opus-5" }), task("{{prev_output}}", { model: "gpt-5.4" })];
    const { seen, stderr } = await sent(context, steps);
    expect(seen).toEqual([
      ["claude-opus-5", true, 50],
      ["gpt-5.4", false, 50],
    ]);
    expect(stderr).toContain("written for another provider: api_key, thinking");
  });

  test("do not follow --model, or enter a module with a model of its own", async (context) => {
    expect((await sent(context, [task("a")], { args: ["--model", "gpt-5.4"] })).seen).toEqual([
      ["gpt-5.4", false, 50],
    ]);
    const files = {
      "m.yaml": "name: m\ngoal: g\nconfig: {model: gpt-5.4}\nworkflow: [task: {instruction: a}]",
    };
    expect((await sent(context, [{ call: { module: "m.yaml" } }], { files })).seen).toEqual([
      ["gpt-5.4", false, 50],
    ]);
  });

  test("go to any model if their file names none", async (context) => {
    const { seen } = await sent(context, [task("a", { model: "claude-opus-5" })], {
      more: { model: undefined },
    });
    expect(seen).toEqual([["claude-opus-5", true, 50]]);
  });

  test("take no key to another provider", async (context) => {
    const { ask, requests } = await modelOn(context, [says("Hi")], { OPENAI_API_KEY: "key-for-openai" });
    await ask({ fields: { api_key: "key-for-claude" }, writtenFor: { api_key: "claude-haiku-4-5" } });
    expect(requests[0].headers.authorization).toBe("Bearer key-for-openai");
  });
});

test("--model is also the model of a tool that asks one, unless another is named for it", async (context) => {
  const steps = [
    tool("fs_write", { path: "a.gif", content: "GIF89a" }),
    tool("analyze_screenshot", { file_path: "a.gif", query: "What?" }),
    tool("ask_ai_expert", { question: "Why?" }),
    tool("ask_ai_expert", { question: "Why?", model: "named" }),
  ];
  const config = { enabled_tools: ["fs_write", "analyze_screenshot", "ask_ai_expert"] };
  const run = await runner(context, steps, { config });
  const { requests } = await run.start(["--model", "seer"]);
  expect(requests.map(({ model }) => model)).toEqual(["seer", "seer", "named"]);
});

test.for([
  [{ cost: 0.25, is_byok: false, cost_details: { upstream_inference_cost: 0.25 } }, 0.25],
  [{ cost: 0.25, is_byok: true, cost_details: { upstream_inference_cost: 5 } }, 5.25],
  [{ cost: 0, is_byok: true, cost_details: { upstream_inference_cost: null } }, undefined],
])("OpenRouter's bill %j comes to %s", async ([bill, usd], context) => {
  const { ask } = await modelOn(context, [streams(delta({ content: "Hi" }, "stop"), used(10, 5, bill))]);
  expect((await ask({ model: "openrouter/maker/model" })).usage.usd).toBe(usd);
});

test("Gemini's wait is read from the body", async (context) => {
  const refusal = (retryDelay) => {
    const details = [{ violations: [] }, { "@type": "type.googleapis.com/google.rpc.RetryInfo", retryDelay }];
    return answers(429, [{ error: { code: 429, status: "RESOURCE_EXHAUSTED", message: "Quota", details } }]);
  };
  const { ask, warnings } = await modelOn(context, [refusal("0.1s"), refusal("3600s")]);
  await expect(ask({ model: "gemini-3.8-flash" })).rejects.toThrow("resume in 60 minutes");
  expect(warnings).toEqual([expect.stringContaining("Trying again in 0.1 s")]);
});

test("a reply that breaks off is counted with the one that replaces it", async (context) => {
  const { ask } = await modelOn(context, [streams(delta({ content: "word ".repeat(800) })), says("Whole")]);
  const { usage } = await ask();
  expect(usage.outputTokens).toBeGreaterThan(1000);
  expect(usage.usd).toBeGreaterThan(1000 * 1.6e-6);
});

const THOUGHTS = "word ".repeat(800);

test.for([
  ["chat", delta({ reasoning_content: THOUGHTS }), says("Whole")],
  [
    "responses",
    { type: "response.reasoning_summary_text.delta", delta: THOUGHTS },
    answers(200, { status: "completed", output: [], usage: { input_tokens: 10, output_tokens: 5 } }),
  ],
] as const)(
  "a reply over %s that breaks off before any text is counted",
  async ([protocol, event, whole], context) => {
    const env = { SPEXC_MODELS: JSON.stringify({ "gpt-4.1-mini": { protocol } }) };
    const { usage } = await (await modelOn(context, [streams(event), whole], env)).ask();
    expect(usage.inputTokens).toBeGreaterThan(10);
    expect(usage.outputTokens).toBeGreaterThan(1000);
  },
);
