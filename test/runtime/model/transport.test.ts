import { createServer as createProxy, request as forward } from "node:http";
import { createServer } from "node:https";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { listen, tunnel } from "../../support/listen.js";
import { delta, modelOn, rawServer, says, sse, SSE_HEADERS } from "../../support/models.js";
import { execute, needs } from "../../support/processes.js";
import { project, workflow } from "../../support/project.js";

/** On loopback, but not one of the names that go around a proxy. */
const REMOTE = "127.0.0.2";

/** A bundle, and a model server for it with a certificate of its own. */
async function setUp(context, scheme, host) {
  needs(context, "openssl");
  if (host === REMOTE) needs(context, "a second loopback address", process.platform === "linux");
  const folder = project(context, { "workflow.yaml": workflow([{ task: { instruction: "Hello" } }]) });
  const flags = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem -subj /CN=test -addext subjectAltName=IP:${host}`;
  await execute("openssl", flags.split(" "), { cwd: folder.dir });
  const secure = (serve) =>
    createServer({ key: folder.read("key.pem"), cert: folder.read("cert.pem") }, serve);
  const server = await rawServer(context, [says("Safe")], {
    scheme,
    host,
    ...(scheme === "https" && { create: secure }),
  });
  const bundle = await folder.build();
  const run = (env) =>
    folder.node([bundle], {
      env: { OPENAI_BASE_URL: server.url, OPENAI_API_KEY: "k", LLM_RETRIES: "0", ...env },
    });
  return { ...server, run, folder, secure, trust: { NODE_EXTRA_CA_CERTS: folder.path("cert.pem") } };
}

/** It passes everything on to the one server, whatever is asked of it. */
async function startProxy(context, target, create = (serve) => createProxy(serve), at = "127.0.0.1") {
  const { hostname: host, port } = new URL(target);
  const seen = [];
  const note = ({ method, url, headers }) => seen.push([method, url, headers["proxy-authorization"]]);
  const proxy = create((request, response) => {
    note(request);
    const { method, headers } = request;
    request.pipe(
      forward({ host, port, method, headers }, (reply) =>
        reply.pipe(response.writeHead(200, reply.headers)),
      ).on("error", () => response.destroy()),
    );
  }).on("connect", (request, socket) => {
    note(request);
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    // Node 24 drops a tunnel whose far end answers in the tick that opened it, as only loopback can.
    socket.on("error", () => {});
    setTimeout(() => tunnel(socket, port, host), 100);
  });
  return { seen, address: await listen(context, proxy, at) };
}

test("TLS needs a trusted certificate, and takes the user's own authority", async (context) => {
  const { run, requests, trust } = await setUp(context, "https", "127.0.0.1");
  expect(await run()).toMatchObject({ code: 1, stderr: expect.stringContaining("set NODE_EXTRA_CA_CERTS") });
  expect(requests).toEqual([]);
  expect(await run(trust)).toMatchObject({ code: 0, stdout: "Safe\n" });
});

test("HTTPS_PROXY tunnels, with its password, unless NO_PROXY names the host", async (context) => {
  const { run, url, trust } = await setUp(context, "https", REMOTE);
  const { seen, address } = await startProxy(context, url);
  const env = { ...trust, HTTPS_PROXY: `http://user:pass@${address}` };
  expect((await run({ ...env, NO_PROXY: REMOTE })).stdout).toBe("Safe\n");
  expect(seen).toEqual([]);
  // A user has retries, which cover a tunnel that is dropped all the same.
  const { stdout, stderr } = await run({ ...env, LLM_RETRIES: undefined });
  expect(stdout, stderr).toBe("Safe\n");
  expect(new Set(seen.map(String))).toEqual(
    new Set([`CONNECT,${new URL(url).host},Basic ${btoa("user:pass")}`]),
  );
});

test.for([
  [REMOTE, 1],
  ["127.0.0.1", 0],
])("with http_proxy set, %s is reached through it %d times", async ([host, times], context) => {
  const { run, url } = await setUp(context, "http", host);
  const { seen, address } = await startProxy(context, url);
  expect((await run({ http_proxy: `http://${address}` })).stdout).toBe("Safe\n");
  expect(seen).toHaveLength(times);
});

test("a proxy in `.env` may have no scheme, and a password that is not encoded", async (context) => {
  const { run, url, trust, folder } = await setUp(context, "https", REMOTE);
  const { seen, address } = await startProxy(context, url);
  folder.write(".env", `ALL_PROXY='CORP\\ada:p@ss/#%@${address}/'\n`);
  const { stdout, stderr } = await run({ ...trust, LLM_RETRIES: undefined });
  expect(stdout, stderr).toBe("Safe\n");
  expect(seen[0]).toEqual(["CONNECT", new URL(url).host, `Basic ${btoa("CORP\\ada:p@ss/#%")}`]);
});

test("a proxy may itself speak TLS", async (context) => {
  const { run, url, trust, secure } = await setUp(context, "https", REMOTE);
  const { seen, address } = await startProxy(context, url, secure, REMOTE);
  const { stdout, stderr } = await run({
    ...trust,
    https_proxy: `https://${address}`,
    LLM_RETRIES: undefined,
  });
  expect([stdout, seen[0][0]], stderr).toEqual(["Safe\n", "CONNECT"]);
});

test("a proxy that cannot be used is named, without its password, and nothing goes around it", async (context) => {
  const { run, trust, requests } = await setUp(context, "https", REMOTE);
  const refusing = createProxy().on("connect", (_, socket) => socket.end("HTTP/1.1 407 No\r\n\r\n"));
  const address = await listen(context, refusing);
  const errorWith = async (env) => (await run({ ...trust, ...env })).stderr;
  const errors = [
    await errorWith({ HTTPS_PROXY: `ada:hunter2@${address}`, LLM_RETRIES: "50" }),
    await errorWith({ all_proxy: `socks5h://ada:hunter2@${address}`, LLM_RETRIES: "50" }),
  ];
  expect(errors).toEqual([
    expect.stringContaining(`the proxy ${address} (HTTPS_PROXY) answered 407`),
    expect.stringContaining("all_proxy names a socks5h proxy"),
  ]);
  expect([errors.join("").includes("hunter2"), requests]).toEqual([false, []]);
});

test("DEBUG does not make the proxy's library print the key", async (context) => {
  const { run, url } = await setUp(context, "http", REMOTE);
  const { address } = await startProxy(context, url);
  const { stdout, stderr } = await run({
    http_proxy: `http://${address}`,
    DEBUG: "*",
    OPENAI_API_KEY: "sk-0123456789",
  });
  expect(stdout).toBe("Safe\n");
  expect(stderr).not.toMatch(/sk-0123|proxy-agent/);
});

test("a compressed stream is read, and so is a character that is split between packets", async (context) => {
  const bytes = Buffer.from(sse([delta({ content: "潮 🌊" }, "stop")]).replaceAll("\n", "\r\n"));
  const middle = bytes.indexOf("🌊") + 2;
  const { ask, requests } = await modelOn(context, [
    (response) =>
      response.writeHead(200, { ...SSE_HEADERS, "content-encoding": "gzip" }).end(gzipSync(bytes)),
    (response) =>
      response
        .writeHead(200, SSE_HEADERS)
        .write(bytes.subarray(0, middle), () => setTimeout(() => response.end(bytes.subarray(middle)), 20)),
  ]);
  expect([(await ask()).message.text, (await ask()).message.text]).toEqual(["潮 🌊", "潮 🌊"]);
  expect(requests).toHaveLength(2);
});

test.for(["data:", "event: ping", "event: ping\ndata: ping", "data: keep-alive", ": ping"])(
  "the keep-alive %j does not break a stream",
  async (keepAlive, context) => {
    const events = [delta({ content: "Hel" }), delta({ content: "lo" }, "stop")];
    const body = events.map((event) => `${keepAlive}\n\n${sse([event])}`).join("");
    const { ask } = await modelOn(context, [(response) => response.writeHead(200, SSE_HEADERS).end(body)], {
      LLM_RETRIES: "0",
    });
    expect((await ask()).message.text).toBe("Hello");
  },
);

test("arguments that are streamed as an object keep the digits of a long integer", async (context) => {
  const call = { index: 0, id: "1", function: { name: "remove", arguments: { id: "LONG" } } };
  const events = sse([delta({ tool_calls: [call] }, "tool_calls")]).replace('"LONG"', "1834567890123456789");
  const { ask } = await modelOn(context, [(response) => response.writeHead(200, SSE_HEADERS).end(events)]);
  expect((await ask()).message.calls[0].arguments).toContain("1834567890123456789");
});

test("calls in a row share one connection", async (context) => {
  const { ask, server } = await modelOn(context, [says("hi")]);
  let connections = 0;
  server.on("connection", () => (connections += 1));
  for (let count = 0; count < 5; count += 1) await ask();
  expect(connections).toBe(1);
});

test("the client takes nothing from the environment, prints nothing, and does not load Node's fetch", async (context) => {
  const { run, url, requests, folder } = await setUp(context, "http", "127.0.0.1");
  folder.write(
    "spy.cjs",
    'process.on("exit", () => console.log(process.moduleLoadList.filter((name) => /undici|readablestream|_http_client/.test(name)).join()));',
  );
  const { stdout, stderr } = await run({
    NODE_OPTIONS: "--require ./spy.cjs",
    OPENAI_BASE_URL: undefined,
    VLLM_API_BASE: url,
    OPENAI_API_KEY: "leak-1",
    OPENAI_ADMIN_KEY: "leak-2",
    OPENAI_ORG_ID: "leak-3",
    OPENAI_PROJECT_ID: "leak-4",
    OPENAI_CUSTOM_HEADERS: "x-own: leak-5",
    OPENAI_LOG: "debug",
  });
  expect(stdout, stderr).toBe("Safe\nNativeModule _http_client\n");
  expect(stderr).not.toContain("log_");
  const [{ headers }] = requests;
  expect(headers).toMatchObject({ "user-agent": "spexc", accept: "application/json" });
  expect(Object.keys(headers).filter((name) => name.startsWith("x-stainless"))).toEqual([]);
  expect(JSON.stringify(headers)).not.toMatch(/leak|authorization/);
});
