// A model that answers every prompt in as few calls as can be. It follows a schema or the prompt's own example, and
// calls a tool only when that is the one tool offered. So what a program that leaves its tools to the model makes is a lower bound.

import { parseLiteral } from "../dist/runtime/core.js";

/** It serves as a page, a quote from that page, and a report that cites it. */
export const SENTENCE = "Tides rise twice a day.[^s1]";

const QUESTIONS = 3;

export function answerOf({ messages, tools = [], response_format: format }, breadth) {
  const { role, content } = messages.at(-1);
  const say = (value) => ({
    role: "assistant",
    content: typeof value === "string" ? value : JSON.stringify(value),
  });
  if (format) return say(instanceOf(format.json_schema.schema, Math.max(QUESTIONS, breadth)));
  if (role === "tool") return say(content);
  if (tools.length !== 1) return say(afterExample(content) ?? "Done.");
  const call = { name: tools[0].function.name, arguments: '{"query": "tides"}' };
  return {
    role: "assistant",
    content: null,
    tool_calls: [{ index: 0, id: "call", type: "function", function: call }],
  };
}

function instanceOf({ type, properties, items }, length) {
  if (type === "array") return Array.from({ length }, () => instanceOf(items, length));
  if (type !== "object") return SENTENCE;
  return Object.fromEntries(
    Object.entries(properties).map(([name, each]) => [name, instanceOf(each, length)]),
  );
}

/** An example has double quotes, while the values that were filled into a prompt have single ones. */
function afterExample(prompt) {
  const [, listed] = /for each\b[^\n[]*(\[.*)/i.exec(prompt) ?? [];
  if (listed) {
    // The example's first field stands for the item.
    const example = literalIn(prompt, /\{\s*"/g);
    return parseLiteral(listed, "lenient").map((item) => ({ ...example, [Object.keys(example)[0]]: item }));
  }
  const example = literalIn(prompt, /[[{][\s{]*"/g);
  const [, count] = /^generate (\d+) /im.exec(prompt) ?? [];
  return count && example ? Array.from({ length: Number(count) }, () => example[0]) : example;
}

/** The first list or map that starts at a match. */
function literalIn(prompt, opening) {
  const text = prompt.replace(/,\s*\.\.\./g, "");
  for (const { index: start } of text.matchAll(opening)) {
    for (const { index: end } of text.matchAll(/[\]}]/g)) {
      const literal = parseLiteral(text.slice(start, end + 1), "lenient");
      if (literal !== undefined) return literal;
    }
  }
  return undefined;
}
