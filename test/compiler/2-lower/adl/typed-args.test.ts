import { expect, test } from "vitest";
import { stringify } from "yaml";
import { textOf } from "../../../../compiler/1-parse/source.js";
import { checkFiles } from "../../../support/memory.js";

const ARGS = {
  count: "integer 1..5",
  size: "small | large",
  day: "date",
  name: "string",
  books: "string[]",
  home: { city: "string" },
  any: null,
};
const TOOLS = { "tools.py": "def order(count: int, books: list[str]):\n    pass\n" };

function found(steps, rest = {}, top = {}) {
  const main = { type: "flow agent", args: ARGS, steps, ...rest };
  const { diagnostics } = checkFiles({ "agents.yml": stringify({ main, ...top }), ...TOOLS }, "agents.yml");
  return diagnostics.map(({ code, span }) => `${code} ${textOf(span)}`);
}

test.for([
  [
    'count > 2.5 and size == large and day < "2027-01-01" and home.city == Oslo and books != None and any > 3',
    [],
  ],
  ["size == huge", ["comparison-impossible huge"]],
  ["count == 9", ["comparison-impossible 9"]],
  ["books == Emma", ["comparison-impossible Emma"]],
  ["books > 2", ["type-mismatch books"]],
  ["day > 5", ["type-mismatch 5"]],
  ["count == day", ["type-mismatch day"]],
  ["name > 5", ["string-as-number name"]],
  ["home.town == Oslo", ["arg-unknown home.town"]],
])("the condition %s", ([condition, expected]) => {
  expect(found([{ if: condition, then: [{ bot: "Yes" }] }])).toEqual(expected);
});

test.for([
  [{ bot: "${home.city} ${main.home.city} ${_verified_user}" }, []],
  [{ bot: "${home.town}" }, ["arg-unknown home.town"]],
  [{ set: { count: 3, name: 1234, books: null, size: "any" } }, []],
  [{ set: { count: 9 } }, ["type-mismatch 9"]],
  [{ set: { count: "books" } }, ["type-mismatch books"]],
  [{ set: { "home.city": "Oslo" } }, ["value-invalid home.city"]],
  [{ set: { _verified_user: "eve" } }, ["value-invalid _verified_user"]],
  [{ call: "order", args: { count: "count", books: "books" } }, []],
  [{ call: "order", args: { count: "books", books: "books" } }, ["type-mismatch books"]],
])("the step %j", ([step, expected]) => {
  expect(found([step])).toEqual(expected);
});

test.for([
  [{ args: { count: "intger" } }, {}, ["type-invalid intger"]],
  [{ args: { scan: "file" } }, {}, ["type-invalid file"]],
  [{ args: ["plain", { count: "integer" }], remember: ["plain", "cont"] }, {}, ["arg-unknown cont"]],
  [{}, { hand_over: true }, []],
  [{}, { hand_over: { function: "order" } }, ["argument-missing order"]],
  [{}, { hand_over: { webhook: "desk", secret: "abc" } }, ["value-invalid desk", "value-invalid abc"]],
  [{}, { approvals: { timeout: "soon" } }, ["value-invalid soon"]],
])("the keys %j and %j", ([rest, top, expected]) => {
  expect(found([{ bot: "Hello" }], rest, top)).toEqual(expected);
});

test("a typed arg is bound only to one of the same type", () => {
  const agents = (shared) =>
    stringify({
      main: { type: "ensemble agent", args: shared, contains: [{ desk: { args: { count: "ref total" } } }] },
      desk: {
        type: "flow agent",
        description: "Counts.",
        args: { count: "integer" },
        steps: [{ bot: "${count}" }],
      },
    });
  const codes = (shared) => checkFiles(agents(shared), "agents.yml").found.map(({ code }) => code);
  expect([codes(["total"]), codes({ total: "integer" })]).toEqual([["type-mismatch"], []]);
});
