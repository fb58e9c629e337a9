import { randomUUID } from "node:crypto";
import { readdirSync, statSync } from "node:fs";
import { createServer } from "node:http";
import { getRequestListener } from "@hono/node-server";
import { InvalidGrantError } from "@modelcontextprotocol/sdk/server/auth/errors.js";
import { createOAuthMetadata, mcpAuthRouter } from "@modelcontextprotocol/sdk/server/auth/router.js";
import { createMcpExpressApp } from "@modelcontextprotocol/sdk/server/express.js";
import { createMcpHandler, fromJsonSchema, McpServer } from "@modelcontextprotocol/server";
import { expect, test } from "vitest";
import { listen } from "../../../support/listen.js";
import { ROOT } from "../../../support/processes.js";
import { project, workflow } from "../../../support/project.js";
import { until } from "../../../support/waiting.js";
import { callTool, locked, problemsIn } from "./support.js";

const REGION = { type: "object", properties: { region: { type: "string", "x-mcp-header": "Region" } } };
const remote = (steps, server) => ({ "workflow.yaml": workflow(steps, { mcp_servers: { remote: server } }) });

/** The SDK's server, for the current protocol alone. Its tool repeats the caller's token. */
const current = () =>
  createMcpHandler(
    ({ requestInfo }) => {
      const server = new McpServer({ name: "hosted", version: "1" });
      server.registerTool("where", { inputSchema: fromJsonSchema(REGION) }, ({ region }) => ({
        content: [{ type: "text", text: `${region} ${requestInfo.headers.get("authorization")}` }],
      }));
      return server;
    },
    { legacy: "reject" },
  );

/** That server behind the SDK's authorization server. A refresh token is valid once. */
async function protectedServer(context) {
  const http = createServer();
  const origin = `http://${await listen(context, http)}`;
  const state = { access: new Set(), refresh: new Set(), renewals: 0, refuses: false, clients: new Map() };
  const issue = () => {
    const tokens = { access_token: randomUUID(), refresh_token: randomUUID(), token_type: "Bearer" };
    state.access.add(tokens.access_token);
    state.refresh.add(tokens.refresh_token);
    return tokens;
  };
  let challenge;
  const provider = {
    clientsStore: {
      getClient: (id) => state.clients.get(id),
      registerClient: (client) => (state.clients.set(client.client_id, client), client),
    },
    async authorize(_client, { redirectUri, codeChallenge, state: sent }, response) {
      challenge = codeChallenge;
      response.redirect(`${redirectUri}?${state.refuses ? "error=access_denied" : "code=1"}&state=${sent}`);
    },
    challengeForAuthorizationCode: async () => challenge,
    exchangeAuthorizationCode: async () => issue(),
    async exchangeRefreshToken(_client, token) {
      if (!state.refresh.delete(token)) throw new InvalidGrantError("used already");
      state.renewals += 1;
      return issue();
    },
  };
  const app = createMcpExpressApp();
  // The SDK's router has no grant for services.
  app.get("/.well-known/oauth-authorization-server", (_request, response) =>
    response.json({
      ...createOAuthMetadata({ provider, issuerUrl: new URL(origin) }),
      token_endpoint_auth_methods_supported: ["client_secret_basic", "none"],
    }),
  );
  app.post("/token", (request, response, next) =>
    request.headers.authorization === `Basic ${btoa("job:the-long-secret")}`
      ? response.json(issue())
      : next(),
  );
  app.use(
    mcpAuthRouter({
      provider,
      issuerUrl: new URL(origin),
      resourceServerUrl: new URL(`${origin}/mcp`),
    }),
  );
  const mcp = getRequestListener(current().fetch, { overrideGlobalObjects: false });
  http.on("request", (request, response) => {
    if (request.url !== "/mcp") return void app(request, response);
    if (state.access.has(request.headers.authorization?.slice("Bearer ".length)))
      return void mcp(request, response);
    const metadata = `${origin}/.well-known/oauth-protected-resource/mcp`;
    response.writeHead(401, { "www-authenticate": `Bearer resource_metadata="${metadata}"` }).end();
  });
  return Object.assign(state, { origin, url: `${origin}/mcp` });
}

/** Plays the person's browser. */
async function logIn(folder, env) {
  const started = folder.spexc(["login", "workflow.yaml"], { env });
  const address = await until(() => /^http\S+$/m.exec(started.output.stderr)?.[0]);
  const forged = await fetch(`${new URL(address).searchParams.get("redirect_uri")}?code=2&state=guess`);
  expect([forged.status, (await fetch(address)).status]).toEqual([400, 200]);
  return await started;
}

test("a server of the current protocol works over stdio", async (context) => {
  const sdk = `${ROOT}/node_modules/@modelcontextprotocol/server/dist`;
  const folder = await locked(context, {
    ...remote([callTool("hello")], { command: "node", args: ["server.mjs"] }),
    "server.mjs": `
      import { McpServer } from "${sdk}/index.mjs";
      import { serveStdio } from "${sdk}/stdio.mjs";
      serveStdio(() => {
        const server = new McpServer({ name: "local", version: "1" });
        server.registerTool("hello", {}, () => ({ content: [{ type: "text", text: "Hello" }] }));
        return server;
      }, { legacy: "reject" });`,
  });
  expect((await folder.run()).result).toBe("Hello");
});

test("a person signs in once, and runs renew the token, take turns at that, and never show it", async (context) => {
  const server = await protectedServer(context);
  const calls = ["north", "south"].map((region) => callTool("where", { region }, { save_as: region }));
  const folder = project(context, remote([{ parallel: calls }, { return: "south" }], { url: server.url }));
  const env = { XDG_CONFIG_HOME: folder.path("config") };
  const lock = () => folder.spexc(["lock", "workflow.yaml"], { env });
  expect(await lock()).toMatchObject({ code: 1, stderr: expect.stringContaining("run `spexc login`") });

  server.refuses = true;
  expect(await logIn(folder, env)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("access_denied"),
  });
  server.refuses = false;
  expect(await logIn(folder, env)).toMatchObject({ code: 0, stderr: expect.stringContaining("signed in") });
  const [stored] = readdirSync(folder.path("config/spexc/logins"));
  expect(statSync(folder.path(`config/spexc/logins/${stored}/token.json`)).mode & 0o777).toBe(0o600);
  expect((await lock()).code).toBe(0);

  server.access.clear();
  const bundle = await folder.build();
  const run = (name) => folder.node([bundle, "--run-dir", name], { env });
  const outputs = (await Promise.all(["a", "b", "c"].map(run))).map(({ stdout }) => stdout);
  expect(outputs).toEqual(Array(3).fill("south Bearer ${MCP_ACCESS_TOKEN}\n"));
  expect(server.renewals).toBe(1);
  expect(folder.read("a/journal.jsonl")).not.toContain([...server.access][0]);

  server.access.clear();
  server.refresh.clear();
  expect(await run("d")).toMatchObject({ code: 1, stderr: expect.stringContaining("sign-in has expired") });
  folder.write(`config/spexc/logins/${stored}/token.json`, '{"tokens": {"acc');
  expect((await run("damaged")).stderr).toContain("token.json is damaged. Run `spexc login`");
  await folder.spexc(["login", "workflow.yaml", "--forget"], { env });
  expect(readdirSync(folder.path("config/spexc/logins"))).toEqual([]);
});

test("a sign-in that is revoked under a model's call stops the run", async (context) => {
  const server = await protectedServer(context);
  const step = { task: { instruction: "Where?" } };
  const folder = project(context, {
    "workflow.yaml": workflow([step], {
      config: { enabled_tools: ["where"] },
      mcp_servers: { remote: { url: server.url } },
    }),
  });
  const env = { XDG_CONFIG_HOME: folder.path("config") };
  await logIn(folder, env);
  await folder.spexc(["lock", "workflow.yaml"], { env });
  const revoke = () => (server.access.clear(), server.refresh.clear(), { call: { name: "where" } });
  const { code, message, requests } = await folder.run(revoke, { env });
  expect([code, requests.length]).toEqual([1, 1]);
  expect(message).toContain("sign-in has expired");
});

test("a service signs in by itself, once more for all the calls that are refused in mid-run, and only with the issuer that it names", async (context) => {
  const server = await protectedServer(context);
  const oauth = {
    grant: "client_credentials",
    client_id: "job",
    client_secret: "${PASS}",
    issuer: "${ISSUER}",
  };
  const calls = ["west", "east"].map((region) => callTool("where", { region }, { save_as: region }));
  const steps = [{ task: { instruction: "Wait" } }, { parallel: calls }, { return: "east" }];
  const env = { PASS: "the-long-secret", ISSUER: server.origin };
  const folder = await locked(context, remote(steps, { url: server.url, oauth }), env);
  const { result } = await folder.run(() => (server.access.clear(), "ok"), { env });
  expect(result).toBe("east Bearer ${MCP_ACCESS_TOKEN}");
  expect(server.access.size).toBe(1);

  server.access.clear();
  const elsewhere = { ...env, ISSUER: "https://login.example" };
  expect((await folder.spexc(["lock", "workflow.yaml"], { env: elsewhere })).code).toBe(1);
  expect(server.access.size).toBe(0);
});

test("a secret needs an issuer, and may not be written out", (context) => {
  const oauth = { client_id: "job", client_secret: "hunter2" };
  const folder = project(
    context,
    remote([{ task: { instruction: "Hi" } }], { url: "https://a.example", oauth }),
  );
  expect(problemsIn(folder)).toEqual(["key-missing client_id: job", "secret-in-source hunter2"]);
});
