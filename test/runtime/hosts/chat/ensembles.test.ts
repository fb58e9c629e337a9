import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { METHODS } from "../../../../runtime/core/index.js";
import { needs } from "../../../support/processes.js";
import { chatbot, ensemble, flow, inOrder, latestOf, llm, say, systemOf } from "./support.js";

const TOOLS = `
def note(name):
    with open("calls.txt", "a") as file:
        file.write(name + "\\n")
def refund(): note("refund")
def sell(): note("sell")
def register(): note("register")
`;
const SHOP = {
  shop: ensemble(["refunds", "signup", "sales"], {
    guardrails: { before: ["bouncer"] },
    strategy: "Prefer selling.",
  }),
  refunds: llm("You give refunds.", { uses: ["refund"] }),
  signup: flow([{ call: "register" }, { bot: "Registered." }], { description: "Signs people up." }),
  sales: llm("You sell.", { uses: ["sell"] }),
  bouncer: llm("Turn away insults."),
};
const OWNERS = { buy: "sales", join: "signup" };

/** Answers by what a request asks, whichever method made it. */
function shopkeeper(request) {
  const [system, message] = [systemOf(request), latestOf(request)];
  const verdict = system.includes("Turn away insults") && {
    blocked: message === "fool",
    refusal: "Be kind.",
  };
  const choice = OWNERS[message] ? { requests: [{ agent: OWNERS[message] }] } : { action: "fallback" };
  const speaker = /^You (sell|give refunds)/m.exec(system)?.[1];
  if (verdict && verdict.blocked) return say(verdict);
  if (system.includes('"best"')) return say({ best: Number(/(\d)\. \{"name": "sales"/.exec(system)[1]) });
  if (system.includes("You decide who")) return say({ ...verdict, ...choice });
  if (system.includes("asks for this task")) return say({ status: message === "join" ? "running" : "quit" });
  if (!speaker) return say(verdict);
  if (speaker !== "sell" || message !== "buy") return say({ ...verdict, status: "quit", ...choice });
  return request.messages.at(-1).role === "tool"
    ? say({ ...verdict, bot: "Sold.", status: "complete" })
    : { call: { name: "sell" } };
}

test.for(METHODS)(
  "under %s a program gives the same replies and has the same effects",
  async (method, context) => {
    needs(context, "python3");
    const bot = await chatbot(context, SHOP, { "tools.py": TOOLS });
    const { said, stderr, requests } = await bot.talk(["buy", "fool", "join", "weather"], shopkeeper, {
      args: ["--method", method],
    });
    expect(said, stderr).toEqual([
      ["Sold."],
      ["Be kind."],
      ["Registered."],
      [expect.stringMatching(/can't help/)],
    ]);
    expect(bot.read("calls.txt")).toBe("sell\nregister\n");
    // What was turned away is shown to nobody afterwards.
    expect(JSON.stringify(requests.at(-1))).not.toContain("fool");
    expect(requests.some((request) => /You decide who[^]*"name": "sales"/.test(systemOf(request)))).toBe(
      ["merging", "proactive"].includes(method),
    );
  },
);

test("of the agents that want to act under best-of-n, only the chosen one does", async (context) => {
  needs(context, "python3");
  const bot = await chatbot(context, SHOP, { "tools.py": TOOLS, "config.yml": "orchestration: best-of-n\n" });
  const eager = (request) => {
    if (/^You give refunds/m.test(systemOf(request))) return { call: { name: "refund" } };
    return systemOf(request).includes("asks for this task")
      ? say({ status: "running" })
      : shopkeeper(request);
  };
  const { said, requests } = await bot.talk(["buy"], eager);
  expect(said).toEqual([["Sold."]]);
  expect(bot.read("calls.txt")).toBe("sell\n");
  const judged = requests.map(systemOf).find((system) => system.includes('"best"'));
  expect(judged).toMatch(/"about to call": "refund[^]*"about to call": "register[^]*Prefer selling/);
});

test("a merged guardrail has its own say before any function runs", async (context) => {
  needs(context, "python3");
  const bot = await chatbot(context, SHOP, { "tools.py": TOOLS });
  const { said, requests } = await bot.talk(
    ["hello", "fool", "so?"],
    inOrder(
      { blocked: false, agent: "sales", bot: "Want one?" },
      { call: { name: "sell" } },
      { blocked: true, refusal: "Be kind." },
      { blocked: false, bot: "Still for sale." },
    ),
  );
  expect(said).toEqual([["Want one?"], ["Be kind."], ["Still for sale."]]);
  expect(existsSync(bot.path("calls.txt"))).toBe(false);
  expect(requests[3].messages.slice(1).map(({ content }) => content)).toEqual([
    "hello",
    '{"bot": "Want one?"}',
    "so?",
  ]);
});

test("a guardrail that gives no verdict lets nothing through", async (context) => {
  const bot = await chatbot(context, {
    desk: ensemble(["talk"], { guardrails: { before: ["bouncer"] } }),
    talk: llm("Talk."),
    bouncer: SHOP.bouncer,
  });
  const { turns } = await bot.talk(["hi"], inOrder({ agent: "talk", bot: "WRONG" }, "Looks fine to me.", {}));
  expect(turns).toEqual([
    { bot: [expect.stringMatching(/went wrong/)], error: "the guardrail bouncer gave no verdict" },
  ]);
});

test("guardrails may be flows, and those after the members replace a reply before anyone sees it", async (context) => {
  const bot = await chatbot(context, {
    desk: ensemble(["talk"], { guardrails: { before: ["no_cards"], after: ["no_codes", "polite"] } }),
    talk: llm("Talk."),
    no_cards: flow([
      {
        if: 're.match(".*[0-9]{16}", _user_input)',
        then: [{ bot: "No card numbers." }, { return: "error" }],
      },
    ]),
    no_codes: flow([{ if: 're.match(".*code", _bot_reply)', then: [{ return: "error" }] }]),
    polite: llm("Stop rude replies."),
  });
  const { said, requests } = await bot.talk(
    ["it is 4111111111111111", "a", "b", "c"],
    inOrder(
      { agent: "talk", bot: "The code is 7." },
      { bot: "Go away." },
      { blocked: true, refusal: "One moment." },
      { bot: "Hello." },
      { blocked: false },
    ),
  );
  expect(said).toEqual([
    ["No card numbers."],
    ["Sorry, I can't help with that."],
    ["One moment."],
    ["Hello."],
  ]);
  expect(JSON.stringify(requests[3])).not.toMatch(/4111|code is 7|Go away/);
});

test("bindings share or default a member's args, and an LLM agent sees only what is in its scope", async (context) => {
  const bot = await chatbot(context, {
    desk: ensemble([{ loans: { args: { card: "ref member", branch: "home" } } }, "receipt"], {
      args: ["member", "home"],
      steps: [{ set: { home: "Docks", "receipt.pin": "9876" } }],
    }),
    loans: llm("Lend at ${branch}.", { args: ["card", "branch"] }),
    receipt: flow([{ bot: "${desk.member} ${desk.home} ${loans.branch}" }], { args: ["pin"] }),
  });
  const { said, requests } = await bot.talk(
    ["lend", "done"],
    inOrder(
      { agent: "loans" },
      { bot: "Card? ${receipt.pin}" },
      { data: { card: "C1", branch: "Hill" }, status: "complete", requests: [{ agent: "receipt" }] },
    ),
    { args: ["--method", "proactive"] },
  );
  expect(said).toEqual([["Card? ${receipt.pin}"], ["C1 Docks Hill"]]);
  expect(systemOf(requests[1])).toContain("Lend at Docks.");
  expect(systemOf(requests[1])).not.toContain("9876");
});

test("a router's choices are a closed set, it may ask, and a nested ensemble hands back", async (context) => {
  const bot = await chatbot(context, {
    outer: ensemble(["inner", "order"], { fallback: "Pardon?" }),
    inner: ensemble(["tea"], { description: "Drinks." }),
    tea: flow([{ bot: "Tea." }]),
    order: flow([{ bot: "Ordered." }]),
  });
  const { said } = await bot.talk(
    ["a", "b", "tea", "order"],
    inOrder(
      { agent: "order_status." },
      { reply: "Which?" },
      { agent: "inner" },
      { agent: "tea" },
      { agent: "order" },
    ),
  );
  expect(said).toEqual([["Pardon?"], ["Which?"], ["Tea."], ["Ordered."]]);
});

test("several members can answer one message, and none of them twice", async (context) => {
  const bot = await chatbot(context, {
    desk: ensemble(["tea", "cake", "soup"]),
    tea: flow([{ bot: "Tea." }]),
    cake: flow([{ bot: "Cake." }]),
    soup: flow([{ bot: "Soup." }]),
  });
  const { said } = await bot.talk(
    ["tea and cake"],
    inOrder({ requests: [{ agent: "tea" }, { agent: "cake" }, { agent: "tea" }] }),
  );
  expect(said).toEqual([["Tea.", "Cake."]]);
});

test("a fallback counts misses in a row, and ends the conversation at its limit", async (context) => {
  const fallback =
    'Say "Come again?". After three misses in a row, say "Bye for now." and end the conversation.';
  const bot = await chatbot(context, {
    desk: ensemble(["tea"], { fallback, steps: [{ bot: "Hello." }] }),
    tea: flow([{ bot: "Tea." }]),
  });
  const miss = { action: "fallback" };
  const { turns } = await bot.talk(
    ["/init", "?", "?", "tea", "?", "?", "?", "/init"],
    inOrder(miss, miss, { agent: "tea" }, miss, miss, miss),
  );
  expect(turns.map(({ bot: [text] }) => text)).toEqual([
    "Hello.",
    "Come again?",
    "Come again?",
    "Tea.",
    "Come again?",
    "Come again?",
    "Bye for now.",
    "Hello.",
  ]);
  expect(turns[6].closed).toBe(true);
});

test("the default fallback is written in the router's own call, and exit ends the conversation when it is chosen", async (context) => {
  const bot = await chatbot(context, {
    desk: ensemble(["tea"], { fallback: "default", exit: "farewell" }),
    tea: flow([{ bot: "Tea." }]),
    farewell: llm("Say goodbye."),
  });
  const { turns } = await bot.talk(
    ["?", "bye"],
    inOrder({ action: "fallback", reply: "In other words?" }, { action: "exit" }, { bot: "So long." }),
  );
  expect(turns).toEqual([{ bot: ["In other words?"] }, { bot: ["So long."], closed: true }]);
});

test("config.yml is applied to every call, and its key is never written down", async (context) => {
  const config =
    "llm:\n  chat:\n    provider: custom\n    server: ${SERVER}\n    api_key: ${DOOR}\n    model: tiny\n    top_p: 0.5\n";
  const bot = await chatbot(
    context,
    { desk: ensemble(["talk"], { fallback: "default" }), talk: llm("Talk.") },
    { "config.yml": config },
  );
  const server = await bot.serve(inOrder({}, { bot: "Eh?" }));
  const { stdout } = await bot.start(["?"], {
    SERVER: server.url.replace("/v1", ""),
    DOOR: "open-sesame-123",
  });
  expect(stdout).toBe('{"bot":["Eh?"]}\n');
  expect(server.requests.map(({ model, top_p }) => [model, top_p])).toEqual([
    ["tiny", 0.5],
    ["tiny", 0.5],
  ]);
  const { stdout: found } = await bot.node([
    "-e",
    'process.stdout.write(require("child_process").spawnSync("grep", ["-rl", "sesame", "."]).stdout)',
  ]);
  expect(found).toBe("");
  expect((await bot.start(["?"], { SERVER: server.url })).stderr).toMatch(/DOOR is not set/);
});

test.for(METHODS)("under %s the guardrail of a nested ensemble has its say", async (method, context) => {
  const bot = await chatbot(context, {
    outer: ensemble(["inner"]),
    inner: ensemble(["tea"], { description: "Drinks.", guardrails: { before: ["never"] } }),
    tea: flow([{ bot: "WRONG" }]),
    never: flow([{ bot: "Closed." }, { return: "error" }]),
  });
  const willing = (request) =>
    say({ status: "running", requests: [{ agent: /"name": "(\w+)"/.exec(systemOf(request))?.[1] }] });
  expect((await bot.talk(["tea"], willing, { args: ["--method", method] })).said).toEqual([["Closed."]]);
});

test.for(METHODS)("under %s a model that says nothing chooses nobody", async (method, context) => {
  const bot = await chatbot(context, {
    desk: ensemble(["close_account", "talk"]),
    close_account: flow([{ bot: "WRONG" }]),
    talk: llm("Talk."),
  });
  const { said } = await bot.talk(["hello"], () => "{}", { args: ["--method", method] });
  expect(said).toEqual([[expect.stringMatching(/can't help/)]]);
});

test("a member's fallback counts the misses at its question, unless another member answers", async (context) => {
  const bot = await chatbot(context, {
    desk: ensemble(["form", "tea"]),
    form: flow([{ bot: "Name?" }, "user"], { fallback: { say: "Pardon?", limit: 3, farewell: "Bye." } }),
    tea: flow([{ bot: "Tea." }]),
  });
  const miss = { status: "neither", action: "fallback" };
  const { said } = await bot.talk(
    ["join", "?", "?", "tea", "?", "?", "?"],
    inOrder(
      { agent: "form" },
      miss,
      miss,
      { status: "neither", requests: [{ agent: "tea" }] },
      miss,
      miss,
      miss,
    ),
  );
  const again = ["Pardon?", "Name?"];
  expect(said.slice(1)).toEqual([again, again, ["Tea.", "Name?"], again, again, ["Bye."]]);
});

test("a member that finishes without a word does not leave the user in silence", async (context) => {
  const bot = await chatbot(context, {
    desk: ensemble(["talk"], { args: ["tier"], steps: [{ set: { tier: "gold" } }] }),
    talk: llm("Talk."),
  });
  const { said, requests } = await bot.talk(
    ["hi", "that is it"],
    inOrder({ agent: "talk", bot: "Yes?" }, { status: "complete" }),
  );
  expect(said).toEqual([["Yes?"], ["Is there anything else I can help with?"]]);
  // It knows as much in the ensemble's call as in its own.
  for (const request of requests) expect(systemOf(request)).toContain('{"tier": "gold"}');
});

test("a conversation does not end without a word if the model writes no farewell", async (context) => {
  const bot = await chatbot(context, { talk: llm("Talk.", { exit: { farewell: { write: "Be brief." } } }) });
  const { turns } = await bot.talk(["/init", "bye"], inOrder({}, { action: "exit" }, {}));
  expect(turns).toEqual([{ bot: [] }, { bot: ["Goodbye."], closed: true }]);
});
