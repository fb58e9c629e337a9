import { expect, test } from "vitest";
import { Memory, spokenLines } from "../../../runtime/core/chat/memory.js";
import { withoutSecrets } from "../../../runtime/core/chat/redaction.js";

function remembering(cell, value, lines) {
  const memory = new Memory();
  memory.transcript = lines.map((text, index) => ({ role: index % 2 ? "bot" : "user", text }));
  memory.args.set(cell, value);
  memory.given.set(cell, lines[0]);
  return memory;
}
const texts = (lines) => lines.map(({ text }) => text);

test.for([
  ["a.b", "4826", ["it is 4826", "No.", "I said 4826"], ["it is [hidden]", "No.", "I said [hidden]"]],
  ["a.b", "4826", ["48 26", "Hello."], ["[hidden]", "Hello."]],
  ["a.b", "Persuasion", ["yes add it"], ["yes add it"]],
  ["a.b", 1500, ["pay 1500", "Send $1,500.00?"], ["pay 1500", "Send $1,500.00?"]],
  ["a.b", ["tea", "jam"], ["tea and jam", "Only tea?"], ["tea and [hidden]", "Only tea?"]],
  ["a.pin", "4826", ["it is 4826", "Is it 4826?"], ["it is [hidden]", "Is it [hidden]?"]],
] as const)("%s is cleared of %j, which %j gave", ([cell, value, lines, shown]) => {
  const memory = remembering(cell, value, lines);
  memory.noteSet(cell, null);
  expect(texts(spokenLines(memory.transcript))).toEqual(shown);
});

test.for([
  ["a.password", "it is [hidden]"],
  ["a.smsCode", "it is [hidden]"],
  ["a.zip_code", "it is 4826"],
  ["a.amount", "it is 4826"],
])("a person reads the value of %s as %j, while it is held and once it is replaced", ([cell, shown]) => {
  const memory = remembering(cell, "4826", ["it is 4826"]);
  const read = withoutSecrets(memory, { reason: "it is 4826", transcript: spokenLines(memory.transcript) });
  expect(read).toEqual({ reason: shown, transcript: [{ role: "user", text: shown }] });
  memory.noteSet(cell, "1111");
  expect(texts(spokenLines(memory.transcript))).toEqual([shown]);
});
