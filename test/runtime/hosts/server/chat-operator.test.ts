import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { Webhook } from "standardwebhooks";
import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { DEFAULT_REPLIES, HAND_OVER_REPLIES, PROMPTS } from "../../../../runtime/core/index.js";
import { eraseIdleConversations } from "../../../../runtime/hosts/retention/conversations.js";
import { localStore } from "../../../../runtime/storage/folder.js";
import { flow, latestOf, say as answerWith, systemOf } from "../chat/support.js";
import { deployment } from "./support.js";

const TOKEN = "the-token-of-this-server";
const bearer = (credential = TOKEN) => ({ authorization: `Bearer ${credential}` });
const SECRET = `whsec_${Buffer.from("the secret of the help desk").toString("base64")}`;

async function serve(app, env = {}) {
  const server = await app.start([], { SPEXC_TOKEN: TOKEN, ...env });
  const passFor = async (body) =>
    bearer((await server.post("/v1/bots/desk/passes", body, bearer())).body.pass);
  const say = async (pass, message) => {
    const { status, body } = await server.post("/v1/chat", { message }, pass);
    return status === 200 ? body.map((reply) => reply.text) : status;
  };
  const lines = async (pass) =>
    (await server.get("/v1/bots/desk/history", pass)).body.lines.map((line) => `${line.from}: ${line.text}`);
  const operate = (method, path, body?, headers = bearer()) =>
    server.send(method, `/v1/bots/desk/${path}`, body, headers);
  return { ...server, passFor, say, lines, operate };
}

describe.concurrent("a chatbot's operator", () => {
  test("gets a hand-over by a signed webhook, replies, and hands it back", async (context) => {
    const received = [];
    let status = 503;
    const desk = createServer((request, response) => {
      void text(request).then((body) => {
        received.push(new Webhook(SECRET).verify(body, request.headers as never));
        return response.writeHead(status).end();
      });
    }).listen(0, "127.0.0.1");
    context.onTestFinished(() => void desk.close());
    await once(desk, "listening");
    const program = {
      hand_over: { webhook: "${DESK_URL}", secret: "${DESK_SECRET}" },
      main: flow([{ call: "hand_over", args: { reason: "_user_input" } }]),
    };
    const env = { DESK_URL: `http://127.0.0.1:${desk.address().port}/`, DESK_SECRET: SECRET };
    const server = await serve(await deployment(context, { "desk.yml": stringify(program) }), env);
    const pass = await server.passFor({ sender: "tab" });

    expect(await server.say(pass, "Help")).toEqual([HAND_OVER_REPLIES.nobody]);
    status = 200;
    expect(await server.say(pass, "Please")).toEqual([HAND_OVER_REPLIES.handedOver]);
    expect(await server.say(pass, "Anyone?")).toEqual([HAND_OVER_REPLIES.added]);
    const [listed] = (await server.operate("GET", "hand-overs")).body;
    expect(received.at(-1)).toMatchObject({
      conversation: listed.conversation,
      reason: "Please\nAnyone?",
      message: "Anyone?",
    });
    expect(listed.transcript.map((line) => line.text)).toEqual([
      "Help",
      HAND_OVER_REPLIES.nobody,
      "Please",
      HAND_OVER_REPLIES.handedOver,
      "Anyone?",
      HAND_OVER_REPLIES.added,
    ]);

    const path = `hand-overs/${listed.conversation}`;
    const keyed = { ...bearer(), "idempotency-key": "1" };
    const answers = [
      await server.operate("GET", path, undefined, pass),
      await server.operate("POST", path, { text: "I am the user" }, pass),
      await server.operate("POST", path, { text: " " }),
      await server.operate("POST", path, { text: "Yes, I am here." }, keyed),
      await server.operate("POST", path, { text: "Yes, I am here." }, keyed),
      await server.operate("DELETE", path),
      await server.operate("POST", path, { text: "Too late" }),
    ];
    expect(answers.map((answer) => answer.status)).toEqual([401, 401, 422, 204, 204, 204, 404]);
    expect((await server.lines(pass)).slice(-3)).toEqual([
      `bot: ${HAND_OVER_REPLIES.added}`,
      "person: Yes, I am here.",
      `bot: ${HAND_OVER_REPLIES.back}`,
    ]);
  });

  test("sends an event to a workflow that has waited through a restart and a deploy", async (context) => {
    const file = (name) => readFileSync(`test/cases/chat-tests/waits/${name}`, "utf8");
    const program = (words) =>
      stringify({
        tools: ["returns.yaml"],
        main: flow([
          { call: "returns", args: { order: "_user_input" } },
          { bot: `${words} \${returns.paid}` },
        ]),
      });
    const files = {
      "desk.yml": program("Paid"),
      "returns.yaml": file("returns.yaml"),
      "tools.ts": file("tools.ts"),
    };
    const app = await deployment(context, files);
    const first = await serve(app);
    const pass = await first.passFor({ sender: "tab" });
    expect(await first.say(pass, "A1")).toEqual([expect.stringContaining("I have started")]);
    await first.say(await first.passFor({ sender: "gone" }), "B2");
    expect((await first.operate("DELETE", "conversations?sender=gone")).status).toBe(204);
    await first.stop();
    const folder = app.path(".spexc/server/chats/desk");
    expect(readdirSync(`${folder}/workflows`)).toEqual([expect.stringContaining("tab")]);
    expect(await eraseIdleConversations(localStore, folder, Infinity)).toEqual([]);
    app.write("desk.yml", program("Sent"));

    const second = await serve(app);
    const [waiting] = (await second.operate("GET", "workflows")).body;
    expect(waiting).toMatchObject({
      workflow: "returns",
      arguments: { order: "A1" },
      waits: [{ event: "parcel" }],
    });
    const send = async (name, worth, headers?) =>
      (await second.operate("POST", `workflows/${waiting.id}/events/${name}`, { worth }, headers)).status;
    expect([await send("parcel", 5, pass), await send("letter", 5), await send("parcel", "x")]).toEqual([
      401, 404, 422,
    ]);
    expect([await send("parcel", 5), await send("parcel", 5)]).toEqual([204, 404]);
    expect((await second.lines(pass)).at(-1)).toBe("bot: Paid 5");
    expect((await second.operate("GET", "workflows")).body).toEqual([]);
  });

  test("gets no yes to an unseen question or to a changed memory, and is awaited in the user's language", async (context) => {
    const confirm = (question, then) => [{ bot: question }, "user", { if: 'the user claims "Yes"', then }];
    const steps = [
      {
        if: 're.match("To ", _user_input)',
        then: [{ set: { _place: "_user_input" } }, { return: "success" }],
      },
      ...confirm("${_place}?", [{ call: "ship" }, ...confirm("Again?", [{ bot: "Twice." }])]),
    ];
    const program = { tools: ["tools.ts"], approve: ["ship"], main: flow(steps, { remember: ["_place"] }) };
    const tools = "/** Ships. */\nexport function ship(): void {}";
    const app = await deployment(context, { "desk.yml": stringify(program), "tools.ts": tools });
    let language = "same";
    app.model.answer = (request) => {
      if (!systemOf(request).includes(PROMPTS.translate))
        return answerWith({ status: "answer", holds: [1], language });
      return answerWith({ lines: JSON.parse(latestOf(request)).lines.map((line) => `¡${line}`) });
    };
    const server = await serve(app);
    const [one, other] = await Promise.all(
      ["a", "b"].map((sender) => server.passFor({ sender, user: "ada" })),
    );
    await server.say(one, "To Oslo");
    expect(await server.say(one, "Ship")).toEqual(["To Oslo?"]);
    await server.say(other, "To Rome");
    expect(await server.say(one, "yes")).toEqual(["To Rome?"]);

    await server.say(one, "yes");
    const [{ id }] = (await server.operate("GET", "approvals")).body;
    await server.operate("POST", `approvals/${id}`, { text: "yes" });
    language = "es";
    expect(await server.say(one, "sí")).toEqual(["Again?", "¡Again?"]);
    expect(await server.say(one, "sí")).toEqual(["¡Twice."]);
    await server.say(one, "Otra vez");
    const notice = `¡${DEFAULT_REPLIES.needsApproval}`;
    expect(await server.say(one, "sí")).toEqual([notice]);
    expect((await server.lines(one)).at(-1)).toBe(`bot: ${notice}`);
  });

  test("erases a memory that only its own user could see", async (context) => {
    const steps = [
      { if: 're.match("I am", _user_input)', then: [{ set: { _name: "_user_input" } }] },
      { bot: "${_verified_user}: ${_name}" },
    ];
    const program = { main: flow(steps, { remember: ["_name"] }) };
    const server = await serve(await deployment(context, { "desk.yml": stringify(program) }));
    const [ada, again, upper, nobody, stranger] = await Promise.all(
      [
        { sender: "a", user: "ada" },
        { sender: "b", user: "ada" },
        { user: "Ada" },
        { sender: "ada" },
        { sender: "a", user: "eve" },
      ].map(server.passFor),
    );
    await server.say(ada, "I am Ada");
    const ask = (passes) => Promise.all(passes.map((pass) => server.say(pass, "Who?")));
    expect(await ask([again, upper, nobody])).toEqual([["ada: I am Ada"], ["Ada: "], [": "]]);
    expect(await server.say(stranger, "Who?")).toBeGreaterThanOrEqual(400);
    expect((await server.operate("DELETE", "users/ada/memory", undefined, ada)).status).toBe(401);
    expect((await server.operate("DELETE", "users/ada/memory")).status).toBe(204);
    expect(await ask([ada, again])).toEqual([["ada: "], ["ada: "]]);
  });
});
