import Ajv from "ajv/dist/2020.js";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { offeredSchema } from "../../../runtime/model/tool-schema.js";
import { problemsIn } from "../../../runtime/tools/custom/validate.js";

const object = (properties, rest = {}) => ({ type: "object", properties, ...rest });
const STRING = { type: "string" };
const noted = (part) => ({ description: expect.stringContaining(part) });

test.for([
  [
    "a sound schema",
    object({ a: { ...STRING, pattern: "^a\\d$" } }, { required: ["a"], additionalProperties: false }),
  ],
  ["no type or properties", {}, object({})],
  [
    "a top-level reference",
    { $ref: "#/definitions/In", definitions: { In: object({ a: STRING }) } },
    object({ a: STRING }, { $defs: { In: object({ a: STRING }) } }),
  ],
  [
    "a top-level allOf",
    { allOf: [object({ a: STRING }, { required: ["a"] }), object({ b: STRING })] },
    object({ a: STRING, b: STRING }, { required: ["a"] }),
  ],
  [
    "a top-level union",
    {
      anyOf: ["x", "y"].map((kind) =>
        object({ kind: { const: kind }, [kind]: STRING }, { required: ["kind", kind] }),
      ),
    },
    object(
      { kind: { anyOf: [{ const: "x" }, { const: "y" }] }, x: STRING, y: STRING },
      { required: ["kind"], ...noted("anyOf") },
    ),
  ],
  [
    "a top-level not",
    object({}, { not: { required: ["a"] } }),
    object({}, noted('{"not":{"required":["a"]}}')),
  ],
  [
    "a required name with no property",
    object({}, { required: ["a"] }),
    object({ a: {} }, { required: ["a"] }),
  ],
])("%s is offered as one object", ([, written, offered = written]) => {
  expect(offeredSchema(written as never)).toEqual(offered);
});

test.for([
  [{ type: ["array", "null"] }, { type: ["array", "null"], items: {} }],
  [
    { type: "array", items: [STRING] },
    { type: "array", prefixItems: [STRING], items: {} },
  ],
  [
    { type: "Int", minimum: 0, exclusiveMinimum: true, maximum: 2 ** 63 },
    { type: "integer", minimum: 0, exclusiveMinimum: 0 },
  ],
  [{ type: ["string", "string[]"], required: true, "x-order": 1 }, {}],
  [{ ...STRING, nullable: true }, { anyOf: [STRING, { type: "null" }] }],
  [{ anyOf: [{ not: {} }, STRING] }, { anyOf: [STRING] }],
  [
    { ...STRING, pattern: "^(?!x)\\p{L}+$" },
    { ...STRING, ...noted("(?!x)") },
  ],
  [{ $ref: "https://example.org/schema" }, {}],
  ["object", {}],
])("the argument %j is offered as %j", ([written, offered]) => {
  expect(offeredSchema(object({ a: written }))).toEqual(object({ a: offered }));
});

test.for([
  ["^\\d\\-\\_\\:$", "1-_:", "1_:"],
  ["^[\\w-.]+$", "a-b.c", "a b"],
  ["\\A(?P<x>a)\\Z", "a", "ab"],
  ["^\\p{L}\\ \\d$", "é 1", "p{L} 1"],
])("the pattern %s takes %j and refuses %j", ([pattern, good, bad]) => {
  expect([good, bad].map((text) => problemsIn({ pattern }, text).length)).toEqual([0, 1]);
});

test("a part that cannot be read refuses nothing, even under `oneOf` and `not`", () => {
  const unread = { pattern: "(?i)a" };
  expect(problemsIn({ oneOf: [unread, { minLength: 1 }], not: unread }, "b")).toEqual([]);
});

test("whatever a server writes, the validator runs and the offer is valid in draft 2020-12", () => {
  const words =
    "type properties items required anyOf oneOf allOf not if then enum const $ref $defs $id pattern patternProperties additionalProperties minimum exclusiveMinimum minItems multipleOf nullable dependencies description a";
  const values = [
    "object",
    "array",
    "a",
    "#",
    "#/properties/a",
    "#/$defs/a",
    "#/anyOf/0",
    "#/%",
    "[",
    "\\-",
    -1,
    2,
    true,
    false,
    null,
  ];
  const { schema } = fc.letrec((tie) => ({
    schema: fc.dictionary(fc.constantFrom(...words.split(" ")), tie("part"), {
      maxKeys: 6,
      noNullPrototype: true,
    }),
    part: fc.oneof(
      { maxDepth: 4 },
      fc.constantFrom(...values),
      tie("schema"),
      fc.array(tie("part"), { maxLength: 3 }),
    ),
  }));
  const ajv = new Ajv();
  fc.assert(
    fc.property(schema, (written) => {
      problemsIn(written as never, { a: ["a", { a: 2 }] });
      const offered = offeredSchema(written as never);
      expect(ajv.validateSchema(offered) || ajv.errorsText()).toBe(true);
      expect(
        Object.keys(offered).filter((key) => /^(\w+Of|not|enum|\$ref)$/.test(key) && key !== "multipleOf"),
      ).toEqual([]);
    }),
    { seed: 1, numRuns: 1500 },
  );
});
