import { readdirSync, utimesSync } from "node:fs";
import { sign } from "@octokit/webhooks-methods";
import { validate } from "@readme/openapi-parser";
import { Webhook } from "standardwebhooks";
import { Stripe } from "stripe";
import { expect, test } from "vitest";
import { problemWithSignature, SCHEMES } from "../../../../../runtime/hosts/server/triggers/signatures.js";
import { workflow } from "../../../../support/project.js";
import { eventually } from "../../../../support/waiting.js";
import { deployment } from "../support.js";

const secretOf = (text) => `whsec_${btoa(text.repeat(8))}`;
const [SECRET, OTHER] = [secretOf("made-up"), secretOf("another")];
const seconds = (age) => Math.floor(Date.now() / 1000) - age;

/** The headers that each service's own library gives a body. */
const SIGNERS = {
  github: async (body, { secret = SECRET } = {}) => ({ "x-hub-signature-256": await sign(secret, body) }),
  stripe: (payload, { secret = SECRET, age = 0 } = {}) => ({
    "stripe-signature": Stripe.webhooks.generateTestHeaderString({
      payload,
      secret,
      timestamp: seconds(age),
    }),
  }),
  "standard-webhooks": (body, { secret = SECRET, age = 0, id = "msg_1" } = {}, time = seconds(age)) => ({
    "webhook-id": id,
    "webhook-timestamp": String(time),
    "webhook-signature": new Webhook(secret).sign(id, new Date(time * 1000), body),
  }),
};

const BODY = '{ "id": "evt_1",\r\n "amount": 5, "note": "blåbær 🫐" }\n';

function problem(name, headers, body = BODY) {
  const header = (key) => headers[key.toLowerCase()];
  return problemWithSignature(SCHEMES[name], SCHEMES[name].keyOf(SECRET), {
    header,
    body: Buffer.from(body),
  });
}

test.for(Object.keys(SIGNERS))("a signature of %s holds for its own body and secret alone", async (name) => {
  const headers = await SIGNERS[name](BODY);
  expect(problem(name, headers)).toBeUndefined();
  expect(problem(name, headers, BODY.trim())).toMatch(/does not match/);
  expect(problem(name, await SIGNERS[name](BODY, { secret: OTHER }))).toMatch(/does not match/);
  for (const key of Object.keys(headers)) {
    expect(problem(name, { ...headers, [key]: "" })).toMatch(/has no/);
    expect(problem(name, { ...headers, [key]: headers[key].slice(0, -1) })).toMatch(/does not match/);
  }
});

test.for(["stripe", "standard-webhooks"])("a signature of %s holds for five minutes", (name) => {
  expect(problem(name, SIGNERS[name](BODY, { age: 200 }))).toBeUndefined();
  for (const age of [310, -400]) expect(problem(name, SIGNERS[name](BODY, { age }))).toMatch(/300 seconds/);
});

test("one signature of several is enough, as when the sender changes its secret", () => {
  const stripe = SIGNERS.stripe(BODY)["stripe-signature"].replace(",", `,v1=${"0".repeat(64)},v0=00,`);
  expect(Stripe.webhooks.constructEvent(BODY, stripe, SECRET).id).toBe("evt_1");
  expect(problem("stripe", { "stripe-signature": stripe })).toBeUndefined();
  const standard = SIGNERS["standard-webhooks"](BODY);
  standard["webhook-signature"] = `v1,AAAA v1a,BBBB ${standard["webhook-signature"]}`;
  expect(new Webhook(SECRET).verify(BODY, standard)).toMatchObject({ id: "evt_1" });
  expect(problem("standard-webhooks", standard)).toBeUndefined();
});

const hook = (input, signature) => ({ webhook: { input, signature, secret: "${HOOK_SECRET}" } });
const FILES = {
  "order.yaml": workflow([{ return: "order.amount" }], {
    name: "order",
    inputs: { order: { amount: "number" } },
    triggers: Object.keys(SIGNERS).map((signature) => hook("order", signature)),
  }),
  "raw.yaml": workflow([{ return: "body" }], {
    name: "raw",
    inputs: { body: "string" },
    triggers: [hook("body", "github")],
  }),
};
const PATH = "/v1/workflows/order/webhook";
const TOKEN = { authorization: "Bearer a-made-up-server-token" };

test("each delivery starts one run, and a bad one none", async (context) => {
  const env = { HOOK_SECRET: SECRET, SPEXC_TOKEN: "a-made-up-server-token" };
  const site = await deployment(context, FILES, env);
  let server = await site.start();
  const deliver = async (name, body, options = {}, more = {}, path = PATH) =>
    await server.post(path, body, { ...(await SIGNERS[name](body, options)), ...more });
  const resultOf = async ({ body }) => (await server.get(`/v1/runs/${body.id}/result?wait=60`, TOKEN)).body;

  const both = await Promise.all(
    ["a", "b"].map((id) => deliver("github", BODY, {}, { "x-github-delivery": id })),
  );
  expect(both.map(({ status }) => status).toSorted((a, b) => a - b)).toEqual([200, 201]);
  expect(both[0].body).toEqual(both[1].body);
  const first = [both[0], await deliver("stripe", BODY), await deliver("standard-webhooks", BODY)];
  await server.stop();

  server = await site.start();
  for (const each of first) expect(await resultOf(each)).toBe(5);
  expect((await server.send("DELETE", `/v1/runs/${first[0].body.id}`, undefined, TOKEN)).status).toBe(204);
  const again = [
    await deliver("github", BODY),
    await deliver("stripe", BODY.replace("{", '{"pending_webhooks": 1,'), { age: 9 }),
    await deliver("standard-webhooks", BODY, { age: 9 }),
  ];
  expect(again.map(({ status, body }) => [status, body])).toEqual(first.map(({ body }) => [200, body]));

  for (const [answer, status, detail] of [
    [await server.post(PATH, BODY, TOKEN), 403, "no X-Hub-Signature-256 header"],
    [await deliver("github", BODY, { secret: OTHER }), 403, "does not match"],
    [await deliver("github", '{"amount": "many"}'), 422, "amount"],
    [await deliver("github", "amount: 5"), 422, "not JSON"],
    [await deliver("github", BODY, {}, {}, "/v1/workflows/other/webhook"), 404, "no such webhook"],
    [await deliver("github", `{"a": "${"a".repeat(2 ** 20)}"}`, {}, { connection: "close" }), 413, "limit"],
  ] as const)
    expect([answer.status, answer.body.detail]).toEqual([status, expect.stringContaining(detail)]);
  await eventually(() => expect(server.log()).toMatch(/a signed delivery to order is refused: .*amount/));
  expect((await deliver("github", '{"zen": "Be brief.", "hook_id": 1}')).status).toBe(204);
  expect((await server.get("/v1/runs", TOKEN)).body).toHaveLength(2);

  expect((await deliver("standard-webhooks", BODY, { id: "msg_2" })).status).toBe(201);
  const form = new URLSearchParams({ payload: '{"amount": 7}' }).toString();
  expect(await resultOf(await deliver("github", form))).toBe(7);
  expect(await resultOf(await deliver("github", BODY, {}, {}, "/v1/workflows/raw/webhook"))).toBe(BODY);

  const { body: document } = await server.get("/openapi.json", TOKEN);
  expect(document.paths[PATH].post.security).toEqual([]);
  expect(await validate(document, { resolve: { external: false } })).toMatchObject({ valid: true });
});

test("after a week, the same body from GitHub is a new event, and the same id from Stripe is not", async (context) => {
  const site = await deployment(context, FILES, { HOOK_SECRET: SECRET });
  let server = await site.start();
  const deliver = async (name) => await server.post(PATH, BODY, await SIGNERS[name](BODY));
  const first = [await deliver("github"), await deliver("stripe")];
  for (const { body } of first) await server.get(`/v1/runs/${body.id}?wait=60`);
  await server.stop("SIGTERM");
  for (const { body } of first) {
    const record = `.spexc/server/runs/${body.id}/served.json`;
    site.write(record, JSON.stringify({ ...JSON.parse(site.read(record)), createdAt: new Date(0) }));
    utimesSync(site.path(`.spexc/server/deliveries/${body.id}`), 0, 0);
  }

  server = await site.start();
  await eventually(() => expect(readdirSync(site.path(".spexc/server/deliveries"))).toEqual([]));
  const later = [await deliver("github"), await deliver("github"), await deliver("stripe")];
  expect(later.map(({ status }) => status)).toEqual([201, 200, 200]);
  expect(later.slice(1).map(({ body }) => body)).toEqual([later[0].body, first[1].body]);
});

test.for([
  [" ", "Set HOOK_SECRET"],
  ["whsec_", "and then base64"],
])("the secret %j stops the server", async ([secret, message], context) => {
  const site = await deployment(context, { "order.yaml": FILES["order.yaml"] });
  const ended = await site.spexc(["serve", ".", "--port", "0"], {
    env: { ...site.env, HOOK_SECRET: secret },
  });
  expect(ended).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
});
