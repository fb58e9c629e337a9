import { expect, test } from "vitest";
import { needs, ROOT } from "../../../support/processes.js";
import { workflow } from "../../../support/project.js";
import { chatbot, ensemble, flow, inOrder, llm } from "./support.js";

const toolResults = ({ messages }) =>
  messages.filter(({ role }) => role === "tool").map(({ content }) => content);

test("every call of a model gets a result, only `uses` can be called, and errors never reach the user", async (context) => {
  needs(context, "python3");
  const tools = `
import sys
def stock(title: str, copies: int = 1):
    """Counts copies."""
    print(f"{copies} of {title}")
    sys.__stdout__.write("stray\\n")
    return [{"arg": "title", "value": title}, {"bot": "Looking."}]
def quiet(): pass
def broken(): raise KeyError("shelf")
def wipe(): print("WRONG")
`;
  const bot = await chatbot(
    context,
    { clerk: llm("Help.", { args: ["title"], uses: ["stock", "quiet", "broken"] }) },
    { "tools.py": tools },
  );
  const calls = [
    { name: "stock", arguments: { title: "Émile" } },
    { name: "quiet" },
    { name: "broken" },
    { name: "wipe" },
    { name: "quiet", arguments: "{" },
  ];
  const { said, requests } = await bot.talk(
    ["hi", "more"],
    inOrder({ call: calls }, "One left.", { bot: "No more." }),
  );
  expect(said).toEqual([["Looking.", "One left."], ["No more."]]);
  expect(requests[0].tools.map((tool) => tool.function.name)).toEqual(["stock", "quiet", "broken"]);
  expect(toolResults(requests[1])).toEqual([
    '1 of Émile\ntitle = "Émile"\nThe user has been told: "Looking."',
    "done",
    "error: KeyError: 'shelf' (tools.py:9)",
    "error: there is no function wipe",
    "error: the arguments are not a JSON object",
  ]);
  expect(toolResults(requests[2])).toEqual(toolResults(requests[1]));
  expect(requests[2].messages[0].content).toContain('{"title": "Émile"}');
});

test("a model that never stops calling has to answer at last", async (context) => {
  needs(context, "python3");
  const bot = await chatbot(
    context,
    { clerk: llm("Help.", { uses: ["look"] }) },
    { "tools.py": "def look(): pass", "config.yml": "max_tool_calls_per_step: 10" },
  );
  const { said, requests } = await bot.talk(["hi"], ({ tool_choice }) =>
    tool_choice === "none" ? "Enough." : { call: { name: "look" } },
  );
  expect([said, requests.length]).toEqual([[["Enough."]], 10]);
});

test("a function's reply is a template only where its author wrote one", async (context) => {
  needs(context, "python3");
  const tools =
    'def greet(name):\n    return [{"arg": "n", "value": 2**70}, {"bot": "${n}: " + name}]\ndef plain():\n    return "${bank._pin}"';
  const steps = [
    { set: { _pin: 1234, _other: 5 } },
    { call: "greet", args: { name: "_user_input" } },
    { call: "plain" },
  ];
  const bot = await chatbot(context, { bank: flow(steps) }, { "tools.py": tools });
  expect((await bot.talk(["${bank._other}"])).said).toEqual([
    ["1180591620717411303424: ${bank._other}", "1234"],
  ]);
  expect((await bot.talk(["${bank._pin}"])).said[0][0]).toBe("1180591620717411303424: ${bank._pin}");
});

test("Python keeps its globals, imports its neighbours, and is started again after it hangs or dies", async (context) => {
  needs(context, "python3");
  const files = {
    "helper.py": "STEP = 2",
    "tools.py":
      'import os, time\nfrom helper import STEP\ncount = 0\ndef act(what):\n    global count\n    if what == "hang": time.sleep(60)\n    if what == "die": os._exit(1)\n    count += STEP\n    return [{"bot": count}]',
  };
  const steps = [
    { call: "act", args: { what: "_user_input" } },
    { if: "act.error", then: [{ bot: "failed" }] },
  ];
  const bot = await chatbot(context, { counter: flow(steps) }, files);
  bot.write("helper.py", "WRONG");
  const { said, stderr } = await bot.talk(["a", "a", "hang", "a", "die", "a"], inOrder(), {
    env: { SPEXC_FUNCTION_TIMEOUT: "3" },
  });
  expect(said.flat()).toEqual(["2", "4", "failed", "2", "failed", "2"]);
  expect(stderr).toMatch(/more than 3 s[^]*Python stopped/);
});

test("a model cannot call a function again that gave no answer", async (context) => {
  needs(context, "python3");
  const tools = `import os
def pay(to):
    with open("paid.txt", "a") as file: file.write(to)
    os._exit(1)`;
  const bot = await chatbot(context, { till: llm("Pay.", { uses: ["pay"] }) }, { "tools.py": tools });
  const calls = ["Ann", "Ann", "Anne"].map((to) => ({ call: { name: "pay", arguments: { to } } }));
  const { said } = await bot.talk(["pay Ann"], inOrder(...calls, { bot: "Please check." }));
  expect([said, bot.read("paid.txt")]).toEqual([[["Please check."]], "Ann"]);
});

test("a missing Python, or a file that fails to load, is found before the first message", async (context) => {
  needs(context, "python3");
  const bot = await chatbot(
    context,
    { a: flow([{ call: "f" }]) },
    { "tools.py": "import no_such_module\ndef f(): pass" },
  );
  expect(await bot.start([], {})).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/no_such_module.*tools\.py:1/),
  });
  expect((await bot.start([], { SPEXC_PYTHON: "no-such-python" })).stderr).toMatch(
    /Python cannot be started.*SPEXC_PYTHON/,
  );
});

test("TypeScript functions, MCP tools, built-in tools and workflows can all be called", async (context) => {
  const server = `${ROOT}/node_modules/@modelcontextprotocol/server-everything/dist/index.js`;
  const steps = [
    { call: "price", args: { days: "3" } },
    { call: "announce" },
    { call: "fs_write", args: { path: "note.txt", content: "_user_input" } },
    { call: "fs_read", args: { path: "note.txt" } },
    { call: "slogan", args: { topic: "fs_read.text" } },
    { bot: "${price.total} ${slogan.result}" },
  ];
  const bot = await chatbot(
    context,
    { tools: ["tools.ts", "slogan.yaml"], hire: flow(steps) },
    {
      "tools.ts":
        "/** Prices a hire. */\nexport function price(days: number): { total: number } { return { total: days * 8 }; }\n/** Speaks. */\nexport function announce(): { bot: string }[] { return [{ bot: 'Pricing.' }]; }",
      "slogan.yaml": workflow(
        [
          { input: { prompt: "Kind?", default: "slogan", save_as: "kind" } },
          { task: { name: "write", instruction: "A {{kind}} for {{topic}}" } },
        ],
        {
          name: "slogan",
          inputs: { topic: "string" },
        },
      ),
    },
  );
  const { said, requests, stderr } = await bot.talk(["bikes"], inOrder('[{"bot": "WRONG"}]'));
  expect(said, stderr).toEqual([["Pricing.", expect.stringMatching(/^24 \[.*WRONG/)]]);
  expect(requests[0].messages.at(-1).content).toBe("A slogan for bikes");

  const servers = `mcp_servers:\n  demo:\n    command: node\n    args: [${JSON.stringify(server)}]\n    tools: [echo]\n`;
  bot.write(
    "agents.yml",
    `${servers}main:\n  type: flow agent\n  steps:\n    - call: echo\n      args: {message: _user_input}\n    - bot: \${echo.result}\n`,
  );
  expect((await bot.spexc(["lock", "agents.yml"])).code).toBe(0);
  await bot.build("agents.yml");
  expect((await bot.talk(["ahoy"])).said).toEqual([["Echo: ahoy"]]);
});

test("an external agent holds the conversation until it reports a status", async (context) => {
  const tools = `
/** Stands for a partner's agent. */
export function partner(message: string, history: { role: string; text: string }[]): { bot: string; status: string } {
  return { bot: \`\${history.length}: \${message}\`, status: message === "done" ? "success" : "running" };
}`;
  const bot = await chatbot(
    context,
    {
      desk: ensemble(["courier", "tea"]),
      courier: { type: "external agent", description: "Parcels.", function: "partner" },
      tea: flow([{ bot: "Tea." }]),
    },
    { "tools.ts": tools },
  );
  const { said } = await bot.talk(
    ["parcel", "done", "tea"],
    inOrder({ agent: "courier" }, { action: "none" }, { agent: "tea" }),
  );
  expect(said).toEqual([["1: parcel"], ["3: done"], ["Tea."]]);
});

test("a call that finds nothing does not show what an earlier one found, and one that fails changes nothing", async (context) => {
  const tools = `
/** Finds an order. */
export function find(id: string): { town?: string; result?: string } | null {
  if (id === "bad") throw new Error("down");
  return id === "1" ? { town: "Oban", result: "sent" } : id === "2" ? { result: "lost" } : null;
}`;
  const steps = [
    { call: "find", args: { id: "_user_input" } },
    { if: "find.error", then: [{ bot: "Failed." }] },
    { bot: "<${find.town}|${find.result}>" },
  ];
  const bot = await chatbot(context, { orders: flow(steps) }, { "tools.ts": tools });
  const { said } = await bot.talk(["1", "2", "3", "1", "bad"]);
  expect(said.flat()).toEqual(["<Oban|sent>", "<|lost>", "<|>", "<Oban|sent>", "Failed.", "<Oban|sent>"]);
});

test("a function gets what its signature asks for, and only text that it returns is a reply", async (context) => {
  needs(context, "python3");
  const trips = `
from __future__ import annotations
import dataclasses, datetime, enum, typing
class Deck(enum.Enum):
    UPPER = "upper"
@dataclasses.dataclass
class Trip:
    decks: typing.List[Deck]
def reserve(trip: Trip, nights=2, /, spare: typing.Optional[Deck] = None):
    yield {"bot": f"{trip.decks[0].name} {nights} {spare.name}"}
def copy(trip: Trip): return trip
def today(): return datetime.date(2030, 1, 2)
`;
  const trip = { decks: ["upper"] };
  const steps = [
    { call: "book", args: { trip, spare: "upper" } },
    { call: "copy", args: { trip } },
    { call: "today" },
    { bot: "${copy.decks} ${today.result}" },
  ];
  const files = { "tools.py": "from trips import reserve as book, copy, today", "trips.py": trips };
  const bot = await chatbot(context, { desk: flow(steps) }, files);
  const { said, stderr } = await bot.talk(["go"]);
  expect(said, stderr).toEqual([["UPPER 2 UPPER", "upper 2030-01-02"]]);
});
