import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { Interruption } from "../../../runtime/core/index.js";
import {
  answers,
  delta,
  effectFor,
  modelOn,
  refuses,
  says,
  sse,
  SSE_HEADERS,
  streams,
} from "../../support/models.js";

const failureOf = (promise) =>
  promise.then(
    () => expect.unreachable("the call gave a reply"),
    (error) => error,
  );
const half = delta({ content: "Half" });

describe.concurrent("failures", () => {
  test.for([
    ["a 500", refuses(500, "Oops")],
    ["a 408", refuses(408, { message: "Slow" })],
    [
      "a rate limit worded as a lack of quota",
      refuses(429, { message: "Insufficient quota", code: "rate_limit" }),
    ],
    ["a 400 that asks for it", refuses(400, "Busy", { "x-should-retry": "true" })],
    ["a dropped connection", (response) => response.destroy()],
    ["a stream that ends with no finish reason", streams(half)],
    [
      "a stream that ends inside an event",
      (response) => response.writeHead(200, SSE_HEADERS).end('data: {"cho\n\n'),
    ],
    ["half a body", (response) => response.writeHead(200).end('{"choices": [{"mess')],
    ["an error inside a 200", answers(200, { error: { code: 502, message: "Upstream" } })],
    ["an error inside a stream", streams(half, { error: { code: 503, message: "Upstream" } })],
    ["an error as the finish reason", streams(delta({ content: "Half" }, "error"))],
    ["a malformed call", streams(delta({}, "function_call_filter: MALFORMED_FUNCTION_CALL"))],
    ["a lack of resources", streams(delta({ content: "Half" }, "insufficient_system_resource"))],
  ])("%s is tried again", async ([, fault], context) => {
    const { ask, requests, warnings } = await modelOn(context, [fault, says("Whole")]);
    expect((await ask()).message.text).toBe("Whole");
    expect(requests).toHaveLength(2);
    expect(warnings).toEqual([expect.stringContaining("Trying again")]);
  });

  test.for([
    ["answered 400: Bad field", refuses(400, { message: "Bad field" })],
    ["answered 400: In a list", answers(400, [{ error: { code: 400, message: "In a list" } }])],
    ["answered 404: No such model", answers(404, { message: "No such model" })],
    ["answered 500: Final", refuses(500, "Final", { "x-should-retry": "false" })],
    ["reported an error: Bad", answers(200, { error: { code: 400, message: "Bad" } })],
    ["truncated at the model's limit", streams(delta({ content: "Half" }, "length"))],
    ["content filter", streams(delta({ content: "Half" }, "content_filter"))],
    ["refused: I cannot", streams(delta({ refusal: "I " }), delta({ refusal: "cannot" }, "stop"))],
    ["does not fit", refuses(400, { message: "x", code: "context_length_exceeded" })],
    ["does not fit", refuses(400, { message: "prompt is too long: 250000 tokens" })],
    ["does not fit", refuses(500, { message: "x", type: "exceed_context_size_error" })],
    ["does not fit", streams({ error: { message: "The input token count exceeds the maximum" } })],
  ])("the step fails at once: %s", async ([message, fault], context) => {
    const { ask, requests } = await modelOn(context, [fault]);
    const error = await failureOf(ask());
    expect(error.message).toContain(message);
    expect(error).not.toBeInstanceOf(Interruption);
    expect(requests).toHaveLength(1);
  });

  test.for([
    ["out of credit", refuses(402, { message: "Insufficient Balance" })],
    ["out of credit", refuses(400, { message: "Your credit balance is too low" })],
    ["out of credit", streams({ error: { code: "insufficient_quota", message: "None left" } })],
    ["check OPENAI_API_KEY", refuses(401, { message: "Incorrect API key" })],
    ["resume in 120 minutes", answers(429, { error: "Daily limit" }, { "retry-after": "7200" })],
    ["redirects to /elsewhere", answers(307, {}, { location: "/elsewhere" })],
    ["not a model's reply", (response) => response.writeHead(200).end("<html>Sign in</html>")],
  ])("the run stops: %s", async ([message, fault], context) => {
    const { ask, requests } = await modelOn(context, [fault]);
    const error = await failureOf(ask());
    expect(error.message).toContain(message);
    expect(error).toBeInstanceOf(Interruption);
    expect(requests).toHaveLength(1);
  });

  test("there is one layer of retries", async (context) => {
    const { ask, requests } = await modelOn(context, [refuses(503, "Down")], { LLM_RETRIES: "2" });
    await expect(ask()).rejects.toThrow("answered 503: Down");
    expect(requests).toHaveLength(3);
  });

  test.for(["gpt-4.1-mini", "ollama/qwen3"])(
    "replies of %s that all break off are paid for",
    async (model, context) => {
      const server = await modelOn(context, [streams(delta({ content: "word ".repeat(400) }))], {
        LLM_RETRIES: "1",
      });
      const { flaw, usage } = await server.model.ask(effectFor("Hello", { model }));
      expect(flaw).toContain("cut off");
      expect(usage.outputTokens).toBeGreaterThan(800);
    },
  );

  test("Retry-After may be a date", async (context) => {
    const limited = (response) =>
      answers(429, {}, { "retry-after": new Date(Date.now() + 2500).toUTCString() })(response);
    const { ask, requests } = await modelOn(context, [limited, says("hi")]);
    await ask();
    expect(requests[1].at - requests[0].at).toBeGreaterThan(1400);
  });

  test("a server that keeps talking and never finishes meets the deadline", async (context) => {
    const babbles = (response) => {
      response.writeHead(200, SSE_HEADERS);
      const timer = setInterval(() => response.write(": still here\n\n"), 20);
      response.on("close", () => clearInterval(timer));
    };
    const { ask } = await modelOn(context, [babbles], {
      TIMEOUT: "2",
      SPEXC_MODEL_DEADLINE: "3",
      LLM_RETRIES: "0",
    });
    await expect(ask()).rejects.toThrow("took more than 3 s");
  });

  test("a reply of more than 80 MB is not read to its end, nor asked for again", async (context) => {
    const { ask, requests } = await modelOn(context, [(response) => response.end(Buffer.alloc(81e6, " "))]);
    await expect(ask()).rejects.toThrow("its reply has more than 80 MB");
    expect(requests).toHaveLength(1);
  });

  test.for([
    ["in a stream", (response) => response.writeHead(200, SSE_HEADERS).write(sse([half]))],
    ["before the headers", () => {}],
    ["between tries", answers(429, {}, { "retry-after": "500" })],
  ])("a signal stops a call %s", async ([, fault], context) => {
    const stop = new AbortController();
    const { ask } = await modelOn(context, () => {
      setTimeout(() => stop.abort(new Error("Stopped")), 100);
      return fault;
    });
    await expect(ask({}, stop.signal)).rejects.toThrow("Stopped");
  });

  test("fewer calls are sent at once under a rate limit, and all get through", async (context) => {
    let active = 0;
    const { ask, requests } = await modelOn(context, async () => {
      if (active >= 3) return refuses(429, "Too many at once");
      active += 1;
      await sleep(30);
      active -= 1;
      return says("hi");
    });
    const replies = await Promise.all(Array.from({ length: 60 }, () => ask()));
    expect(replies.map(({ message }) => message.text)).toEqual(Array(60).fill("hi"));
    expect(requests.length).toBeLessThan(250);
  });

  test("a key that the server quotes reaches no warning or error", async (context) => {
    const key = "sk-0123456789abcdef";
    const { ask, warnings } = await modelOn(
      context,
      ({ headers }, index) => refuses(index === 0 ? 500 : 401, `Bad: ${headers.authorization}`),
      { OPENAI_API_KEY: key },
    );
    const error = await failureOf(ask());
    const own = await failureOf(ask({ fields: { api_key: "written-in-the-file" } }));
    expect(error.message).toContain("Bad: Bearer");
    expect([error.stack, error.cause, own.stack, ...warnings].join()).not.toMatch(/sk-0123|written-in/);
  });
});
