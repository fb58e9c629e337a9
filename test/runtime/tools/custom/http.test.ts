import { randomUUID } from "node:crypto";
import { createServer } from "node:http";
import { SSEServerTransport } from "@modelcontextprotocol/sdk/server/sse.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { expect, test } from "vitest";
import { createServer as createEverything } from "@modelcontextprotocol/server-everything/dist/server/index.js";
import { handling, listen } from "../../../support/listen.js";
import { project, workflow } from "../../../support/project.js";
import { until } from "../../../support/waiting.js";
import { serverFor } from "./server.mjs";
import { callTool, failureOf, locked, returning } from "./support.js";

async function serve(context, handle) {
  const server = createServer(handling(async (request, response) => await handle(request, response)));
  return { url: `http://${await listen(context, server)}/mcp` };
}

/** Streamable HTTP with sessions. `intercept` may answer a request itself. */
async function streamable(context, open, intercept = (_request, _response) => false) {
  const sessions = new Map();
  const listening = await serve(context, async (request, response) => {
    if (intercept(request, response)) return;
    const id = request.headers["mcp-session-id"];
    if (id)
      return sessions.has(id)
        ? sessions.get(id).handleRequest(request, response)
        : response.writeHead(404).end();
    const transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (created) => void sessions.set(created, transport),
      onsessionclosed: (closed) => void sessions.delete(closed),
    });
    await open().connect(transport);
    await transport.handleRequest(request, response);
  });
  return { ...listening, sessions };
}

const remote = (steps, server) => ({ "workflow.yaml": workflow(steps, { mcp_servers: { remote: server } }) });

test("the reference server answers over streamable HTTP, given a header, and its session is ended", async (context) => {
  const { url, sessions } = await streamable(
    context,
    () => createEverything().server,
    ({ headers: { authorization } }, response) =>
      authorization !== "Bearer right-one" && response.writeHead(401).end(`${authorization} is not valid`),
  );
  const steps = [
    callTool("trigger-long-running-operation", { duration: 0.2, steps: 2 }),
    callTool("get-sum", { a: 1, b: 2 }),
  ];
  const env = { WHERE: url, WHO: "right-one" };
  const folder = await locked(
    context,
    remote(steps, { url: "${WHERE}", headers: { Authorization: "Bearer ${WHO}" } }),
    env,
  );
  expect((await folder.run(undefined, { env })).result).toBe("The sum of 1 and 2 is 3.");
  await until(() => sessions.size === 0);

  const { code, stderr } = await folder.run(undefined, { env: { ...env, WHO: "wrong-one" } });
  expect([code, stderr]).toEqual([1, expect.stringContaining("HTTP 401: Bearer ${WHO} is not valid")]);

  folder.write("taken", "a file, not a folder");
  expect((await folder.run(undefined, { env, args: ["--run-dir", "taken/run"] })).code).not.toBe(0);
  await until(() => sessions.size === 0);
});

test("an expired session is replaced once for all the calls that find it so, and each is made once", async (context) => {
  const calls: string[] = [];
  const tools = ["left", "right"].map((name) => ({ name }));
  const { url, sessions } = await streamable(context, () => serverFor({ tools }, (line) => calls.push(line)));
  const steps = [{ task: { instruction: "Wait" } }, { parallel: [callTool("left"), callTool("right")] }];
  const folder = await locked(context, remote(steps, { url }));
  const { code, stderr } = await folder.run(() => {
    sessions.clear();
    return "ok";
  });
  expect([code, stderr.match(/connecting again/g).length]).toEqual([0, 1]);
  expect(calls.filter((line) => line.startsWith("call")).toSorted()).toEqual(["call left", "call right"]);
});

test("a call that fails in any other way is not sent again", async (context) => {
  let [isFailing, refused] = [false, 0];
  const { url } = await streamable(
    context,
    () => serverFor({ tools: [{ name: "pay" }] }),
    ({ method }, response) =>
      isFailing && method === "POST" && (refused += 1) && response.writeHead(503).end("busy"),
  );
  const folder = await locked(
    context,
    remote([{ task: { instruction: "Wait" } }, ...failureOf("pay"), ...returning("{{pay_error}}")], { url }),
  );
  const { result } = await folder.run(() => String((isFailing = true)));
  expect([result, refused]).toEqual(["pay failed: HTTP 503: busy", 1]);
});

test("a server of the older SSE protocol works too", async (context) => {
  const streams = new Map();
  const { url } = await serve(context, async (request, response) => {
    if (request.headers["x-team"] !== "blue") return response.writeHead(403).end();
    const id = new URL(request.url, "http://127.0.0.1").searchParams.get("sessionId");
    if (id) return streams.get(id).handlePostMessage(request, response);
    if (request.method !== "GET") return response.writeHead(405).end();
    const transport = new SSEServerTransport("/messages", response);
    streams.set(transport.sessionId, transport);
    await serverFor({ tools: [{ name: "old" }] }).connect(transport);
  });
  const folder = await locked(
    context,
    remote([callTool("old")], { type: "sse", url, headers: { "X-Team": "blue" } }),
  );
  expect((await folder.run()).result).toBe("old {}");
});

test("a wrong address says what answered, and keeps its key to itself", async (context) => {
  const { url } = await serve(context, (request, response) =>
    response.writeHead(404).end(`no ${request.url}`),
  );
  const folder = project(context, remote([], { url: `${url}?key=\${MINE}` }));
  const { code, stderr } = await folder.spexc(["lock", "."], { env: { MINE: "a b+c" } });
  expect([code, stderr]).toEqual([1, expect.stringContaining("HTTP 404: no /mcp?key=${MINE}")]);
});
