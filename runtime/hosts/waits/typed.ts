/** Checks what a person or another system sends against the JSON Schema that the run has journaled. */

import { isList, isMap, readingsOf, type Value, type ValueMap } from "../../core/index.js";
import type { Question } from "../../journal/entries.js";
import { mapValues } from "../../model/json-schema.js";
import { describeProblems, problemsIn } from "../../tools/custom/validate.js";

/** How a value breaks a schema, in words. Nothing if it fits. */
export function mismatchWith(schema: ValueMap, value: Value): string | undefined {
  const problems = problemsIn(withOffsets(schema), value).map(({ path, message }) => ({
    path,
    message: message
      .replace(
        /^type "(\w+)" is invalid. Expected (.*)/,
        (_, got, wanted: string) => `expected ${wanted.replaceAll('"', "")}, but got ${got}`,
      )
      .replace("String does not match pattern", "the text does not have the required form"),
  }));
  return describeProblems(problems) || undefined;
}

/** Why a text cannot answer an `input` that has an `output`. Nothing if it can. */
export function answerMismatch(
  { schema, hasDefault }: Pick<Question, "schema" | "hasDefault">,
  answer: string,
): string | undefined {
  const text = answer.trim();
  if (!schema || (text === "" && hasDefault)) return undefined;
  const problems = readingsOf(text).map((reading) => mismatchWith(schema, reading));
  if (problems.includes(undefined)) return undefined;
  // A reading of the right type says more than one of the wrong type.
  const problem = problems.find((each) => !each?.startsWith("expected ")) ?? problems[0];
  return `the answer does not fit its type: ${problem}`;
}

/** Why an answer comes too late. Nothing if it is in time. */
export function lateAnswer({ until }: Pick<Question, "until">): string | undefined {
  if (until === undefined || Date.now() <= until) return undefined;
  return `the time for an answer ended at ${new Date(until).toISOString()}`;
}

/** The validator takes a `date-time` with no offset, which a `datetime` needs. */
function withOffsets<T extends Value>(schema: T): T;
function withOffsets(schema: Value): Value {
  if (isList(schema)) return schema.map(withOffsets);
  if (!isMap(schema)) return schema;
  const inner = mapValues(schema, withOffsets);
  return schema["format"] === "date-time" ? { ...inner, pattern: String.raw`T.*(Z|[+-]\d\d:\d\d)$` } : inner;
}
