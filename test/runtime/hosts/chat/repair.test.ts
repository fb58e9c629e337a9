import { join } from "node:path";
import { expect, test } from "vitest";
import { DEFAULT_REPLIES } from "../../../../runtime/core/index.js";
import { ROOT } from "../../../support/processes.js";
import { project } from "../../../support/project.js";
import { spexcTest } from "../../../toolchain/testing/support.js";
import { chatbot, ensemble, flow, inOrder } from "./support.js";

test("awkward turns are repaired, and detours in the same way under every method", async (context) => {
  const { messages, stderr } = await spexcTest(project(context, join(ROOT, "test/cases/chat-repair")));
  expect(messages).toEqual([]);
  expect(stderr).toContain("22 tests passed");
});

const PAYMENTS = {
  desk: ensemble(["pay"]),
  pay: flow([{ bot: "Pay ${who}?" }, "user", { bot: "Paid ${who}." }], { args: ["who"] }),
};
const pay = (who) => ({ agent: "pay", data: { who } });

test("requests for one flow are served in turn, each with its own values", async (context) => {
  const bot = await chatbot(context, PAYMENTS);
  const { said } = await bot.talk(
    ["Ann and Bob", "yes", "yes, and Cy", "yes"],
    inOrder({ requests: [pay("Ann"), pay("Bob")] }, {}, { requests: [pay("Cy")] }, { requests: [pay("Cy")] }),
  );
  expect(said).toEqual([
    [DEFAULT_REPLIES.queued, "Pay Ann?"],
    ["Paid Ann.", "Pay Bob?"],
    ["Paid Bob.", "Pay Cy?"],
    ["Paid Cy."],
  ]);
});

test("an answer that sounds like a goodbye closes nothing while the flow has more to ask", async (context) => {
  const steps = [{ bot: "More?" }, "user", { bot: "Pay now?" }, "user", { bot: "Paid." }];
  const bot = await chatbot(context, { till: flow(steps, { exit: { farewell: "Bye." } }) });
  const last = { status: "answer", action: "exit" };
  const { said } = await bot.talk(["/init", "that is all", "yes, bye"], inOrder(last, last));
  expect(said).toEqual([["More?"], ["Pay now?"], ["Paid.", "Bye."]]);
});

test.for([
  ["translation is off", { "config.yml": "translate: false\n" }, 1],
  ["the translation fails", {}, 2],
])("lines are sent as written if %s", async ([, files, calls], context) => {
  const bot = await chatbot(context, PAYMENTS, files);
  const { turns, requests } = await bot.talk(
    ["Paga a Ann"],
    inOrder({ requests: [pay("Ann")], language: "es" }),
  );
  expect([turns, requests.length]).toEqual([[{ bot: ["Pay Ann?"] }], calls]);
});
