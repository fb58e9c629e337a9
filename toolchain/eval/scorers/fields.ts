/** Scores a record field by field. Each field counts equally, and a field in a list by the share of items that have it right. */

import { munkres } from "munkres";
import { membersOf } from "../../../compiler/3-ir/type-kinds/unions.js";
import { ANY, itemType, typeAtPath, type Type } from "../../../compiler/3-ir/types.js";
import {
  equalsDate,
  isFile,
  isIsoDateTime,
  isList,
  isMap,
  lookUp,
  momentIn,
  obtain,
  toJson,
  type Value,
  type ValueMap,
} from "../../../runtime/core/index.js";
import { readingsOf } from "../../../runtime/tables/numbers.js";
import type { FieldsScorer } from "../reader.js";
import { meanOf } from "../report/statistics.js";
import { scoreExact, structureOf } from "./exact.js";
import { scoreNumeric } from "./numeric.js";
import type { Verdict } from "./verdict.js";

const MAX_PAIRS = 250_000;
const MAX_MISTAKES = 20;

/** One comparison of two values that have no parts. */
interface Mark {
  /** As in `lines[].total`. */
  readonly field: string;
  readonly isRight: boolean;
  /** Absent if it is right, or if a mistake about the whole item covers it. */
  readonly mistake?: () => string;
}

interface Place {
  readonly field: string;
  /** As in `lines[2].total`, by the expected list's order. */
  readonly path: string;
  readonly type: Type;
}

export function scoreFields(scorer: FieldsScorer, result: Value, type: Type = ANY): Verdict {
  const marks = marksOf(scorer, scorer.expected, result, { field: "", path: "", type });
  const fields = sharesOf(marks);
  const mistakes = marks.flatMap(({ mistake }) => mistake ?? []);
  const lines = mistakes.slice(0, MAX_MISTAKES).map((mistake) => mistake());
  if (mistakes.length > lines.length) lines.push(`and ${mistakes.length - lines.length} more`);
  return { score: meanOf(Object.values(fields)), fields, note: lines.join("\n") || undefined };
}

/** The type of a value that is not null, or `any` if it may have several. */
export function soleType(type: Type | undefined): Type {
  const [only = ANY, other] = membersOf(type ?? ANY).filter(({ kind }) => kind !== "null");
  return other ? ANY : only;
}

function sharesOf(marks: readonly Mark[]): Record<string, number> {
  const byField = new Map<string, number[]>();
  for (const { field, isRight } of marks) obtain(byField, field, () => []).push(Number(isRight));
  return Object.fromEntries([...byField].map(([field, each]) => [field, meanOf(each)]));
}

/** `found` is undefined if the result lacks what holds it. */
function marksOf(scorer: FieldsScorer, wanted: Value, found: Value | undefined, place: Place): Mark[] {
  const type = soleType(place.type);
  const held = found === undefined ? undefined : structureOf(found);
  if (isList(wanted) && (held === undefined || held === null || isList(held)))
    return listMarks(scorer, wanted, held === null ? [] : held, { ...place, type });
  if (isRecord(wanted) && (held === undefined || isRecord(held)))
    return recordMarks(scorer, wanted, held, { ...place, type });
  const mistake = (): string =>
    `${place.path || "the result"}: expected ${shown(wanted)}, got ${shown(found ?? null)}`;
  if (isList(wanted) || isRecord(wanted)) return missed(marksOf(scorer, wanted, undefined, place), mistake);
  const isRight = found !== undefined && isSame(scorer, wanted, found, type);
  return [{ field: place.field, isRight, mistake: isRight ? undefined : mistake }];
}

/** A field that is not expected is not scored. In a map the keys are data, so one too many is a mistake. */
function recordMarks(
  scorer: FieldsScorer,
  wanted: ValueMap,
  found: ValueMap | undefined,
  { field, path, type }: Place,
): Mark[] {
  const value = type.kind === "map" && type.value.kind !== "any" ? type.value : undefined;
  const marks = Object.keys(value ? { ...wanted, ...found } : wanted).flatMap((key) =>
    marksOf(scorer, lookUp(wanted, key) ?? null, found && (lookUp(found, key) ?? null), {
      field: below(field, value ? "*" : key),
      path: below(path, key),
      type: value ?? typeAtPath(type, [key]) ?? ANY,
    }),
  );
  return marks.length > 0 ? marks : [{ field: below(field, "*"), isRight: found !== undefined }];
}

/** An item that is missing, or one too many, has all its fields wrong. */
function listMarks(
  scorer: FieldsScorer,
  wanted: readonly Value[],
  found: readonly Value[] | undefined,
  { field, path, type }: Place,
): Mark[] {
  const marksAt = (index: number, item: Value | undefined): Mark[] =>
    marksOf(scorer, wanted[index] ?? null, item, {
      field: `${field}[]`,
      path: `${path}[${index}]`,
      type: itemType(type),
    });
  const given = found ?? [];
  const partners = paired(wanted, given, (index, item) =>
    meanOf(Object.values(sharesOf(marksAt(index, item)))),
  );
  const marks = wanted.flatMap((item, index) => {
    const partner = partners.get(index);
    return partner === undefined
      ? missed(marksAt(index, undefined), () => `${path}[${index}]: missing ${shown(item)}`)
      : marksAt(index, given[partner]);
  });
  const fields = wanted.length > 0 ? [...new Set(marks.map((mark) => mark.field))] : [`${field}[]`];
  const wrong = fields.map((each) => ({ field: each, isRight: false }));
  const taken = new Set(partners.values());
  const extra = given
    .filter((_, index) => !taken.has(index))
    .flatMap((item) => missed(wrong, () => `${path || "the result"}: did not expect ${shown(item)}`));
  const all = [...marks, ...extra];
  return all.length > 0 ? all : [{ field: `${field}[]`, isRight: found !== undefined }];
}

/** The index of each expected item's partner, in the pairing with the most right. */
function paired(
  wanted: readonly Value[],
  found: readonly Value[],
  scoreOf: (index: number, item: Value) => number,
): Map<number, number> {
  const partners = new Map<number, number>();
  const free = indexesByText(found);
  const rows = [...indexesByText(wanted)].flatMap(([text, indexes]) =>
    indexes.filter((index) => {
      const same = free.get(text)?.pop();
      if (same !== undefined) partners.set(index, same);
      return same === undefined;
    }),
  );
  const columns = [...free.values()].flat();
  if (rows.length * columns.length > MAX_PAIRS)
    throw new Error(`${rows.length} and ${columns.length} items of a list differ, which is too many to pair`);
  const costs = rows.map((row) => columns.map((column) => -scoreOf(row, found[column] ?? null)));
  for (const [row, column] of munkres(costs)) partners.set(rows[row] ?? 0, columns[column] ?? 0);
  return partners;
}

/** Sorted, so that the order of a list cannot decide between pairings that are equally good. */
function indexesByText(items: readonly Value[]): Map<string, number[]> {
  const indexes = new Map<string, number[]>();
  for (const [index, item] of items.entries())
    obtain(indexes, toJson(item, { sortKeys: true }), () => []).push(index);
  return new Map([...indexes].toSorted(([a], [b]) => (a < b ? -1 : 1)));
}

function isSame(scorer: FieldsScorer, wanted: Value, found: Value, type: Type): boolean {
  if (isBlank(wanted) || isBlank(found)) return isBlank(wanted) && isBlank(found);
  if (typeof wanted === "number" && type.kind !== "string") {
    const { point, comma } = readingsOf(found);
    const number = point ?? comma;
    const { absolute, relative }: Partial<FieldsScorer> = type.kind === "integer" ? {} : scorer;
    const numeric = { kind: "numeric", expected: wanted, absolute, relative } as const;
    return number !== undefined && scoreNumeric(numeric, number).score === 1;
  }
  if ([wanted, found].every((each) => isIsoDateTime(momentIn(each) ?? ""))) return equalsDate(wanted, found);
  if (isList(found)) return false;
  const ignoreCase = scorer.ignoreCase === true || type.kind === "enum";
  return scoreExact({ kind: "exact", expected: spaced(wanted), ignoreCase }, spaced(found)).score === 1;
}

/** The cell of a table cannot tell these apart. */
function isBlank(value: Value): boolean {
  return value === null || (isList(value) ? value.length === 0 : typeof value === "string" && !value.trim());
}

function spaced(value: Value): Value {
  return typeof value === "string" ? value.replace(/\s+/g, " ") : value;
}

function missed(marks: readonly Mark[], mistake: () => string): Mark[] {
  return marks.map(({ field }, index) => ({ field, isRight: false, ...(index === 0 && { mistake }) }));
}

function isRecord(value: Value): value is ValueMap {
  return isMap(value) && !isFile(value);
}

function below(path: string, key: string): string {
  return path === "" ? key : `${path}.${key}`;
}

function shown(value: Value): string {
  return toJson(value, { ensureAscii: false, namesFiles: true });
}
