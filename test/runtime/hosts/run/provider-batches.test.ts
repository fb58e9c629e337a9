import Anthropic from "@anthropic-ai/sdk";
import OpenAI, { toFile } from "openai";
import { describe, expect, test, vi } from "vitest";
import { application } from "../../../support/applications.js";
import { batchServer } from "../../../support/batch-server.js";
import { project, workflow } from "../../../support/project.js";
import { task } from "../../../support/runs.js";

const [GPT, CLAUDE] = ["gpt-5.4", "claude-sonnet-4-6"];
const READ = [task("Read {{item}}")];
const READS = ["Read a", "Read b", "Read c"];
const RESULTS = READS.map((each) => `<${each}>`);
const loop = (steps, rest = {}) => ({
  for_each: { variable: "item", in: "items", collect: "done", batch: true, steps, ...rest },
});

async function batched(context, model, steps, { items = ["a", "b", "c"], config = {}, env = {} } = {}) {
  const server = await batchServer(context);
  const run = await application(context, steps, { parameters: { items }, config: { model, ...config } });
  const common = { env: { ...server.env, ...env } };
  return {
    server,
    run,
    start: (options = {}) => run.start({}, { ...common, ...options }),
    resume: (options = {}) => run.resume({ ...common, ...options }),
  };
}

describe.concurrent("the mock serves the official SDKs", () => {
  const messages = [{ role: "user" as const, content: "Hi" }];

  test("Anthropic", async (context) => {
    const server = await batchServer(context);
    const { env } = server;
    const { batches } = new Anthropic({
      baseURL: env["ANTHROPIC_BASE_URL"],
      apiKey: env["ANTHROPIC_API_KEY"],
    }).messages;
    const requests = [{ custom_id: "one", params: { model: CLAUDE, max_tokens: 9, messages } }];
    for (let count = 0; count < 3; count += 1) await batches.create({ requests });
    const seen = [];
    for await (const { id } of batches.list()) seen.push(id);
    for await (const line of await batches.results("batch_1")) seen.push(line);
    expect(seen).toMatchObject([
      "batch_3",
      "batch_2",
      "batch_1",
      { custom_id: "one", result: { message: { content: [{ text: "<Hi>" }] } } },
    ]);
    server.hasEnded = false;
    await batches.cancel("batch_2");
    expect(server.cancelled).toEqual(["batch_2"]);
  });

  test("OpenAI", async (context) => {
    const server = await batchServer(context);
    const { env } = server;
    const { batches, files } = new OpenAI({ baseURL: env["OPENAI_BASE_URL"], apiKey: env["OPENAI_API_KEY"] });
    const endpoint = "/v1/chat/completions";
    const line = JSON.stringify({
      custom_id: "one",
      method: "POST",
      url: endpoint,
      body: { model: GPT, messages },
    });
    const { id: file } = await files.create({
      purpose: "batch",
      file: await toFile(Buffer.from(line), "a.jsonl"),
    });
    for (let count = 0; count < 3; count += 1)
      await batches.create({ input_file_id: file, endpoint, completion_window: "24h" });
    const seen = [];
    for await (const { id } of batches.list()) seen.push(id);
    expect(seen).toEqual(["batch_3", "batch_2", "batch_1"]);
    const content = await files.content((await batches.retrieve("batch_1")).output_file_id!);
    expect(await content.json()).toMatchObject({ custom_id: "one", response: { status_code: 200 } });
    server.hasEnded = false;
    await batches.cancel("batch_2");
    await files.delete(file);
    expect([server.cancelled, server.files.has(file)]).toEqual([["batch_2"], false]);
  });
});

describe.concurrent.for([GPT, CLAUDE])("%s", (model) => {
  test("each stage is one batch, whatever the concurrency, at half the price", async (context) => {
    const items = Array.from({ length: 40 }, (_, index) => `n${index}`);
    const steps = [task("Plan"), loop([...READ, task("Check {{prev_output}}", { timeout: 0.001 })])];
    const { server, start, run } = await batched(context, model, steps, { items });
    const { result } = await start({ concurrency: 2 });
    expect(result).toEqual(items.map((item) => `<Check <Read ${item}>>`));
    expect([server.singleCalls, ...server.sent().map(({ length }) => length)]).toEqual([1, 40, 40]);
    const costs = (await run.history()).entries.flatMap((each) =>
      each.kind === "model" ? each.result.usage!.usd! : [],
    );
    expect(costs[0]).toBeGreaterThan(0);
    expect(costs.slice(1)).toEqual(Array(80).fill(costs[0] / 2));
  });

  test("each turn of a tool loop is one batch, across pauses", async (context) => {
    const config = { enabled_tools: ["fs_write"] };
    const { server, start, resume } = await batched(context, model, [loop(READ)], { config });
    server.answer = (question, batch) => {
      server.hasEnded = false;
      return batch === 0
        ? { name: "fs_write", input: { path: `${question.slice(5)}.txt`, content: "x" } }
        : question;
    };
    for (const go of [start, resume]) {
      expect(await go({ pausesForBatches: true })).toMatchObject({ status: "paused" });
      server.hasEnded = true;
    }
    expect(await resume()).toMatchObject({
      result: ["a", "b", "c"].map((item) => expect.stringContaining(`${item}.txt`)),
      usage: { calls: 6 },
    });
    expect([server.singleCalls, ...server.sent().map(({ length }) => length)]).toEqual([0, 3, 3]);
  });

  test("a paused run resumes without sending anything twice, and replays offline", async (context) => {
    const { server, start, resume, run } = await batched(context, model, [loop(READ)]);
    server.hasEnded = false;
    for (const go of [start, resume])
      expect(await go({ pausesForBatches: true })).toMatchObject({
        status: "paused",
        message: expect.stringMatching(/^batch_1 has not ended.* UTC$/),
      });
    server.hasEnded = true;
    expect(await resume({ budget: { calls: 0 } })).toMatchObject({ result: RESULTS, usage: { calls: 3 } });
    expect(await start({ runDir: run.path("again"), replay: run.path("run") })).toMatchObject({
      result: RESULTS,
    });
    expect(server.sent()).toEqual([READS]);
  });

  test("a replay collects the batch that the old run has sent, and so can that run", async (context) => {
    const { server, start, resume, run } = await batched(context, model, [loop(READ)]);
    const again = { runDir: run.path("again"), pausesForBatches: true };
    server.hasEnded = false;
    expect(await start({ pausesForBatches: true })).toMatchObject({ status: "paused" });
    expect(await start({ ...again, replay: run.path("run") })).toMatchObject({ status: "paused" });
    server.hasEnded = true;
    for (const options of [again, {}])
      expect(await resume(options)).toMatchObject({ result: RESULTS, usage: { calls: 3 } });
    expect(server.sent()).toEqual([READS]);
  });

  test("expired and failed items are sent again, and a rejected one fails alone", async (context) => {
    const items = ["expired", "failed", "fine", "rejected"];
    const { server, start, resume } = await batched(context, model, [loop(READ, { failures: "bad" })], {
      items,
    });
    server.answer = (question, batch) =>
      batch > 0 || /fine/.test(question) ? question : { error: question.slice(5) };
    expect(await start()).toMatchObject({
      status: "partial",
      result: ["Read expired", "Read failed", "Read fine"],
      failures: [{ item: "rejected", error: expect.stringContaining("400: rejected") }],
    });
    expect(await resume({ retryFailed: true })).toMatchObject({ status: "done" });
    expect(server.sent().slice(1)).toEqual([["Read expired", "Read failed"], ["Read rejected"]]);
  });

  test("a batch whose id never arrived is found among others", async (context) => {
    const { server, start, resume, run } = await batched(context, model, [loop(READ)]);
    const stopper = new AbortController();
    server.dropsAnswer = () => (stopper.abort(), true);
    expect(await start({ signal: stopper.signal })).toMatchObject({ status: "interrupted" });
    expect(run.read("run/journal.jsonl")).not.toContain("batch_1");
    server.dropsAnswer = () => false;
    server.answer = () => "another run's";
    await Promise.all(["x", "y"].map((name) => start({ runDir: run.path(name) })));
    expect(await resume()).toMatchObject({ result: RESULTS });
    expect(server.batches).toHaveLength(3);
  });

  test("a lost answer to a submission sends nothing twice", async (context) => {
    const { server, start } = await batched(context, model, [loop(READ)]);
    server.dropsAnswer = () => true;
    expect(await start()).toMatchObject({ result: RESULTS });
    expect(server.sent()).toEqual([READS]);
  });

  test("a refused key leaves the batch to be collected", async (context) => {
    const { server, start, resume } = await batched(context, model, [loop(READ, { failures: "bad" })]);
    server.dropsAnswer = () => void (server.refusal = 401);
    expect(await start()).toMatchObject({ status: "failed", message: expect.stringContaining("_API_KEY") });
    server.refusal = undefined;
    expect(await resume()).toMatchObject({ result: RESULTS });
    expect(server.batches).toHaveLength(1);
  });

  /** A run that has paused with its first batch out. */
  async function paused(context, options = {}) {
    const made = await batched(context, model, [loop(READ)], { env: { LLM_RETRIES: "1" } });
    made.server.hasEnded = false;
    await made.start({ pausesForBatches: true, ...options });
    return made;
  }

  test.for([
    ["its step moves", [task("Hello"), loop(READ)], undefined, 1, []],
    ["it moves under a budget", [task("Hello"), loop(READ)], { calls: 4 }, 1, []],
    ["its item moves", [loop(READ, { in: ["z", "a", "b", "c"] })], { calls: 4 }, 0, [["Read z"]]],
    ["`batch` is removed", [task("Hello"), loop(READ, { batch: undefined })], undefined, 1, []],
  ] as const)("a call is paid once if %s", async ([, steps, budget, singles, later], context) => {
    const { server, resume, run } = await paused(context);
    server.hasEnded = true;
    await run.edit(steps);
    const done = { result: expect.arrayContaining(RESULTS), usage: { calls: 4 } };
    expect(await resume({ budget })).toMatchObject(done);
    expect(await resume()).toMatchObject(done);
    expect([server.singleCalls, server.sent(), server.files.size]).toEqual([singles, [READS, ...later], 0]);
  });

  test("a batch that is not needed is cancelled, and what it had finished is counted", async (context) => {
    const { server, resume, run } = await paused(context);
    await run.edit([loop([task("Skim {{item}}")])]);
    await resume({ pausesForBatches: true });
    expect(server.cancelled).toEqual(["batch_1"]);
    server.hasEnded = true;
    const { usage } = await resume();
    expect(usage).toMatchObject({ calls: 4, outputTokens: 400 });
    expect((await run.history()).spend.usd).toBeCloseTo(usage.usd, 9);
    expect(server.files.size).toBe(0);
  });

  test("a budget counts a batch that is not needed before any new call", async (context) => {
    const { server, resume, run } = await paused(context, { budget: { calls: 4 } });
    server.hasEnded = true;
    await run.edit([loop([task("Skim {{item}}")])]);
    expect(await resume()).toMatchObject({ status: "paused", usage: { calls: 4 } });
    expect(server.sent()).toEqual([READS, ["Skim a"]]);
  });

  test("one 404 sends nothing again", async (context) => {
    const { server, resume } = await paused(context);
    const statuses = [404];
    Object.assign(server, { hasEnded: true, refuses: () => statuses.pop() });
    expect(await resume()).toMatchObject({ result: RESULTS });
    expect(server.batches).toHaveLength(1);
  });

  test("a 400 for a request about a batch leaves it to be collected", async (context) => {
    const { server, resume } = await paused(context);
    Object.assign(server, { hasEnded: true, refusal: 400 });
    expect(await resume()).toMatchObject({ status: "failed" });
    server.refusal = undefined;
    expect(await resume()).toMatchObject({ result: RESULTS });
    expect(server.batches).toHaveLength(1);
  });

  test("a batch that is gone stops the run, and the next resume sends it again", async (context) => {
    const { server, resume } = await paused(context);
    Object.assign(server, { hasEnded: true, refuses: (_, path) => (/batch_1/.test(path) ? 404 : undefined) });
    expect(await resume()).toMatchObject({ message: expect.stringContaining("it has no batch batch_1") });
    expect(server.batches).toHaveLength(1);
    expect(await resume()).toMatchObject({ result: RESULTS });
  });

  test("an outage at submission stops the run", async (context) => {
    const { server, start } = await batched(context, model, [loop(READ)], { env: { LLM_RETRIES: "1" } });
    server.refusal = 503;
    expect(await start()).toMatchObject({
      status: "failed",
      message: expect.stringContaining("resume later"),
    });
  });

  test("a batch that met a rate limit is sent again at once, and leaves no file", async (context) => {
    const { server, start } = await batched(context, model, [loop(READ)]);
    const statuses = [429];
    server.refuses = (_, path) => (path.endsWith("/batches") ? statuses.pop() : undefined);
    expect(await start()).toMatchObject({ result: RESULTS });
    expect([server.sent(), server.files.size]).toEqual([[READS], 0]);
  });

  const MANY = Array.from({ length: 200 }, (_, index) => `n${index}`);

  test("a job that its budget covers takes two batches with no `max_tokens`", async (context) => {
    const { server, start } = await batched(context, model, [loop(READ)], { items: MANY });
    expect(await start({ budget: { usd: 1 } })).toMatchObject({ status: "done", usage: { calls: 200 } });
    expect(server.batches).toHaveLength(2);
  });

  test("a budget holds when a whole batch of replies is longer than the earlier ones", async (context) => {
    const { server, start, run } = await batched(context, model, [loop(READ)], { items: MANY });
    server.length = (_, batch) => (batch === 0 ? 100 : 16_000);
    const { status, usage } = await start({ budget: { usd: 1 } });
    expect(status).toBe("paused");
    expect(usage.usd).toBeLessThan(1.13);
    expect((await run.history()).spend.usd).toBeCloseTo(usage.usd, 9);
  });

  test("a reply that the budget's cap has cut is asked for again, across pauses", async (context) => {
    const { server, start, resume } = await batched(context, model, [loop(READ)]);
    Object.assign(server, { hasEnded: false, length: (question) => (question === "Read b" ? 20_000 : 100) });
    await start({ budget: { usd: 1 }, pausesForBatches: true });
    server.hasEnded = true;
    expect(await resume()).toMatchObject({ result: RESULTS, usage: { calls: 4 } });
    expect(server.sent()).toEqual([READS, ["Read b"]]);
  });

  test("a server without batches stops the run", async (context) => {
    const { server, start } = await batched(context, model, [loop(READ, { failures: "bad" })]);
    server.refusal = 404;
    expect(await start()).toMatchObject({
      status: "failed",
      message: expect.stringContaining("no batch interface"),
    });
  });
});

describe("a day later", () => {
  function skipDay({ onTestFinished }) {
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 25 * 3_600_000, shouldAdvanceTime: true });
    onTestFinished(() => void vi.useRealTimers());
  }

  test("a batch that cannot be read stops the run, and is collected later", async (context) => {
    const { server, start, resume } = await batched(context, GPT, [loop(READ)], {
      env: { LLM_RETRIES: "1" },
    });
    server.hasEnded = false;
    await start({ pausesForBatches: true });
    skipDay(context);
    Object.assign(server, { hasEnded: true, refusal: 503 });
    expect(await resume()).toMatchObject({ message: expect.stringContaining("batch_1 cannot be read") });
    server.refusal = undefined;
    expect(await resume()).toMatchObject({ result: RESULTS });
    expect(server.batches).toHaveLength(1);
  });

  test("a batch that was never made does not wait for the account's newer ones", async (context) => {
    const { server, start, resume, run } = await batched(context, CLAUDE, [loop(READ)]);
    server.dropsAnswer = () => server.batches.pop();
    await start({ pausesForBatches: true });
    skipDay(context);
    Object.assign(server, { hasEnded: false, dropsAnswer: () => false });
    await start({ runDir: run.path("other"), pausesForBatches: true });
    await resume({ pausesForBatches: true });
    expect(server.sent()).toEqual([READS, READS]);
  });
});

test("a budget counts a batch that a timeout has left behind", async (context) => {
  const call = { module: "all.yaml", timeout: "1h", on_error: [task("One"), task("Two"), task("Three")] };
  const { server, start, run } = await batched(context, GPT, [loop(READ)]);
  run.write("all.yaml", workflow([loop(READ, { in: ["a", "b", "c"] })]));
  await run.edit([{ call }]);
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"], shouldAdvanceTime: true });
  context.onTestFinished(() => void vi.useRealTimers());
  server.hasEnded = false;
  server.refuses = (method) => {
    if (method !== "GET" || server.hasEnded) return;
    server.hasEnded = true;
    vi.advanceTimersByTime(3_600_000);
  };
  expect(await start({ budget: { calls: 4 } })).toMatchObject({ status: "paused", usage: { calls: 4 } });
  expect([server.sent(), server.singleCalls]).toEqual([[READS], 1]);
});

describe.concurrent("the cache", () => {
  const DOCUMENT = "word ".repeat(2000);
  const ASK = [loop([task("Read {{item}}", { system_prompt: DOCUMENT })])];

  test.for([
    { length: 2, reply: 100, atOnce: 0, batches: [2], marked: 0 },
    { length: 40, reply: 100, atOnce: 40, batches: [], marked: 0 },
    { length: 40, reply: 2000, atOnce: 1, batches: [39], marked: 39 },
  ])(
    "of $length questions on one document with replies of $reply tokens, $atOnce cost less at once",
    async ({ length, reply, atOnce, batches, marked }, context) => {
      const items = Array.from({ length }, (_, index) => `n${index}`);
      const { server, start } = await batched(context, CLAUDE, ASK, { items });
      server.length = () => reply;
      expect(await start()).toMatchObject({ result: items.map((item) => `<Read ${item}>`) });
      expect([server.singleCalls, server.sent().map((each) => each.length)]).toEqual([atOnce, batches]);
      expect(JSON.stringify(server.singles).match(/cache_control/g) ?? []).toHaveLength(atOnce);
      expect(JSON.stringify(server.batches).match(/cache_control/g) ?? []).toHaveLength(marked);
    },
  );

  test("a prefix that is too short for the model's cache is batched", async (context) => {
    const items = Array.from({ length: 40 }, (_, index) => `n${index}`);
    const { server, start } = await batched(context, "claude-haiku-4-5", ASK, { items });
    expect(await start()).toMatchObject({ status: "done" });
    expect([server.singleCalls, server.batches.length]).toEqual([0, 1]);
  });

  test("a conversation is not marked for the next batch", async (context) => {
    const steps = ["{{item}}", "Again"].map((instruction) => ({ step: { instruction } }));
    const items = ["a", "b", "c"].map((each) => `${each} ${DOCUMENT}`);
    const body = [{ call: { module: "talk.yaml", parameters: { item: "{{item}}" } } }];
    const { server, start, run } = await batched(context, CLAUDE, [loop(READ)], { items });
    run.write("talk.yaml", workflow(steps, { inputs: { item: "string" }, config: { model: CLAUDE } }));
    await run.edit([loop(body)]);
    expect(await start()).toMatchObject({ status: "done" });
    expect([server.singleCalls, server.batches.length]).toEqual([0, 2]);
    expect(JSON.stringify(server.batches)).not.toContain("cache_control");
  });
});

describe.concurrent("any provider", () => {
  test("a budget holds when calls cost more than their prompts and caps suggest", async (context) => {
    const items = Array.from({ length: 100 }, (_, index) => `n${index}`);
    const config = { model_kwargs: { max_tokens: 100 } };
    const { server, start } = await batched(context, CLAUDE, [loop(READ)], { items, config });
    const { status, usage } = await start({ budget: { usd: 0.1 } });
    expect(status).toBe("paused");
    expect(usage.usd).toBeGreaterThanOrEqual(0.1);
    expect(usage.usd - usage.usd / usage.calls).toBeLessThan(0.1);
    expect(server.batches).toHaveLength(2);
  });

  test("a branch with no batch cannot spend what a paused batch has reserved", async (context) => {
    const others = loop(READ, { batch: undefined, collect: "others" });
    const steps = [
      { parallel: [loop(READ), { if: { condition: "True", then: [{ input: { prompt: "Go?" } }, others] } }] },
    ];
    const { server, start, resume } = await batched(context, GPT, steps);
    server.hasEnded = false;
    await start({ budget: { calls: 3 }, pausesForBatches: true });
    expect(server.sent()).toEqual([READS]);
    expect(await resume({ pausesForBatches: true, answers: [{ text: "yes" }] })).toMatchObject({
      status: "paused",
      questions: [],
    });
    server.hasEnded = true;
    expect(await resume()).toMatchObject({ status: "paused", usage: { calls: 3 } });
    expect(server.singleCalls).toBe(0);
  });

  test("a budget holds before anything is sent, across pauses", async (context) => {
    const { server, start, resume } = await batched(context, GPT, [loop(READ)]);
    server.hasEnded = false;
    await start({ budget: { calls: 2 }, pausesForBatches: true });
    await resume({ pausesForBatches: true });
    server.hasEnded = true;
    expect(await resume()).toMatchObject({ status: "paused", usage: { calls: 2 } });
    expect(server.sent()).toEqual([READS.slice(0, 2)]);
  });

  test("an override batches every call, over Responses too", async (context) => {
    const env = { SPEXC_MODELS: JSON.stringify({ [GPT]: { protocol: "responses" } }) };
    const steps = [
      loop(READ, { batch: undefined, concurrency: 2 }),
      task("Sum up", { system_prompt: "{{done}}" }),
    ];
    const { server, start } = await batched(context, GPT, steps, { env });
    expect(await start({ overrides: { batch: true } })).toMatchObject({ result: "<Sum up>" });
    expect(server.sent()).toEqual([READS, ["Sum up"]]);
    expect(server.batches[0].items[0].url).toBe("/v1/responses");
  });

  test("a batch that is not listed yet is not sent again", async (context) => {
    const { server, start, resume } = await batched(context, GPT, [loop(READ)]);
    let unlisted;
    server.dropsAnswer = () => (unlisted = server.batches.pop());
    expect(await start({ pausesForBatches: true })).toMatchObject({ status: "paused" });
    server.batches.push(unlisted);
    expect(await resume()).toMatchObject({ result: RESULTS });
    expect(server.batches).toHaveLength(1);
  });

  test("a call whose cap the model refuses is sent without one", async (context) => {
    const { server, start } = await batched(context, GPT, [loop(READ)], { items: ["a"] });
    server.maxCap = 4096;
    expect(await start({ budget: { usd: 0.5 } })).toMatchObject({ result: ["<Read a>"] });
    expect(server.batches).toHaveLength(2);
  });

  test("a reply that the protocol's own cap has cut is not asked for again", async (context) => {
    const { server, start } = await batched(context, CLAUDE, [loop(READ)]);
    server.length = (question) => (question === "Read b" ? 100_000 : 100);
    expect(await start({ budget: { usd: 1 } })).toMatchObject({ status: "failed" });
    const caps = server.batches.map(({ items }) => items[0].body.max_tokens);
    expect(caps).toEqual([16_384, 32_768, 64_000]);
  });

  test("a batch that is invalid as a whole stops the run, and a resume sends it again", async (context) => {
    const { server, start, resume } = await batched(context, GPT, [loop(READ, { failures: "bad" })]);
    server.fault = "The file is invalid";
    expect(await start()).toMatchObject({ status: "failed", message: expect.stringContaining(server.fault) });
    server.fault = undefined;
    expect(await resume()).toMatchObject({ result: RESULTS });
    expect(server.sent()).toEqual([READS, READS]);
  });

  test("a full queue gets smaller batches", async (context) => {
    const { server, start } = await batched(context, GPT, [loop(READ)]);
    server.queueLimit = 2;
    expect(await start()).toMatchObject({ result: RESULTS });
    expect(server.sent().map(({ length }) => length)).toEqual([3, 2, 1]);
  });

  test("a provider without batches is an error before any call", async (context) => {
    const { server, start, run } = await batched(context, GPT, [task("Plan"), loop(READ)]);
    const env = { OLLAMA_BASE_URL: server.env["OPENAI_BASE_URL"] };
    await expect(start({ env, overrides: { model: "ollama/llama" } })).rejects.toThrow(
      "cannot be asked in a batch",
    );
    await expect(run.edit([loop([task("Read", { model: "ollama/llama" })])])).rejects.toThrow(
      "no batch interface",
    );
    expect(server.singleCalls).toBe(0);
  });

  test("scripted replies need no batch", async (context) => {
    const { server, start, run } = await batched(context, GPT, [loop(READ)]);
    run.write("replies.yaml", '"*": fine');
    expect(await start({ replies: run.path("replies.yaml") })).toMatchObject({
      result: ["fine", "fine", "fine"],
    });
    expect(server.batches).toEqual([]);
  });

  test("`spexc run --batch` pauses with --no-wait, and an evaluation's items share a batch", async (context) => {
    const server = await batchServer(context);
    const user = project(context, {
      "w.yaml": workflow(READ, { inputs: { item: "string" }, config: { model: CLAUDE } }),
      "data.jsonl": "a b c d e f g h i j k l"
        .split(" ")
        .map((item) => JSON.stringify({ item, expected: `<Read ${item}>` }))
        .join("\n"),
    });
    const spexc = (words: string) => user.spexc(words.split(" "), { env: server.env });
    server.hasEnded = false;
    expect(await spexc("run w.yaml --param item=z --batch --no-wait")).toMatchObject({ code: 3 });
    expect(await spexc("eval w.yaml data.jsonl --batch --no-wait")).toMatchObject({ code: 3 });
    server.hasEnded = true;
    expect(await spexc("run w.yaml --resume")).toMatchObject({ code: 0, stdout: "<Read z>\n" });
    const { items } = JSON.parse((await spexc("eval w.yaml data.jsonl --batch --json")).stdout);
    expect(items.map(({ trials }) => trials[0].score)).toEqual(Array(12).fill(1));
    expect([server.singleCalls, ...server.sent().map(({ length }) => length)]).toEqual([0, 1, 12]);
  });
});
