import { expect, test } from "vitest";
import { textOf } from "../../../../compiler/1-parse/source.js";
import { DEFAULT_START } from "../../../../runtime/core/index.js";
import { before, CHAT_CASES, checkAgents, PAGE, using } from "./flow-cases.js";

const flowsOf = (context, agents, start = DEFAULT_START) => checkAgents(context, agents, start).flows;

test.for(CHAT_CASES)("%s", ([, agents, expected], context) => {
  const found = flowsOf(context, agents).map(
    ({ span, message }) => `${textOf(span)} ${message.includes("acts") ? "acts" : "sends"}`,
  );
  expect(found).toEqual(expected);
});

test("code acts if the chatbot is started with the network", (context) => {
  const start = { ...DEFAULT_START, hasNetwork: true };
  expect(flowsOf(context, using("inbox", "shell_run"), start).map(({ span }) => textOf(span))).toEqual([
    "shell_run",
  ]);
});

test("the warning has the path from the source to the call", (context) => {
  const [{ path }] = flowsOf(context, before([{ set: { _page: PAGE } }], "See ${main._page}"));
  expect(path.map(({ span, message }) => `${textOf(span)}: ${message}`)).toMatchInlineSnapshot(`
    [
      "get_abstract_from_url: 1. \`get_abstract_from_url\` gives untrusted text: it returns what third parties wrote",
      "get_abstract_from_url: 2. it is saved in \`get_abstract_from_url.abstract\`",
      "get_abstract_from_url.abstract: 3. it is saved in \`main._page\`",
      "main._page: 4. a model reads it",
      "refund: 5. the model can call \`refund\`",
    ]
  `);
});
