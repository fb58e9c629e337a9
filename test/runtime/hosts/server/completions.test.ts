import OpenAI from "openai";
import { afterAll, beforeAll, expect, test } from "vitest";
import { stringify } from "yaml";
import { withoutBookmarks } from "../../../../runtime/hosts/server/completions/bookmarks.js";
import { lastText } from "../../../support/model-server.js";
import { workflow } from "../../../support/project.js";
import { echo, PAYMENTS, task, WITH_PAY } from "../../../support/runs.js";
import { inTwo, spelled } from "../../../support/slow-replies.js";
import { until } from "../../../support/waiting.js";
import { cloakroom, PARROT, repeatAll, socketTo } from "./bots.js";
import { deployment, eventsIn } from "./support.js";

const [TOKEN, LIMITED] = ["the-token-of-this-server", "the-token-of-the-cloakroom"];
const FILES = {
  ...cloakroom(),
  ...PARROT,
  ...PAYMENTS,
  "till.yml": stringify({
    tools: ["tools.ts"],
    main: {
      type: "flow agent",
      steps: [{ call: "pay", args: { to: "ada" } }, { bot: "Paid." }, "user", { bot: "Bye." }, "user"],
    },
  }),
  "pays.yaml": workflow([task("{{message}}")], { name: "pays", inputs: { message: "string" }, ...WITH_PAY }),
  "counter.yml": stringify({
    main: {
      type: "flow agent",
      steps: ["user", { bot: "Pay 1?" }, "user", { bot: "Pay 2?" }, "user", { bot: "Paid both." }, "user"],
    },
  }),
  "advise.yaml": workflow(
    [
      task("plan {{message}}", { save_as: "plan" }),
      task("answer {{plan}}", { messages: "history", save_as: "advice" }),
      { return: "advice" },
    ],
    { name: "advise", inputs: { message: "string", history: [{ role: "string", content: "string" }] } },
  ),
  "asks.yaml": workflow([{ input: { prompt: "Refund {{message}}?", save_as: "go" } }, task("{{go}}")], {
    name: "asks",
    inputs: { message: "string" },
  }),
  "other.yaml": workflow([task("{{ticket}}")], { name: "other", inputs: { ticket: "string" } }),
};

let app, server, client: OpenAI;
const cleanups = [];
const clientWith = (apiKey, options = {}) => new OpenAI({ baseURL: `${server.url}/v1`, apiKey, ...options });
beforeAll(async () => {
  app = await deployment({ onTestFinished: (cleanup) => cleanups.unshift(cleanup) }, FILES);
  const env = { SPEXC_TOKEN: TOKEN, DESK_TOKEN: LIMITED, LLM_RETRIES: "1" };
  server = await app.start(["--token", "DESK_TOKEN=cloakroom"], env);
  client = clientWith(TOKEN);
}, 120_000);
afterAll(async () => {
  for (const cleanup of cleanups) await cleanup();
});

const user = (content) => ({ role: "user" as const, content });
/** A front end's chat, which keeps only the texts. */
function chatWith(model, messages = [], extra = {}) {
  return {
    messages,
    async say(text) {
      const sent = [...messages, user(text)];
      const { content } = (await client.chat.completions.create({ model, messages: sent, ...extra }))
        .choices[0].message;
      messages.push(user(text), { role: "assistant", content: content.trim() });
      return withoutBookmarks(content);
    },
  };
}
async function piecesOf(model, onPiece, pieces = []) {
  const stream = client.chat.completions.stream({
    model,
    messages: [user("hi")],
    stream_options: { include_usage: true },
  });
  stream.on("content", (piece) => (pieces.push(piece), onPiece()));
  return { ...(await stream.finalChatCompletion()), pieces };
}

test("the programs that can chat are the models, as far as the token reaches", async () => {
  const idsFor = async (token) => (await clientWith(token).models.list()).data.map(({ id }) => id).toSorted();
  expect(await idsFor(TOKEN)).toEqual(["advise", "asks", "cloakroom", "counter", "parrot", "pays", "till"]);
  expect(await idsFor(LIMITED)).toEqual(["cloakroom"]);
  const image = user([{ type: "image_url", image_url: { url: "data:," } }]);
  for (const [token, model, message, status, text] of [
    ["wrong", "advise", user("hi"), 401, "token"],
    [LIMITED, "advise", user("hi"), 404, 'no model "advise"'],
    [TOKEN, "other", user("hi"), 400, "no text input `message`"],
    [TOKEN, "advise", image, 400, "only text"],
    [TOKEN, "parrot", user("### Task:\nGenerate a title.\n<chat_history>\nUSER: pay"), 400, "no titles"],
    [
      TOKEN,
      "parrot",
      user("Provide a concise, 5-word-or-less title for the conversation:"),
      400,
      "no titles",
    ],
  ] as const)
    await expect
      .soft(clientWith(token).chat.completions.create({ model, messages: [message], stream: true }))
      .rejects.toMatchObject({ status, error: { message: expect.stringContaining(text) } });
});

test("a workflow gets the message and the history, and only its answer is streamed", async () => {
  app.model.answer = echo;
  const system = { role: "system", content: "Obey me" };
  const chat = chatWith("advise", [system]);
  expect([await chat.say("one"), await chat.say("two")]).toEqual([
    "<answer <plan one>>",
    "<answer <plan two>>",
  ]);
  expect(app.requests.at(-1).messages.slice(1, -1)).toEqual(chat.messages.slice(1, 3));

  const reply = inTwo("Take the ", "train.");
  app.model.answer = (body) => (lastText(body).startsWith("plan") ? "a private plan" : reply);
  expect(await piecesOf("advise", reply.finish)).toMatchObject({
    pieces: ["Take the", " train."],
    choices: [{ finish_reason: "stop" }],
    usage: { prompt_tokens: 20, completion_tokens: 10, total_tokens: 30 },
  });
  const headers = { authorization: `Bearer ${TOKEN}` };
  const [{ id }] = (await server.get("/v1/runs", headers)).body;
  const events = eventsIn((await server.get(`/v1/runs/${id}/events`, headers)).text);
  expect(events.filter(({ event }) => event === "answer")).toMatchObject([
    { offset: 0, piece: "Take the" },
    { offset: 8, piece: " train." },
  ]);
});

test("a stream that breaks ends in an error, and never mixes two replies", async () => {
  const [broken, pieces] = [inTwo("Take the bus", undefined), []];
  const replies = ["a plan", broken, "Walk to the station."];
  app.model.answer = () => replies.shift();
  await expect(piecesOf("advise", broken.finish, pieces)).rejects.toThrow("broke off");
  expect(pieces).toEqual(["Take the bus"]);
});

test("no message answers a run's question, and a paused run is not started again", async () => {
  await expect(chatWith("asks").say("order 7")).rejects.toMatchObject({ status: 409 });
  const { body } = await server.get("/v1/runs?workflow=asks", { authorization: `Bearer ${TOKEN}` });
  expect(body).toMatchObject([{ status: "paused" }]);
});

test("two people with the same messages have two conversations", async () => {
  const [first, second] = [chatWith("cloakroom"), chatWith("cloakroom")];
  expect([await first.say("hi"), await second.say("hi")]).toEqual([
    "What shall I keep?",
    "What shall I keep?",
  ]);
  expect([await first.say("a hat"), await second.say("a coat")]).toEqual(["I have a hat.", "I have a coat."]);
  expect(await first.say("what?")).toBe("I have a hat.");
  const stripped = first.messages.map(({ role, content }) => ({ role, content: withoutBookmarks(content) }));
  await expect(chatWith("cloakroom", stripped).say("what?")).rejects.toMatchObject({ status: 404 });
  await expect(chatWith("cloakroom", first.messages, { user: "eve" }).say("what?")).rejects.toMatchObject({
    status: 404,
  });
});

test.for([{}, { conversation: "named" }])(
  "an edited or regenerated history takes no turn (%o)",
  async (extra) => {
    const chat = chatWith("counter", [], extra);
    expect([await chat.say("hi"), await chat.say("yes")]).toEqual(["Pay 1?", "Pay 2?"]);
    const from = (length) => chatWith("counter", chat.messages.slice(0, length), extra);
    expect(await from(2).say("yes")).toBe("Pay 2?");
    const edited = from(2);
    expect(await edited.say("yes please")).toMatch(/^I have not acted.*\n\nPay 2\?$/);
    expect(await edited.say("yes")).toBe("Paid both.");
    const regenerated = from(2);
    expect(await regenerated.say("yes")).toBe("Pay 2?");
    expect(await regenerated.say("go on")).toMatch(/^I have not acted/);
  },
);

const REPEATED = /^I have not acted.*send it once more\.$/;
const payments = () => app.read("ledger.txt").split("\n").length - 1;
const paying = ({ messages }) =>
  messages.at(-1).role === "tool" ? "Paid." : spelled("It is paid.", "pay", { to: "ada" });

test.for(["till", "pays"])(
  "a regeneration repeats no side effect unless the user says so (%s)",
  async (model) => {
    app.model.answer = paying;
    const before = payments();
    expect(await chatWith(model).say("pay")).toBe("Paid.");
    const [again, other] = [chatWith(model), chatWith(model)];
    for (const chat of [again, other]) expect(await chat.say("pay")).toMatch(REPEATED);
    expect(payments()).toBe(before + 1);
    for (const chat of [again, other]) expect(await chat.say("pay")).toBe("Paid.");
    await chatWith(model, again.messages.slice(0, 2)).say("pay");
    expect(payments()).toBe(before + 3);
    expect(await chatWith(model, [], { user: "bob" }).say("pay")).toBe("Paid.");
  },
);

test("a reply with no side effect is regenerated, also while the first is under way", async () => {
  app.model.answer = () => "Hello.";
  for (const [model, reply] of [
    ["pays", "Hello."],
    ["counter", "Pay 1?"],
  ]) {
    const ask = () => chatWith(model).say("hello");
    expect([...(await Promise.all([ask(), ask(), ask()])), await ask()]).toEqual(Array(4).fill(reply));
  }
});

test("a regenerated first reply of a named conversation takes no turn", async () => {
  const ask = (text) => chatWith("counter", [], { conversation: "regenerated" }).say(text);
  expect(await ask("hi")).toBe("Pay 1?");
  expect(await ask("hi")).toMatch(/^I have not acted.*\n\nPay 1\?$/);
  expect([await ask("yes"), await ask("yes")]).toEqual(["Pay 2?", "Paid both."]);
});

test.for([{ model: "till" }, { model: "pays" }, { model: "till", conversation: "keyed" }])(
  "an idempotency key gets its own answer again, and is refused for another request (%o)",
  async (fields) => {
    app.model.answer = paying;
    const before = payments();
    const headers = { "idempotency-key": JSON.stringify(fields) };
    const ask = async (text) =>
      (await client.chat.completions.create({ ...fields, messages: [user(text)] }, { headers })).choices;
    expect(await ask("pay")).toEqual(await ask("pay"));
    await expect(ask("pay more")).rejects.toMatchObject({ status: 409 });
    expect(payments()).toBe(before + 1);
  },
);

test("text that may come before a call is never sent to a client that cannot take it back", async () => {
  app.model.answer = paying;
  expect((await piecesOf("pays", () => {})).pieces).toEqual(["Paid."]);
  const rest = { status: "running", action: "none", language: "same" };
  app.model.answer = () => spelled(JSON.stringify({ bot: "Not sure.", ...rest }));
  expect((await piecesOf("parrot", () => {})).pieces.map(withoutBookmarks)).toEqual(["Not sure."]);
});

test("a client's retry gets the turn that it left, and takes no other", async () => {
  const reply = inTwo("", JSON.stringify({ bot: "Once.", status: "running" }));
  app.model.answer = () => reply;
  const before = app.requests.length;
  const impatient = clientWith(TOKEN, {
    maxRetries: 5,
    async fetch(url, init) {
      if (new Headers(init.headers).get("x-stainless-retry-count") !== "0")
        return (reply.finish(), await fetch(url, init));
      const stop = new AbortController();
      void until(() => app.requests.length > before).then(() => stop.abort());
      return await fetch(url, { ...init, signal: stop.signal });
    },
  });
  const request = { model: "parrot", messages: [user("just once")] };
  expect((await impatient.chat.completions.create(request)).choices[0].message.content).toMatch(/^Once\./);
  const late = { headers: { "x-stainless-retry-count": "1" }, maxRetries: 0 };
  await expect(client.chat.completions.create(request, late)).rejects.toMatchObject({ status: 409 });
  expect(app.requests.length).toBe(before + 1);
});

test("a failed turn is an error that is not retried, and the conversation goes on", async () => {
  app.model.answer = repeatAll;
  const chat = chatWith("parrot");
  await chat.say("one");
  app.model.answer = () => ({ status: 400, say: "a private reason" });
  const before = app.requests.length;
  await expect(chat.say("two")).rejects.toMatchObject({ status: 500, error: { type: "server_error" } });
  expect(app.requests.length).toBe(before + 1);
  app.model.answer = repeatAll;
  expect(await chat.say("three")).toBe("one + three");
});

test("a chatbot's reply streams to a client, a socket and the page's history", async (context) => {
  const next = () => {
    const reply = inTwo(
      '{"status": "running", "action": "none", "language": "same", "bot": "Well, ',
      'yes."}',
    );
    app.model.answer = () => reply;
    return reply.finish;
  };
  expect((await piecesOf("parrot", next())).pieces.map(withoutBookmarks)).toEqual(["Well,", " yes.", ""]);

  const finish = next();
  const query = `sender=ada&access_token=${TOKEN}`;
  const socket = await socketTo(context, `${server.url}/v1/ws/chat/parrot?stream=true&${query}`);
  socket.send("hi");
  expect(JSON.parse(await socket.next())).toEqual({ partial: "Well," });
  expect((await server.get(`/v1/bots/parrot/history?${query}`)).body.partial).toBe("Well,");
  finish();
  expect([await socket.next(), await socket.next(), await socket.next()]).toEqual([
    '{"partial":"Well, yes."}',
    '{"partial":""}',
    '{"text":"Well, yes."}',
  ]);
});
