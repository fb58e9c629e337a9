/** The shipped jobs on real parts: git, bubblewrap, a server and HTTP. Only the model is a stand-in. */

import { mkdirSync, symlinkSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { Webhook } from "standardwebhooks";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { deployment } from "../runtime/hosts/server/support.js";
import { listen } from "../support/listen.js";
import { readPage } from "../support/manual.js";
import { lastText } from "../support/model-server.js";
import { execute, needs, ROOT, SPEXC } from "../support/processes.js";
import { project, workflow } from "../support/project.js";

const shipped = (path) => join(ROOT, "workflows", path);
const MEAN = "export const mean = (all) => all.reduce((a, b) => a + b) / all.length;\n";
const BROKEN = MEAN.replace("all.length", "(all.length - 1)");

/** A repository whose last commit, after `main`, writes these files. */
async function pullRequest(context, base, changes) {
  needs(context, "git");
  needs(context, "bwrap");
  const repo = project(context, { ".gitignore": "node_modules\n", ...base });
  const shell = (script, env = {}) =>
    execute("bash", ["-eo", "pipefail", "-c", script], { cwd: repo.dir, env });
  const commit = "git add -A && git -c user.name=Test -c user.email=test@example.com commit -qm Change";
  await shell(`git init -qb main && ${commit} && git checkout -qb change`);
  for (const [path, text] of Object.entries(changes)) repo.write(path, text);
  expect((await shell(commit)).code).toBe(0);
  return { ...repo, shell };
}

test("the action checks, reports the cost, and annotates a real pull request", async (context) => {
  const ask = { task: { instruction: "Hello" } };
  const odd = "a, b: 100% é.js";
  const repo = await pullRequest(
    context,
    { "mean.js": MEAN, "flows/a.yaml": workflow([ask]) },
    { "mean.js": BROKEN, [odd]: "1\n", "flows/a.yaml": workflow([ask, ask]) },
  );
  mkdirSync(repo.path("node_modules/.bin"), { recursive: true });
  symlinkSync(SPEXC, repo.path("node_modules/.bin/spexc"));
  const model = await repo.serve((body) => {
    const seen = JSON.stringify(body.messages);
    if (seen.includes("b/flows/")) return '{"value": []}';
    if (seen.includes("b/mean.js") && body.messages.at(-1).role === "user")
      return { call: { name: "view_file", arguments: { file_path: "repo/mean.js" } } };
    const comment = lastText(body).includes("length - 1") ? "One too few" : "Why?\n::error::planted";
    return JSON.stringify({ value: [{ line: 1, severity: "fault", comment }] });
  });
  const runner = project(context);
  const env = {
    ...model.env,
    PROGRAMS: "flows",
    BASE: "main",
    MODEL: "gpt-5.4-mini",
    BUDGET: "1",
    GITHUB_ACTION_PATH: shipped("review"),
    GITHUB_STEP_SUMMARY: runner.path("summary.md"),
    RUNNER_TEMP: runner.dir,
  };
  const [checks, review] = parse(readPage("workflows/review/action.yml")).runs.steps;

  expect((await repo.shell(checks.run, env)).code).toBe(1);
  await repo.spexc(["build", "flows"]);
  const checked = await repo.shell(checks.run, env);
  expect(checked.code, checked.stderr).toBe(0);
  expect(runner.read("summary.md")).toContain("a.yaml");

  const { stdout, stderr } = await repo.shell(review.run, env);
  expect(stdout.trim().split("\n"), stderr).toEqual([
    "::warning file=a%2C b%3A 100%25 é.js,line=1::Why?%0A::error::planted",
    "::warning file=mean.js,line=1::One too few",
  ]);
});

test("fix.yaml edits a real repository until its tests pass", async (context) => {
  const tests = { "mean.test.sh": "! grep -F 'length - 1' mean.js\n" };
  const repo = await pullRequest(context, { "mean.js": MEAN, ...tests }, { "mean.js": BROKEN });
  const edit = { file_path: "repo/mean.js", start_line: 1, end_line: 1, new_content: MEAN.trim() };
  const turns = ["I looked.", { call: { name: "edit", arguments: edit } }, "Fixed."];
  const { env } = await repo.serve((_, index) => turns[index]);
  const flags = ["--mount", ".:repo:rw", "--param", "command=sh mean.test.sh"];
  const { code, stdout, stderr } = await repo.spexc(["run", shipped("review/fix.yaml"), ...flags], { env });
  expect(code, stderr).toBe(0);
  expect(stdout).toContain(`+${MEAN.trim()}`);
  expect(repo.read("mean.js")).toBe(MEAN);
});

test("an order starts from a webhook, and is shipped after a deploy by the program that it began on", async (context) => {
  const calls = [];
  const shop = await listen(
    context,
    createServer((request, response) => {
      void json(request).then((body) => {
        calls.push({ path: request.url, token: request.headers.authorization, body });
        response.setHeader("content-type", "application/json").end('{"total": 240}');
      });
    }),
  );
  const secret = `whsec_${btoa("a secret for the order webhook")}`;
  const env = {
    SHOP_URL: `http://${shop}/v1`,
    SHOP_TOKEN: "shop-token",
    ORDER_HOOK_SECRET: secret,
  };
  const source = readPage("workflows/orders/orders.yaml");
  const site = await deployment(context, { "orders.yaml": source }, env);
  const start = () => site.start(["--allow-host", shop]);

  const first = await start();
  const [body, now] = [JSON.stringify({ id: "100", sku: "tent", count: 2 }), new Date()];
  const delivered = await first.post("/v1/workflows/orders/webhook", body, {
    "webhook-id": "1",
    "webhook-timestamp": String(Math.floor(now / 1000)),
    "webhook-signature": new Webhook(secret).sign("1", now, body),
  });
  expect((await first.get(`/v1/runs/${delivered.body.id}?wait=60`)).body).toMatchObject({ status: "paused" });
  await first.stop("SIGTERM");

  site.write("orders.yaml", source.replace("url: shipments", "url: parcels"));
  const second = await start();
  const run = `/v1/runs/${calls[0].body.run}`;
  await second.post(`${run}/events/paid`, { amount: 240 });
  await expect.poll(async () => (await second.get(run)).body.result).toEqual({ status: "shipped" });
  expect(calls).toMatchObject([
    { path: "/v1/reservations", token: "Bearer shop-token", body: { order: "100", count: 2 } },
    { path: "/v1/shipments", body: { order: "100", slip: expect.stringContaining("2 of") } },
  ]);
});

test("the support assistant passes its tests with 200 more articles", async (context) => {
  const folder = project(context, shipped("support"));
  const gear = ["tent", "stove", "lamp", "boot", "rope"];
  for (let index = 0; index < 200; index += 1)
    folder.write(
      `articles/model-${index}.md`,
      `# Model ${index}\n\nThis ${gear[index % gear.length]} weighs ${300 + index} grams, and comes in green.\n`,
    );
  const { code, stderr } = await folder.spexc(["test", "--strict"]);
  expect(code, stderr).toBe(0);
});
