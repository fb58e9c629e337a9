import { expect, test } from "vitest";
import { isPlaceholder } from "../../../../runtime/core/chat/slots.js";
import { chatbot, flow, inOrder, llm } from "../../hosts/chat/support.js";

test("a customer sees no reasoning, no call and no broken answer", async (context) => {
  const files = { "tools.ts": "/** Counts. */\nexport function stock(): number { return 7; }" };
  const bot = await chatbot(context, { talk: llm("Talk.", { uses: ["stock"] }) }, files);
  const { said, requests } = await bot.talk(
    ["hi", "how many?", "thanks"],
    inOrder(
      '<think>Or {"bot": "Go away"}?</think>Hello.',
      '<tool_call>{"name": "stock", "arguments": {}}</tool_call>',
      'Well: {"bot": "We have',
      "{bot: 'We have\n7.', status: 'Running'}",
      "",
    ),
  );
  expect(said.slice(0, 2)).toEqual([["Hello."], ["We have\n7."]]);
  expect(requests[2].messages.at(-1)).toMatchObject({ role: "tool", content: "7" });
  expect(requests[3].messages.at(-1).content).toContain("cut short");
});

test.for([
  "Yes, the user agrees.",
  { bot: "Booked!" },
  { holds: [false, true] },
  { holds: "the first" },
  { holds: [0] },
])("tests that are answered with %j are asked again", async (sloppy, context) => {
  const steps = [
    { bot: "Book?" },
    "user",
    { if: 'the user claims "Yes"', then: [{ bot: "Booked." }], else: [{ bot: "Not booked." }] },
  ];
  const bot = await chatbot(context, { book: flow(steps) });
  const { said, requests } = await bot.talk(["/init", "sure"], inOrder(sloppy, { holds: ["1"] }));
  expect([said[1], requests.length]).toEqual([["Booked."], 2]);
});

test("a flow takes no branch if the model never answers its tests", async (context) => {
  const steps = [
    { bot: "Keep it?" },
    "user",
    { if: 'the user claims "Yes"', then: [{ bot: "Kept." }], else: [{ bot: "Cancelled." }] },
  ];
  const bot = await chatbot(context, { keep: flow(steps) });
  const { turns } = await bot.talk(["/init", "sure"], () => "They agree.");
  expect(turns[1]).toEqual({
    bot: [expect.stringMatching(/went wrong/)],
    error: expect.stringContaining("holds"),
  });
});

test.for([{ town: "Oslo" }, "", "They go to Oslo.", { bot: "Oslo!" }, { data: "Oslo" }])(
  "args that are answered with %j are asked for again",
  async (sloppy, context) => {
    const bot = await chatbot(context, {
      go: flow([{ bot: "Where?" }, "user", { bot: "To ${town}." }], { args: ["town"] }),
    });
    const { said } = await bot.talk(["/init", "Oslo"], inOrder(sloppy, { data: { town: "Oslo" } }));
    expect(said[1]).toEqual(["To Oslo."]);
  },
);

test("a word for nothing fills an arg only if the user wrote it", async (context) => {
  const steps = [{ label: "again" }, "user", { bot: "${town}/${diet}" }, { next: "again" }];
  const bot = await chatbot(context, { order: flow(steps, { args: ["town", "diet"] }) });
  const { said } = await bot.talk(
    ["/init", "hello", "Oslo", "diet: none", "hm", "Nome"],
    inOrder(
      { data: { town: "<town>", diet: "Not provided." } },
      { data: { town: "Oslo", diet: ["n/a"] } },
      { data: { town: "None", diet: "None" } },
      { data: { town: "UNKNOWN", diet: {} } },
      { data: { town: "Nome", diet: "-" } },
    ),
  );
  expect(said.flat()).toEqual(["/", "Oslo/", "Oslo/None", "Oslo/None", "Nome/None"]);
});

test.for([
  ["No name given", false],
  ["[day not specified]", false],
  ["<number of guests>", false],
  ["YYYY-MM-DD", false],
  ["To be determined", false],
  ["No onions", true],
  ["<ann@example.com>", true],
  ["Parcel not found", true],
])("%j from a model is a value: %s", ([value, isValue]) => expect(isPlaceholder(value, "a")).toBe(!isValue));
