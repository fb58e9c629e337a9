import { expect, test } from "vitest";
import { chatbot, flow, inOrder, llm } from "../chat/support.js";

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
