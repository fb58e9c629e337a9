import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { readTyped, ValueError, z, type Schema } from "../../../../runtime/core/index.js";
import { lastText } from "../../../support/model-server.js";
import { project, workflow } from "../../../support/project.js";

const SIZE = z.enum(["small", "large"]);
const ORDER = z.object({ size: SIZE, note: z.string(), count: z.optional(z.int()) });
const PLAIN = '{"size": "large", "note": "ok"}';
const OTHER = '{"size": "small", "note": "ok"}';
const noted = (written) => `{"size": "large", "note": ${written}}`;

describe("a reply with one reading", () => {
  test.for([
    `Here it is: ${PLAIN} Anything else?`,
    `For {customer}, as [1] says (it's [0, 1) or so):\n${PLAIN}`,
    `~~~json5\n${PLAIN}\n~~~`,
    `\`\`\`js\nif (a) { return {b: c + 1}; }\n\`\`\`\nSo:\n\`\`\`${PLAIN}\`\`\``,
    `${PLAIN}\nTo repeat: {"note": "ok", "size": "LARGE"}`,
    `The input was {"sku": 7}. ${PLAIN}`,
    `{ // the order\n size: 'large', /* "sure" } */ note: \`ok\`, # done\n}`,
    "{size: Large, Note: 'ok', count: None}",
    `\ufeff${PLAIN}}`,
    JSON.stringify(PLAIN),
    `As {size: ..., note: ...} or {"size": "small | large"}, of the set {"a", "b"}: ${PLAIN}`,
    "{“size”: “large”, “note”: “ok”}",
  ])("%j", (reply) => expect(readTyped(ORDER, reply)).toEqual({ size: "large", note: "ok" }));

  test.for([
    ['"a\n\tb "', "a\n\tb "],
    [String.raw`"\sum \d+ and \alpha"`, String.raw`\sum \d+ and \alpha`],
    [String.raw`"D:\2031\users"`, String.raw`D:\2031\users`],
    [String.raw`"\\frac{1}{2}\n\u00e9\/"`, "\\frac{1}{2}\né/"],
    ['"http://a // b /* c */ ``` {"', "http://a // b /* c */ ``` {"],
    ["1.10", "1.10"],
    ["90071992547409931", "90071992547409931"],
  ])("keeps the characters of %s", ([written, note]) =>
    expect(readTyped(ORDER, noted(written)).note).toBe(note),
  );

  test.for<[Schema, string, unknown]>([
    [ORDER, '{"size": " Small", "note": "3", "count": "1,200"}', { size: "small", note: "3", count: 1200 }],
    [z.array(z.number()), 'See [2]. They are ["1.5", 2, "1.234,5"].', [1.5, 2, 1234.5]],
    [z.array(z.string()), 'Sure: {"value": ["a"]}', ["a"]],
    [z.int(), "After 3 tries:\n```\n42\n```", 42],
    [z.boolean(), "**Yes.**", true],
    [SIZE, "It will not fit in a bag.\nAnswer: LARGE", "large"],
    [z.enum(["none", "some"]), '{"value": None}', "none"],
    [z.string(), '# Title\nUse {"value": 1} or [2', '# Title\nUse {"value": 1} or [2'],
    [z.value(), '{"value": {"id": 90071992547409931}}', { id: "90071992547409931" }],
    [z.value(), "Just words [1].", "Just words [1]."],
  ])("%#", ([type, reply, value]) => expect(readTyped(type, reply)).toEqual(value));
});

test.for<[Schema, string, RegExp]>([
  [ORDER, `${OTHER}\nNo, wait:\n${PLAIN}`, /2 different answers/],
  [ORDER, `${OTHER}\nCorrection: {"size": "huge"}`, /2 different answers/],
  [ORDER, `\`\`\`json\n${OTHER}\n\`\`\`\nBetter: {"size": "lar`, /cut short/],
  [ORDER, `{"draft": ${PLAIN}, "final": `, /cut short/],
  [ORDER, '{"size": "small", "note": "ok", "size": "large"}', /two values for size/],
  [ORDER, noted('"say "hi" now"'), /not valid JSON/],
  [ORDER, noted('"ends with "} or so"'), /not valid JSON/],
  [ORDER, noted("undefined"), /has no quotes/],
  [ORDER, noted(String.raw`"\alpha + \beta"`), /backslash/],
  [ORDER, noted(String.raw`"\frac{1}{2}"`), /backslash/],
  [ORDER, noted(String.raw`"2 \times 3"`), /backslash/],
  [ORDER, noted(String.raw`"C:\temp\new"`), /backslash/],
  [ORDER, '{"size": "large"}', /note: it is missing/],
  [ORDER, noted("null"), /note: expected string/],
  [z.enum(["us", "US"]), "Us", /expected one of/],
  [SIZE, "It is not large", /expected one of/],
  [SIZE, "I ruled out:\n- large\nSo small it is.", /2 different answers/],
  [z.number(), '"1,500"', /expected number/],
  [z.int(), "2.5", /expected integer/],
  [z.int(), '{"value": 90071992547409931}', /Declare it as `string`/],
  [z.number(), "90071992547409931", /Declare it as `string`/],
  [z.array(z.int()), "[1,000, 2,000]", /has no quotes/],
  [z.array(z.int()), "I found none, see [3].", /no JSON of that type/],
  [z.string(), '{"value": "It was a dark', /cut short/],
])("a reply that is cut short, wrong or ambiguous is refused: %#", ([type, reply, reason]) =>
  expect(() => readTyped(type, reply)).toThrow(reason),
);

describe("for any value", () => {
  const pieces = fc.constantFrom(
    ..."\\ \" ' ` ``` { } [ ] // /* # , : \n \t n u a 1 é 😀 <think>".split(" "),
    " ",
  );
  const text = fc.string({ unit: pieces });
  const orders = fc.array(fc.record({ size: fc.constantFrom("small", "large"), note: text }), {
    minLength: 1,
    maxLength: 3,
  });
  const shapes = fc.constantFrom<[Schema, (list) => unknown]>(
    [z.array(ORDER), (list) => list],
    [ORDER, ([first]) => first],
  );
  const prose = fc.constantFrom(["", ""], ["Here: ", " Done."], ["See [1].\n```json\n", "\n```"]);

  test("strings survive unchanged, and every truncation is refused", () =>
    fc.assert(
      fc.property(orders, shapes, prose, fc.nat(2), (list, [type, pick], [before, after], indent) => {
        const json = JSON.stringify(pick(list), null, indent);
        expect(readTyped(type, before + json + after)).toEqual(pick(list));
        for (let length = 0; length < json.length; length += 1)
          expect(() => readTyped(type, before + json.slice(0, length))).toThrow(ValueError);
      }),
      { seed: 1 },
    ));
});

// Quadratic work on these would run for far longer than a test may.
test.for(["[", "{", '{"a":', "[a'", "{/*", "[#", "[1] ", "{a ", "{}", "}", " ", "\n", "```\n", "\\", "1,"])(
  "a large reply of %j is refused",
  (unit) => {
    for (const type of [ORDER, z.array(ORDER), SIZE] as Schema[])
      expect(() => readTyped(type, `x ${unit.repeat(200_000)} x`)).toThrow(ValueError);
  },
);

test("a step asks again only for a reply that it cannot read, and says why", async (context) => {
  const output = { size: "small | large", note: "string" };
  const user = project(context, { "workflow.yaml": workflow([{ task: { instruction: "Order", output } }]) });
  const { result, requests } = await user.run(
    (_, index) => [`${OTHER} or ${PLAIN}`, `Sorry: ${PLAIN}`][index],
  );
  expect(result).toEqual({ size: "large", note: "ok" });
  expect(requests.map(lastText)).toEqual(["Order", expect.stringContaining("2 different answers")]);
});

test("an untyped reply keeps its backslashes too", async (context) => {
  const steps = [{ task: { instruction: "Say", save_as: "said" } }, { return: "said" }];
  const reply = String.raw`{"math": "\alpha \times \beta\nend", "path": "D:\2031\new", "exact": "a\tb\\"}`;
  const { result } = await project(context, { "workflow.yaml": workflow(steps) }).run(() => reply);
  expect(result).toEqual({ math: "\\alpha \\times \\beta\nend", path: "D:\\2031\\new", exact: "a\tb\\" });
});

test("a map with none of a type's optional fields is no empty answer", () => {
  const contact = z.object({ phone: z.optional(z.string()) });
  expect(readTyped(contact, "{}")).toEqual({});
  expect(() => readTyped(contact, '{"contact": {"phone": "555"}}')).toThrow('none of the fields ["phone"]');
});

test("a dash before a number is not dropped as a bullet", () =>
  expect(() => readTyped(z.int(), "- 3")).toThrow(ValueError));
