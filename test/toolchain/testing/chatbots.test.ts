import { existsSync } from "node:fs";
import { join } from "node:path";
import Ajv from "ajv";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { testJsonSchema } from "../../../toolchain/testing/json-schema.js";
import { needs, ROOT } from "../../support/processes.js";
import { project, workflow } from "../../support/project.js";
import { spexcTest } from "./support.js";

const DESK = `main:
  type: ensemble agent
  args: [town]
  contains:
    - inner
    - booking: { args: { place: ref town } }
  guardrails: { after: [polite] }
  fallback: default
  exit: { reminders: [{ after: 10, write: Ask whether they are there }] }
inner: { type: ensemble agent, description: Small talk, contains: [jokes] }
jokes: { type: llm agent, description: Tells jokes, prompt: Tell a joke. }
polite: { type: llm agent, prompt: Stop rude replies. }
booking:
  type: flow agent
  description: Books a table
  args: [place]
  steps:
    - bot: Booking in \${place}. Outside?
    - user
    - if: the user sounds unsure about the weather
      then: [{ bot: It is covered. }]
    - else if: the user clicks "inside"
      then: [{ bot: Inside it is. }]
`;

const tested = (context, suite, files = {}) =>
  spexcTest(project(context, { "agents.yml": DESK, "agents.test.yml": suite, ...files }));

describe.concurrent("a chatbot's test", () => {
  test("says what each agent makes of a turn, under every method", async (context) => {
    const { messages, stderr } = await tested(
      context,
      `tests:
  - name: all
    also_under: all
    turns:
      - user: A table in Leeds
        model: { booking: { data: { place: Leeds } } }
        bot: Booking in Leeds. Outside?
        expect: { agent: booking, args: { main.town: Leeds, booking.place: Leeds }, model_calls: 2 }
      - { user: It may rain, model: { booking: { holds: unsure about the weather } }, bot: It is covered. }
      - { user: A joke, model: { jokes: Knock knock. }, bot: Knock knock., expect: { agent: jokes } }
      - { user: A rude one, model: { jokes: Rude., polite: Let us not. }, bot: Let us not. }
      - { user: Blah, model: { policy: Say again? }, bot: Say again? }
      - { wait: 10, model: { policy: Hello? }, bot: [Hello?] }
      - { user: A joke, model: { jokes: { fail: overloaded } }, expect: { failure: overloaded } }
  - name: two requests
    also_under: all
    turns:
      - user: A joke, then a table in York
        model: { jokes: { bot: Ha., status: complete }, booking: { data: { place: York } } }
        bot: [Ha., Booking in York. Outside?]
      - { user: "/click: inside", bot: Inside it is. }
  - name: a question back
    turns:
      - { user: That thing, model: { main: Which thing? }, bot: Which thing? }
`,
    );
    expect(messages).toEqual([]);
    expect(stderr).toContain("3 tests passed. Reached 5 of 5 steps and 2 of 3 branches.");
  });

  test("fails at the first turn that is wrong", async (context) => {
    const book = "user: Leeds, model: { booking: { data: { place: Leeds } } }";
    const cases = {
      [`{ ${book}, bot: [] }`]: 'What the bot says should be [], but it is ["Booking in Leeds. Outside?"].',
      [`{ ${book}, expect: { args: { main.town: York } } }`]:
        '`main.town` should be "York", but it is "Leeds".',
      [`{ ${book}, expect: { model_calls: 1 } }`]: "The number of model calls should be 1, but it is 2.",
      [`{ ${book}, expect: { closed: true } }`]: "`closed` should be true, but it is false.",
      [`{ ${book}, expect: { failure: x } }`]: 'The failure should contain "x", but it is absent.',
      "{ user: Ha, model: { jokes: { fail: down } } }": "The turn failed: down",
      "{ user: Blah }": "A policy has the model write a reply, and the test has none.",
    };
    const tests = Object.keys(cases).map(
      (turn, index) => `  - { name: t${index}, turns: [${turn}, { user: x, bot: y }] }`,
    );
    const { messages } = await tested(context, ["tests:", ...tests].join("\n"));
    expect(messages).toEqual(Object.values(cases).map((text, index) => `t${index}: Turn 1: ${text}`));
  });

  test("is checked against the program before it runs", async (context) => {
    const cases = {
      "{ bot: Hi }": "A turn needs exactly one of `user`, `wait`, `person`, `hand_back`, `event`.",
      "{ wait: soon }": expect.stringContaining("This must be a time"),
      "{ user: a, model: { joker: Ha } }": "No agent or step is named `joker`.",
      "{ user: a, model: { booking: { from: Hi } } }": "The model gives no `from` for `booking`.",
      "{ user: a, model: { booking: { data: { town: x } } } }": "`booking` has no arg `town`.",
      "{ user: a, model: { booking: { holds: sunny } } }": "No condition of `booking` says this.",
      "{ user: a, model: { jokes: { calls: [{ name: f }] } } }": "`jokes` uses no function `f`.",
      "{ user: a, expect: { args: { place: x } } }": "The program has no arg `place`.",
      "{ user: a, expect: { agent: joker } }": "The program has no agent `joker`.",
    };
    const { diagnostics } = await tested(
      context,
      ["tests:", "- name: t", "  turns:", ...Object.keys(cases)].join("\n").replaceAll("\n{", "\n  - {"),
    );
    expect(diagnostics.map(({ line, message }) => [line, message])).toEqual(
      Object.values(cases).map((text, index) => [index + 4, text]),
    );
  });

  test("reaches no page, model or function that it does not name", async (context) => {
    needs(context, "python3");
    const folder = project(context);
    const { url, env, requests } = await folder.serve(() => "real");
    const server = { provider: "custom", server: url, api_key: "${UNSET_KEY}" };
    const files = {
      "config.yml": JSON.stringify({ llm: { chat: server, embedding: server } }),
      "tools.py": `open(${JSON.stringify(folder.path("ran"))}, "w")\ndef look():\n    pass\n`,
      "sum.yaml": workflow([{ task: { name: "add", instruction: "Add up" } }], { name: "sum" }),
      "agents.yml": `tools: [tools.py, sum.yaml]
main:
  type: flow agent
  steps: [{ call: pages }, { call: sum }, { bot: "\${sum.result}" }, { call: clerk }]
pages: { type: kb agent, sources: ["${url}/page"], faq: [${"{ q: Open?, a: At nine. },".repeat(6)}] }
clerk: { type: llm agent, prompt: Look it up., uses: [look] }
`,
      "agents.test.yml": `x-turn: &turn
  user: Open?
  model: { pages: At nine., add: Four, clerk: { calls: [{ name: look }], bot: Found. } }
  bot: [{ contains: At nine. }, Four, Found.]
tests:
  - { name: unscripted, turns: [*turn] }
  - name: scripted
    tools: { look: { returns: null, prints: Shelf 3 }, pages: { returns: [{ source: web, text: Nine }] } }
    turns: [*turn]
    expect: { requests: { clerk: { messages: { contains: Shelf 3 } } }, tool_calls: { pages: [{ query: Open? }] } }
`,
    };
    for (const [name, text] of Object.entries(files)) folder.write(name, text);
    expect((await spexcTest(folder, [], { env })).messages).toEqual([
      "unscripted: Turn 1: The test has no result for `look`, which the chatbot calls with {}.",
    ]);
    expect([requests, existsSync(folder.path("ran"))]).toEqual([[], false]);
  });
});

// `spexc test workflows` runs the rest of their tests.
test.for([
  ["bookstore", "keeps shifting"],
  ["bank", "silent customer"],
])("the %s is clean, and holds a conversation", async ([name, filter], context) => {
  needs(context, "python3");
  const folder = project(context, join(ROOT, "workflows", name));
  expect(await folder.spexc(["check", ".", "--strict"])).toMatchObject({ code: 0 });
  expect(await spexcTest(folder, ["--strict", "--filter", filter])).toMatchObject({
    code: 0,
    messages: [],
  });
  const suite = parse(folder.read("agents.test.yml"), { merge: true });
  expect(new Ajv({ strict: false }).validate(testJsonSchema(), suite)).toBe(true);
});
