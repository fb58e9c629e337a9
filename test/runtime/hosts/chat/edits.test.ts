import { readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { ROOT } from "../../../support/processes.js";
import { project } from "../../../support/project.js";
import { chatbot, flow, inOrder } from "./support.js";

const FILES = {
  "tools.ts": `import { appendFileSync } from "node:fs";
/** Charges the card. */
export function charge(amount: string): string {
  appendFileSync("ledger.txt", amount + "\\n");
  return "receipt " + amount;
}`,
  "ledger.txt": "",
};
const bot = (text) => ({ bot: text });
const charge = (amount = "5") => ({ call: "charge", args: { amount } });
const START = ["user", charge(), bot("Charged. Name?"), "user"];
const END = [bot("Town?"), "user", bot("Bye.")];

/** Says `first` to one version of a chatbot and `then` to the next. Gives the second's replies, and the charges. */
async function across(context, [before, after], first, then) {
  const talker = await chatbot(context, before, FILES);
  await talker.talk(first);
  talker.write("agents.yml", stringify({ main: flow([{ call: "till" }]), ...after }, { version: "1.1" }));
  await talker.build("agents.yml");
  const { said } = await talker.talk(then);
  return [said, talker.read("ledger.txt")];
}
const tills = (...versions) => versions.map((steps) => ({ till: flow(steps) }));

describe.concurrent("a live conversation", () => {
  test.for([
    ["a line is added later", [...START, ...END, bot("More.")], ["Town?"]],
    ["a line is added earlier", [bot("Hello."), ...START, ...END], ["Town?"]],
    ["a line is added right after its place", [...START, bot("Thanks."), ...END], ["Thanks.", "Town?"]],
    ["a question is added right after it", [...START, bot("Age?"), "user", ...END], ["Age?"]],
    [
      "a question is added right before it",
      ["user", charge(), bot("Age?"), "user", ...START.slice(2), ...END],
      ["Town?"],
    ],
    ["a later question is removed", [...START, bot("Bye.")], ["Bye."]],
    ["an earlier step is removed", [...START.slice(1), ...END], ["Town?"]],
    [
      "its question is reworded and more is added",
      ["user", charge(), bot("Ok."), bot("Who?"), "user", ...END],
      ["Town?"],
    ],
    ["the steps move into a branch", [{ if: "_user_input != 'x'", then: [...START, ...END] }], ["Town?"]],
    [
      "the call moves past it",
      ["user", bot("Charged. Name?"), "user", charge(), bot("${charge.result}")],
      ["receipt 5"],
    ],
    ["the step that it waits at is removed", ["user", charge(), bot("${charge.result}")], ["receipt 5"]],
    ["that step is removed and the call differs", ["user", charge("6"), bot("Charged.")], []],
  ] as const)("calls no function again when %s", async ([, steps, replies], context) => {
    const versions = tills([...START, ...END], steps);
    expect(await across(context, versions, ["hi"], ["Ann"])).toEqual([[replies], "5\n"]);
  });

  test("keeps its place in a branch, a subflow and a calling flow", async (context) => {
    const version = (extra) => ({
      till: flow([...extra, charge(), { call: "ask" }, bot("Back.")]),
      ask: flow([
        ...extra,
        { call: "inner" },
        bot("Asked."),
        { begin: "inner" },
        {
          if: "_user_input == 'a'",
          then: [bot("A?"), "user", ...extra.map(() => bot("After A."))],
          else: [bot("B?"), "user", ...extra.map(() => bot("After B."))],
        },
        bot("Joined."),
        "end",
      ]),
    });
    expect(await across(context, [version([]), version([bot("New.")])], ["b"], ["x"])).toEqual([
      [["After B.", "Joined.", "Asked.", "Back."]],
      "5\n",
    ]);
  });

  test("continues calling a function in a loop, as often as the loop has left", async (context) => {
    const loop = [
      { label: "top" },
      bot("More?"),
      "user",
      charge(),
      { next: "top", tries: 2 },
      bot("Enough."),
    ];
    expect(await across(context, tills(loop, [bot("Hello."), ...loop]), ["/init", "a"], ["b", "c"])).toEqual([
      [["More?"], ["Enough."]],
      "5\n5\n5\n",
    ]);
  });

  test("calls no function again when the agent that it is in is renamed", async (context) => {
    const version = (name) => ({ till: flow([{ call: name }]), [name]: flow([...START, ...END]) });
    expect(await across(context, [version("old"), version("new")], ["hi"], ["Ann"])).toEqual([
      [["Charged. Name?"]],
      "5\n",
    ]);
  });

  test("of format 1 finds its place by the question that it was asked", async (context) => {
    const folder = project(context, join(ROOT, "test/fixtures/chat-format-1"));
    folder.write(
      "agents.yml",
      folder.read("agents.yml").replace(/^( +)- (label: ask|call: ferry)/gm, "$1- bot: Hi.\n$&"),
    );
    const command = [await folder.build("agents.yml"), "--json", "--resume", "--run-dir", "chats"];
    const { stdout } = await folder.node(command, { stdin: "Friday" });
    expect(JSON.parse(stdout)).toEqual({ bot: ["Friday, to the island.", "Where to?"] });
  });
});

describe.concurrent("a turn that is unfinished when the program changes", () => {
  const note = { call: "fs_write", args: { path: "notes.txt", content: "x", append: true } };
  const ifHappy = (...then) => ({ if: "the customer is happy about ${charge.result}", then });
  const steps = (word) => [
    "user",
    charge(),
    bot(`${word} \${charge.result}.`),
    ifHappy(charge("6"), note, bot("Also ${charge.result}.")),
    ifHappy(bot("Enjoy.")),
    ...END,
  ];
  const happy = { holds: [1] };
  const noKey = { status: 401 };

  async function edited(talker, till) {
    talker.write("agents.yml", stringify({ main: flow([{ call: "till" }]), till: flow(till) }));
    await talker.build("agents.yml");
  }

  test("is finished, however often that happens, and repeats no side effect", async (context) => {
    const talker = await chatbot(context, { till: flow(steps("Got")) }, FILES);
    await talker.talk(["hi"], inOrder(happy, noKey));
    await edited(talker, steps("Have"));
    await talker.talk(["hi"], inOrder(noKey));
    await talker.talk(["hi"], inOrder(happy, noKey));
    await edited(talker, steps("Your"));
    const { said } = await talker.talk(["hi", "Oslo"], inOrder(happy, happy));
    expect(said).toEqual([["Your receipt 5.", "Also receipt 6.", "Enjoy.", "Town?"], ["Bye."]]);
    const [folder] = readdirSync(talker.path("chats/conversations"));
    const notes = talker.read(join("chats/conversations", folder, "workspace/notes.txt"));
    expect([talker.read("ledger.txt"), notes]).toEqual(["5\n6\n", "x"]);
  });

  test("does not repeat a call that has moved to a later turn", async (context) => {
    const talker = await chatbot(context, { till: flow(steps("Got")) }, FILES);
    await talker.talk(["hi"], inOrder(noKey));
    await edited(talker, [
      "user",
      bot("Sure?"),
      "user",
      charge(),
      { if: "charge.error", then: [bot("Not again.")] },
    ]);
    const { said } = await talker.talk(["yes"]);
    expect([said, talker.read("ledger.txt")]).toEqual([[["Sure?", "Not again."]], "5\n"]);
  });
});
