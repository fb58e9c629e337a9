import { expect, test } from "vitest";
import { traced } from "../../runtime/telemetry/traced.js";
import { answers, rawServer } from "../support/models.js";
import { project, workflow } from "../support/project.js";

const KEY = "sk-0123456789abcdef";
const FILES = {
  "workflow.yaml": workflow([
    { call: { module: "inner.yaml" } },
    { task: { name: "last", instruction: "Sum up" } },
  ]),
  "inner.yaml": workflow([{ task: { name: "save", instruction: "A private prompt, ${OPENAI_API_KEY}" } }], {
    name: "inner",
    config: { enabled_tools: ["fs_write"] },
  }),
};
const saves = (_, index) =>
  index === 0 ? { call: { name: "fs_write", arguments: { path: "a", content: "x" } } } : "ok";

const attributesIn = (list) =>
  Object.fromEntries(list.map(({ key, value }) => [key, Object.values(value)[0]]));

async function trace(
  context,
  answer,
  { folder = project(context, FILES), env = {}, args = [], status = 200 } = {},
) {
  const { url, requests } = await rawServer(context, [answers(status, {})]);
  const ended = await folder.run(answer, {
    args: ["--run-dir", "run", ...args],
    env: { OTEL_EXPORTER_OTLP_ENDPOINT: url, OPENAI_API_KEY: KEY, ...env },
  });
  const all = requests
    .flatMap(({ body }) => body.resourceSpans[0].scopeSpans[0].spans)
    .map((span) => ({ ...span, attributes: attributesIn(span.attributes) }));
  // The run's own span ends last. Those after it are of the resumes with which `run` checks for crashes.
  const spans = all.slice(0, all.findIndex(({ name }) => name === "invoke_workflow test") + 1);
  return { ...ended, folder, exports: requests, spans, sent: JSON.stringify(requests) };
}

test.for([
  {},
  { OTEL_EXPORTER_OTLP_ENDPOINT: "x", OTEL_SDK_DISABLED: "true" },
  { OTEL_TRACES_EXPORTER: "none" },
])("with %j the host is left as it is", (env) => {
  const host = {};
  expect(traced(host, env)).toBe(host);
});

test("a run is one tree of GenAI spans, with no content", async (context) => {
  const [traceId, parent] = ["a".repeat(32), "b".repeat(16)];
  const { spans, exports, sent } = await trace(context, saves, {
    env: {
      OTEL_SERVICE_NAME: "shop",
      OTEL_EXPORTER_OTLP_HEADERS: "x-team=a%20b",
      TRACEPARENT: `00-${traceId}-${parent}-01`,
    },
  });
  const nameOf = (id) => spans.find(({ spanId }) => spanId === id)?.name ?? id;
  expect(spans.map(({ name, parentSpanId }) => `${nameOf(parentSpanId)} > ${name}`)).toEqual([
    "invoke_agent save > chat gpt-5.4-mini",
    "invoke_agent save > execute_tool fs_write",
    "invoke_agent save > chat gpt-5.4-mini",
    "invoke_workflow inner > invoke_agent save",
    "invoke_workflow test > invoke_workflow inner",
    "invoke_agent last > chat gpt-5.4-mini",
    "invoke_workflow test > invoke_agent last",
    `${parent} > invoke_workflow test`,
  ]);
  expect(spans[0]).toMatchObject({
    traceId,
    kind: 3,
    attributes: {
      "gen_ai.operation.name": "chat",
      "gen_ai.provider.name": "openai",
      "gen_ai.request.model": "gpt-5.4-mini",
      "gen_ai.response.finish_reasons": { values: [{ stringValue: "tool_calls" }] },
      "gen_ai.usage.input_tokens": 10,
      "gen_ai.usage.output_tokens": 5,
    },
  });
  expect(spans[1].attributes).toMatchObject({
    "gen_ai.tool.name": "fs_write",
    "gen_ai.tool.call.id": "call_0_0",
  });
  expect(spans[3].attributes["gen_ai.provider.name"]).toBe("openai");
  expect(exports[0]).toMatchObject({ path: "/v1/traces", headers: { "x-team": "a b" } });
  expect(attributesIn(exports[0].body.resourceSpans[0].resource.attributes)).toEqual({
    "service.name": "shop",
  });
  expect(sent).not.toContain("A private prompt");
});

test("content is sent on request, and a key never is", async (context) => {
  const { spans, sent, stderr } = await trace(
    context,
    (body, index) => (index < 2 ? saves(body, index) : { status: 401, say: `Wrong key ${KEY}` }),
    { env: { OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT: "true" } },
  );
  expect(spans[0].attributes["gen_ai.input.messages"]).toContain("A private prompt");
  expect(spans.findLast(({ kind }) => kind === 3)).toMatchObject({
    status: { code: 2, message: expect.stringContaining("Wrong key") },
    attributes: { "error.type": "Interruption" },
  });
  expect(sent + stderr).not.toContain(KEY);
});

test("a captured tool call names the variables that the program passed it", async (context) => {
  const steps = [{ tool: { name: "fs_write", arguments: { path: "a", content: "code ${DOOR}" } } }];
  const { url, requests } = await rawServer(context, [answers(200, {})]);
  await project(context, { "workflow.yaml": workflow(steps) }).spexc(["run", "workflow.yaml"], {
    env: {
      OTEL_EXPORTER_OTLP_ENDPOINT: url,
      OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT: "true",
      DOOR: "48213",
    },
  });
  expect(JSON.stringify(requests)).toContain("code ${DOOR}");
});

test("a recorded call reports no usage a second time", async (context) => {
  const { folder } = await trace(context, (body, index) =>
    index < 2 ? saves(body, index) : { status: 402 },
  );
  const { spans } = await trace(context, () => "ok", { folder, args: ["--resume"] });
  const chats = spans.filter(({ kind }) => kind === 3);
  expect(chats.map(({ attributes }) => attributes["gen_ai.usage.input_tokens"])).toEqual([
    undefined,
    undefined,
    10,
  ]);
});

test("a collector that fails costs only a warning", async (context) => {
  const { code, stderr } = await trace(context, saves, { status: 503 });
  expect([code, stderr]).toEqual([
    0,
    expect.stringMatching(/^warning: traces could not be sent: the collector answered 503/m),
  ]);
});
