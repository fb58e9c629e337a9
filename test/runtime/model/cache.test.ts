import { expect, test } from "vitest";
import { MODEL } from "../../../bench/bill/billing.mjs";
import { prose } from "../../../bench/bill/jobs.mjs";
import { routeFor } from "../../../runtime/model/route.js";
import { servedModel } from "../../../runtime/model/served.js";
import { billing, compiled } from "../../support/billed.js";
import { replies, text } from "../../support/messages.js";
import { answers, modelOn, refuses, says } from "../../support/models.js";
import { project, workflow } from "../../support/project.js";
import { task } from "../../support/runs.js";

const DOCUMENT = prose("doc", 3000);
const loopOver = (step) => [{ for_each: { variable: "q", in: ["Who?", "Why?"], steps: [step] } }];
const QUESTIONS = loopOver(task("{{doc}}\nQuestion: {{q}}"));
const INPUTS = { inputs: { doc: "string" } };

const RESPONSE = answers(200, {
  status: "completed",
  output: [{ type: "message", content: [{ type: "output_text", text: "ok" }] }],
});
const reply = ({ path }) => (path.endsWith("/responses") ? RESPONSE : says("ok"));

async function bodiesSent(context, name, { answer = reply, env = {}, rest = {}, doc = DOCUMENT } = {}) {
  const { model, requests } = await modelOn(context, answer, env);
  await (
    await compiled(QUESTIONS, { ...INPUTS, ...rest })
  )(model, name, { doc });
  return requests.map(({ body }) => body);
}

/** OpenAI's own address cannot be mocked, so these are the settings that it gets. */
const asOfficial = (name, cache) => ({
  SPEXC_MODELS: JSON.stringify({ [name]: { protocol: "responses", cache } }),
});

test.for([
  ["openrouter/anthropic/claude-sonnet-4.6", { cache_control: { type: "ephemeral" } }],
  ["openrouter/openai/gpt-6-sol", { prompt_cache_breakpoint: { mode: "explicit" } }],
] as const)("%s gets its marks", async ([name, mark], context) => {
  const [{ messages }] = await bodiesSent(context, name);
  expect(messages[1].content).toEqual([
    { type: "text", text: `${DOCUMENT}\n`, ...mark },
    { type: "text", text: "Question: Who?" },
  ]);
});

test("a model of OpenAI that charges for writes gets marks, and otherwise writes nothing", async (context) => {
  const env = asOfficial("gpt-6-sol", "openai");
  const [long] = await bodiesSent(context, "gpt-6-sol", { env });
  expect(long.input[1].content[0]).toEqual({
    type: "input_text",
    text: `${DOCUMENT}\n`,
    prompt_cache_breakpoint: { mode: "explicit" },
  });
  const [short] = await bodiesSent(context, "gpt-6-sol", { env, doc: "Short." });
  expect(short.input[1].content).toBe("Short.\nQuestion: Who?");
  for (const body of [long, short]) expect(body.prompt_cache_options).toEqual({ mode: "explicit" });
});

test("the cache key is that of the shared prefix, however soon the requests differ after it", async (context) => {
  const env = asOfficial("gpt-5.4", "automatic");
  const bodies = await Promise.all(
    ["one", "two"].map((seed) => bodiesSent(context, "gpt-5.4", { env, doc: prose(seed, 800) })),
  );
  expect(bodies.map((run) => new Set(run.map((body) => body.prompt_cache_key)).size)).toEqual([1, 1]);
  expect(bodies[0][0].prompt_cache_key).not.toBe(bodies[1][0].prompt_cache_key);
  expect(JSON.stringify(bodies)).not.toMatch(/prompt_cache_(options|breakpoint)/);
});

test("a server with no cache gets plain text, and so does one that rejects a mark", async (context) => {
  const strict = ({ body }) =>
    JSON.stringify(body).includes("cache_control")
      ? refuses(400, { message: "cache_control: unknown" })
      : says("ok");
  const own = await bodiesSent(context, "vllm/any");
  const rejected = await bodiesSent(context, "openrouter/anthropic/claude-sonnet-4.6", { answer: strict });
  for (const bodies of [own, rejected])
    expect(bodies.at(-1).messages[1].content).toMatch(/^doc: .*\nQuestion: Wh/);
});

test("a server of Messages that rejects a mark is asked again with none", async (context) => {
  const answer = ({ body }) =>
    JSON.stringify(body).includes("cache_control")
      ? refuses(400, { message: "cache_control: Extra inputs are not permitted" })
      : replies(body, [text("ok")]);
  const bodies = await bodiesSent(context, MODEL, { answer });
  expect(JSON.stringify(bodies[0])).toContain("cache_control");
  expect(JSON.stringify(bodies.slice(-2))).not.toContain("cache_control");
});

test("marks follow the protocol that a request goes over", async (context) => {
  const over = (name, protocol) => ({ SPEXC_MODELS: JSON.stringify({ [name]: { protocol } }) });
  const both = ({ path, body }) => (path.endsWith("/messages") ? replies(body, [text("ok")]) : says("ok"));
  const chatOnly = ({ path }) => (path.endsWith("/messages") ? refuses(404, {}) : says("ok"));
  const sent = await Promise.all([
    bodiesSent(context, "sonnet", { answer: both, env: over("sonnet", "messages") }),
    bodiesSent(context, MODEL, { answer: both, env: over(MODEL, "chat") }),
    bodiesSent(context, MODEL, { answer: chatOnly }),
  ]);
  const isMarked = (bodies) => JSON.stringify(bodies.at(-1)).includes("cache_control");
  expect(sent.map(isMarked)).toEqual([true, false, false]);
});

test("the runs of a process share the cache, although each opens its own model", async (context) => {
  const server = await billing(context);
  const program = await compiled([task(`${DOCUMENT}\n{{doc}}`)], INPUTS);
  for (const doc of ["a", "b", "c"]) await program(servedModel(server.env), MODEL, { doc });
  expect(server.thousands()).toEqual(["0 0 3", "0 3 0", "3 0 0"]);
});

test("under the user's own prices, cache reads and writes keep their ratio to the price of input", () => {
  const SPEXC_MODELS = JSON.stringify({ [MODEL]: { inputPrice: 2, outputPrice: 9 } });
  const served = servedModel({ ANTHROPIC_API_KEY: "key", SPEXC_MODELS });
  const priceOf = (cached) => served.priceOf({ model: MODEL }, { input: 1e6, output: 0, ...cached });
  expect([{}, { cacheRead: 1e6 }, { cacheWrite: 1e6 }].map(priceOf)).toEqual([2, 0.2, 2.5]);
});

test("the request that closes a tool loop keeps its settings on a server with no cache", async (context) => {
  const { model, requests } = await modelOn(context, [says("Seven."), says('{"value": 7}')]);
  const steps = [task("{{doc}}", { output: "integer" })];
  const program = await compiled(steps, { ...INPUTS, config: { enabled_tools: ["fs_read"] } });
  const tools = [{ name: "fs_read", description: "Reads.", parameters: {} }];
  await program(model, "vllm/any", { doc: DOCUMENT }, { tools });
  expect(requests[1].body).toMatchObject({ tool_choice: "none", response_format: { type: "json_schema" } });
});

test("the last request that a tool loop may make writes nothing", async (context) => {
  const server = await billing(context, () => ({ name: "fs_read", input: {} }));
  const program = await compiled([task("{{doc}}")], { ...INPUTS, config: { enabled_tools: ["fs_read"] } });
  const tools = [{ name: "fs_read", description: "Reads.", parameters: {} }];
  const host = { tools, callTool: () => ({ value: prose("result", 1000) }) };
  await expect(server.run(program, { doc: DOCUMENT }, host)).rejects.toThrow("max_tool_calls_per_step");
  expect(server.thousands().slice(-2)).toEqual([
    expect.stringMatching(/ 1 0$/),
    expect.stringMatching(/ 0 1$/),
  ]);
});

test("an author's own cache_control replaces the marks", async (context) => {
  const server = await billing(context);
  const config = { model_kwargs: { cache_control: { type: "ephemeral" } } };
  await server.run(await compiled(QUESTIONS, { ...INPUTS, config }), { doc: DOCUMENT });
  expect(server.thousands()).toEqual(["0 3 0", "0 3 0"]);
});

test("a bundle caches an attachment, shows the hits, and replays with no call whatever the marks", async (context) => {
  const server = await billing(context);
  const source = workflow(loopOver(task("{{q}}", { attach: ["doc"] })), {
    inputs: { doc: "file" },
    config: { model: MODEL },
  });
  const user = project(context, { "workflow.yaml": source, "doc.txt": DOCUMENT });
  const bundle = await user.build();
  const run = (args, env = {}) =>
    user.node([bundle, "--json", "--param", "doc=doc.txt", ...args], { env: { ...server.env, ...env } });
  const { usage } = JSON.parse((await run(["--run-dir", "run"])).stdout);
  expect(server.thousands()).toEqual(["0 3 0", "3 0 0"]);
  expect(usage.usd).toBeCloseTo(server.bill().dollars, 8);
  expect(usage.cacheReadTokens).toBe(usage.cacheWriteTokens);
  expect(user.read("run/journal.jsonl")).not.toContain('"marks":[');
  expect((await user.spexc(["runs", "show", "run"])).stdout).toMatch(
    /^├ 1\.1\.1 .* 0% .*\n└ 1\.2\.1 .* 99% /m,
  );

  user.write("workflow.yaml", source.replace(/ *- Who\?\n/, ""));
  await user.build();
  expect((await run(["--replay", "run"])).code).toBe(0);
  expect(server.calls).toHaveLength(2);
});

test("a chatbot's turn reads the turn before, and its agent's prompt when the args have changed", async (context) => {
  const said = [{}, { genre: "crime" }, {}, {}].map((data) => ({ data, status: "running", bot: "Go on." }));
  const server = await billing(context, () => JSON.stringify(said.shift()));
  const main = { type: "llm agent", args: ["genre"], prompt: prose("prompt", 3000) };
  const user = project(context, {
    "agents.yml": JSON.stringify({ main }),
    "config.yml": `llm: { chat: { model: ${MODEL} } }`,
  });
  const stdin = ["one", "two", "three", "four"].map((seed) => `${prose(seed, 1000)}\n`).join("");
  const { code } = await user.node([await user.build("agents.yml"), "--json"], { env: server.env, stdin });
  expect([code, ...server.thousands()]).toEqual([0, "0 4 0", "4 1 0", "3 4 0", "7 1 0"]);
});

test.for([
  ["claude-haiku-4-5", "anthropic"],
  ["gpt-5.6-luna", "openai"],
  ["gpt-6-sol", "openai"],
  ["gpt-5.4-mini", "automatic"],
  ["gemini-3.8-flash", "automatic"],
  ["ollama/any", "none"],
])("%s has the cache %s", ([model, cache]) => {
  const keys = { ANTHROPIC_API_KEY: "key", OPENAI_API_KEY: "key", GEMINI_API_KEY: "key" };
  expect(routeFor({ model }, keys).quirks.cache).toBe(cache);
});
