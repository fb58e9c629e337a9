import { existsSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeEach, describe, expect, test } from "vitest";
import {
  assistantMessage,
  fixed,
  schemaRequest,
  systemMessage,
  userMessage,
} from "../../../runtime/core/index.js";
import { servedModel } from "../../../runtime/model/served.js";
import { llamaServer } from "../../support/llama-server.js";
import { effectFor } from "../../support/models.js";
import { kill, needs, ROOT } from "../../support/processes.js";
import { project, workflow } from "../../support/project.js";
import { chatbot, flow } from "../hosts/chat/support.js";

const WEIGHTS = process.env.SPEXC_TEST_GGUF ?? "";
const config = { model: "llamacpp/smollm2", temperature: 0, model_kwargs: { seed: 1, max_tokens: 200 } };

let started;
let env;

beforeEach(async (context) => {
  needs(context, "llama-server");
  needs(context, "the model that SPEXC_TEST_GGUF names", existsSync(WEIGHTS));
  const template = join(ROOT, "test/fixtures/tool-calls.jinja");
  started ??= llamaServer(["--model", WEIGHTS, "--chat-template-file", template]);
  const address = await started.ready;
  // The server may close a kept connection just as the next request takes it.
  env = { LLAMA_BASE_URL: address, LLM_RETRIES: "2" };
});
afterAll(() => kill(started?.server));

async function run(context, files) {
  const folder = project(context, files);
  const { code, stdout, stderr } = await folder.node([await folder.build(), "--json"], { env });
  return { code, stderr, ...JSON.parse(stdout) };
}

test("a reply streams in pieces that add up to it", async () => {
  const pieces = [];
  const effect = effectFor("What is the capital of France?", { model: config.model, temperature: 0 });
  const { message, usage } = await servedModel(env).ask(effect, undefined, {
    onText: (piece) => pieces.push(piece),
  });
  expect(message.text).toContain("Paris");
  expect(pieces.length).toBeGreaterThan(1);
  expect(pieces.join("")).toBe(message.text);
  expect(usage.usd).toBe(0);
});

test("a conversation remembers its earlier turns", async (context) => {
  const steps = [
    { step: { instruction: "My cat is called Pickle. Say hello to her in five words." } },
    { step: { instruction: "What is the name of my cat?" } },
  ];
  const { result, stderr } = await run(context, { "workflow.yaml": workflow(steps, { config }) });
  expect(result, stderr).toContain("Pickle");
});

test("the server takes a schema with ranges, dates, unions, maps and recursion", async (context) => {
  const types = { Place: { kind: "city | country", inside: "Place | null" } };
  const output = { score: "integer 1..5, How large", day: "date", place: "Place", flags: "map<boolean>" };
  const instruction =
    'Reply {"score": 3, "day": "2027-03-04", "place": {"kind": "city", "inside": null}, "flags": {}}';
  const steps = [{ task: { instruction, output, save_as: "city" } }, { return: "city" }];
  const { result, stderr } = await run(context, { "workflow.yaml": workflow(steps, { config, types }) });
  expect(result, stderr).toMatchObject({
    day: expect.stringMatching(/^\d{4}-\d\d-\d\d$/),
    place: {},
    flags: {},
  });
  expect([1, 2, 3, 4, 5]).toContain(result.score);
});

test("typed output has its type", async (context) => {
  const output = { city: "string", is_capital: "boolean", size: "small | large" };
  const steps = [{ task: { instruction: "Describe Paris.", output, save_as: "city" } }, { return: "city" }];
  const { result, usage, stderr } = await run(context, { "workflow.yaml": workflow(steps, { config }) });
  expect(result, stderr).toEqual({
    city: expect.any(String),
    is_capital: expect.any(Boolean),
    size: expect.stringMatching(/^(small|large)$/),
  });
  expect(usage.calls).toBe(1);
});

test("the model calls a tool and reads its result", async (context) => {
  const { result, usage, stderr } = await run(context, {
    "workflow.yaml": workflow([{ task: { instruction: "Look up the price of rope." } }], {
      config,
      parameters: { system_prompt: "You look up prices." },
      submodules: ["price_of.yaml"],
    }),
    "price_of.yaml": workflow(
      [
        { set_variable: { name: "price", value: "unknown" } },
        {
          if: { condition: "item == rope", then: [{ set_variable: { name: "price", value: "nine coins" } }] },
        },
      ],
      { function: { name: "price_of", parameters: ["item"], return: "price" } },
    ),
  });
  expect(result, stderr).toContain("nine coins");
  expect(usage.calls).toBe(2);
});

describe.for(["messages", "responses"])("over %s", (protocol) => {
  const ask = async (request, onText?) => {
    const served = servedModel({ ...env, SPEXC_MODELS: JSON.stringify({ [config.model]: { protocol } }) });
    const effect = effectFor("", {
      model: config.model,
      temperature: 0,
      fields: { max_tokens: 60 },
      ...request,
    });
    const warnings = [];
    const reply = await served.ask(effect, undefined, { onText, onWarning: (each) => warnings.push(each) });
    // Any other would mean that the server had rejected something, or that another protocol had answered.
    expect(warnings.filter((each) => !each.includes("the connection failed"))).toEqual([]);
    return reply;
  };

  test("the model calls a tool, and streams an answer from its result", async () => {
    const parameters = { type: "object", properties: { item: { type: "string" } }, required: ["item"] };
    const tools = [{ name: "price_of", description: "Looks up a price", parameters }];
    const asked = [
      systemMessage(fixed("You look up prices.")),
      userMessage(fixed("Look up the price of rope.")),
    ];
    const { message: reply } = await ask({ messages: asked, tools });
    expect(reply.calls.map((call) => [call.name, JSON.parse(call.arguments)])).toEqual([
      ["price_of", { item: "rope" }],
    ]);
    const result = { role: "tool", callId: reply.calls[0].id, text: '"nine coins"' };
    const pieces = [];
    const { message, usage } = await ask({ messages: [...asked, reply, result], tools }, (piece) =>
      pieces.push(piece),
    );
    expect(message.text).toContain("nine coins");
    expect([pieces.length > 1, pieces.join("")]).toEqual([true, message.text]);
    expect(usage.inputTokens).toBeGreaterThan(100);
  });

  // The server enforces no schema over these protocols, so the type is in the prompt. A model this small needs examples too.
  test("typed output has its type", async () => {
    const format = { type: "object", properties: { capital: { type: "string" } }, required: ["capital"] };
    const example = (country, capital) => [
      userMessage(fixed(`What is the capital of ${country}?\n\n${schemaRequest(format)}`)),
      assistantMessage(JSON.stringify({ capital })),
    ];
    const question = userMessage(fixed("What is the capital of France?"));
    const messages = [...example("Italy", "Rome"), ...example("Spain", "Madrid"), question];
    expect(JSON.parse((await ask({ messages, format })).message.text)).toEqual({ capital: "Paris" });
  });
});

test("a reply that reaches the cap is no value", async (context) => {
  const capped = { ...config, model_kwargs: { max_tokens: 3 } };
  const steps = [{ task: { instruction: "Tell a long story." } }];
  const { code, stderr } = await run(context, { "workflow.yaml": workflow(steps, { config: capped }) });
  expect(stderr).toContain("truncated at the cap of 3 tokens");
  expect(code).toBe(1);
});

test("a history that the server finds too long is compacted", async (context) => {
  const padding = "The sky is blue and the grass is green. ".repeat(60);
  const steps = ["France", "Italy"].map((country) => ({
    step: { instruction: `${padding}\nWhat is the capital of ${country}?` },
  }));
  const { code, stderr } = await run(context, { "workflow.yaml": workflow(steps, { config }) });
  expect(stderr).toContain("the conversation was compacted");
  expect(code).toBe(0);
});

test("the quickstart runs", async (context) => {
  const quickstart = join(ROOT, "workflows/quickstart.yaml");
  const { code, stdout, stderr } = await project(context).spexc(
    ["run", quickstart, "--json", "--model", config.model, "--temperature", "0"],
    { env },
  );
  expect(code, stderr).toBe(0);
  expect(JSON.parse(stdout).result).toMatch(/tide/i);
});

test("a chatbot's request and its schema are taken by a real server", async (context) => {
  const steps = [
    { bot: "Which day?" },
    "user",
    { if: 'the user claims "Friday"', then: [{ bot: "Yes." }], else: [{ bot: "No." }] },
  ];
  const settings = `llm:\n  chat:\n    model: ${config.model}\n    temperature: 0\n    max_tokens: 100\n`;
  const bot = await chatbot(context, { booking: flow(steps) }, { "config.yml": settings });
  const { stdout, stderr } = await bot.start(["/init", "Friday"], env);
  // A model this small judges at random, so only the protocol is put to the test.
  expect(stdout, stderr).toMatch(/^{"bot":\["Which day\?"\]}\n{"bot":\[".+"\].*}\n$/);
  expect(stdout + stderr).not.toContain("error");
});
