import { expect, test } from "vitest";
import { METHODS } from "../../../../runtime/core/index.js";
import { chatbot, ensemble, flow, inOrder, latestOf, llm, say, systemOf } from "./support.js";

const TOOLS = { "tools.ts": "/** Acts. */\nexport function act(): void {}" };
const noSecrets = flow([
  { if: 're.match(".*secret", _user_input)', then: [{ bot: "No secrets." }, { return: "error" }] },
]);
const desk = (rest = {}, guard = noSecrets, talk = {}) => ({
  desk: ensemble(["talk"], { guardrails: { before: ["guard"] }, ...rest }),
  talk: llm("Talk.", talk),
  guard,
});

test("a click that no member acts on cannot carry words past a guardrail", async (context) => {
  const bot = await chatbot(context, desk());
  const { said, requests } = await bot.talk(
    ["/click link secret", "/click: secret", "/click: fine", "as I said"],
    inOrder({ agent: "talk", bot: "Yes?" }),
  );
  expect(said).toEqual([[], ["No secrets."], [], ["Yes?"]]);
  expect(JSON.stringify(requests)).not.toContain("secret");
});

test("an answer to an ensemble's own steps is guarded", async (context) => {
  const steps = [{ bot: "Name?" }, "user", { bot: "Hello, ${_user_input}. Town?" }, "user"];
  const bot = await chatbot(context, desk({ steps }));
  expect((await bot.talk(["/init", "secret", "Ada"])).said).toEqual([
    ["Name?"],
    ["No secrets."],
    ["Hello, Ada. Town?"],
  ]);
});

test("a message that got no verdict is forgotten, even if the turn has to be kept", async (context) => {
  const bot = await chatbot(context, desk({ steps: [{ call: "act" }] }, llm("Judge.")), TOOLS);
  const { said, requests } = await bot.talk(
    ["secret", "hello"],
    inOrder({}, {}, { blocked: false, agent: "talk", bot: "Yes?" }),
  );
  expect(said).toEqual([[expect.stringMatching(/went wrong/)], ["Yes?"]]);
  expect(JSON.stringify(requests[2])).not.toContain("secret");
});

test("a message is not turned away after a function has acted on it", async (context) => {
  const bot = await chatbot(context, desk({}, llm("Judge."), { uses: ["act"] }), TOOLS);
  const { said } = await bot.talk(
    ["hello", "do it"],
    inOrder(
      { blocked: false, agent: "talk", bot: "Yes?" },
      { call: { name: "act" } },
      { blocked: false },
      { blocked: true, refusal: "WRONG", bot: "Done." },
    ),
  );
  expect(said).toEqual([["Yes?"], ["Done."]]);
});

test("a refusal does not let earlier replies past the guardrails after the members", async (context) => {
  const bot = await chatbot(context, {
    outer: ensemble(["leak", "inner"], { guardrails: { after: ["no_codes"] }, steps: [{ bot: "Hello." }] }),
    inner: ensemble(["tea"], { guardrails: { before: ["guard"] } }),
    leak: flow([{ bot: "The code is 7." }]),
    tea: flow([{ bot: "Tea." }]),
    guard: noSecrets,
    no_codes: flow(["user", { if: 're.match(".*code", _bot_reply)', then: [{ return: "error" }] }]),
  });
  const { said } = await bot.talk(
    ["/init", "secret"],
    inOrder({ requests: [{ agent: "leak" }, { agent: "inner" }] }),
  );
  expect(said).toEqual([["Hello."], ["Sorry, I can't help with that."]]);
});

test.for(METHODS)(
  "under %s a guardrail judges the message that a greeting has followed",
  async (method, context) => {
    const bot = await chatbot(context, desk({ steps: [{ bot: "Hello." }] }, llm("Judge.")));
    const judge = (request) =>
      say({
        blocked: systemOf(request).includes("Judge.") && latestOf(request).includes("secret"),
        refusal: "No.",
      });
    expect((await bot.talk(["secret"], judge, { args: ["--method", method] })).said).toEqual([
      ["Hello.", "No."],
    ]);
  },
);

test("a merged guardrail is asked once, though a flow then judges the greeting before its refusal", async (context) => {
  const guardrails = { before: ["guard"], after: ["any"] };
  const bot = await chatbot(context, {
    ...desk({ guardrails, steps: [{ bot: "Hello." }] }, llm("Judge.")),
    any: flow([{ return: "success" }]),
  });
  const { turns } = await bot.talk(["secret"], inOrder({ blocked: true, refusal: "No." }));
  expect(turns).toEqual([{ bot: ["Hello.", "No."] }]);
});

test("the guardrails after the members see a reply both as written and as translated", async (context) => {
  const bot = await chatbot(context, {
    desk: ensemble(["tea", "cake", "leak"], { guardrails: { after: ["guard"] } }),
    tea: flow([{ bot: "Tea." }]),
    cake: flow([{ bot: "Cake." }]),
    leak: flow([{ bot: "A secret." }]),
    guard: flow([
      { if: 're.match(".*secret", _bot_reply)', then: [{ bot: "Not that." }, { return: "error" }] },
    ]),
  });
  const spanish = {
    "Tea.": "Té secreto.",
    "Cake.": "Tarta.",
    "A secret.": "Algo oculto.",
    "Not that.": "Eso no.",
  };
  const answer = (request) =>
    systemOf(request).startsWith("Translate")
      ? say({ lines: JSON.parse(latestOf(request)).lines.map((line) => spanish[line] ?? line) })
      : say({ requests: [{ agent: latestOf(request) }], language: "es" });
  expect((await bot.talk(["tea", "cake", "leak"], answer)).said).toEqual([["Tea."], ["Tarta."], ["Eso no."]]);
});
