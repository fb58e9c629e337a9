import { expect, test } from "vitest";
import { needs } from "../../../support/processes.js";
import { chatbot, flow, inOrder, llm, systemOf } from "./support.js";

const decide = (condition) => ({ if: condition, then: [{ bot: "holds" }], else: [{ bot: "fails" }] });

test("a reply of yes or no equals a boolean", async (context) => {
  const steps = [
    { label: "again" },
    "user",
    decide("_user_input == True"),
    decide("_user_input == False"),
    { next: "again" },
  ];
  const bot = await chatbot(context, { ask: flow(steps) });
  expect((await bot.talk(["Yes.", "NO", "maybe"])).said).toEqual([
    ["holds", "fails"],
    ["fails", "holds"],
    ["fails", "fails"],
  ]);
});

test("what a function declares as a string is text, and a list that it takes as one is JSON", async (context) => {
  const tools = `/** Finds a part. */
export function find({ note }: { note: string }): { code: string; shelf: string; note: string } {
  return { code: "007", shelf: "10", note };
}`;
  const steps = [
    "user",
    { set: { parts: ["nut", "bolt"], seven: 7 } },
    { call: "find", args: { note: "parts" } },
    decide("find.code == seven"),
    decide('find.shelf < "9"'),
    { bot: "${find.note} ${parts}" },
  ];
  const bot = await chatbot(
    context,
    { shop: flow(steps, { args: ["parts", "seven"] }) },
    { "tools.ts": tools },
  );
  const { said } = await bot.talk(["hi"], () => "{}");
  expect(said).toEqual([["fails", "holds", '["nut", "bolt"] nut and bolt']]);
});

test("a Python parameter of type str gets JSON, and one with no type gets the list", async (context) => {
  needs(context, "python3");
  const steps = ["user", { call: "note", args: { text: ["nut"], parts: ["nut"] } }];
  const tools = "def note(text: str, parts):\n    return text + parts[0]\n";
  const bot = await chatbot(context, { shop: flow(steps) }, { "tools.py": tools });
  expect((await bot.talk(["hi"])).said).toEqual([['["nut"]nut']]);
});

test("a prompt prints a list as Python does", async (context) => {
  const clerk = llm("Sell ${parts}.", { args: ["parts"], steps: [{ set: { parts: ["nut"] } }] });
  const { requests } = await (await chatbot(context, { clerk })).talk(["hi"], inOrder({ bot: "Hello." }));
  expect(systemOf(requests[0])).toContain("Sell ['nut'].");
});

test("yes equals yes in any case, and a string parameter gets what was written", async (context) => {
  const agents = `main:
  type: flow agent
  steps:
    - user
    - if: _user_input == "yes"
      then:
        - call: find
          args: { code: 01234, country: no }
        - bot: \${find.text}
`;
  const tools = `/** Finds a branch. */
export function find({ code, country }: { code: string; country: string }): { text: string } {
  return { text: code + country };
}`;
  const bot = await chatbot(context, {}, { "agents.yml": agents, "tools.ts": tools });
  expect((await bot.talk(["Yes."], () => "{}")).said).toEqual([["01234no"]]);
});

test("an arg may have a name that every JavaScript object has", async (context) => {
  const steps = [
    { bot: "[${constructor}]" },
    { set: { constructor: "a", ["__proto__"]: "b", then: "constructor" } },
    { bot: "${constructor}${__proto__}${then}" },
  ];
  const bot = await chatbot(context, { toString: flow(steps, { args: ["constructor", "then"] }) });
  expect((await bot.talk(["/init"])).said).toEqual([["[]", "aba"]]);
});

test("a Python parameter with no annotation that is compared with a number is a number", async (context) => {
  needs(context, "python3");
  const tools = `MOST = 100
def send(amount, payee, code, when):
    code = code.strip()
    if 0 < amount <= MOST and payee == "Bo" and int(code) > 0 and when >= str(when)[:1]:
        return "Sent"
`;
  const steps = [
    "user",
    { call: "send", args: { amount: "_user_input", payee: "Bo", code: "007", when: "x" } },
  ];
  const agents = { main: flow([...steps, { call: "clerk" }]), clerk: llm("Help.", { uses: ["send"] }) };
  const bot = await chatbot(context, agents, { "tools.py": tools });
  const { said, requests } = await bot.talk(["50"], inOrder({ bot: "More?" }));
  expect(said).toEqual([["Sent", "More?"]]);
  expect(requests[0].tools[0].function.parameters.properties).toEqual({
    amount: { type: "number" },
    payee: { type: "string" },
    code: { type: "string" },
    when: { anyOf: [{ type: "number" }, { type: "string" }] },
  });
});
