import { once } from "node:events";
import { expect, test } from "vitest";
import { WebSocket } from "ws";
import { openLog } from "../../../../runtime/hosts/server/log.js";
import { readTokens } from "../../../../runtime/hosts/server/tokens.js";
import { workflow } from "../../../support/project.js";
import { eventually } from "../../../support/waiting.js";
import { cloakroom, PARROT, repeatAll, socketTo } from "./bots.js";
import { deployment } from "./support.js";

const TOKENS = {
  SPEXC_TOKEN: "the-token-of-this-server",
  CRM_TOKEN: "the-token-of-the-crm",
  SPEXC_METRICS_TOKEN: "the-token-of-prometheus",
};
const [ALL, CRM, METRICS] = Object.values(TOKENS).map((token) => ({ authorization: `Bearer ${token}` }));
const inputs = { who: "string" };
const FILES = {
  "greet.yaml": workflow([{ task: { instruction: "Greet {{who}}" } }, { wait: "3s" }], {
    name: "greet",
    inputs,
    parameters: { tone: "warm" },
  }),
  "payroll.yaml": workflow([{ input: { prompt: "Pay?" } }, { fail: "{{who}} is unpaid" }], {
    name: "payroll",
    inputs,
  }),
  ...cloakroom(),
  ...PARROT,
};

test("a limited token sees only its programs, in routes and metrics, and the log quotes no customer", async (context) => {
  const app = await deployment(context, FILES, { ...TOKENS, SPEXC_LOG_FORMAT: "" });
  const server = await app.start(["--token", "CRM_TOKEN=greet, cloakroom"]);
  const start = (name, headers) =>
    server.post(
      `/v1/workflows/${name}/runs?wait=60`,
      { inputs: { who: "Ada" } },
      { ...headers, "Idempotency-Key": "k" },
    );
  const [own, other] = [(await start("greet", CRM)).body.id, (await start("payroll", ALL)).body.id];

  const missing = "0".repeat(24);
  const requests = (id, name, bot) => [
    ...["", "/result", "/events", "/files/d"].map((path) => ["GET", `/v1/runs/${id}${path}`]),
    ...["cancel", "resume", "events/e"].map((path) => ["POST", `/v1/runs/${id}/${path}`]),
    ["POST", `/v1/runs/${id}/answer`, { text: "yes" }],
    ["DELETE", `/v1/runs/${id}`],
    ["GET", `/v1/runs?before=${id}`],
    ["POST", `/v1/workflows/${name}/runs`, { inputs: { who: "Bob" } }],
    ["POST", `/v1/chat?bot_name=${bot}`, { sender: "ada", message: "hi" }],
    ["GET", `/v1/bots/${bot}/approvals`],
    ["GET", `/v1/bots/${bot}/history?sender=ada`],
    ["POST", `/v1/bots/${bot}/passes`],
  ];
  const answers = (...names: [string, string, string]) =>
    Promise.all(
      requests(...names).map(async ([method, path, body]) => {
        const { status, text } = await server.send(method, path, body, { ...CRM, "Idempotency-Key": "k" });
        return `${status} ${text.replace(new RegExp(names.join("|")), "X")}`;
      }),
    );
  const refusals = await answers(other, "payroll", "parrot");
  expect(refusals).toEqual(await answers(missing, "absent", "nobody"));
  expect(refusals.filter((each) => !each.startsWith("404"))).toEqual([]);

  const mcp = (method, params = {}) =>
    server.post(
      "/mcp",
      { jsonrpc: "2.0", id: 1, method, params },
      { ...CRM, "content-type": "application/json", accept: "application/json, text/event-stream" },
    );
  const lists = ["/v1/runs", "/v1/workflows", "/v1/bots", "/openapi.json", "/metrics"];
  for (const { text } of [
    await mcp("tools/list"),
    ...(await Promise.all(lists.map((path) => server.get(path, CRM)))),
  ]) {
    expect(text).toMatch(/greet|cloakroom/);
    expect(text).not.toMatch(/payroll|parrot/);
  }
  expect((await mcp("tools/call", { name: "payroll" })).text).toContain("There are: greet");

  const { pass } = (await server.post("/v1/bots/cloakroom/passes", {}, CRM)).body;
  const socket = await socketTo(context, `${server.url}/v1/ws/chat/cloakroom?access_token=${pass}`);
  socket.send("/init");
  expect(await socket.next()).toBe("What shall I keep?");
  const refused = new WebSocket(`ws://127.0.0.1:${server.port}/v1/ws/chat/parrot`, { headers: CRM });
  expect(String(await once(refused, "error"))).toContain("404");
  expect((await server.get("/v1/runs", METRICS)).body).toEqual([]);
  expect((await server.get("/metrics")).status).toBe(401);

  await eventually(async () => expect((await server.get(`/v1/runs/${own}`, CRM)).body.status).toBe("done"));
  await server.post(`/v1/runs/${other}/answer?wait=60`, { text: "no" }, ALL);
  const say = () => server.post("/v1/chat?bot_name=parrot", { sender: "s", message: "Ada" }, ALL);
  app.model.answer = repeatAll;
  await say();
  app.model.answer = () => ({ status: 400, say: "Ada is rude" });
  await say();
  // A run that is a second from its time when it comes to sleep does not pause, and so has no timer.
  const hasPaused = app.read(`.spexc/server/runs/${own}/journal.jsonl`).includes("the run waits until");
  const ofPause = [
    'spexc_run_waits_total{program="greet",for="time"} 1',
    'spexc_run_queue_seconds_count{program="greet"} 2',
    'spexc_timer_lag_seconds_count{program="greet"} 1',
  ];
  expect((await server.get("/metrics", METRICS)).text.split("\n")).toEqual(
    expect.arrayContaining([
      'spexc_runs{program="greet",status="done"} 1',
      'spexc_runs{program="greet",status="queued"} 0',
      'spexc_runs_ended_total{program="payroll",status="failed"} 1',
      ...(hasPaused ? ofPause : ['spexc_run_queue_seconds_count{program="greet"} 1']),
      'spexc_run_waits_total{program="payroll",for="answer"} 1',
      'spexc_run_duration_seconds_bucket{le="0.5",program="greet"} 0',
      'spexc_model_calls_total{program="greet"} 1',
      'spexc_model_calls_total{program="parrot"} 1',
      expect.stringMatching(/^spexc_model_tokens_total{program="greet",kind="input"} [1-9]/),
      expect.stringMatching(/^spexc_model_dollars_total{program="greet"} 0\.\d/),
      'spexc_chat_turns_total{program="parrot",status="done"} 1',
      'spexc_chat_turns_total{program="parrot",status="failed"} 1',
    ]),
  );

  await server.stop("SIGTERM");
  expect(server.log()).not.toContain("Ada");
  const lines = server
    .log()
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(lines).toEqual(
    expect.arrayContaining([
      expect.objectContaining({
        level: "warning",
        message: expect.stringMatching(/^greet.yaml:\d+:\d+: .*`tone`/),
      }),
      expect.objectContaining({ level: "info", run: own, program: "greet", status: "done" }),
      expect.objectContaining({
        level: "error",
        run: other,
        message: expect.stringMatching(/failed at .*payroll.yaml:\d+$/),
      }),
      expect.objectContaining({ level: "error", program: "parrot", time: expect.stringMatching(/Z$/) }),
    ]),
  );
});

test.for([
  [{ CRM_TOKEN: undefined }, "greet", "set CRM_TOKEN"],
  [{ CRM_TOKEN: "short" }, "greet", "CRM_TOKEN needs at least 16"],
  [{ SPEXC_TOKEN: undefined }, "greet", "set SPEXC_TOKEN too"],
  [{ CRM_TOKEN: TOKENS.SPEXC_TOKEN }, "greet", "hold the same token"],
  [{ SPEXC_METRICS_TOKEN: "" }, "greet", "SPEXC_METRICS_TOKEN needs"],
  [{}, "gret", '"gret", which is not served'],
] as const)("tokens %j for %s are refused", ([env, program, message]) => {
  expect(() => readTokens({ ...TOKENS, ...env }, [["CRM_TOKEN", [program]]], ["greet"])).toThrow(message);
});

test("a terminal gets the details as text, and neither format shows a token", () => {
  const written = [];
  for (const isTTY of [true, false])
    openLog(TOKENS, { isTTY, write: (line) => written.push(line) })(`warning: ${TOKENS.CRM_TOKEN}\nx`, {
      run: "1",
      detail: "Ada\x1b",
    });
  expect(written[0]).toBe("warning: ${CRM_TOKEN}\nx: Ada?\n");
  expect(JSON.parse(written[1])).toEqual({
    time: expect.any(String),
    level: "warning",
    run: "1",
    message: "${CRM_TOKEN}\nx",
  });
});
