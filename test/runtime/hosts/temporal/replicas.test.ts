import { createHmac } from "node:crypto";
import { readdirSync } from "node:fs";
import OpenAI from "openai";
import { expect, test } from "vitest";
import { workflow } from "../../../support/project.js";
import { echo, never } from "../../../support/runs.js";
import { inTwo } from "../../../support/slow-replies.js";
import { eventually, until } from "../../../support/waiting.js";
import { cloakroom, PARROT, REMINDING, repeatAll, socketTo } from "../server/bots.js";
import { slack } from "../server/services.js";
import { deployment, eventsIn, fromSlack, slackEvent } from "../server/support.js";
import { SDK_ENV } from "./servers.mjs";
import { shared, sharedTemporal } from "./support.js";

const SECRET = "the-secret-of-the-webhook";
const order = (verb) =>
  workflow(
    [
      { task: { instruction: `${verb} {{item}}`, save_as: "draft" } },
      { input: { prompt: "Send?", save_as: "reply" } },
      { wait: { event: "paid", output: "number", save_as: "amount" } },
      { wait: "3s" },
      { task: { instruction: `${verb} again`, save_as: "last" } },
      { return: "{{reply}} {{amount}} {{last}}" },
    ],
    { name: "order", inputs: { item: "string" } },
  );
const FILES = {
  "order.yaml": order("Draft"),
  "hook.yaml": workflow([{ task: { instruction: "Note {{body}}" } }], {
    name: "hook",
    inputs: { body: "string" },
    triggers: [{ webhook: { input: "body", signature: "github", secret: "${HOOK_SECRET}" } }],
  }),
  "spread.yaml": workflow(
    [
      {
        for_each: {
          variable: "n",
          in: "range(2)",
          concurrency: 2,
          collect: "all",
          steps: [{ call: { module: "part.yaml", parameters: { n: "{{n}}" }, isolated: true } }],
        },
      },
      { return: "all" },
    ],
    { name: "spread" },
  ),
  "part.yaml": workflow([{ task: { instruction: "Part {{n}}" } }], { inputs: { n: "integer" } }),
  "advise.yaml": workflow([{ task: { instruction: "{{message}}" } }], {
    name: "advise",
    inputs: { message: "string" },
  }),
  ...cloakroom(REMINDING),
  ...PARROT,
};
const ticking = workflow([{ return: 1 }], { name: "tick", triggers: [{ schedule: "*/3 * * * * *" }] });

const temporalFor = sharedTemporal();
/** Two replicas and a worker, which take over the folder of a single server that has a paused run on an earlier program. */
const clusterFor = shared(async (context) => {
  const { address, ...temporal } = await temporalFor(context);
  const service = await slack(context);
  const app = await deployment(
    context,
    { ...FILES, "order.yaml": order("Sketch") },
    { ...SDK_ENV, ...service.env, HOOK_SECRET: SECRET },
  );
  const single = await app.start();
  const adopted = (await single.post("/v1/workflows/order/runs?wait=60", { inputs: { item: "ink" } })).body
    .id;
  await single.stop();
  app.write("order.yaml", FILES["order.yaml"]);
  app.write("tick.yaml", ticking);

  const flags = ["--temporal", address, "--store", "."];
  // A replica needs no key.
  const replica = () => app.start(flags, { OPENAI_API_KEY: undefined, OPENAI_BASE_URL: undefined });
  const worker = app.spexc(["worker", ".", ...flags, "--metrics", "127.0.0.1:0"], { env: app.env });
  const [a, b] = await Promise.all([replica(), replica()]);
  await until(() => /^(Serving|error)/m.test(worker.output.stderr));
  return { app, a, b, worker, service, adopted, temporal };
});

const statusOf = async (server, id) => (await server.get(`/v1/runs/${id}`)).body;

test("a run of a single server goes on under replicas, on its own program, and takes Temporal's signals", async (context) => {
  const { app, a, b, adopted, temporal } = await clusterFor(context);
  expect((await a.get("/v1/runs?workflow=order")).body).toMatchObject([{ id: adopted, status: "paused" }]);
  const upgrade = await app.spexc(["runs", "upgrade", "--store", "."]);
  expect(upgrade.stdout).toContain(`run ${adopted} of order: stays: the new program changes or drops`);
  await b.post(`/v1/runs/${adopted}/answer?wait=60`, { text: "yes" });
  const id = `${app.read(".spexc/server/name")}/run/${adopted}`;
  await temporal.cli(
    "workflow",
    "signal",
    "-w",
    id,
    "--name",
    "event",
    "--input",
    '{"name": "paid", "payload": 3}',
  );
  await eventually(async () => expect((await statusOf(a, adopted)).result).toMatch(/^yes 3 .*Sketch again/));
  expect(app.requests.filter((each) => JSON.stringify(each).includes("Sketch ink"))).toHaveLength(1);
  expect((await app.spexc(["serve", "tick.yaml", "--port", "0"])).stderr).toContain("add --temporal");
});

test("any replica answers any request about a run, and two at once act once", async (context) => {
  const { app, a, b, worker } = await clusterFor(context);
  const both = async (...request) => {
    const answers = await Promise.all([a, b].map((each) => each.post(...request)));
    return { ...answers[0].body, codes: answers.map(({ status }) => status).toSorted((x, y) => x - y) };
  };
  const start = [
    "/v1/workflows/order/runs?wait=60",
    { inputs: { item: "pens" } },
    { "Idempotency-Key": "k" },
  ];
  const { id, ...started } = await both(...start);
  expect(started).toMatchObject({ codes: [200, 201], status: "paused", questions: [{ prompt: "Send?" }] });
  expect((await b.post(start[0], { inputs: { item: "cups" } }, start[2])).status).toBe(409);
  const stream = b.get(`/v1/runs/${id}/events`);
  expect((await both(`/v1/runs/${id}/answer`, { text: "ok" })).codes).toEqual([200, 409]);
  expect((await both(`/v1/runs/${id}/events/paid`, "5", { "Idempotency-Key": "p" })).codes).toEqual([
    200, 200,
  ]);
  const events = eventsIn((await stream).text);
  expect(events.at(-1)).toMatchObject({
    eventId: "last",
    status: "done",
    result: expect.stringMatching(/^ok 5 /),
  });
  expect(events.map(({ event }) => event)).toEqual(
    expect.arrayContaining(["start", "text", "question", "spend"]),
  );
  expect(app.requests.filter((each) => JSON.stringify(each).includes("Draft pens"))).toHaveLength(1);
  expect((await a.get("/v1/runs?status=done&workflow=order&limit=1")).body).toMatchObject([{ id }]);
  expect((await a.get("/metrics")).text).toMatch(/^spexc_runs{program="order",status="done"} [12]$/m);
  // A run that is a second from its time when it comes to sleep does not pause, and so has no timer.
  const hasPaused = app.read(`.spexc/server/runs/${id}/journal.jsonl`).includes("the run waits until");
  const metrics = await (await fetch(/Metrics are at (\S+)/.exec(worker.output.stderr)[1])).text();
  expect(
    Number(/^spexc_timer_lag_seconds_count{program="order"} (\d+)$/m.exec(metrics)?.[1] ?? 0),
  ).toBeGreaterThanOrEqual(Number(hasPaused));

  expect((await a.send("DELETE", `/v1/runs/${id}`)).status).toBe(204);
  expect((await b.get("/v1/runs")).text).not.toContain(id);
  app.model.answer = never;
  const asked = app.requests.length;
  expect((await b.post("/v1/workflows/order/runs", start[1], start[2])).status).toBe(201);
  await until(() => app.requests.length > asked);
  await a.post(`/v1/runs/${id}/cancel`);
  await eventually(async () => expect((await statusOf(b, id)).status).toBe("cancelled"));
  app.model.answer = echo;
  expect((await b.post(`/v1/runs/${id}/resume?wait=60`)).body.status).toBe("paused");
});

test("an isolated call of a served run is a child workflow", async (context) => {
  const { a, temporal } = await clusterFor(context);
  const { body } = await a.post("/v1/workflows/spread/runs?wait=100");
  expect(body).toMatchObject({ status: "done", result: ["<Part 0>", "<Part 1>"], usage: { calls: 2 } });
  await eventually(async () => expect(await temporal.count("WorkflowType = 'spexcChild'")).toBe(2));
});

test("a delivery, a message and a scheduled time each start one run, and its result is posted once", async (context) => {
  const { app, a, b, service } = await clusterFor(context);
  const body = '{"n": 1}';
  const signed = {
    "x-hub-signature-256": `sha256=${createHmac("sha256", SECRET).update(body).digest("hex")}`,
    "x-github-delivery": "1",
  };
  for (const request of [
    ["/v1/workflows/hook/webhook", body, signed],
    ["/v1/slack/webhook/hook", ...fromSlack(slackEvent({ ts: "1", text: "<@UBOT> milk" }))],
    ["/v1/slack/webhook/cloakroom", ...fromSlack(slackEvent({ ts: "2", channel: "C2", text: "<@UBOT>" }))],
  ])
    await Promise.all([a, b].map((each) => each.post(...request)));
  await eventually(async () =>
    expect((await a.get("/v1/runs?workflow=hook")).body).toMatchObject([
      { status: "done" },
      { status: "done" },
    ]),
  );
  const posted = (channel) =>
    service.posts.filter((each) => each.channel === channel).map(({ text }) => text);
  await eventually(() => expect(posted("C2")).toEqual(["What shall I keep?", "Still there?"]));
  await eventually(() => expect(posted("C1")).toEqual([expect.stringContaining("milk")]));

  await eventually(async () =>
    expect((await b.get("/v1/runs?workflow=tick&status=done")).body.length).toBeGreaterThan(1),
  );
  const periods = (await b.get("/v1/runs?workflow=tick")).body.map(({ createdAt }) =>
    Math.floor(Date.parse(createdAt) / 3000),
  );
  expect(new Set(periods).size).toBe(periods.length);
  expect(app.requests.filter((each) => JSON.stringify(each).includes("Note"))).toHaveLength(2);
});

test("an OpenAI client's chat goes on at any replica", async (context) => {
  const { app, a, b } = await clusterFor(context);
  const ask = async ({ url }, model, messages) => {
    const { completions } = new OpenAI({ baseURL: `${url}/v1`, apiKey: "unused" }).chat;
    return await completions.stream({ model, messages }).finalContent();
  };
  const { answer } = app.model;
  context.onTestFinished(() => void (app.model.answer = answer));
  app.model.answer = repeatAll;
  const messages = [{ role: "user", content: "p" }];
  messages.push(
    { role: "assistant", content: await ask(a, "parrot", messages) },
    { role: "user", content: "q" },
  );
  expect(await ask(b, "parrot", messages)).toMatch(/^p \+ q\n/);
  app.model.answer = () => "Take the train.";
  expect(await ask(b, "advise", messages)).toBe("Take the train.");
});

test("replies stream from a worker through any replica", async (context) => {
  const { app, a, b } = await clusterFor(context);
  const { answer } = app.model;
  context.onTestFinished(() => void (app.model.answer = answer));
  const opening = '{"status": "running", "action": "none", "language": "same", "bot": "Well, ';
  for (const [model, reply] of [
    ["advise", inTwo("Well, ", "yes.")],
    ["parrot", inTwo(opening, 'yes."}')],
  ] as const) {
    app.model.answer = () => reply;
    const { completions } = new OpenAI({ baseURL: `${a.url}/v1`, apiKey: "unused" }).chat;
    const request = { model, conversation: "streamed", messages: [{ role: "user" as const, content: "hi" }] };
    const stream = completions.stream(request);
    expect(await stream.emitted("content")).toBe("Well,");
    const partial = async () => (await b.get("/v1/bots/parrot/history?sender=streamed")).body.partial;
    if (model === "parrot") expect(await partial()).toBe("Well,");
    reply.finish();
    expect([await stream.finalContent(), await partial()]).toEqual(["Well, yes.", undefined]);
  }
});

test("turns keep their order across replicas, timers reach a socket, and a killed replica loses nothing", async (context) => {
  const { app, a, b, temporal } = await clusterFor(context);
  const socket = await socketTo(context, `${b.url}/v1/ws/chat/cloakroom?sender=bo`);
  socket.send("/init");
  expect([await socket.next(), await socket.next()]).toEqual(["What shall I keep?", "Still there?"]);

  const hurried = await socketTo(context, `${a.url}/v1/ws/chat/parrot?sender=cy`);
  app.model.answer = repeatAll;
  for (const text of "xyz") hurried.send(text);
  for (const reply of ["x", "x + y", "x + y + z"]) expect(await hurried.next()).toBe(reply);

  const say = (server, message) =>
    server.post("/v1/chat?bot_name=parrot", { sender: "ada", message }, { "Idempotency-Key": message });
  let release;
  const held = new Promise((resolve) => (release = resolve));
  app.model.answer = (body) => held.then(() => repeatAll(body));
  const asked = app.requests.length;
  const first = say(a, "one").catch(() => "lost");
  await until(() => app.requests.length > asked);
  await a.stop();
  expect(await first).toBe("lost");
  const second = say(b, "two");
  release();
  expect((await second).body).toEqual([{ text: "one + two" }]);
  expect((await say(b, "one")).body).toEqual([{ text: "one" }]);
  expect(app.requests).toHaveLength(asked + 2);
  expect((await b.get("/v1/bots/parrot/history?sender=ada")).body.lines).toHaveLength(4);
  expect(
    (await b.post("/v1/chat?bot_name=parrot", { sender: "ada", message: "x".repeat(20_000) })).status,
  ).toBe(422);

  await eventually(async () => {
    const listed = await temporal.cli("workflow", "list");
    expect(listed).toContain("/chat/parrot/");
    expect(listed).not.toContain("web_ada");
  });

  // What a replica leaves that dies after it has stored a run, and before it has told Temporal.
  const record = {
    id: "left",
    workflow: "tick",
    createdAt: new Date(),
    inputs: {},
    status: "queued",
    questions: [],
    answers: {},
    usage: {},
  };
  app.write(".spexc/server/runs/left/served.json", JSON.stringify(record));
  app.write(".spexc/server/wakes/1-left", '["run", "left"]');
  expect((await b.get("/v1/runs/left?wait=100")).body.status).toBe("done");
  await eventually(() => expect(readdirSync(app.path(".spexc/server/wakes"))).not.toContain("1-left"));
});
