import { createHmac } from "node:crypto";
import { expect, test } from "vitest";
import { never } from "../../../support/runs.js";
import { site } from "../../../support/services.js";
import { eventually } from "../../../support/waiting.js";
import { cloakroom, PARROT, REMINDING, repeatAll } from "./bots.js";
import { discord, slack } from "./services.js";
import { deployment, fromSlack, SLACK_SECRET, slackEvent } from "./support.js";

const toSlackHook =
  (server, bot) =>
  (event, options = {}) =>
    server.post(`/v1/slack/webhook/${bot}`, ...fromSlack(slackEvent({ type: "message", ...event }), options));

test("Slack's messages are answered where they were said, once, and after a crash", async (context) => {
  const service = await slack(context);
  const app = await deployment(context, PARROT, service.env);
  app.model.answer = never;
  const first = await app.start();
  const deliver = toSlackHook(first, "parrot");
  expect((await deliver({ ts: "0.1", text: "forged" }, { secret: "other" })).status).toBe(401);
  const one = { ts: "1.1", channel: "D1", text: "one" };
  for (const event of [
    one,
    one,
    { ...one, ts: "1.2", subtype: "message_changed" },
    { ...one, ts: "1.3", text: "two" },
  ])
    expect((await deliver(event)).body).toBe("ok");
  await first.stop();

  app.model.answer = repeatAll;
  const second = await app.start();
  await eventually(() => expect(service.posts).toHaveLength(2));
  await toSlackHook(second, "parrot")({ ts: "2.2", thread_ts: "2.1", text: "in public" });
  await eventually(() => expect(service.posts).toHaveLength(3));
  expect(service.posts).toEqual([
    { channel: "D1", text: "one" },
    { channel: "D1", text: "one + two" },
    { channel: "C1", thread_ts: "2.1", text: "in public" },
  ]);
});

test("config.yml may name an incoming webhook, which gets a timer's words too", async (context) => {
  const hook = await site(context, () => ({ body: "ok" }));
  const config = "slack:\n  incoming_webhook: ${HOOK}\n  signing_secret: ${SIGNING}";
  const files = {
    "agents.yml": cloakroom(REMINDING)["cloakroom.yml"],
    "config.yml": `bot_name: desk\n${config}`,
  };
  const server = await (
    await deployment(context, files, { HOOK: `${hook.url}/T1/B1`, SIGNING: SLACK_SECRET })
  ).start();
  await toSlackHook(server, "desk")({ ts: "0.1", channel: "D1", text: "in private" });
  await eventually(() => expect(server.log()).toContain("a direct message needs a bot token"));
  expect(hook.requests).toEqual([]);
  await toSlackHook(server, "desk")({ ts: "1.1", text: "hello" });
  await eventually(() =>
    expect(hook.requests).toMatchObject([
      { path: "/T1/B1", json: { text: "What shall I keep?" } },
      { json: { text: "Still there?" } },
    ]),
  );
});

test("Messenger confirms the webhook, and its signed messages and buttons are answered", async (context) => {
  let outages = 1;
  const graph = await site(context, () =>
    outages-- > 0 ? { status: 500, json: {} } : { json: { message_id: "m" } },
  );
  const app = await deployment(context, cloakroom(), {
    FACEBOOK_API_URL: graph.url,
    FACEBOOK_VERIFY_TOKEN: "verify",
    FACEBOOK_APP_SECRET: "secret",
    FACEBOOK_PAGE_ACCESS_TOKEN: "page-token",
  });
  const server = await app.start([], { SPEXC_TOKEN: "the-token-of-this-server" });
  const hook = "/v1/facebook/webhook/cloakroom";
  const confirm = (token) =>
    server.get(`${hook}?hub.mode=subscribe&hub.verify_token=${token}&hub.challenge=0123`);
  expect([(await confirm("verify")).text, (await confirm("guess")).status]).toEqual(["0123", 400]);

  const deliver = (events, secret = "secret") => {
    const body = JSON.stringify({
      object: "page",
      entry: [{ messaging: events.map((event) => ({ sender: { id: "42" }, ...event })) }],
    });
    return server.post(hook, body, {
      "x-hub-signature-256": `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`,
    });
  };
  expect((await deliver([{ message: { mid: "0", text: "forged" } }], "guess")).status).toBe(400);
  const events = [
    { message: { mid: "1", text: "héllo" } },
    { message: { mid: "2", text: "the page's own", is_echo: true } },
    { message: { mid: "3", attachments: [] } },
    { read: { watermark: 1 } },
    { postback: { mid: "4", payload: "hat" } },
  ];
  expect([(await deliver(events)).text, (await deliver(events)).text]).toEqual(["OK", "OK"]);
  await deliver([{ message: { mid: "5", text: "well?" } }]);
  await eventually(() => expect(graph.requests).toHaveLength(4));
  expect(graph.requests.slice(1)).toMatchObject(
    ["What shall I keep?", "I have /click: hat.", "I have /click: hat."].map((text) => ({
      path: "/me/messages",
      query: { access_token: "page-token" },
      json: { recipient: { id: "42" }, message: { text } },
    })),
  );
});

test("a long reply continues from the piece that the service refused", async (context) => {
  const hook = await site(context, () => (hook.requests.length === 2 ? { status: 500 } : { body: "ok" }));
  const app = await deployment(
    context,
    { ...PARROT, "config.yml": "slack:\n  incoming_webhook: ${HOOK}" },
    { HOOK: hook.url, SLACK_SIGNING_SECRET: SLACK_SECRET },
  );
  app.model.answer = repeatAll;
  const text = "a".repeat(4000) + "b".repeat(4000) + "c";
  await toSlackHook(await app.start(), "parrot")({ ts: "1.1", text });
  const pieces = () => hook.requests.map(({ json }) => json.text[0]).join("");
  await eventually(() => expect(pieces()).toContain("c"));
  expect(pieces()).toBe("abbc");
});

test("a reply that the service keeps refusing comes before the next one", async (context) => {
  const hook = await site(context, () => (hook.requests.length <= 3 ? { status: 500 } : { body: "ok" }));
  const app = await deployment(
    context,
    { ...PARROT, "config.yml": "slack:\n  incoming_webhook: ${HOOK}" },
    { HOOK: hook.url, SLACK_SIGNING_SECRET: SLACK_SECRET },
  );
  app.model.answer = repeatAll;
  const say = toSlackHook(await app.start(), "parrot");
  await say({ ts: "1.1", text: "one" });
  await say({ ts: "1.2", text: "two" });
  await eventually(() =>
    expect(hook.requests.slice(3).map(({ json }) => json.text)).toEqual(["one", "one + two"]),
  );
});

test("a chatbot answers Discord's direct messages", async (context) => {
  const service = await discord(context);
  await (await deployment(context, cloakroom(), service.env)).start(["--discord", "cloakroom"]);
  await eventually(() => expect(service.isLive()).toBe(true));
  for (const [id, text] of ["hello", "a hat"].entries())
    service.say(String(id), text, { guild_id: undefined });
  await eventually(() =>
    expect(service.posts).toMatchObject([
      { content: "What shall I keep?" },
      { path: "/channels/7/messages", content: "I have a hat." },
    ]),
  );
});
