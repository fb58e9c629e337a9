import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Bucket } from "../../../runtime/storage/s3/bucket.js";
import { proxyFor } from "../../../runtime/model/proxy.js";
import { handling, listen } from "../../support/listen.js";
import { needs } from "../../support/processes.js";
import { project, workflow } from "../../support/project.js";
import { tool } from "../../support/runs.js";
import { answerTo } from "../tools/custom/raw-server.mjs";

beforeEach(() => {
  for (const name of Object.keys(process.env)) if (/_proxy$/i.test(name)) vi.stubEnv(name, undefined);
});
afterEach(() => void vi.unstubAllEnvs());

const chosen = (env, url = "https://api.example.org") => proxyFor(new URL(url), env)?.url.href;

test.for([
  [{ HTTPS_PROXY: "proxy:3128" }, "http://proxy:3128/"],
  [{ https_proxy: ' "HTTP://proxy:3128/" ' }, "http://proxy:3128/"],
  [{ HTTPS_PROXY: "https://[::1]:8443" }, "https://[::1]:8443/"],
  [{ HTTPS_PROXY: "http://a%40b:c%3Ad@proxy" }, "http://a%40b:c%3Ad@proxy/"],
  [{ HTTPS_PROXY: "a@b.org:50%:?@proxy:1" }, "http://a%40b.org:50%25%3A%3F@proxy:1/"],
  [{ HTTPS_PROXY: "upper", https_proxy: "lower" }, "http://lower/"],
  [{ HTTPS_PROXY: " ", ALL_PROXY: "all" }, "http://all/"],
  [{ HTTPS_PROXY: "own", all_proxy: "socks5://all" }, "http://own/"],
  [{ HTTP_PROXY: "plain" }, undefined],
  [{ ALL_PROXY: "socks5://all", NO_PROXY: "example.org" }, undefined],
])("%j gives %s", ([env, proxy]) => expect(chosen(env)).toBe(proxy));

test.for(["http://", "proxy:port", "http://proxy/proxy.pac", "http//proxy:1", "socks4://proxy"])(
  "%s is refused by name",
  (value) => expect(() => chosen({ HTTPS_PROXY: value })).toThrow(/^HTTPS_PROXY /),
);

test.for([
  ["*", "a.example.org"],
  ["example.org", "a.example.org", "badexample.org"],
  [".example.org", "example.org", "example.org.uk"],
  ["other, *.Example.ORG;more", "a.b.example.org.", "exampleXorg"],
  ["example.org:8443", "example.org:8443", "example.org"],
  ["https://example.org:443/", "example.org", "example.org:8443"],
  ["10.0.0.0/8", "10.2.3.4", "11.2.3.4"],
  ["10.2.3.4:8443", "10.2.3.4:8443", "110.2.3.4:8443"],
  ["192.168.*", "192.168.0.7", "10.192.168.7"],
  ["fd00::/8", "[fd12::1]", "[fe80::1]"],
  ["fd00::1", "[fd00:0::1]", "[fd00::]"],
  ["[fd00::1]:8443", "[fd00::1]:8443", "[fd00::1]"],
  ["<local>", "wiki", "wiki.org"],
  ["(,[,.,::1,10.0.0.0/99", "localhost", "example.org"],
])("NO_PROXY=%s exempts %s, and not %s", ([NO_PROXY, ...hosts]) => {
  const proxies = hosts.map((host) => chosen({ HTTPS_PROXY: "proxy", NO_PROXY }, `https://${host}`));
  expect(proxies).toEqual([undefined, "http://proxy/"].slice(0, hosts.length));
});

/** A proxy that answers for the server itself. The server, on a second loopback address, must never be reached. */
async function behindProxy(context, answer) {
  needs(context, "a second loopback address", process.platform === "linux");
  const server = createServer((_, response) => response.writeHead(400).end("went around the proxy"));
  const origin = `http://${await listen(context, server, "127.0.0.2")}`;
  const paths = [];
  const serve = async (request, response) => {
    paths.push(request.url.replace(origin, "SERVER").replace(/\?.*/, ""));
    if (request.headers["transfer-encoding"]) return response.writeHead(411).end();
    const body = answer(await text(request), request);
    response.writeHead(body === undefined ? 202 : 200, { "content-type": "application/json" }).end(body);
  };
  return { origin, paths, proxy: await listen(context, createServer(handling(serve))) };
}

test("MCP servers, services and traces are reached through a proxy in `.env`", async (context) => {
  const { origin, paths, proxy } = await behindProxy(context, (body, { url }) =>
    url.endsWith("/mcp")
      ? answerTo(body || "{}", { tools: '[{"name": "ping"}]' })
      : '{"id": "1", "channel_id": "2"}',
  );
  const steps = [tool("discord_send_message", { channel_id: "2", text: "Hi" }), tool("ping", {})];
  const folder = project(context, {
    "workflow.yaml": workflow(steps, { mcp_servers: { remote: { url: `${origin}/mcp` } } }),
    ".env": `http_proxy=${proxy}\nDISCORD_API_URL=${origin}\nDISCORD_BOT_TOKEN=token\nOTEL_EXPORTER_OTLP_ENDPOINT=${origin}\n`,
  });
  expect(await folder.spexc(["lock", "."])).toMatchObject({ code: 0 });
  expect((await folder.run()).result).toBe("got {}");
  expect(new Set(paths)).toEqual(new Set(["SERVER/mcp", "SERVER/channels/2/messages", "SERVER/v1/traces"]));
});

test("so is a model, whose request states its length", async (context) => {
  const { origin, paths, proxy } = await behindProxy(context, () =>
    JSON.stringify({
      choices: [{ message: { role: "assistant", content: "Hello" }, finish_reason: "stop" }],
    }),
  );
  const folder = project(context, { "workflow.yaml": workflow([{ task: { instruction: "Hi" } }]) });
  const env = { OPENAI_BASE_URL: origin, OPENAI_API_KEY: "key", HTTP_PROXY: proxy };
  const { stdout, stderr } = await folder.node([await folder.build()], { env });
  expect(stdout, stderr).toBe("Hello\n");
  expect(paths).toEqual(["SERVER/chat/completions"]);
});

test("so is an S3 store", async (context) => {
  const { origin, paths, proxy } = await behindProxy(
    context,
    (body, { headers }) => `${headers.authorization.slice(0, 4)}${body}`,
  );
  const env = {
    AWS_ACCESS_KEY_ID: "id",
    AWS_SECRET_ACCESS_KEY: "key",
    AWS_ENDPOINT_URL: origin,
    HTTP_PROXY: proxy,
  };
  expect(String((await new Bucket("s3://bucket/runs", env).read("GET", "a")).body)).toBe("AWS4");
  expect(paths).toEqual(["SERVER/bucket/runs/a"]);
});
