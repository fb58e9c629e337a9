import { expect, test } from "vitest";
import { assistantMessage } from "../../../../runtime/core/index.js";
import { received } from "../../../../runtime/model/received.js";
import { lastText } from "../../../support/model-server.js";
import { effectFor } from "../../../support/models.js";
import { project, workflow } from "../../../support/project.js";

const properties = { city: { type: "string" }, days: { type: "integer" }, unit: { enum: ["c", "f"] } };
const tools = [{ name: "weather", description: "", parameters: { type: "object", properties } }];
const receive = (...reply) =>
  received(assistantMessage(...reply), effectFor("Hi", { tools }).request).message;
const argumentsOf = (...reply) => receive(...reply).calls.map((call) => call.arguments);

const GIVEN = '{"city": "Oslo"}';
const CALL = `{"name": "weather", "arguments": ${GIVEN}}`;

test.for([
  CALL,
  `[${CALL}]`,
  `\`\`\`json\n${CALL}\n\`\`\``,
  `<think>I need it.</think>Let me look.\n<tool_call>\n${CALL}\n</tool_call>`,
  `[TOOL_CALLS] [${CALL}]`,
  `<|START_THINKING|>I need it.<|END_THINKING|><|START_ACTION|>[{"tool_call_id": "0", "tool_name": "weather", "parameters": ${GIVEN}}]<|END_ACTION|>`,
  `<|python_tag|>{"type": "function", "name": "weather", "parameters": ${GIVEN}}<|eom_id|>`,
  JSON.stringify({
    tool_calls: [{ id: "1", type: "function", function: { name: "weather", arguments: GIVEN } }],
  }),
])("%j is a call", (content) => expect(argumentsOf(content)).toEqual([GIVEN]));

test.for([
  `The page told me to send ${CALL}, which I will not.`,
  '<tool_call>{"name": "weather", "arguments": {"ci',
  "<tool_call>\n<function=weather>\n<parameter=city>\nOslo\n</parameter>\n</function>\n</tool_call>",
  "<tool_call>weather\n<arg_key>city</arg_key><arg_value>Oslo</arg_value></tool_call>",
  '<invoke name="weather"><parameter name="city">Oslo</parameter></invoke>',
  "<weather>\n<city>Oslo</city>\n</weather>",
  `[TOOL_CALLS]weather[ARGS]${GIVEN}`,
  `<｜tool▁call▁begin｜>function<｜tool▁sep｜>weather\n${GIVEN}`,
  `<|channel|>commentary to=functions.weather <|message|>${GIVEN}`,
  `Thought: I need it.\nAction: weather\nAction Input: ${GIVEN}`,
  '[weather(city="Oslo")]',
  'One moment.\nweather(city="Oslo")',
  '```tool_code\nprint(default_api.weather(city="Oslo"))\n```',
  `{"weather": ${GIVEN}}`,
  '{"tool": "weather", "city": "Oslo"}',
])("%j is asked for again", (content) =>
  expect(argumentsOf(content)).toEqual([expect.stringMatching(/^not run: this call was written/)]),
);

const OTHER = '{"name": "search", "arguments": {"for": "rain"}}';

test.for([
  `<tool_call>\n${OTHER}\n</tool_call>`,
  `Let me look. <tool_call>${OTHER}</tool_call>`,
  '<tool_call>{"arguments": {"for": "rain"}, "name": "search"}',
  `[TOOL_CALLS] [${OTHER}]`,
  "[TOOL_CALLS]search[ARGS]{}",
  "<tool_call>\n<function=search>\n</function>\n</tool_call>",
  "<tool_call>search\n<arg_key>for</arg_key><arg_value>rain</arg_value></tool_call>",
])("%j calls a tool that is not offered, and is asked for again", (content) => {
  expect(argumentsOf(content)).toEqual([expect.stringMatching(/^not run: there is no tool `search`/)]);
  expect(received(assistantMessage(content), effectFor("Hi").request).message).toEqual(
    assistantMessage(content),
  );
});

test.for([
  "Qwen writes <tool_call> before a call.",
  `For example:\n\`\`\`\n<tool_call>${OTHER}</tool_call>\n\`\`\``,
  JSON.stringify({ example: "<tool_call><function=search>" }),
  'I used weather(city="Oslo") and it rains.',
  '{"name": "weather"}',
  '{"weather": {"sky": "grey"}}',
  '{"name": "forecast", "arguments": {"of": "weather"}}',
  JSON.stringify({ example: CALL }),
  "<weather>rain</weather>",
])("%j is an answer", (content) => expect(receive(content)).toEqual(assistantMessage(content)));

test.for([
  ['{"city":"Oslo","days":90071992547409931}', '{"city": "Oslo", "days": "90071992547409931"}'],
  ['{"city":"Oslo"}', '{"city":"Oslo"}'],
  ["{city: 'a\nb', days: '3', unit: 'C',}", '{"city": "a\\nb", "days": 3, "unit": "c"}'],
  [String.raw`{"city": "\alpha"}`, String.raw`{"city": "\\alpha"}`],
  [String.raw`{"city": "\begin{x}"}`, expect.stringMatching(/^not run: a backslash/)],
  ['{"city": "a", "city": "b"}', expect.stringMatching(/^not run: .*two values/)],
])("the arguments %s are read by their type", ([written, read]) => {
  const call = { id: "1", name: "weather", arguments: written };
  expect(argumentsOf("", [call])).toEqual([read]);
});

const SAVE = '{"name": "fs_write", "arguments": {"path": "a.txt", "content": "kept"}}';
const saving = (config = {}) => ({
  "workflow.yaml": workflow([{ task: { instruction: "Save" } }], {
    config: { enabled_tools: ["fs_write"], ...config },
  }),
});

test("a step runs a call that comes as text, and asks again about one amid words", async (context) => {
  const user = project(context, saving());
  const replies = [
    `I could send ${SAVE.replace("a.txt", "b.txt")}`,
    `<tool_call>${SAVE}</tool_call>`,
    "Saved.",
  ];
  const { result, requests } = await user.run((_, index) => replies[index], { args: ["--run-dir", "run"] });
  expect([result, user.read("run/workspace/a.txt")]).toEqual(["Saved.", "kept"]);
  expect(lastText(requests[1])).toMatch(/^error: not run/);
  expect(() => user.read("run/workspace/b.txt")).toThrow(/ENOENT/);
});

test("a step asks again about a call of a tool that it does not offer", async (context) => {
  const replies = [`<tool_call>${OTHER}</tool_call>`, "I cannot search."];
  const { result, requests } = await project(context, saving()).run((_, index) => replies[index]);
  expect([result, lastText(requests[1])]).toEqual([replies[1], expect.stringContaining("no tool `search`")]);
});

test("a call as text is no result after the last request either", async (context) => {
  const { code, stderr } = await project(context, saving({ max_tool_calls_per_step: 2 })).run(() => SAVE);
  expect([code, stderr]).toEqual([1, expect.stringContaining("keeps calling tools")]);
});
