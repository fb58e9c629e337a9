import { describe, expect, test } from "vitest";
import { DEFAULT_REPLIES, HAND_OVER_REPLIES, PROMPTS } from "../../../../runtime/core/index.js";
import { needs } from "../../../support/processes.js";
import { chatbot, ensemble, flow, inOrder, llm, systemOf } from "./support.js";

const claims = (text, then) => ({ if: `the user claims "${text}"`, then });
const SHOP = {
  hand_over: true,
  desk: ensemble(["shop", "order", "adviser"]),
  shop: flow([
    { bot: "Hi. What can I do for you?" },
    "user",
    claims("Any discount?", [{ bot: "No discount." }, { return: "success" }]),
    claims("I want to buy", [{ bot: "What size?" }, "user"]),
  ]),
  order: flow(
    [
      { bot: "I will order it." },
      { label: "confirm" },
      { bot: "Order ${item}?" },
      "user",
      { ...claims("Yes", [{ bot: "Ordered." }]), else: [{ next: "confirm" }] },
    ],
    { args: ["item"] },
  ),
  adviser: llm("Advise.", { args: { age: "integer 1..99" } }),
};
const order = (item) => ({ agent: "order", data: { item } });
/** Each turn is a message, the replies that it should get, and the model's answers. */
async function play(context, turns) {
  const bot = await chatbot(context, SHOP);
  const answers = turns.flatMap((turn) => turn.slice(2));
  const { said, requests } = await bot.talk(
    turns.map(([message]) => message),
    inOrder(...answers),
  );
  expect(said).toEqual(turns.map((turn) => turn[1]));
  expect(requests).toHaveLength(answers.length);
  return requests;
}

describe.concurrent("a chatbot", () => {
  test("serves a user who waits for a person, until they withdraw the request", async (context) => {
    const { handedOver, waiting, withdrawn } = HAND_OVER_REPLIES;
    const requests = await play(context, [
      ["Tea", ["I will order it.", "Order tea?"], order("tea")],
      ["A human", [handedOver, "Order tea?"], { status: "neither", action: "person" }],
      ["Anyone?", [waiting, "Order tea?"], { status: "neither", action: "person" }],
      ["Yes", ["Ordered."], { status: "answer", holds: [1] }],
      ["No human", [withdrawn], { action: "withdraw" }],
      ["A human", [handedOver], { action: "person" }],
    ]);
    const knows = requests.map(({ messages }) => messages[0].content.includes(PROMPTS.waiting));
    expect(knows).toEqual([false, false, true, true, true, false]);
  });

  test("says in the model's words what is left to the person", async (context) => {
    const explanation = "The refund is for the colleague.";
    const requests = await play(context, [
      ["A human", [HAND_OVER_REPLIES.handedOver], { action: "person", explanation }],
      ["Do I get a refund?", [explanation], { action: "person", explanation }],
    ]);
    expect(requests.map((each) => systemOf(each).includes(PROMPTS.explanation))).toEqual([false, true]);
  });

  test("explains why a finished request stands, and does not run it again", async (context) => {
    const bot = await chatbot(
      context,
      {
        tools: ["tools.ts"],
        desk: ensemble(["order"]),
        order: flow([{ call: "place" }, { bot: "Ordered ${item}." }], { args: ["item"] }),
      },
      { "tools.ts": "export function place(): void {}" },
    );
    const explanation = "I cannot swap it here. The tea stays ordered.";
    const amend = { action: "amend", requests: [order("jam")] };
    const answers = inOrder(order("tea"), { ...amend, explanation }, amend);
    const { said } = await bot.talk(["Tea", "Swap it for jam", "Please"], answers);
    expect(said).toEqual([["Ordered tea."], [explanation], [DEFAULT_REPLIES.alreadyDone]]);
  });

  test("answers a question that comes with a cancellation", async (context) => {
    const asks = { agent: "adviser", status: "running", bot: "For what age?" };
    const stopped = "I have stopped, and ordered nothing.";
    const requests = await play(context, [
      ["Advise me", [asks.bot], asks],
      ["Stop. Did you order anything?", [stopped], { status: "quit", bot: stopped }],
      ["Advise me", [asks.bot], asks],
      ["Stop", [DEFAULT_REPLIES.cancelled], { status: "quit" }],
    ]);
    expect(systemOf(requests[1])).toContain(PROMPTS.stops);
  });

  test("has a flow's call write the reply of an LLM agent that the message turns to", async (context) => {
    const advice = { agent: "adviser", status: "complete", bot: "Try green." };
    const requests = await play(context, [
      ["Tea", ["I will order it.", "Order tea?"], order("tea")],
      ["Which is best?", ["Try green.", "Order tea?"], { status: "neither", requests: [advice] }],
    ]);
    expect(systemOf(requests[1])).toContain('"instructions": "Advise."');
  });

  test("does not offer an agent to pause if it can list no other", async (context) => {
    const bot = await chatbot(context, { adviser: llm("Advise.") });
    const { requests } = await bot.talk(["Hi"], inOrder({ status: "running", bot: "Tea?" }));
    expect(JSON.stringify(requests[0])).not.toContain("paused");
  });

  test("does not ask a paused task's question if the request brings the answer", async (context) => {
    const ask = { if: "item == None", then: [{ bot: "Which?" }, "user"] };
    const bot = await chatbot(context, {
      desk: ensemble(["order", "adviser"]),
      order: flow([ask, { bot: "Order ${item}?" }, "user"], { args: ["item"] }),
      adviser: llm("Advise."),
    });
    const answers = inOrder(
      { agent: "order" },
      { status: "neither", requests: [{ agent: "adviser" }] },
      { status: "running", bot: "Tea?" },
      { status: "complete", bot: "Good.", requests: [order("tea")] },
    );
    const { said } = await bot.talk(["Order", "Advise me", "Yes"], answers);
    expect(said).toEqual([["Which?"], ["Tea?"], ["Good.", "Order tea?"]]);
  });

  test("goes through a flow again to change what an earlier LLM agent settled", async (context) => {
    const bot = await chatbot(context, {
      main: flow([{ call: "items" }, { call: "address" }, { bot: "${items.count} to ${address.town}." }]),
      items: llm("Ask how many.", { args: ["count"] }),
      address: llm("Ask where to.", { args: ["town"] }),
    });
    const answers = inOrder(
      { status: "complete", data: { count: 3 } },
      { status: "running", bot: "Where to?" },
      { status: "restart", data: { town: "Oslo" } },
      { status: "complete", data: { count: 5 } },
      { status: "complete" },
    );
    const { said } = await bot.talk(["Three", "Oslo, and make it five"], answers);
    expect(said).toEqual([["Where to?"], ["5 to Oslo."]]);
  });

  test("serves the requests that started a flow which opens with a greeting", async (context) => {
    const shop = { agent: "shop" };
    const requests = await play(context, [
      ["A mat, and any discount?", ["No discount.", "What size?"], shop, { greets: true, holds: [1, 2] }],
      ["Large", [], { status: "answer" }],
      ["Shop", ["Hi. What can I do for you?"], shop, { greets: true, holds: [] }],
    ]);
    expect(requests[1].messages[0].content).toContain('confirmation: "Hi. What can I do for you?"');
  });

  test("asks one question at a time, without its introduction, and not of a user who needs time", async (context) => {
    const tea = { status: "correction", data: { item: "mint tea" }, requests: [{ agent: "adviser" }] };
    await play(context, [
      ["Tea", ["I will order it.", "Order tea?"], order("tea")],
      ["Not yet. Why?", ["To be sure.", "Order tea?"], { status: "neither", reply: "To be sure." }],
      ["One minute", ["Of course. Take your time."], { status: "later" }],
      ["Minus two", ["Two, or none?"], { status: "neither", reply: "Two, or none?" }],
      ["Yes", ["Order tea?"], { status: "answer", holds: [1] }],
      ["Mint tea, and suggest a cake", ["For what age?"], tea, { status: "running", bot: "For what age?" }],
      ["200", [expect.stringContaining("200"), "What would you like instead?"], { data: { age: 200 } }],
    ]);
  });

  test("cancels only the waiting request that the user names", async (context) => {
    const requests = await play(context, [
      [
        "Tea and jam",
        [DEFAULT_REPLIES.queued, "I will order it.", "Order tea?"],
        { requests: [order("tea"), order("jam")] },
      ],
      [
        "No jam",
        [expect.stringContaining("stopped"), "Order tea?"],
        { status: "neither", cancelled: ["order"] },
      ],
      ["Yes", ["Ordered."], { status: "answer", holds: [1] }],
    ]);
    expect(requests[1].messages[0].content).toContain('"order" (not begun, asked for with {"item": "jam"})');
  });

  test("forgets a cancelled value that is shared, unless another task has it", async (context) => {
    const shares = (name) => ({ [name]: { args: { item: "ref wanted" } } });
    const bot = await chatbot(context, {
      desk: ensemble([shares("order"), shares("adviser")], { args: ["wanted"] }),
      order: SHOP.order,
      adviser: llm("Advise.", { args: ["item"] }),
    });
    const answers = inOrder(
      order("tea"),
      { status: "neither", requests: [{ agent: "adviser" }] },
      { status: "running", bot: "Green?" },
      { status: "quit" },
      { status: "quit" },
      { reply: "Nothing." },
    );
    const { said, requests } = await bot.talk(
      ["Tea", "Advise", "No advice", "No tea", "What have I?"],
      answers,
    );
    expect(said[2].at(-1)).toBe("Order tea?");
    expect(systemOf(requests[5])).toContain('Also known: {"wanted": null}');
  });

  test("answers each part of a question to a KB, or says that it cannot", async (context) => {
    const bot = await chatbot(context, {
      desk: ensemble(["help"]),
      help: { type: "kb agent", faq: [{ q: "When?", a: "Monday." }] },
    });
    const when = { sources: [1], bot: "On Monday." };
    const answers = inOrder(
      { requests: [{ agent: "help", ...when }, { agent: "help" }] },
      { reply: "I do not know the cost." },
      { agent: "help" },
      { ...when, reply: "I do not know the cost." },
    );
    const both = [expect.stringContaining("On Monday."), "I do not know the cost."];
    const { said, requests } = await bot.talk(["When, and at what cost?", "Pardon?"], answers);
    expect(said).toEqual([both, both]);
    // A small KB is shown whole, so a model need not ask it to search.
    expect(systemOf(requests[2])).toContain("When?\\nMonday.");
    expect(systemOf(requests[2])).not.toContain(PROMPTS.mayKnow);
  });

  test("has the router choose an LLM agent's first calls, within its own functions and its bindings", async (context) => {
    const tools = `/** Finds. */\nexport function find(input: { genre: string; shop: string }): string {\n  return input.genre + " at " + input.shop;\n}\n/** Wipes. */\nexport function wipe(): void {}`;
    const bot = await chatbot(
      context,
      {
        tools: ["tools.ts"],
        bind: { find: { shop: "Docks" } },
        desk: ensemble(["adviser", "admin"]),
        adviser: llm("Advise.", { uses: ["find"] }),
        admin: llm("Administer.", { uses: ["wipe"] }),
      },
      { "tools.ts": tools },
    );
    const calls = [{ name: "find", arguments: { genre: "poems" } }, { name: "wipe" }];
    const { said, requests } = await bot.talk(
      ["Poems"],
      inOrder({ agent: "adviser", calls }, { bot: "Keats." }),
    );
    expect([said, requests.length]).toEqual([[["Keats."]], 2]);
    expect(systemOf(requests[0])).toContain('"properties": {"genre": {"type": "string"}}');
    expect(requests[1].messages.slice(-3)).toMatchObject([
      { role: "assistant", tool_calls: calls.map(({ name }) => ({ function: { name } })) },
      { role: "tool", content: "poems at Docks" },
      { role: "tool", content: "error: there is no function wipe" },
    ]);
  });

  test("puts into words a list that a Python function has put into its reply", async (context) => {
    needs(context, "python3");
    const steps = [{ call: "basket" }, { call: "confirm", args: { items: "basket.items" } }];
    const tools = `def basket():\n    return {"items": ["tea", "jam"]}\n\ndef confirm(items):\n    return f"Sent {items}."\n`;
    const bot = await chatbot(context, { tools: ["tools.py"], till: flow(steps) }, { "tools.py": tools });
    expect((await bot.talk(["Go"])).said).toEqual([["Sent tea and jam."]]);
  });
});
