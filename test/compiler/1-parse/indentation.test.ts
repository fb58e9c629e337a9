import { expect, test } from "vitest";
import { checkFiles } from "../../support/memory.js";

test.for([
  ["    name: draft\n      instruction: Go", /indented more than this key/],
  ["      name: draft\n       instruction: Go", /indented more than this key/],
  ["      instruction: Note: be brief\n      name: draft", /needs quotes/],
  ["      instruction: Answer this:\n      name: draft", /needs quotes/],
] as const)("a key that YAML finds inside a value is put down to its cause: %j", ([keys, help]) => {
  const { found } = checkFiles(`name: t\ngoal: Test\nworkflow:\n  - task:\n${keys}\n`);
  expect(found).toMatchObject([{ code: "yaml-syntax", help: expect.stringMatching(help) }]);
});
