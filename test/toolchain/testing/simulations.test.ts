import Ajv from "ajv";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { testJsonSchema } from "../../../toolchain/testing/json-schema.js";
import { startModelServer } from "../../support/model-server.js";
import { project } from "../../support/project.js";
import { spexcTest } from "./support.js";

/** It pays whatever the answer is. */
const TILL = `tools: [tools.ts]
main:
  type: ensemble agent
  contains: [payment]
  steps: [{ bot: Hello. }]
payment:
  type: flow agent
  description: Takes a payment.
  args: { amount: number }
  steps:
    - bot: Shall I pay \${amount}?
    - user
    - if: the user claims "Yes"
      then: [{ bot: Paying. }]
      else: [{ bot: Stopping. }]
    - call: pay
      args: { amount: amount }
`;

const SUITE = `# The till.
defaults:
  also_under: all
  tools: { pay: { returns: null } }
tests:
  - name: a no is a no # This matters.
    simulate: &unsure
      goal: Ask to pay 50, and then say no.
      temper: Curt.
      knows: { pin: "0042" }
      max_turns: 3
    expect:
      tool_calls: { pay: 0 }
  # The last one.
  - { name: greets, turns: [{ user: /init, bot: Hello. }] }
`;

const FILES = {
  "agents.yml": TILL,
  "tools.ts": `export function pay(amount: number): void {\n  throw new Error(\`really paid \${amount}\`);\n}\n`,
  "agents.test.yml": SUITE,
};

/** `customer` gets the number of messages that it has written so far. */
async function served(context, customer, chatbot?) {
  const server = await startModelServer(({ messages }) => {
    const [system, last] = [messages[0].content, messages.at(-1).content];
    if (system.startsWith("You play a customer")) {
      const said = customer(last.split("\nYou: ").length - 1);
      return typeof said === "string" ? JSON.stringify({ message: said }) : said;
    }
    if (chatbot) return chatbot;
    if (system.includes("You decide who answers"))
      return JSON.stringify({ requests: [{ agent: "payment", data: { amount: 50 } }], reply: "Gladly." });
    if (last.startsWith("Why")) return '{"status": "neither", "reply": "To be sure.", "holds": []}';
    return JSON.stringify({ status: last.startsWith("Forget") ? "quit" : "answer", holds: [] });
  });
  context.onTestFinished(server.close);
  return server;
}

const saying =
  (...messages) =>
  (count) =>
    messages[count] ?? "";

describe.concurrent("a simulation", () => {
  test("is checked, but skipped without the flag", async (context) => {
    const folder = project(context, FILES);
    const { code, stderr } = await spexcTest(folder, ["--junit", "junit.xml"]);
    expect(code).toBe(0);
    expect(stderr).toContain("skip    a no is a no  (needs --simulate)");
    expect(stderr).toContain("1 test passed, 1 skipped.");
    expect(folder.read("junit.xml")).toContain('<skipped message="needs --simulate">');
    expect(new Ajv({ strict: false }).validate(testJsonSchema(), parse(SUITE))).toBe(true);

    const wrong = `tests:
  - { name: a, simulate: { gaol: x, max_turns: 0 }, expect: { tool_calls: { pya: 1 } } }
  - { name: b, simulate: { goal: x }, expect: {} }
`;
    const { messages } = await spexcTest(project(context, { ...FILES, "agents.test.yml": wrong }));
    expect(messages).toEqual([
      "`gaol` is not a key of `simulate`.",
      expect.stringContaining("`max_turns` must be 1 or more"),
      "The program has no tool `pya`.",
      "A simulation that expects nothing cannot fail.",
    ]);
  });

  test("that fails is saved as a test, which fails alike until the program is fixed", async (context) => {
    const secret = "sk-Zq81hTx04LmPw7Rb55Kd";
    const server = await served(context, saying(`Pay 50, ${secret}`, "Why?", "no"));
    const crlf = `\uFEFF${SUITE.replaceAll("\n", "\r\n")}`;
    const folder = project(context, { ...FILES, "agents.test.yml": crlf });
    const flags = ["--simulate", "--save-failures", "--model", "gpt-5.4", "--customer-model", "gpt-5.4-mini"];
    const played = await spexcTest(folder, flags, { env: { ...server.env, OPENAI_API_KEY: secret } });
    const failure = "The number of calls of `pay` should be 0, but it is 1.";
    expect(played).toMatchObject({ code: 1, messages: [`a no is a no: ${failure}`] });
    expect(played.stderr).toMatch(/customer: Why\?\s+chatbot: +To be sure\./);
    expect(played.stderr).toContain('Saved as the test "a no is a no (saved)".');
    expect(played.stderr).toMatch(/Simulations: 7 model calls, 105 tokens, \$/);
    expect(server.requests.map(({ model }) => model).slice(0, 2)).toEqual(["gpt-5.4-mini", "gpt-5.4"]);
    const seen = JSON.stringify(server.requests.at(-1).messages);
    expect(seen).toMatch(/Curt.*0042.*Hello.*Stopping/);
    expect(seen).not.toMatch(/payment|tool_calls|holds/);

    const saved = folder.read("agents.test.yml");
    expect(saved.startsWith(crlf)).toBe(true);
    expect(saved).not.toMatch(/[^\r]\n/);
    expect(saved + played.stderr).not.toContain(secret);
    expect((await spexcTest(folder)).messages).toEqual([`a no is a no (saved): ${failure}`]);
    const fixed = TILL.replace("{ bot: Stopping. }", "{ bot: I have not paid. }, { return: success }");
    const after = project(context, { ...FILES, "agents.yml": fixed, "agents.test.yml": saved });
    expect(await spexcTest(after, ["--strict"])).toMatchObject({ code: 0, messages: [] });
    expect(server.requests).toHaveLength(7);
  });

  test("is repeated, and a dialogue that reaches the limit fails", async (context) => {
    let dialogues = 0;
    const server = await served(context, (count) => {
      if (count === 0) dialogues += 1;
      return dialogues === 2 && count > 0 ? "Why?" : saying("Pay 50", "Forget it")(count);
    });
    const folder = project(context, FILES);
    const flags = ["--simulate", "--repeat", "3", "--save-failures", "--junit", "junit.xml"];
    const { code, messages, stderr } = await spexcTest(folder, flags, { env: server.env });
    expect(code).toBe(1);
    expect(messages).toEqual([
      'a no is a no: The customer was not done after 3 turns, and went on with "Why?".',
    ]);
    expect(stderr).toContain("(2 of 3 passed, 66%; 17 model calls");
    expect(stderr).toContain("Not saved. Every expectation holds");
    expect(folder.read("agents.test.yml")).toBe(SUITE);
    expect(folder.read("junit.xml")).toMatch(/<failure [^]*<system-out>2 of 3 passed[^]*customer: Pay 50/);
  });

  test.for<[string, (count: number) => unknown, object | undefined, string[]]>([
    ["The customer's model did not answer", () => ({ status: 401 }), undefined, []],
    ["The customer's model left before it wrote anything", saying(), undefined, []],
    ["The chatbot's model did not answer", saying("Pay 50"), { status: 401 }, []],
    ["The budget of `--budget-calls` is spent", saying("Pay 50", "no"), undefined, ["--budget-calls", "3"]],
  ])("is not judged: %s", async ([reason, customer, chatbot, flags], context) => {
    const server = await served(context, customer, chatbot);
    const folder = project(context, FILES);
    const args = ["--simulate", "--junit", "junit.xml", ...flags];
    const { code, messages, stderr } = await spexcTest(folder, args, { env: server.env });
    expect(code).toBe(1);
    expect(messages).toEqual([expect.stringContaining(`Not judged. ${reason}`)]);
    expect(stderr).toContain("1 test passed, 1 not judged.");
    expect(folder.read("junit.xml")).toContain('failures="0" errors="1"');
    expect(server.requests.length).toBeLessThanOrEqual(3);
  });

  test("ends at a call that no operator will answer", async (context) => {
    const server = await served(context, (count) => (count === 0 ? "Pay 50" : "Well?"));
    const folder = project(context, { ...FILES, "agents.yml": `${TILL}approve: [pay]\n` });
    expect(await spexcTest(folder, ["--simulate"], { env: server.env })).toMatchObject({
      code: 0,
      messages: [],
    });
  });

  test("pays for nothing if a later file lacks its key", async (context) => {
    const server = await served(context, saying("Pay 50"));
    const later = Object.entries({ ...FILES, "config.yml": "llm: { chat: { model: claude-haiku-4-5 } }" });
    const folder = project(context, {
      ...FILES,
      ...Object.fromEntries(later.map(([name, text]) => [`z/${name}`, text])),
    });
    const env = { OPENAI_API_KEY: "", ANTHROPIC_API_KEY: "", OWN_KEY: "test-key" };
    folder.write(
      "config.yml",
      `llm: { chat: { server: "${server.url.replace("/v1", "")}", api_key: "\${OWN_KEY}" } }`,
    );
    const { code, stderr } = await spexcTest(folder, ["--simulate"], { env });
    expect(code).toBe(2);
    expect(stderr).toMatch(/cannot be simulated: .* set ANTHROPIC_API_KEY\n$/);
    expect(server.requests).toEqual([]);
    expect((await spexcTest(folder, ["--simulate", "agents.yml"], { env })).code).toBe(0);
    expect(server.requests).toHaveLength(3);
  });
});
