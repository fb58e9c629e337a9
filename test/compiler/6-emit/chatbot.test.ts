import { expect, test } from "vitest";
import { emit } from "../../../compiler/index.js";
import { checkChatbot, main } from "../2-lower/adl/support.js";

async function moduleOf(steps, rest) {
  const { chatbots, report } = checkChatbot(main(steps, rest));
  expect(report).toBe("");
  const { files } = await emit(chatbots, { bundles: "none" });
  return files.find(({ kind }) => kind === "typescript").text;
}

test("states and counters are named after the source", async () => {
  const text = await moduleOf(
    [
      { label: "ask" },
      { if: "size == None", tries: 3, then: [{ bot: "Which size?" }, "user"] },
      { call: "wrap" },
      { bot: "Which size?" },
      "user",
      { next: "ask", tries: 2 },
    ],
    { args: ["size"], wrap: [{ bot: "Wrapped." }] },
  );
  const matches = (pattern) => Array.from(text.matchAll(pattern), ([, name]) => name);
  expect(matches(/(\w+): \(flow/g)).toEqual([
    "start",
    "after_which_size",
    "call_wrap",
    "after_wrap",
    "wrap",
    "after_which_size_2",
  ]);
  expect(matches(/flow\.tries\("(\w+)"/g)).toEqual(["if_size_none", "next_ask"]);
});

test("args are properties of a declared type", async () => {
  const text = await moduleOf([{ set: { "date of birth": "size" } }], { args: ["size", "date of birth"] });
  expect(text).toContain('type Args = { main: { "date of birth": Value, size: Value } };');
  expect(text).toContain('args.main["date of birth"] = args.main.size;');
});
