import * as fc from "fast-check";
import { expect, test } from "vitest";
import { splitReasoning } from "../../../../runtime/model/reasoning.js";
import { delta, effectFor, modelOn, streams } from "../../../support/models.js";
import { project, workflow } from "../../../support/project.js";

const WITH_REASONING = [
  "<think>SECRET</think>Go left.",
  "\n<Thinking>\nSECRET\n</Thinking>\n\nGo left.",
  "<think>SECRET, and `</think>` is a tag. SECRET</think> Go left.",
  '<think>{"a": "SECRET\n```json\n</think>\n<think>SECRET</think>\nGo left.',
  "[THINK]SECRET[/THINK]Go left.",
  "◁think▷SECRET◁/think▷Go left.",
  "<|channel>thought\nSECRET<channel|>Go left.",
  "<|channel|>analysis<|message|>SECRET<|end|><|start|>assistant<|channel|>final<|message|>Go left.<|return|>",
  "<|start|>assistant<|channel|>analysis<|message|>SECRET<|end|><|channel|>final <|constrain|>text<|message|>Go left.",
  "<|START_THINKING|>SECRET<|END_THINKING|><|START_RESPONSE|>Go left.<|END_RESPONSE|>",
  "Go left.\n<think>SECRET</think>",
  "Go left.\n<think>\nSECRET, never closed",
];
const OPENED_BY_TEMPLATE = [
  "SECRET\n</think>\n\nGo left.",
  'SECRET {"a": 1}.</think>Go left.',
  "SECRET<|end|><|start|>assistant<|channel|>final<|message|>Go left.",
  'SECRET "left"<|END_THINKING|><|START_RESPONSE|>Go left.<|END_RESPONSE|>',
  "analysisSECRET.assistantfinalGo left.",
];

test.for([...WITH_REASONING, ...OPENED_BY_TEMPLATE])("%j has reasoning", (content) =>
  expect(splitReasoning(content)).toEqual({ text: "Go left.", reasoning: expect.stringContaining("SECRET") }),
);

test.for([
  "Some models write <think> first and </think> last.",
  "It ends with </think>",
  "The answer follows `<|end|><|start|>assistant<|channel|>final<|message|>`.",
  "analysis shows that assistantfinal is a marker.",
  "Remove `<think>` and `</think>`.",
  "<think> tags hold a model's reasoning.",
  '{"note": "<think>a</think>b"}',
  'Here: {"note": "a\n</think>\nb"}',
  "For example:\n```xml\n<think>\na\n</think>\n```\n",
])("%j only mentions a tag", (text) => expect(splitReasoning(text)).toEqual({ text }));

test("Cohere's tags around an answer go, also with no reasoning", () =>
  expect(splitReasoning("<|START_RESPONSE|>Go left.<|END_RESPONSE|>").text).toBe("Go left."));

test("a call in a channel stays in the text, where it is found", () => {
  const call = "<|start|>assistant<|channel|>commentary to=functions.find<|message|>{}";
  expect(splitReasoning(`<|channel|>analysis<|message|>SECRET<|end|>${call}<|call|>`)).toEqual({
    text: call,
    reasoning: "SECRET",
  });
});

test.for(["<think>", "</think> ", "\n```a\n", "[think]'"])(
  "a large reply of %j is read in one pass",
  (unit) => expect(splitReasoning(`<think>a</think>${unit.repeat(100_000)}`).reasoning).toMatch(/^a/),
);

test("no reasoning is streamed, wherever the pieces end", async (context) => {
  let pieces: string[] = [];
  const { model } = await modelOn(context, () =>
    streams(...pieces.map((content) => delta({ content })), delta({}, "stop")),
  );
  const replies = fc.constantFrom(
    ...WITH_REASONING.map((content) => ["gpt-4o", content]),
    ...OPENED_BY_TEMPLATE.map((content) => ["vllm/qwen", content]),
  );
  await fc.assert(
    fc.asyncProperty(replies, fc.integer({ min: 1, max: 12 }), async ([name, content], size) => {
      pieces = content.match(new RegExp(`[^]{1,${size}}`, "g"));
      let shown = "";
      const reply = await model.ask(effectFor("Way?", { model: name }), undefined, {
        onText: (piece) => (shown += piece),
      });
      expect([shown.trim(), reply.message.text]).toEqual(["Go left.", "Go left."]);
    }),
    { seed: 1, numRuns: 60 },
  );
});

test("an open model's text streams once a reply has shown that it holds no reasoning", async (context) => {
  const { model } = await modelOn(context, [
    streams(delta({ content: "a " }), delta({ content: "b" }, "stop")),
  ]);
  const shown = [];
  const ask = () =>
    model.ask(effectFor("Hi", { model: "vllm/llama" }), undefined, { onText: (piece) => shown.push(piece) });
  await ask();
  await ask();
  expect(shown).toEqual(["a b", "a ", "b"]);
});

const BRANCHING = workflow([
  { step: { instruction: "Way?", save_as: "way" } },
  {
    if: {
      condition: "way == left",
      then: [{ step: { instruction: "Went {{way}}" } }],
      else: [{ fail: "lost" }],
    },
  },
]);

test("reasoning reaches no branch and no later request, and a reply of nothing else is asked for again", async (context) => {
  const replies = ["<think>SECRET", "<think>SECRET</think>left", "SECRET\n</think>\nThere."];
  const { result, requests } = await project(context, { "workflow.yaml": BRANCHING }).run(
    (_, index) => replies[index],
  );
  expect([result, requests.length]).toEqual(["There.", 3]);
  expect(JSON.stringify(requests)).not.toContain("SECRET");
});

test("a model that only ever reasons fails the step", async (context) => {
  const { code, stderr } = await project(context, { "workflow.yaml": BRANCHING }).run(() => "<think>hm");
  expect([code, stderr]).toEqual([1, expect.stringContaining("reasoning and no answer")]);
});

test("a scripted reply is read in the same way", async (context) => {
  const files = { "workflow.yaml": BRANCHING, "replies.yaml": '"*": <think>hm</think>left' };
  const { result } = await project(context, files).run(undefined, { args: ["--replies", "replies.yaml"] });
  expect(result).toBe("left");
});
