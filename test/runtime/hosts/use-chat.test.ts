import { setTimeout } from "node:timers/promises";
import { Chat } from "@ai-sdk/react";
import { DefaultChatTransport, lastAssistantMessageIsCompleteWithApprovalResponses } from "ai";
import { expect, test } from "vitest";
import { chatResponse } from "../../../runtime/hosts/library/index.js";
import { application } from "../../support/applications.js";
import { PAYMENTS, task, tool } from "../../support/runs.js";
import { inTwo, spelled } from "../../support/slow-replies.js";
import { eventually } from "../../support/waiting.js";

const MESSAGE = { inputs: { message: "string" } };
const SECRET = "sk-a-very-secret-value";

function chatOn(app, options = {}, init = {}) {
  const settings = { env: app.env, folder: app.path("runs"), ...options };
  return new Chat({
    transport: new DefaultChatTransport({
      api: "http://localhost/chat",
      fetch: (url, request) => chatResponse(app.workflow, new Request(url, request), settings),
    }),
    sendAutomaticallyWhen: lastAssistantMessageIsCompleteWithApprovalResponses,
    ...init,
  });
}
const partsOf = (chat) => chat.lastMessage.parts;

async function shop(context) {
  const paid = [];
  const functions = [{ pay: ({ to }) => (paid.push(to), `paid ${to}`) }];
  const app = await application(
    context,
    [task("{{message}}")],
    { ...MESSAGE, tools: ["tools.ts"], config: { enabled_tools: ["pay"], approve: ["pay"] } },
    { files: PAYMENTS, functions },
  );
  app.model.answer = ({ messages }) =>
    messages.at(-1).role === "tool"
      ? "That is all."
      : { say: "Let me see.", call: { name: "pay", arguments: { to: "ada" } } };
  return { app, paid, functions };
}

test("useChat shows the answer as it is written", async (context) => {
  const app = await application(context, [task("plan {{message}}"), task("answer {{prev_output}}")], MESSAGE);
  const reply = inTwo("Take the ", "train.");
  app.model.answer = (_, index) => (index === 0 ? "a private plan" : reply);
  const chat = chatOn(app);
  const sent = chat.sendMessage({ text: "hi" });
  await eventually(() => expect(partsOf(chat)).toMatchObject([{ text: "Take the", state: "streaming" }]));
  reply.finish();
  await sent;
  expect(partsOf(chat)).toMatchObject([{ text: "Take the train.", state: "done" }]);
});

test("a reply that is stopped and regenerated waits for its run", async (context) => {
  const app = await application(context, [task("{{message}}")], MESSAGE);
  const reply = inTwo("Take the ", "train.");
  app.model.answer = (_, index) => (index === 0 ? reply : "Asked twice.");
  const chat = chatOn(app);
  const sent = chat.sendMessage({ text: "hi" });
  await eventually(() => expect(partsOf(chat)).toMatchObject([{ text: "Take the" }]));
  await chat.stop();
  await sent;
  const regenerated = chat.regenerate();
  // Time for a second request to find the run in use.
  await setTimeout(100);
  reply.finish();
  await regenerated;
  expect([chat.error, partsOf(chat)]).toMatchObject([undefined, [{ text: "Take the train." }]]);
});

test.for([true, false])(
  "an approval comes back (%s), and a regeneration repeats no call",
  async (approved, context) => {
    const { app, paid, functions } = await shop(context);
    const chat = chatOn(app, { functions, canApprove: true, shownTools: ["pay"] });
    await chat.sendMessage({ text: "pay" });
    expect(partsOf(chat)).toMatchObject([
      { type: "tool-pay", state: "approval-requested", input: { to: "ada" } },
    ]);
    await chat.addToolApprovalResponse({ id: partsOf(chat)[0].approval.id, approved });
    const call = approved ? { state: "output-available", output: "paid ada" } : { state: "output-denied" };
    const parts = [call, { text: "That is all.", state: "done" }];
    await eventually(() => expect([chat.status, partsOf(chat)]).toMatchObject(["ready", parts]));
    await chat.regenerate();
    expect(partsOf(chat).at(-1)).toMatchObject(parts[1]);
    expect(paid).toEqual(approved ? ["ada"] : []);
  },
);

test("an agent's text is a draft until it is the answer, and a call shows its arguments only for approval", async (context) => {
  const { app, functions } = await shop(context);
  app.model.answer = (_, index) =>
    index === 0 ? spelled("It is paid.", "pay", { to: "ada" }) : spelled("Done now.");
  const drafts = [];
  const chat = chatOn(app, { functions, canApprove: true }, { onData: ({ data }) => drafts.push(data) });
  await chat.sendMessage({ text: "pay" });
  expect(partsOf(chat)).toMatchObject([{ state: "approval-requested", input: { to: "ada" } }]);
  await chat.addToolApprovalResponse({ id: partsOf(chat)[0].approval.id, approved: true });
  const parts = [{ type: "tool-pay", output: null }, { text: "Done now." }];
  await eventually(() => expect([chat.status, partsOf(chat)]).toMatchObject(["ready", parts]));
  expect(drafts.filter((_, index) => drafts[index + 1] === "")).toEqual(["It is paid.", "Done now."]);
  expect(drafts.at(-1)).toBe("");
  await chat.regenerate();
  expect(partsOf(chat)).toMatchObject(parts);
  expect(JSON.stringify(chat.lastMessage)).not.toContain("ada");
});

test("an approval counts only for its own run, and from someone who may approve", async (context) => {
  const { app, paid, functions } = await shop(context);
  const own = { functions, canApprove: true, user: "ada" };
  const [first, second] = [chatOn(app, own), chatOn(app, own)];
  for (const chat of [first, second]) await chat.sendMessage({ text: "pay" });
  const approval = { id: partsOf(first)[0].approval.id, approved: true };
  const resend = async (chat, options) => {
    const parts = [{ ...partsOf(chat)[0], state: "approval-responded", approval }];
    const body = JSON.stringify({
      id: chat.id,
      messages: [chat.messages[0], { ...chat.lastMessage, parts }],
    });
    const request = new Request("http://localhost/chat", { method: "POST", body });
    return (
      await chatResponse(app.workflow, request, { env: app.env, folder: app.path("runs"), ...options })
    ).text();
  };
  expect(await resend(second, own)).toContain("tool-approval-request");
  expect(await resend(first, { ...own, user: "eve" })).toContain("tool-approval-request");
  expect(await resend(first, { ...own, canApprove: undefined })).toContain("has to wait");
  expect(paid).toEqual([]);
  await resend(first, own);
  expect(paid).toEqual(["ada"]);
});

test("events have tool calls and results, with secrets masked", async (context) => {
  const app = await application(
    context,
    [tool("pay", { to: "${BANK_API_KEY}" })],
    { tools: ["tools.ts"], config: { enabled_tools: ["pay"] } },
    { files: PAYMENTS, functions: [{ pay: ({ to }) => `paid ${to}` }] },
  );
  const { events } = await app.start({}, { env: { ...app.env, BANK_API_KEY: SECRET } });
  expect(events.filter(({ kind }) => kind.startsWith("tool-"))).toMatchObject([
    { kind: "tool-call", id: "1#1", name: "pay", arguments: { to: "${BANK_API_KEY}" } },
    { kind: "tool-result", id: "1#1", name: "pay", value: "paid ${BANK_API_KEY}" },
  ]);
});

test("only a reply that is sure to be the result is an answer", async (context) => {
  const app = await application(context, [task("{{message}}")], MESSAGE);
  const saved = (rest = {}) => task("{{message}}", { save_as: "reply", ...rest });
  const branches = { if: { condition: "message == 'a'", then: [saved()], else: [saved()] } };
  for (const [steps, expected] of [
    [[saved(), task("polish {{reply}}", { save_as: "reply" }), { return: "reply" }], ["2"]],
    [
      [branches, { return: "reply" }],
      ["1.then.1", "1.else.1"],
    ],
    [[saved({ retry: 1 }), { return: "reply" }], undefined],
    [[saved({ output: "string" }), { return: "reply" }], undefined],
    [[saved({ on_error: [{ return: "message" }] }), { return: "reply" }], undefined],
    [[saved(), task("check {{reply}}", { save_as: "verdict" }), { return: "reply" }], undefined],
    [[saved(), { let: { reply: "reply.upper()" } }, { return: "reply" }], undefined],
  ]) {
    await app.edit(steps);
    expect
      .soft(app.workflow.definition.answerSteps?.toSorted(), JSON.stringify(steps))
      .toEqual(expected?.toSorted());
  }

  await app.edit([task("{{message}}")]);
  app.model.answer = () => spelled(`The key is ${SECRET}, I hear.`);
  const chat = chatOn(app, { env: { ...app.env, BANK_API_KEY: SECRET } });
  await chat.sendMessage({ text: "hi" });
  expect(partsOf(chat)).toMatchObject([{ text: "The key is ${BANK_API_KEY}, I hear.", state: "done" }]);
});
