import { describe, expect, test, vi } from "vitest";
import { check } from "../../../compiler/index.js";
import { Interruption } from "../../../runtime/core/index.js";
import { servedModel } from "../../../runtime/model/served.js";
import { disk } from "../../../toolchain/system/files.js";
import {
  eventsOf,
  messageWith,
  replies,
  sendsEvents,
  text,
  thinking,
  toolUse,
} from "../../support/messages.js";
import { effectFor, modelOn, refuses, says } from "../../support/models.js";
import { project, workflow } from "../../support/project.js";
import { chain, echo, runner } from "../../support/runs.js";

const [FIRST, SECOND] = ["gpt-5.4", "deepseek/deepseek-flash"];
const model = `${FIRST}, ${SECOND}`;
const OUTAGE = refuses(503, { message: "Down" });
const NO_CREDIT = refuses(429, { code: "insufficient_quota" });
const asked = (requests) => requests.map(({ body }) => body.model[0]).join("");
const unless =
  (fault) =>
  ({ body }) =>
    body.model === FIRST ? fault : says("ok");

/** Moves the model layer's clock. */
function clock({ onTestFinished }) {
  const uptime = process.uptime.bind(process);
  let skipped = 0;
  const spy = vi.spyOn(process, "uptime").mockImplementation(() => uptime() + skipped);
  onTestFinished(() => spy.mockRestore());
  return (seconds) => void (skipped += seconds);
}

test.for([
  ["an outage", OUTAGE, "gggddd"],
  ["an outage that is to last", refuses(503, {}, { "retry-after-ms": "60000" }), "gddd"],
  ["a rate limit", refuses(429, {}, { "retry-after-ms": "60000" }), "gddd"],
  ["spent credit", NO_CREDIT, "gddd"],
  ["a retired model", refuses(404, { code: "model_not_found" }), "gddd"],
])(
  "after %s the next model answers, and later calls go straight to it",
  async ([, fault, order], context) => {
    const { ask, requests, warnings } = await modelOn(context, unless(fault));
    for (let call = 0; call < 3; call += 1) expect((await ask({ model })).model).toBe(SECOND);
    expect(asked(requests)).toBe(order);
    expect(warnings.filter((each) => each.includes("next model"))).toEqual([expect.stringContaining(FIRST)]);
  },
);

test.for([
  ["a wrong key", refuses(401, {}), "check OPENAI_API_KEY"],
  ["a rejected request", refuses(400, { message: "Bad" }), "Bad"],
  ["a long prompt", refuses(400, { code: "context_length_exceeded" }), "does not fit"],
])("%s is not hidden by a fallback", async ([, fault, said], context) => {
  const { ask, requests } = await modelOn(context, unless(fault));
  await expect(ask({ model })).rejects.toThrow(said);
  expect(asked(requests)).toBe("g");
});

test("one call probes the first model after each rest, and all return to it once it answers", async (context) => {
  const skip = clock(context);
  let first = OUTAGE;
  const { ask, requests } = await modelOn(context, (request) => unless(first)(request));
  const round = async (seconds) => {
    skip(seconds);
    requests.length = 0;
    await Promise.all([ask({ model }), ask({ model }), ask({ model })]);
    return [...asked(requests)].toSorted((a, b) => a.localeCompare(b)).join("");
  };
  await ask({ model });
  expect([await round(20), await round(11), await round(31)]).toEqual(["ddd", "dddg", "ddd"]);
  first = says("back");
  expect([await round(31), await round(0)]).toEqual(["ddg", "ggg"]);
});

test("a probe that is rejected shows that the model is back", async (context) => {
  const skip = clock(context);
  let first = OUTAGE;
  const { ask, requests } = await modelOn(context, (request) => unless(first)(request));
  await ask({ model });
  skip(31);
  first = (response) => response.writeHead(400).end("Bad");
  await expect(ask({ model })).rejects.toThrow("400");
  first = says("back");
  requests.length = 0;
  await ask({ model });
  expect(asked(requests)).toBe("g");
});

test("a model that was slow to fail is not tried again", async (context) => {
  const skip = clock(context);
  const slowly = (response) => (skip(300), OUTAGE(response));
  const { ask, requests } = await modelOn(context, unless(slowly));
  await ask({ model });
  expect(asked(requests)).toBe("gd");
});

test("the runs of a process share what they know of an outage", async (context) => {
  const { ask, requests, url } = await modelOn(context, unless(NO_CREDIT));
  await ask({ model });
  await servedModel({ OPENAI_BASE_URL: url, DEEPSEEK_BASE_URL: url }).ask(effectFor("Hi", { model }));
  expect(asked(requests)).toBe("gdd");
});

test("an account in model_kwargs that has no credit does not turn another account away", async (context) => {
  const answer = ({ headers }) => (headers.authorization === "Bearer spent" ? NO_CREDIT : says("ok"));
  const { ask } = await modelOn(context, answer);
  const answeredBy = async (key) => (await ask({ model, fields: { api_key: key } })).model;
  expect([await answeredBy("spent"), await answeredBy("paid")]).toEqual([SECOND, FIRST]);
});

test("a call goes to the next model rather than wait long for a limit that the headers have announced", async (context) => {
  const headers = { limit: "1", remaining: "0", reset: "5m" };
  const spent = new Map(
    Object.entries(headers).map(([name, value]) => [`x-ratelimit-${name}-requests`, value]),
  );
  const { ask, requests } = await modelOn(
    context,
    unless((response) => says("ok")(response.setHeaders(spent))),
  );
  for (let call = 0; call < 3; call += 1) await ask({ model });
  expect(asked(requests)).toBe("gdd");
});

describe("when no model is available", () => {
  test("a call waits for one whose failure is temporary", async (context) => {
    const limited = refuses(429, {});
    const { ask, requests } = await modelOn(context, [limited, NO_CREDIT, limited, says("ok")]);
    expect((await ask({ model })).model).toBe(FIRST);
    expect(asked(requests)).toBe("gdgg");
  });

  test("and waiting cannot help, the run stops with the first model's error", async (context) => {
    const { ask } = await modelOn(context, [NO_CREDIT]);
    const error = await ask({ model }).catch((thrown) => thrown);
    expect(error).toBeInstanceOf(Interruption);
    expect(error.message).toMatch(/^gpt-5\.4 at .*out of credit/);
  });
});

test("a fallback gets no key or field of the first model's provider, and is priced at its own rates", async (context) => {
  const { ask, requests } = await modelOn(context, unless(NO_CREDIT), { DEEPSEEK_API_KEY: "own" });
  const { usage } = await ask({ model, fields: { api_key: "for-openai", verbosity: "low", top_p: 0.5 } });
  expect(requests.map(({ headers, body }) => [headers.authorization, body.verbosity, body.top_p])).toEqual([
    ["Bearer for-openai", "low", 0.5],
    ["Bearer own", undefined, 0.5],
  ]);
  expect(usage).toEqual((await ask({ model: SECOND })).usage);
});

test("what the first model wrote before it failed is counted", async (context) => {
  const cutOff = sendsEvents(eventsOf(messageWith([text("Half of a long answer")])).slice(0, -2));
  const answer = ({ path }) => (path.endsWith("/messages") ? cutOff : says("ok"));
  const { ask } = await modelOn(context, answer, { LLM_RETRIES: "0" });
  const [after, alone] = [await ask({ model: `claude-opus-5, ${FIRST}` }), await ask({ model: FIRST })];
  expect(after.message.text).toBe("ok");
  expect(after.usage.usd).toBeGreaterThan(alone.usage.usd);
});

test.for([
  ["the same model", "claude-opus-5", "1"],
  ["a fallback", `claude-opus-5, ${FIRST}`, "0"],
])(
  "a prompt that was counted before any text came is billed, when %s answers",
  async ([, models, retries], context) => {
    const usage = { cache_creation_input_tokens: 9000, cache_read_input_tokens: 2000 };
    const [start] = eventsOf(messageWith([], { usage }));
    const overloaded = { type: "error", error: { type: "overloaded_error", message: "Overloaded" } };
    const faults = [sendsEvents([start, overloaded])];
    const answer = ({ path, body }) =>
      faults.pop() ?? (path.endsWith("/messages") ? replies(body, [text("ok")]) : says("ok"));
    const { ask } = await modelOn(context, answer, { LLM_RETRIES: retries });
    const after = (await ask({ model: models })).usage;
    const alone = (await ask({ model: models.split(", ").at(-1) })).usage;
    expect(after).toMatchObject({
      inputTokens: alone.inputTokens + 11_010,
      cacheWriteTokens: 9000,
      cacheReadTokens: 2000,
    });
    expect(after.usd - alone.usd).toBeCloseTo((10 * 5 + 9000 * 6.25 + 2000 * 0.5) / 1e6, 3);
  },
);

test("a list needs the key of each model, and is budgeted at the dearest", () => {
  const served = servedModel({ OPENAI_API_KEY: "key" });
  expect(() => served.checkReady({ model })).toThrow("set DEEPSEEK_API_KEY");
  const priceOf = (name) => served.priceOf({ model: name }, { input: 100, output: 100 });
  expect(priceOf("gpt-5.4-mini, gpt-5.4")).toBe(priceOf("gpt-5.4"));
});

test("each name of a list is checked at its own place, and the list is emitted as one text", async (context) => {
  const source = workflow([{ task: { instruction: "a", model: [FIRST, "o3", "claud-opus-5"] } }]);
  const user = project(context, { "workflow.yaml": source });
  const { diagnostics } = check([{ path: user.path("workflow.yaml"), root: user.dir }], disk);
  expect(diagnostics.map(({ code, span }) => [code, source.slice(span.start, span.end)])).toEqual([
    ["provider-retired", "o3"],
    ["provider-model", "claud-opus-5"],
  ]);
  await user.build();
  expect(user.read("generated/workflow.ts")).toContain("model: `gpt-5.4, o3, claud-opus-5`");
});

describe.concurrent("a run", () => {
  test("changes provider inside a tool loop and back, and its journal says who answered", async (context) => {
    const config = { model: ["claude-haiku-4-5", "mistral-small-latest"], enabled_tools: ["fs_write"] };
    const user = project(context, {
      "workflow.yaml": workflow([{ step: { instruction: "Save" } }], { config }),
    });
    const write = { path: "a.txt", content: "a" };
    const server = await user.serve((body, index) => {
      if (index === 0)
        return { respond: replies(body, [thinking("Hm", body), toolUse("toolu_01", "fs_write", write)]) };
      if (index === 2) return { call: { name: "fs_write", arguments: write } };
      return index < 4 ? { status: 503 } : "Saved";
    });
    const env = { ANTHROPIC_BASE_URL: server.url, MISTRAL_BASE_URL: server.url, LLM_RETRIES: "0" };
    const { result, runDir, stderr } = await user.run(undefined, { env });
    expect(result, stderr).toBe("Saved");
    expect(server.requests.map((body) => body.model[0]).join("")).toBe("ccmmc");
    const [, , reply, toolResult] = server.requests[2].messages;
    expect(Object.keys(reply)).toEqual(["role", "content", "tool_calls"]);
    expect([reply.tool_calls[0].id, toolResult.tool_call_id].join()).toMatch(/^([a-zA-Z\d]{9}),\1$/);
    expect(server.requests[4].messages[1].content[0].type).toBe("thinking");
    expect((await user.spexc(["runs", "show", runDir])).stdout).toContain("answered by mistral-small-latest");
  });

  test("that stopped in an outage resumes with a fallback, and repeats no call", async (context) => {
    const run = await runner(context, chain("a", "b"), { config: { model: FIRST } });
    run.model.answer = (body, index) => (index > 0 && body.model === FIRST ? { status: 503 } : echo(body));
    expect((await run.start()).code).toBe(1);
    const unpriced = await run.resume(["--model", `${FIRST},odd`, "--budget-usd", "1"]);
    expect([unpriced.stderr, unpriced.asked]).toEqual([
      expect.stringContaining("the price of odd is unknown"),
      [],
    ]);
    const resumed = await run.resume(["--model", `${FIRST},gpt-5.4-mini`]);
    expect(resumed).toMatchObject({ result: "<b <a>>", asked: ["b <a>", "b <a>"] });
    const replies = run.history().entries.filter(({ kind }) => kind === "model");
    expect(replies.map(({ result }) => result.model)).toEqual([undefined, "gpt-5.4-mini"]);
  });
});
