import { describe, expect, test } from "vitest";
import { checkFiles, emitModules } from "../../support/memory.js";
import { workflow } from "../../support/project.js";
import { fanOut, never, runner, task, tool } from "../../support/runs.js";
import { services, site } from "../../support/services.js";

const TOKEN = "t0k3n-Zx81Qp77Lm42Vb";
const AUTH = { Authorization: "Bearer ${NOTES}" };
const hostOf = ({ url }) => new URL(url).host;
const keysOf = ({ requests }) => requests.map(({ headers }) => headers["idempotency-key"]);
const request = (given, rest = {}) => tool("http_request", given, rest);

/** Calls the tool as a `tool` step does, with access to these servers. */
function client(context, ...servers) {
  const { tools } = services(context, { API_TOKEN: TOKEN }, { allowedHosts: servers.map(hostOf) });
  const caller = { step: { id: "1", kind: "tool" }, fullOutput: true, idempotencyKey: "key" } as const;
  return async (given, { bound, ...rest }: { bound?: string[]; fullOutput?: boolean } = {}) =>
    Object(
      await tools.call({ name: "http_request", arguments: given, bound }, undefined, { ...caller, ...rest }),
    );
}

describe("a request", () => {
  test("has its values escaped, and its response is parsed exactly", async (context) => {
    const server = await site(context, () => ({ body: '{"id": 12345678901234567891, "a": "é"}' }));
    const call = client(context, server);
    const query = { q: "a&b=c #", all: true, none: null };
    const { value } = await call({
      method: "DELETE",
      url: `${server.url}/x?k=1`,
      query,
      json: { text: 'é "x"' },
    });
    expect(value).toMatchObject({ status: 200, json: { id: "12345678901234567891", a: "é" } });
    await call({ method: "POST", url: server.url, form: { a: ["1 &", 2] }, basic_auth: "ann:é" });
    await call({ url: server.url });
    expect(server.requests).toMatchObject([
      { query: { k: "1", q: "a&b=c #", all: "true" }, json: { text: 'é "x"' } },
      { text: "a=1+%26&a=2", headers: { authorization: "Basic YW5uOsOp" } },
      { method: "GET" },
    ]);
    expect(keysOf(server)).toEqual(["key", "key", undefined]);
  });

  test.for([
    [{ body: Buffer.from([0xe9]), headers: { "content-type": "text/plain; charset=latin1" } }, { body: "é" }],
    [{ body: Buffer.from([0xff, 0]) }, { body: "/wA=", is_base64: true, json: null }],
    [{ body: '\uFEFF{"a": 1}' }, { json: { a: 1 } }],
    [
      { status: 204, body: "" },
      { status: 204, body: "", json: null },
    ],
  ])("reads a body whole: %j", async ([answer, expected], context) => {
    const server = await site(context, () => answer);
    expect((await client(context, server)({ url: server.url })).value).toMatchObject(expected);
  });

  test.for([
    [{ headers: { a: "1\r\nb: 2" } }, "Invalid character"],
    [{ headers: { Host: "other" } }, "cannot be set"],
    [{ headers: ["a"] }, "headers must be a map"],
    [{ json: 1, body: "" }, "only one of"],
    [{ method: "GET", json: {} }, "has no body"],
    [{ url: "../admin" }, "is not below"],
    [{ url: "..%2Fadmin" }, "is not below"],
    [{ url: "ORIGIN/v10" }, "is not below"],
  ] as const)("is not sent with %j", async ([given, message], context) => {
    const server = await site(context, () => ({ body: "" }));
    const url = ("url" in given ? given.url : "notes").replace("ORIGIN", server.url);
    const result = await client(
      context,
      server,
    )({ method: "POST", base_url: `${server.url}/v1`, ...given, url });
    expect(result).toEqual({ error: expect.stringContaining(message) });
    expect(server.requests).toEqual([]);
  });

  test("keeps to the address guard, in a redirect too", async (context) => {
    const closed = await site(context, () => ({ body: "" }));
    const open = await site(context, () => ({ status: 303, headers: { location: closed.url } }));
    const call = client(context, open);
    expect((await call({ url: closed.url })).error).toContain("--allow-host");
    expect(await call({ method: "POST", url: open.url })).toEqual({
      error: expect.stringContaining("--allow-host"),
      outcome: "done",
    });
    expect(closed.requests).toEqual([]);
  });

  test("takes its headers, its body and its secrets to no other origin", async (context) => {
    const other = await site(context, () => ({ body: "there" }));
    const server = await site(context, ({ path, query }) =>
      path === "/here" ? { body: "here" } : { status: Number(query.status), headers: { location: query.to } },
    );
    const headers = { "X-Custom": TOKEN };
    const go = async (method, status, to) =>
      (
        await client(
          context,
          server,
          other,
        )({
          method,
          url: server.url,
          query: { status, to },
          headers,
          ...(method === "POST" && { body: "data" }),
        })
      ).value;
    expect(await go("POST", 307, "/here")).toMatchObject({ body: "here" });
    expect(server.requests.at(-1)).toMatchObject({ text: "data", headers: { "x-custom": TOKEN } });
    expect(await go("POST", 307, other.url)).toMatchObject({ status: 307, http_error: expect.any(String) });
    expect(await go("GET", 302, `${other.url}/?key=${TOKEN}`)).toMatchObject({ status: 302 });
    expect(other.requests).toEqual([]);
    for (const method of ["GET", "POST"])
      expect(await go(method, 302, other.url)).toMatchObject({ body: "there" });
    expect(other.requests).toMatchObject([1, 2].map(() => ({ method: "GET", text: "" })));
    expect(JSON.stringify(other.requests)).not.toContain(TOKEN);
  });

  test("with a bound secret needs a bound address", async (context) => {
    const server = await site(context, () => ({ json: { a: 1 }, headers: { "set-cookie": "session=1" } }));
    const call = client(context, server);
    const given = { url: "x", base_url: server.url, headers: { "X-Custom": TOKEN } };
    expect((await call(given, { bound: ["headers"], fullOutput: false })).error).toContain(
      "must also set `base_url`",
    );
    const { value } = await call(given, { bound: ["headers", "base_url"], fullOutput: false });
    expect([value.json, value.headers["set-cookie"], server.requests.length]).toEqual([
      { a: 1 },
      undefined,
      1,
    ]);
  });
});

test.for([
  ["{{link}}", 1],
  ["https://{{link}}/x", 1],
  ["https://api.example{{link}}", 1],
  ["${API}{{link}}", 1],
  ["https://api.example/{{link}}", 0],
  ["${API}/notes/{{link}}", 0],
  ["${API}", 0],
])("a credential needs a host that the author chose: %s", ([url, count]) => {
  const found = (rest) =>
    checkFiles(
      workflow([request({ url, headers: AUTH, ...rest })], { inputs: { link: "string" } }),
    ).diagnostics.filter(({ code }) => code === "secret-unscoped");
  expect(found({})).toHaveLength(count as number);
  expect(found({ base_url: "https://api.example" })).toEqual([]);
});

test.for([
  ["a variable", [{ let: { key: "${API_TOKEN}" } }], { json: { k: "{{key}}" } }],
  [
    "two variables",
    [{ set_variable: { name: "a", value: "${API_TOKEN}" } }, { let: { b: "[a]" } }],
    { json: "{{b}}" },
  ],
  [
    "a map of headers",
    [{ set_variable: { name: "all", value: { Cookie: "${JAR}" } } }],
    { headers: "{{all}}" },
  ],
  [
    "a module's result",
    [{ call: { module: "echo.yaml", parameters: { text: "${API_TOKEN}" }, save_as: "key" } }],
    { query: { k: "{{key}}" } },
  ],
] as const)("a credential that passes through %s needs one too", ([, before, sent]) => {
  const codes = (url) =>
    checkFiles({
      "workflow.yaml": workflow([...before, request({ url, ...sent })], { inputs: { link: "string" } }),
      "echo.yaml": workflow([{ return: "text" }], { inputs: { text: "string" } }),
    }).diagnostics.flatMap(({ code, severity }) => (severity === "error" ? code : []));
  expect([codes("{{link}}"), codes("https://api.example/{{link}}")]).toEqual([["secret-unscoped"], []]);
});

test("a query is sent as it is written", async () => {
  const steps =
    "workflow: [{ tool: { name: http_request, arguments: { url: x, query: { zip: 01234, v: [1.10], land: no, none: null } } } }]";
  const code = Object.values(await emitModules(checkFiles(`name: a\ngoal: b\n${steps}`))).join();
  expect(code).toContain('{ zip: "01234", v: ["1.10"], land: "no", none: null }');
});

test.for(["", "other", "count"])("@idempotencyKey needs a string parameter: '%s'", (name) => {
  const { diagnostics } = checkFiles({
    "workflow.yaml": workflow([tool("pay", { count: 1 })], { tools: ["tools.ts"] }),
    "tools.ts": `/** @idempotencyKey ${name} */\nexport const pay = (count: number, key?: string): number => count;`,
  });
  expect(diagnostics.map(({ message }) => message).join()).toContain("one string parameter");
});

describe("in a run", () => {
  const start = (run, server, args = [], rest = {}) =>
    run.start(["--allow-host", hostOf(server), ...args], { env: { NOTES: TOKEN, API: server.url }, ...rest });
  const post = (rest = {}) => ({
    method: "POST",
    url: "${API}/notes",
    headers: AUTH,
    json: { a: 1 },
    ...rest,
  });

  test("an error status fails the step unless it is read, a retry has the same key, and no secret is kept", async (context) => {
    const server = await site(context, ({ headers }) => ({
      status: server.requests.length === 2 || server.requests.length === 3 ? 200 : 503,
      body: `you sent ${headers.authorization}`,
    }));
    const run = await runner(context, [
      fanOut([1, 2], [request(post(), { retry: 1 })], { concurrency: 1 }),
      request(post(), { save_as: "reply" }),
      task("{{reply.status}} {{reply.body}}", { enabled_tools: [] }),
      request(post({ json: { echoed: "{{reply.body}}" } })),
    ]);
    const { code, stderr, asked } = await start(run, server);
    expect([code, asked]).toEqual([1, ["503 you sent Bearer ${NOTES}"]]);
    expect(stderr).toContain("answered with status 503");
    expect(stderr + run.journal()).not.toContain(TOKEN);
    expect(server.requests[0].headers.authorization).toBe(`Bearer ${TOKEN}`);
    expect(server.requests[4].json).toEqual({ echoed: "you sent Bearer ${NOTES}" });
    const keys = keysOf(server);
    expect([keys.length, new Set(keys).size, keys[1]]).toEqual([5, 4, keys[0]]);
    await start(run, server, [], {
      runDir: "other",
      env: { NOTES: TOKEN, API: server.url, AGENTSPEX_RUN_ID: run.history().setup.runId },
    });
    expect(keys).not.toContain(keysOf(server)[5]);
  });

  test("after a crash a POST is sent again with its key, and unasked only if the author says so", async (context) => {
    let running;
    const server = await site(context, () =>
      server.requests.length % 2 === 1 ? (running.child.kill("SIGKILL"), never()) : { json: {} },
    );
    const run = await runner(context, [request(post({ idempotent: true })), request(post())]);
    for (const args of [[], ["--resume"]]) await (running = start(run, server, args));
    expect(await start(run, server, ["--resume"])).toMatchObject({ status: "paused" });
    expect(await start(run, server, ["--resume", "--answer", "repeat"])).toMatchObject({ status: "done" });
    const [first, , second] = keysOf(server);
    expect(keysOf(server)).toEqual([first, first, second, second]);
    expect(first).not.toBe(second);
    expect(await start(run, server, ["--replay", "run"], { runDir: "again" })).toMatchObject({
      status: "done",
    });
    expect(server.requests).toHaveLength(4);
  });

  test("a function takes the key, which no model sees, and a crash inside it needs no person", async (context) => {
    const files = {
      "tools.ts": `import { appendFileSync, existsSync, rmSync } from "node:fs";
/** @idempotencyKey key */
export function pay(order: { to: string }, key: string): string {
  appendFileSync("ledger.txt", JSON.stringify([order, key]) + "\\n");
  if (existsSync("crash")) {
    rmSync("crash");
    process.kill(process.pid, "SIGKILL");
  }
  return "paid";
}
/** @idempotencyKey key */
export const refund = ({ to, key }: { to: string; key: string }): string => to + key;
export const http_request = (url: string) => ({ status: 500, error: url });
`,
      crash: "",
    };
    const steps = [
      tool("pay", { to: "Ann" }),
      tool("pay", { to: "Ann" }),
      request({ url: "own" }),
      tool("refund", { to: "Ann" }, { save_as: "refunded" }),
      task("{{refunded}}"),
    ];
    const run = await runner(
      context,
      steps,
      { tools: ["tools.ts"], config: { enabled_tools: undefined } },
      files,
    );
    await run.start();
    const { status, requests, asked } = await run.resume();
    expect([status, asked]).toEqual(["done", [expect.stringMatching(/^Ann[\da-f-]{36}$/)]]);
    const [first, again, second] = run
      .read("ledger.txt")
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    expect([first[0], again]).toEqual([{ to: "Ann" }, first]);
    expect(second[1]).not.toBe(first[1]);
    const offered = requests[0].tools
      .map((each) => each.function)
      .filter(({ name }) => /^(pay|refund)$/.test(name));
    expect(offered.map(({ parameters }) => Object.keys(parameters.properties))).toEqual([["to"], ["to"]]);
  });

  test("a model is offered it only by name, and its second identical call has another key", async (context) => {
    const server = await site(context, () => ({ json: {} }));
    const bind = { http_request: { base_url: "${API}", headers: AUTH } };
    const steps = [task("Look"), task("Post", { enabled_tools: ["http_request"] })];
    const run = await runner(context, steps, {
      config: { bind, enabled_tools: undefined },
      trusted: ["http_request"],
    });
    const calls = [{ name: "http_request", arguments: { method: "POST", url: "/notes" } }];
    run.model.answer = (_, index) => (index === 1 || index === 2 ? { call: calls } : "Done");
    const { status, requests, stderr } = await start(run, server, ["--sandbox", "none"]);
    expect(status, stderr).toBe("done");
    expect(
      requests.slice(0, 2).map(({ tools }) => tools.some((each) => each.function.name === "http_request")),
    ).toEqual([false, true]);
    expect([new Set(keysOf(server)).size, server.requests[0].headers.authorization]).toEqual([
      2,
      `Bearer ${TOKEN}`,
    ]);
    expect(JSON.stringify(requests) + run.journal()).not.toContain(TOKEN);
  });
});
