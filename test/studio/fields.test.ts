import * as fc from "fast-check";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { KEYWORDS } from "../../compiler/2-lower/agentspex/steps/index.js";
import { parseType } from "../../compiler/3-ir/type-notation.js";
import { alternativesOf, shapesOf } from "../../studio/form/fields.js";
import { HANDLERS } from "../../studio/form/handlers.js";
import { schemaOf } from "../../studio/form/schemas.js";
import { notationOf, partsOf } from "../../studio/form/type-parts.js";
import { outlineOf } from "../../studio/outline/index.js";
import { KINDS } from "../../studio/outline/kinds.js";
import { itemsUnder } from "../../studio/outline/outline.js";
import { vocabulary } from "../../toolchain/studio/listing.js";

const VOCABULARY = vocabulary();
const FORMS = Object.entries(KINDS).flatMap(([role, kinds]) =>
  Object.keys(kinds).map((kind) => ({
    role,
    kind,
    schema: schemaOf({ role, kind }, [], VOCABULARY, undefined),
  })),
);

/** Each key and item that can be reached, with its shapes. A value that may be anything ends the walk. */
function placesIn(shapes, path) {
  const isAnything = shapes.length === 3 && shapes[0].kind === "value" && shapes[2].kind === "map";
  const inner = (shape) =>
    shape.of
      ? placesIn(shapesOf(shape.of), `${path}.*`)
      : (shape.fields ?? []).flatMap((field) =>
          field.isIgnored ? [] : placesIn(field.shapes, `${path}.${field.key}`),
        );
  return [{ path, shapes, isAnything }, ...(isAnything ? [] : shapes.flatMap(inner))];
}

const placesOf = ({ kind, schema }) => (schema ? placesIn(shapesOf(schema), kind) : []);

test("every kind of step and agent in the schemas is in the palette, and has a form", () => {
  const offered = (role) =>
    FORMS.filter((form) => form.role === role && form.schema && KINDS[role][form.kind].template);
  const kindsOf = (role) =>
    offered(role)
      .map(({ kind }) => kind)
      .toSorted();
  const { additionalProperties, definitions } = VOCABULARY.chatbot;
  const chatSteps = alternativesOf(definitions.step).flatMap(({ properties = {} }) =>
    Object.keys(properties).slice(0, 1),
  );
  expect(kindsOf("step")).toEqual(Object.keys(KEYWORDS).toSorted());
  expect(kindsOf("agent")).toEqual(
    alternativesOf(additionalProperties)
      .map(({ properties }) => String(properties.type.const))
      .toSorted(),
  );
  // `begin` is of an older form, and `user` has nothing to set.
  expect(kindsOf("chat-step")).toEqual(
    chatSteps.filter((kind) => kind !== "begin" && kind !== "user").toSorted(),
  );
});

test("every key has a control of its own, unless its value is the author's data", () => {
  const places = FORMS.flatMap(placesOf);
  expect(places.length).toBeGreaterThan(500);
  expect(places.filter(({ shapes }) => shapes.length === 0).map(({ path }) => path)).toEqual([
    "break",
    "continue",
  ]);
  const free = places
    .filter(({ isAnything }) => isAnything)
    .map(({ path }) => /[^.]+(\.\*)*$/.exec(path)[0].replaceAll(".*", ""));
  expect([...new Set(free)].toSorted()).toEqual(
    "args arguments bind content default env examples headers in let model_kwargs parameters parameters_list return schema set value".split(
      " ",
    ),
  );
});

test("every key that holds steps is a lane of the graph, or has a control that makes one", () => {
  const missing = FORMS.filter(({ role, kind }) => KINDS[role][kind].template && role !== "call").flatMap(
    (form) => {
      const { role, kind } = form;
      const { template } = KINDS[role][kind];
      const file = {
        step: { goal: "", workflow: [template] },
        agent: { main: template },
        "chat-step": { main: { type: "flow agent", steps: [template] } },
      }[role];
      const { lanes } = itemsUnder(outlineOf(stringify(file)).root).find((item) => item.role === role);
      const drawn = lanes.flatMap(({ path }) => path);
      return placesOf(form)
        .filter(({ shapes }) => shapes.some((shape) => shape.kind === "steps"))
        .map(({ path }) => path)
        .filter((path) => ![...drawn, ...Object.keys(HANDLERS)].includes(path.split(".").at(-1)));
    },
  );
  expect(missing).toEqual([]);
});

test("a type means the same after its form has taken it apart and written it again", () => {
  const names = ["Line"];
  const read = (notation) => {
    const mistakes = [];
    return {
      type: parseType(
        notation,
        (mistake) => mistakes.push(mistake),
        new Map([["Line", { kind: "record", fields: new Map() }]]),
      ),
      mistakes,
    };
  };
  const base = fc.constantFrom(
    ..."string;number;integer;date;Line;low | high;Low | High;'one';Paris, France | Rome;string | null;Line | Line[];(a | b) | null;map<number>;(string, Inner);(number 0..) | (string ..3)".split(
      ";",
    ),
  );
  const wrap = fc.constantFrom("%", "%", "(%)", "%[]", "(%)[]", "% 1..5", "% ..2", "% -1.5..", "map<%>");
  const description = fc.constantFrom("", ", Gross, with VAT", ", lower", ", A | B", ", 1..5 (or so)");
  const notations = fc
    .tuple(base, fc.array(wrap, { maxLength: 3 }), description)
    .map(([start, wraps, end]) => wraps.reduce((inner, each) => each.replace("%", inner), start) + end)
    .filter((notation) => read(notation).mistakes.length === 0);
  fc.assert(
    fc.property(notations, (notation) => {
      const parts = partsOf(notation, names);
      expect(read(notationOf(parts))).toEqual(read(notation));
      const described = read(notationOf({ ...parts, description: "some, words" }));
      expect(described).toEqual({
        type: { ...read(notation).type, description: "some, words" },
        mistakes: [],
      });
    }),
    { seed: 24, numRuns: 1000 },
  );
});
