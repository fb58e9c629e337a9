import { existsSync } from "node:fs";
import { describe, expect, test } from "vitest";
import {
  answers,
  delta,
  rawServer,
  refuses,
  says,
  sse,
  SSE_HEADERS,
  streams,
  used,
} from "../../support/models.js";
import { project, workflow } from "../../support/project.js";

// Faults that users of other frameworks have reported about model endpoints, each played to a real bundle.

const WRITE = { name: "fs_write", arguments: '{"path": "note.txt", "content": "hello"}' };
const writes = (call = {}, finish = "tool_calls") =>
  delta({ tool_calls: [{ index: 0, id: "c1", type: "function", function: WRITE, ...call }] }, finish);
const hasResult = ({ messages }) => messages.some(({ role }) => role === "tool");

async function play(
  context,
  answer,
  { task = {}, steps = [{ task: { instruction: "Go", ...task } }], config = {}, env = {} },
) {
  const folder = project(context, { "workflow.yaml": workflow(steps, { config }) });
  const [bundle, { url, requests }] = await Promise.all([folder.build(), rawServer(context, answer)]);
  const moved = { OPENAI_BASE_URL: url, GEMINI_BASE_URL: url, OLLAMA_BASE_URL: url, VLLM_BASE_URL: url };
  const run = async (...args) => {
    const ended = await folder.node([bundle, "--json", "--run-dir", "run", ...args], {
      env: { ...moved, ...env },
    });
    return { ...ended, ...JSON.parse(ended.stdout || "{}") };
  };
  const wrote = () => existsSync(folder.path("run/workspace/note.txt"));
  return { ...(await run()), requests, run, wrote };
}

describe.concurrent("model endpoints", () => {
  test("tools with reasoning go over Responses, and keep the effort", async (context) => {
    const output = [{ type: "message", role: "assistant", content: [{ type: "output_text", text: "Done" }] }];
    const { result, requests } = await play(
      context,
      ({ path }) =>
        path === "/responses"
          ? streams({ type: "response.completed", response: { status: "completed", output } })
          : refuses(400, {
              message: "Function tools are not supported with this effort",
              param: "reasoning_effort",
            }),
      {
        config: { model: "gpt-5.4", enabled_tools: ["fs_write"], model_kwargs: { reasoning_effort: "high" } },
      },
    );
    expect(result).toBe("Done");
    expect(requests.at(-1).body).toMatchObject({
      reasoning: { effort: "high" },
      tools: [{ name: "fs_write" }],
    });
  });

  test.for([
    ["gpt-5", "max_completion_tokens", 1],
    ["ollama/qwen3", "max_tokens", 1],
    ["a-gateway's-alias", "max_completion_tokens", 2],
  ])("the cap reaches %s as %s", async ([model, honoured, tries], context) => {
    const refusal = refuses(400, {
      message: "Unsupported parameter",
      param: "max_tokens",
      code: "unsupported_parameter",
    });
    const { code, requests } = await play(
      context,
      ({ body }) => (honoured !== "max_tokens" && "max_tokens" in body ? refusal : says("ok")),
      { config: { model, model_kwargs: { max_tokens: 50 } } },
    );
    expect([code, requests.length, requests.at(-1).body[honoured]]).toEqual([0, tries, 50]);
  });

  test("Gemini's signature comes back, after a resume too", async (context) => {
    const extra_content = { google: { thought_signature: "signed" } };
    const { code, run, wrote } = await play(
      context,
      ({ body }, index) => {
        if (!hasResult(body))
          return streams(
            writes({ index: undefined, id: "" }, null),
            delta({ tool_calls: [{ extra_content }] }, "stop"),
          );
        if (index === 1) return refuses(402, "Top up");
        const [{ id, extra_content: echoed }] = body.messages.at(-2).tool_calls;
        const isRight =
          echoed?.google.thought_signature === "signed" && id && id === body.messages.at(-1).tool_call_id;
        return isRight ? says("Done") : answers(400, [{ error: { message: "Missing signature" } }]);
      },
      { config: { model: "gemini-3-pro-preview", enabled_tools: ["fs_write"] } },
    );
    expect(code).not.toBe(0);
    expect(wrote()).toBe(true);
    expect(await run("--resume")).toMatchObject({ code: 0, result: "Done" });
  });

  test("tools come first, and the typed answer is asked for apart", async (context) => {
    const { result, wrote } = await play(
      context,
      ({ body }) => {
        if (body.response_format)
          return says(body.tool_choice === "auto" ? '{"from": "invention"}' : '{"from": "the tool"}');
        return hasResult(body) ? says("It is written.") : streams(writes());
      },
      { task: { output: { from: "string" } }, config: { model: "vllm/qwen3", enabled_tools: ["fs_write"] } },
    );
    expect([result, wrote()]).toEqual([{ from: "the tool" }, true]);
  });

  test("a call that the cap has cut is reported, and nothing runs", async (context) => {
    const halfCall = writes({ index: 1, id: "c2", function: { name: "fs_write", arguments: '{"path": "b' } });
    const { code, stderr, wrote } = await play(context, [streams(writes({}, null), halfCall, used(10, 40))], {
      config: { model: "vllm/qwen3", enabled_tools: ["fs_write"], model_kwargs: { max_tokens: 40 } },
    });
    expect(stderr).toContain("truncated at the cap of 40 tokens");
    expect([code, wrote()]).toEqual([1, false]);
  });

  test("a truncated reply counts as spent, and a resumed run asks again", async (context) => {
    const cut = streams(delta({ content: "Half" }, "length"), used(10, 500));
    const { code, usage, run } = await play(context, [cut, says("Whole")], {});
    expect([code, usage]).toMatchObject([1, { calls: 1, outputTokens: 500 }]);
    expect(await run("--resume")).toMatchObject({ result: "Whole", usage: { calls: 2, outputTokens: 505 } });
  });

  test("--model is priced like the program's own", async (context) => {
    const { run, usage } = await play(context, [streams(delta({ content: "ok" }, "stop"), used(1e6, 0))], {});
    expect(usage.usd).toBe(0.75);
    expect((await run("--run-dir", "other", "--model", "gemini-2.5-flash")).usage.usd).toBe(0.3);
  });

  const long = { instruction: "word ".repeat(6400) };

  test.for([
    [2050, "gpt-5.4", 1],
    [1500, "gpt-5.4", 0],
    [1500, "ollama/small", 1],
  ])("a prompt of which %d tokens reach %s exits with %d", async ([read, model, exit], context) => {
    const reply = streams(delta({ content: "ok" }, "stop"), used(read, 1));
    const { code, stderr } = await play(context, [reply], { task: { ...long, model } });
    expect(stderr).toMatch(new RegExp(`read only ${read} tokens of a prompt of about 8\\d{3}`));
    expect(code).toBe(exit);
  });

  test("a prompt that is refused as too long is not sent again, even by `retry`", async (context) => {
    const refusal = refuses(400, { message: "the input length exceeds the context length" });
    const { code, stderr, requests } = await play(context, [refusal], { task: { ...long, retry: 2 } });
    expect(stderr).toContain("does not fit the model's window");
    expect([code, requests.length]).toEqual([1, 1]);
  });

  test("a lack of credit stops the run past `retry` and `on_error`, and it resumes", async (context) => {
    const broke = refuses(429, { message: "You exceeded your current quota", code: "insufficient_quota" });
    const guarded = {
      instruction: "Two",
      retry: 2,
      on_error: [{ set_variable: { name: "hidden", value: 1 } }],
    };
    const { code, stderr, requests, run } = await play(context, [says("one"), broke, says("two")], {
      steps: [{ task: { instruction: "One" } }, { task: guarded }],
    });
    expect(stderr).toContain("out of credit");
    expect([code, requests.length]).toEqual([1, 2]);
    expect(await run("--resume")).toMatchObject({ code: 0, result: "two" });
    expect(requests).toHaveLength(3);
  });

  test("a rate limit is waited out", async (context) => {
    const limited = answers(429, { error: { message: "Slow down" } }, { "retry-after": "2" });
    const { result, requests } = await play(context, [limited, says("ok")], {});
    expect(result).toBe("ok");
    expect(requests[1].at - requests[0].at).toBeGreaterThan(1900);
  });

  test("a stalled body meets the deadline, and its text is no answer", async (context) => {
    const stalls = (response) =>
      response.writeHead(200, SSE_HEADERS).write(sse([delta({ content: "Half" })]));
    const { code, stderr, result } = await play(context, [stalls], {
      env: { TIMEOUT: "1", LLM_RETRIES: "0" },
    });
    expect(stderr).toContain("sent nothing for 1 s");
    expect([code, result]).toEqual([1, null]);
  });
});
