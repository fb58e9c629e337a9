import { expect, test } from "vitest";
import { Memory } from "../../../runtime/core/chat/memory.js";
import { PROMPTS } from "../../../runtime/core/chat/prompts.js";

test.for([
  ["4826", ["it is 4826", "I said 4826"], [`it is ${PROMPTS.removed}`, `I said ${PROMPTS.removed}`]],
  ["4826", ["48 26", "hello"], [PROMPTS.removed, "hello"]],
  ["Persuasion", ["yes add it"], ["yes add it"]],
] as const)("a model is not shown the cleared value %s in %j", ([value, messages, shown]) => {
  const memory = new Memory();
  memory.transcript = messages.map((text) => ({ role: "user", text }));
  memory.args.set("a.b", value);
  memory.given.set("a.b", messages[0]);
  memory.noteSet("a.b", null);
  expect(memory.transcript.map((line) => line.role === "user" && (line.redacted ?? line.text))).toEqual(
    shown,
  );
});
