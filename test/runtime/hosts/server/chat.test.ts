import { once } from "node:events";
import { readdirSync } from "node:fs";
import { validate } from "@readme/openapi-parser";
import { expect, test } from "vitest";
import { never } from "../../../support/runs.js";
import { eventually } from "../../../support/waiting.js";
import { cloakroom, PARROT, REMINDING, repeatAll, socketTo } from "./bots.js";
import { deployment } from "./support.js";

const TOKEN = "the-token-of-this-server";
const bearer = (token) => ({ authorization: `Bearer ${token}` });
const talker =
  (server, bot_name) =>
  (sender, message, headers = {}) =>
    server.post("/v1/chat", { sender, message }, { bot_name, ...headers });

test("/v1/chat and /v1/bots speak MICA's protocol, and nothing takes code", async (context) => {
  const app = await deployment(context, { ...cloakroom(), ...PARROT });
  const server = await app.start();
  const say = talker(server, "cloakroom");
  expect((await server.get("/v1/bots")).body).toEqual(["cloakroom", "parrot"]);
  expect((await say("ada", "/init")).body).toEqual([{ text: "What shall I keep?" }]);
  expect((await say("ada", "a ${desk._kept} 🎩")).body).toEqual([{ text: "I have a ${desk._kept} 🎩." }]);
  expect((await say("../ada", "/init")).body).toEqual([{ text: "What shall I keep?" }]);

  for (const [sent, status, detail] of [
    [talker(server, "nobody")("ada", "hi"), 404, 'no chatbot "nobody"'],
    [server.post("/v1/chat", { sender: "ada", message: "hi" }), 422, "`bot_name`"],
    [say(undefined, "hi"), 422, "`sender`"],
    [say("ada", 5), 422, "message: expected string"],
    [say("ada", "x".repeat(20_000)), 422, "at most 16000"],
    [server.post("/v1/deploy", "PK"), 404, "nothing here"],
  ])
    expect.soft(await sent).toMatchObject({ status, body: { detail: expect.stringContaining(detail) } });

  app.model.answer = () => ({ status: 400, say: "a private reason" });
  const failed = await talker(server, "parrot")("ada", "hi");
  expect(failed).toMatchObject({
    status: 500,
    body: { replies: [{ text: expect.stringContaining("Sorry") }] },
  });
  expect(failed.text).not.toContain("private");
  await eventually(() => expect(server.log()).toContain("a private reason"));

  const { body: document } = await server.get("/openapi.json");
  expect(Object.keys(document.paths)).toContain("/v1/chat");
  expect(await validate(document, { resolve: { external: false } })).toMatchObject({ valid: true });
});

test("200 conversations at once stay apart, and survive a kill in the middle of a turn", async (context) => {
  const app = await deployment(context, PARROT, { LLM_RETRIES: undefined });
  const guests = Array.from({ length: 200 }, (_, index) => `guest-${index}`);
  const round = (server, word) =>
    Promise.all(
      guests.map((guest) =>
        talker(server, "parrot")(guest, `${word} ${guest}`, { "Idempotency-Key": word }).then(
          ({ body }) => body,
        ),
      ),
    );
  const repeated = (...words) =>
    guests.map((guest) => [{ text: words.map((word) => `${word} ${guest}`).join(" + ") }]);

  // No reply comes until all 200 have asked.
  let release;
  const allAsked = new Promise((resolve) => (release = resolve));
  app.model.answer = (body, index) => (index === 199 && release(), allAsked.then(() => repeatAll(body)));
  const first = await app.start(["--max-turns", "200"]);
  expect(await round(first, "one")).toEqual(repeated("one"));
  app.model.answer = never;
  const cutShort = round(first, "two").catch(() => "cut short");
  await eventually(() => expect(app.requests).toHaveLength(400));
  expect((await talker(first, "parrot")("one too many", "hi")).status).toBe(429);
  await first.stop();
  expect(await cutShort).toBe("cut short");

  app.model.answer = repeatAll;
  const second = await app.start();
  expect(await round(second, "two")).toEqual(repeated("one", "two"));
  expect(await round(second, "two")).toEqual(repeated("one", "two"));
  expect(await round(second, "three")).toEqual(repeated("one", "two", "three"));
  expect(app.requests).toHaveLength(800);
  expect(second.log()).not.toMatch(/error|Warning/);
});

test("each WebSocket is a conversation of its own, whose messages are answered in order", async (context) => {
  const server = await (await deployment(context, cloakroom())).start();
  const url = `${server.url}/v1/ws/chat/cloakroom`;
  const sockets = await Promise.all([socketTo(context, url), socketTo(context, url)]);
  for (const [index, socket] of sockets.entries())
    for (const text of ["/init", `hat ${index}`, "well?"]) socket.send(text);
  for (const [index, { next }] of sockets.entries())
    expect([await next(), await next(), await next()]).toEqual([
      "What shall I keep?",
      `I have hat ${index}.`,
      `I have hat ${index}.`,
    ]);
  sockets[0].send(Buffer.from("bytes"));
  expect((await once(sockets[0], "close"))[0]).toBe(1003);
  await expect(socketTo(context, url, { origin: "https://other.example" })).rejects.toThrow("403");
  await expect(socketTo(context, `${url}s`)).rejects.toThrow("404");
  expect((await server.stop("SIGTERM")).code).toBe(0);
});

test("a timer's words are pushed to a socket, or wait for the next reply or connection, even over a restart", async (context) => {
  const app = await deployment(context, cloakroom(REMINDING));
  app.model.answer = () => JSON.stringify({ status: "running" });
  const first = await app.start();
  const socket = await socketTo(context, `${first.url}/v1/ws/chat/cloakroom`);
  socket.send("/init");
  expect([await socket.next(), await socket.next()]).toEqual(["What shall I keep?", "Still there?"]);
  for (const sender of ["ada", "bo"]) await talker(first, "cloakroom")(sender, "/init");
  await first.stop();

  const second = await app.start();
  const timers = () =>
    readdirSync(app.path(".spexc/server/chats/cloakroom/.timers"), { recursive: true, withFileTypes: true });
  await eventually(() => expect(timers().filter((entry) => entry.isFile())).toEqual([]));
  expect((await talker(second, "cloakroom")("ada", "a hat")).body).toEqual([
    { text: "Still there?" },
    { text: "I have a hat." },
  ]);
  expect(await (await socketTo(context, `${second.url}/v1/ws/chat/cloakroom?sender=bo`)).next()).toBe(
    "Still there?",
  );
});

test("a pass opens one conversation, for a time, and nothing else", async (context) => {
  const server = await (
    await deployment(context, { ...cloakroom(), ...PARROT })
  ).start([], { SPEXC_TOKEN: TOKEN });
  const say = talker(server, "cloakroom");
  const mint = (body, token = TOKEN) => server.post("/v1/bots/cloakroom/passes", body, bearer(token));
  const { pass } = (await mint({ sender: "ada" })).body;
  const [, content, signature] = pass.split(".");
  const forged = `pass.${Buffer.from(Buffer.from(content, "base64url").toString().replace("ada", "eve")).toString("base64url")}.${signature}`;
  const expired = (await mint({ sender: "ada", seconds: 0.001 })).body.pass;
  expect((await say(undefined, "/init", bearer(pass))).status).toBe(200);
  expect((await say("ada", "a hat", bearer(TOKEN))).body).toEqual([{ text: "I have a hat." }]);

  const refusals = await Promise.all([
    say("ada", "hi"),
    say("eve", "hi", bearer(forged)),
    say("ada", "hi", bearer(expired)),
    mint({}, pass),
    server.get("/v1/bots", bearer(pass)),
    server.get("/v1/runs", bearer(pass)),
    say("bo", "hi", bearer(pass)),
    talker(server, "parrot")("ada", "hi", bearer(pass)),
    say("ada", "hi", { ...bearer(pass), origin: "https://other.example" }),
  ]);
  expect(refusals.map(({ status }) => status)).toEqual([401, 401, 401, 401, 401, 401, 403, 403, 403]);

  const url = `${server.url}/v1/ws/chat/cloakroom`;
  await expect(socketTo(context, url)).rejects.toThrow("401");
  await expect(socketTo(context, `${url}?access_token=${pass}&sender=bo`)).rejects.toThrow("403");
  const socket = await socketTo(context, `${url}?access_token=${pass}`);
  socket.send("well?");
  expect(await socket.next()).toBe("I have a hat.");
});

test("a conversation that has a verified user is closed to every other pass", async (context) => {
  const app = await deployment(context, cloakroom(REMINDING));
  app.model.answer = () => JSON.stringify({ status: "running" });
  const server = await app.start([], { SPEXC_TOKEN: TOKEN });
  const passFor = async (user?) =>
    (await server.post("/v1/bots/cloakroom/passes", { sender: "kiosk", user }, bearer(TOKEN))).body.pass;
  const [anonymous, ada, bob] = [await passFor(), await passFor("ada"), await passFor("bob")];
  const say = (pass, more = {}) => server.post("/v1/chat", { message: "hi", ...more }, bearer(pass));
  const history = (pass) => server.get("/v1/bots/cloakroom/history?sender=kiosk", bearer(pass));
  const socketUrl = (pass) => `${server.url}/v1/ws/chat/cloakroom?access_token=${pass}`;

  expect((await say(anonymous, { user: "ada" })).status).toBe(403);
  const early = await socketTo(context, socketUrl(anonymous));
  const heard = [];
  const closed = once(
    early.on("message", (text) => heard.push(text)),
    "close",
  );
  expect((await say(ada)).status).toBe(200);
  // Ada's reminder finds the anonymous socket.
  expect((await closed)[0]).toBe(1008);
  expect(heard).toEqual([]);
  for (const pass of [anonymous, bob]) {
    expect((await history(pass)).status).toBe(403);
    expect((await say(pass)).body.detail).toContain("another user's");
    await expect(socketTo(context, socketUrl(pass))).rejects.toThrow("403");
  }
  for (const pass of [ada, TOKEN]) expect((await history(pass)).body.lines[0]).toMatchObject({ text: "hi" });
});
