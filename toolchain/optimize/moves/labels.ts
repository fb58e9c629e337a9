/** Finds the steps whose reply ends up in the scored answer. For those, a row's expected answer is the right reply. */

import { fieldIn, fieldsOf, holds, STRING, type Type } from "../../../compiler/3-ir/types.js";
import {
  asText,
  booleanIn,
  equals,
  isList,
  isMap,
  literalOrText,
  lookUp,
  mapIn,
  mapOf,
  numberIn,
  type Value,
} from "../../../runtime/core/index.js";
import { mapTexts } from "../../../runtime/journal/search.js";
import type { TunedStep } from "../steps.js";

type Path = readonly string[];

/** Where the whole reply, or each of some of its fields, stands in the answer. */
export type Links = { readonly whole: Path } | { readonly fields: ReadonlyMap<string, Path> };

export interface Observation {
  readonly reply: Value;
  readonly answer: Value;
}

const MAX_DEPTH = 2;

/** A link holds in every run that was seen. Where several do, as when a model always says the same, the name decides. */
export function linksOf({ step }: TunedStep, seen: readonly Observation[]): Links | undefined {
  const [first] = seen;
  if (!first) return undefined;
  const linkOf = (part: Path, name: string | undefined): Path | undefined => {
    const paths = pathsIn(first.answer).filter((path) =>
      seen.every(({ reply, answer }) => isSame(at(reply, part), at(answer, path))),
    );
    return paths.length === 1 ? paths[0] : paths.find((path) => path.at(-1) === name);
  };
  const whole = linkOf([], step.target?.variables[0]?.name);
  if (whole) return { whole };
  const names = step.output && isMap(first.reply) ? Object.keys(first.reply) : [];
  const fields = names.flatMap((name) =>
    [linkOf([name], name)].flatMap((path) => (path ? [[name, path] as const] : [])),
  );
  return fields.length > 0 ? { fields: new Map(fields) } : undefined;
}

/** For the last step, if no run got as far as a result. The checker refuses the examples of a bad guess. */
export function guessedLinks({ step }: TunedStep, expected: Value | undefined): Links {
  const [only, other] = fieldsOf(step.output?.type)?.keys() ?? [];
  return only !== undefined && !other && !isMap(expected) ? { fields: new Map([[only, []]]) } : { whole: [] };
}

/**
 * The reply that would have given the expected answer. Its other fields, such as a reason, are only known if the model's
 * own reply was right.
 */
export function labelFor(
  { step }: TunedStep,
  links: Links,
  expected: Value,
  reply: Value | undefined,
): Value | undefined {
  const type = step.output?.type;
  if ("whole" in links) {
    const label = at(expected, links.whole);
    if (type || label === undefined) return asType(label, type ?? STRING);
    // A list holds the accepted answers, unless the step answers with lists.
    const isChoice = isList(label) && !isList(literalOrText(reply ?? ""));
    return asText(isChoice ? (label[0] ?? "") : label);
  }
  const labels = new Map(
    [...links.fields].flatMap(([name, path]) => {
      const label = asType(at(expected, path), fieldIn(type, name)?.type ?? STRING);
      return label === undefined ? [] : [[name, label] as const];
    }),
  );
  if (labels.size === 0) return undefined;
  const isRight = isMap(reply) && [...labels].every(([name, label]) => isSame(lookUp(reply, name), label));
  const others = isMap(reply) && Object.keys(reply).some((name) => !labels.has(name));
  return isRight ? { ...reply, ...mapOf([...labels]) } : others ? undefined : mapOf([...labels]);
}

/** A table's cell is text, and a list may hold the accepted answers. */
function asType(label: Value | undefined, type: Type): Value | undefined {
  if (label === undefined) return undefined;
  const text = typeof label === "object" ? undefined : asText(label).trim();
  const readings = [
    label,
    literalOrText(label),
    numberIn(label),
    booleanIn(label),
    text,
    text?.toLowerCase(),
  ];
  return [...readings, isList(label) ? label[0] : undefined].find(
    (each) => each !== undefined && holds(type, each),
  );
}

function pathsIn(value: Value, depth: number = 0): Path[] {
  const entries = depth < MAX_DEPTH ? Object.entries(mapIn(value) ?? {}) : [];
  return [[], ...entries.flatMap(([key, inner]) => pathsIn(inner, depth + 1).map((path) => [key, ...path]))];
}

function at(value: Value | undefined, path: Path): Value | undefined {
  return path.reduce(
    (outer, key) => (outer === undefined ? undefined : lookUp(mapIn(outer) ?? {}, key)),
    value,
  );
}

function isSame(left: Value | undefined, right: Value | undefined): boolean {
  const read = (value: Value): Value => mapTexts(literalOrText(value), (text) => text.toLowerCase());
  return left !== undefined && right !== undefined && equals(read(left), read(right));
}
