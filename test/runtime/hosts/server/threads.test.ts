import * as fc from "fast-check";
import { expect, test } from "vitest";
import { piecesOf } from "../../../../runtime/hosts/server/connectors/connector.js";
import { workflow } from "../../../support/project.js";
import { echo, never, PAYMENTS, task, tool, WITH_PAY } from "../../../support/runs.js";
import { eventually } from "../../../support/waiting.js";
import { discord, slack } from "./services.js";
import { deployment, fromSlack, slackEvent } from "./support.js";

const HOOK = "/v1/slack/webhook/test";
const inputs = { topic: "string" };
const EXPLAIN = { "explain.yaml": workflow([task("Explain {{topic}}")], { inputs }) };
const ASK = {
  "ask.yaml": workflow(
    [{ input: { prompt: "For whom?", save_as: "reader" } }, task("{{topic}} for {{reader}}")],
    { inputs },
  ),
};

test("only a fresh request with Slack's signature is heard, with no token", async (context) => {
  const app = await deployment(context, EXPLAIN);
  const server = await app.start([], {
    ...(await slack(context)).env,
    SPEXC_TOKEN: "the-token-of-this-server",
  });
  const mention = slackEvent({ ts: "1.1", text: "<@UBOT> tides" });
  const [body, headers] = fromSlack(mention);
  for (const request of [
    [body],
    [body.replace("tides", "fires"), headers],
    fromSlack(mention, { secret: "other" }),
    fromSlack(mention, { ageSeconds: 400 }),
  ])
    expect((await server.post(HOOK, ...request)).status).toBe(401);
  expect((await server.post(HOOK, ...fromSlack({ type: "url_verification", challenge: "abc" }))).text).toBe(
    "abc",
  );
  await server.stop();
  expect((await (await app.start()).post(HOOK, ...fromSlack(mention, { secret: "" }))).status).toBe(403);
  expect(app.requests).toEqual([]);
});

test("a Slack mention starts one run, whose question and result go to its thread", async (context) => {
  const service = await slack(context);
  const server = await (await deployment(context, ASK, service.env)).start();
  const deliver = (event) => server.post(HOOK, ...fromSlack(slackEvent(event)));
  const mention = { ts: "1.1", text: "<@UBOT> tides &amp; moons" };
  for (const event of [
    mention,
    mention,
    { ...mention, type: "message" },
    { ...mention, ts: "1.2", bot_id: "B1" },
  ])
    expect((await deliver(event)).body).toBe("ok");
  await eventually(() => expect(service.posts).toHaveLength(1));
  const answer = { ts: "2.2", thread_ts: "1.1", text: "<@UBOT> children" };
  await deliver(answer);
  await deliver(answer);
  await eventually(() => expect(service.posts).toHaveLength(2));
  expect(service.posts).toEqual([
    { channel: "C1", thread_ts: "1.1", text: expect.stringMatching(/^For whom\?/) },
    { channel: "C1", thread_ts: "1.1", text: "&lt;tides &amp; moons for children&gt;" },
  ]);
  expect((await server.get("/v1/runs")).body).toHaveLength(1);
});

test("a tool call is approved through the API, and not by whoever asked in Slack", async (context) => {
  const service = await slack(context);
  const paying = workflow([tool("pay", { to: "Ada" })], { ...WITH_PAY, config: { approve: ["pay"] } });
  const app = await deployment(context, { ...PAYMENTS, "pay.yaml": paying }, service.env);
  const server = await app.start();
  for (const [index, text] of ["pay", "yes"].entries()) {
    await server.post(HOOK, ...fromSlack(slackEvent({ ts: `2.${index}`, thread_ts: "1.1", text })));
    await eventually(() => expect(service.posts[index]?.text).toContain("until an operator"));
  }
  expect(app.read("ledger.txt")).toBe("");
  await server.post(`/v1/runs/${service.posts[0].text.split(" ")[2]}/answer`, { text: "yes" });
  await eventually(() => expect(service.posts[2]).toMatchObject({ thread_ts: "1.1", text: "paid Ada" }));
});

test("a thread gets its result after a crash, and after Slack has refused it", async (context) => {
  const service = await slack(context);
  const app = await deployment(context, EXPLAIN, service.env);
  app.model.answer = never;
  const first = await app.start();
  await first.post(HOOK, ...fromSlack(slackEvent({ ts: "1.1", text: "<@UBOT> tides" })));
  await first.stop();
  app.model.answer = echo;
  service.state.isDown = true;
  const second = await app.start();
  await eventually(() => expect(second.log()).toContain("invalid_auth"));
  await second.stop();
  service.state.isDown = false;
  await app.start();
  await eventually(() =>
    expect(service.posts).toMatchObject([{ thread_ts: "1.1", text: "&lt;Explain tides&gt;" }]),
  );
});

test("Discord's mentions start runs, also across a broken connection, and only the asker answers", async (context) => {
  const service = await discord(context);
  const app = await deployment(context, ASK, service.env);
  const server = await app.start(["--discord", "test"]);
  await eventually(() => expect(service.isLive()).toBe(true));
  service.say("1", "not for the bot");
  service.say("2", "<@100> from a bot", { author: { id: "300", bot: true } });
  // Its heartbeat tells that it has read so far, and so has a session to resume.
  await eventually(() => expect(service.received).toContainEqual({ op: 1, d: 3 }));
  service.drop();
  service.say("3", "<@100> tides");
  await eventually(() => expect(service.posts).toHaveLength(1));
  const reply = { referenced_message: { author: { id: "100" } } };
  service.say("4", "strangers", { ...reply, author: { id: "201" } });
  await eventually(() => expect(service.posts).toHaveLength(2));
  app.model.answer = (body) => echo(body) + " word".repeat(500);
  service.say("5", "children", reply);
  await eventually(() => expect(service.posts).toHaveLength(4));
  expect(service.posts.map(({ message_reference }) => message_reference.message_id)).toEqual([
    "3",
    "4",
    "3",
    "3",
  ]);
  expect(service.posts[2].content + service.posts[3].content).toBe(
    `<tides for children>${" word".repeat(500)}`,
  );
  expect((await server.get("/v1/runs")).body).toHaveLength(2);
  await eventually(() => expect(service.received.at(-1)).toEqual({ op: 1, d: 6 }));
  expect(service.received.filter(({ op }) => op === 2)).toHaveLength(1);
  expect((await server.stop("SIGTERM")).code).toBe(0);

  const refused = await app.spexc(["serve", ".", "--port", "0", "--discord", "test"], {
    env: { ...app.env, DISCORD_BOT_TOKEN: "wrong" },
  });
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining("check DISCORD_BOT_TOKEN") });
});

test("a reply on Discord answers the run that asked, though a later one waits too", async (context) => {
  const service = await discord(context);
  await (await deployment(context, ASK, service.env)).start(["--discord", "test"]);
  await eventually(() => expect(service.isLive()).toBe(true));
  service.say("1", "<@100> tides");
  service.say("2", "<@100> owls");
  await eventually(() => expect(service.posts).toHaveLength(2));
  const question = { author: { id: "100" }, message_reference: { message_id: "1" } };
  service.say("3", "sailors", { referenced_message: question });
  await eventually(() => expect(service.posts).toHaveLength(3));
  expect(service.posts[2].content).toBe("<tides for sailors>");
});

test("a long text is cut into pieces that fit, and loses nothing but whitespace", () => {
  const texts = fc.string({ unit: fc.constantFrom("a", "word", " ", "\n", "🙂"), size: "large" });
  fc.assert(
    fc.property(texts, fc.integer({ min: 4, max: 40 }), (text, most) => {
      const pieces = piecesOf(text, most);
      expect(pieces.join("").replace(/\s/g, "")).toBe(text.replace(/\s/g, ""));
      for (const piece of pieces) expect(Array.from(piece).length <= most && piece.isWellFormed()).toBe(true);
    }),
    { seed: 1 },
  );
});
