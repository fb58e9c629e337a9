import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { emitChatbotLean } from "../../../../compiler/6-emit/lean/chatbot.js";
import { emit, emitChatbotGraph, hasErrors } from "../../../../compiler/index.js";
import { casesIn } from "../../../support/cases.js";
import { chooser } from "../../../support/programs.js";
import { checkChatbot, main } from "./support.js";

const COUNT = Number(process.env.SPEXC_PROGRAMS ?? 500);

function expectPlaced({ diagnostics }) {
  for (const { span, message } of diagnostics)
    expect(span.start >= 0 && span.start <= span.end && span.end <= span.file.text.length, message).toBe(
      true,
    );
}

const soup = (words) =>
  fc
    .array(fc.constantFrom(...words), { maxLength: 12 })
    .chain((parts) => fc.constantFrom(parts.join(" "), parts.join("")));

test("no condition, template or policy makes the compiler throw", () => {
  const words = [
    ..."a main . a.b == != < = ( ) \" ' “ , and or not None 1 -2.5 re.match( \\ [ ${ } $ { _user_input .error __proto__ 😀 \n :".split(
      " ",
    ),
    ..."the user claims|the user clicks|after|every|3 times|30 seconds|say|end the conversation|another|twice|0 s|.".split(
      "|",
    ),
  ];
  fc.assert(
    fc.property(soup(words), (text) => {
      const steps = [{ if: text, then: [{ bot: text }, { set: { a: text } }, { return: text }] }];
      const { found, diagnostics } = checkChatbot(main(steps, { args: ["a"], fallback: text, exit: text }));
      expectPlaced({ diagnostics });
      expect(found.filter(({ code }) => code === "yaml-syntax")).toEqual([]);
    }),
    { seed: 8, numRuns: COUNT },
  );
});

test("a damaged chatbot is reported or compiled, and never crashes the compiler", async () => {
  const cases = casesIn("check-adl").map(({ folder }) =>
    Object.fromEntries(readdirSync(folder).map((name) => [name, readFileSync(join(folder, name), "utf8")])),
  );
  const junk = [
    "",
    "[]",
    "{}",
    "null",
    "0",
    "main",
    "user",
    "[[a]]",
    "{a: {b: c}}",
    "constructor",
    "__proto__",
    "${",
    "ref",
    "end",
    "(",
  ];
  let emitted = 0;
  for (let seed = 0; seed < COUNT; seed += 1) {
    const { pick } = chooser(seed);
    const files = { ...pick(cases) };
    const name = pick(["agents.yml", "agents.yml", "tools.py" in files ? "tools.py" : "agents.yml"]);
    const lines = files[name].split("\n");
    const at = pick([...lines.keys()]);
    const line = lines[at];
    lines[at] = pick([
      "",
      `${line}\n${line}`,
      pick(lines),
      line.replace(/(: |- ).*/, (_, lead) => lead + pick(junk)),
      line.replace(/\w+/, () => pick(junk)),
    ]);
    const { "agents.yml": text, ...others } = { ...files, [name]: lines.join("\n") };
    const checked = checkChatbot(text, others);
    expectPlaced(checked);
    if (hasErrors(checked.diagnostics) || !checked.chatbot) continue;
    expect(emitChatbotGraph(checked.chatbot) + emitChatbotLean(checked.chatbots[0]).text, text).not.toMatch(
      /undefined|NaN|Infinity/,
    );
    if ((emitted += 1) % 10 === 0)
      expect((await emit(checked.chatbots, { bundles: "none" })).diagnostics).toEqual([]);
  }
  expect(emitted).toBeGreaterThan(COUNT / 20);
});

test("a very long flow, condition or prompt exhausts no stack", () => {
  const steps = Array.from({ length: 6000 }, (_, index) => [{ label: `l${index}` }, { bot: "Hi" }]).flat();
  expect(checkChatbot(main([...steps, { next: "l0" }])).codes).toEqual(["loop-endless"]);
  for (const condition of [
    "(".repeat(50_000) + "a == 1",
    "a == 1 or ".repeat(20_000),
    `${"not ".repeat(50_000)}a == 1`,
  ])
    expect(checkChatbot(main([{ if: condition, then: [] }], { args: ["a"] })).codes).toEqual([
      "condition-invalid",
    ]);
  expect(
    checkChatbot({ main: { type: "llm agent", prompt: "go to the other agent ".repeat(20_000) } }).codes,
  ).toEqual([]);
});
