import { fieldsOf, isNumeric, type Type } from "../../../compiler/3-ir/types.js";
import type { Parameter } from "../../../compiler/3-ir/workflow.js";
import {
  asText,
  describe,
  isList,
  isMap,
  numberIn,
  type Value,
  type ValueMap,
} from "../../../runtime/core/index.js";
import { readText } from "../../../runtime/files/text.js";
import { UsageError } from "../../../runtime/hosts/exit.js";
import { kebabCase } from "../../system/run-flags.js";
import { SCORER_OPTIONS, SCORERS, type EvalFlags } from "../flags.js";
import type { Item, ScoreFunction, Scorer } from "../reader.js";
import { soleType } from "../scorers/fields.js";
import { acceptedIn, expectedPart } from "./expected.js";
import { expectedAs } from "./records.js";
import { numberColumn } from "../../../runtime/tables/numbers.js";
import { columnKey, type DataRow } from "../../../runtime/tables/row.js";

const EXPECTED = ["expected", "answer"];
const DECIMAL_ADVICE = "Give --decimal point or --decimal comma";

interface Scoring {
  /** Of the part of the result that is scored. */
  readonly type?: Type;
  /** The function of `--scorer FILE`. */
  readonly score?: ScoreFunction;
}

/** The flags that a reader replaces. */
export const COLUMN_FLAGS = [
  "scorer",
  "expected",
  "input",
  "id",
  "decimal",
  ...SCORER_OPTIONS.map(([flag]) => flag),
] as const;

export function pairsIn(flag: string, written: readonly string[] = []): [string, string][] {
  return written.map((pair) => {
    const [, name, value = ""] = /^([^=]+)=(.*)$/s.exec(pair) ?? [];
    if (name === undefined)
      throw new UsageError(`${flag} takes two parts with = between them, but got "${pair}"`);
    return [name, value];
  });
}

export function likelyColumns(parameters: readonly Parameter[], flags: EvalFlags): string[] {
  return [
    ...parameters.map(({ variable }) => variable.name),
    ...pairsIn("--input", flags.input).map(([, column]) => column),
    ...(flags.expected === undefined ? EXPECTED : [flags.expected, flags.expected.replace(/\..*/, "")]),
    flags.id ?? "id",
  ];
}

/** The reader that flags describe. Each input comes from the column of its name, and no other column is passed on. */
export function columnReader(
  rows: readonly DataRow[],
  parameters: readonly Parameter[],
  fixed: ValueMap,
  flags: EvalFlags,
  scoring: Scoring,
): (row: DataRow) => Item {
  const isPresent = (column: string): boolean => rows.some((row) => row.find(column) !== undefined);
  const kind = kindOf(flags);
  const resultFields = kind === "fields" ? [...(fieldsOf(soleType(scoring.type))?.keys() ?? [])] : [];
  // A column is not the whole record if it is named like one of its fields.
  const named =
    flags.expected ?? EXPECTED.find((column) => isPresent(column) && !resultFields.includes(column));
  const [expected, ...path] = named === undefined ? [] : isPresent(named) ? [named] : named.split(".");
  const renamed = new Map(pairsIn("--input", flags.input));
  for (const name of renamed.keys())
    if (!parameters.some(({ variable }) => variable.name === name))
      throw new UsageError(`--input: the workflow has no input \`${name}\``);

  const sources = parameters.flatMap(({ variable: { name }, type, default: value, paths }) => {
    const fallback = value ?? paths;
    const column = renamed.get(name) ?? name;
    const isAskedFor = renamed.has(name) || !fallback;
    if (Object.hasOwn(fixed, name)) return [];
    if (expected !== undefined && columnKey(column) === columnKey(expected)) {
      if (!isAskedFor) return [];
      throw new UsageError(
        `the input \`${name}\` would be filled from \`${column}\`, which holds the expected answers. Name another column with --input or --expected`,
      );
    }
    if (!isPresent(column) && !isAskedFor) return [];
    const read = isNumeric(type)
      ? numberColumn(rows, column, flags.decimal, DECIMAL_ADVICE)
      : (row: DataRow) => row.value(column);
    return [{ name, column, read, isOptional: fallback !== undefined && isPresent(column) }];
  });
  if (sources.length === 0)
    throw new UsageError(
      "no column fills an input of the workflow, so every item would be the same. See --input",
    );

  const isInput = (name: string): boolean =>
    sources.some(({ column }) => columnKey(column) === columnKey(name));
  const labels =
    expected === undefined ? resultFields.filter((name) => isPresent(name) && !isInput(name)) : [];
  if (kind === "fields" && expected === undefined && resultFields.length === 0)
    throw new UsageError(
      "there is no column `expected`. A column for each field needs the type of the result: declare it with `returns`",
    );
  const scorerOf = scorerFrom(kind, rows, { column: expected, path, labels }, flags, scoring);
  const { id = "id" } = flags;
  return (row) => ({
    id: id && (flags.id || row.find(id) !== undefined) ? row.text(id) : undefined,
    inputs: Object.fromEntries(
      sources
        .filter(({ column, isOptional }) => !isOptional || row.optional(column) !== undefined)
        .map(({ name, read }) => [name, read(row)]),
    ),
    scorer: scorerOf(row),
  });
}

function kindOf(flags: EvalFlags): Scorer["kind"] {
  const given = SCORER_OPTIONS.filter(([flag]) => flags[flag] !== undefined);
  const { scorer = given[0]?.[1][0] ?? "exact" } = flags;
  for (const [flag, owners] of given)
    if (!owners.some((owner) => owner === scorer))
      throw new UsageError(`--${kebabCase(flag)} is for --scorer ${owners[0]}, and this is ${scorer}`);
  return SCORERS.find((kind) => kind === scorer) ?? "function";
}

/** Where a row has its expected answer: at a path in one column, or with a column for each field. */
interface Expected {
  readonly column?: string;
  readonly path: readonly string[];
  readonly labels: readonly string[];
}

function scorerFrom(
  kind: Scorer["kind"],
  rows: readonly DataRow[],
  { column = "expected", path, labels }: Expected,
  flags: EvalFlags,
  { type, score }: Scoring,
): (row: DataRow) => Scorer {
  const field = flags.field?.split(".") ?? [];
  const expectedIn = (row: DataRow): Value => expectedPart(row.value(column), path, field);
  const reference = (row: DataRow): Value | undefined =>
    flags.expected || row.optional(column) !== undefined ? expectedIn(row) : undefined;

  switch (kind) {
    case "exact":
      return (row) => ({
        kind,
        expected: expectedIn(row),
        ignoreCase: flags.ignoreCase,
        untyped: row.delimiter !== undefined,
      });
    case "choice":
      return (row) => ({ kind, expected: asText(expectedIn(row)) });
    case "boxed":
      return (row) => ({ kind, expected: acceptedIn(expectedIn(row)) });
    case "numeric": {
      const read = numberColumn(rows, column, flags.decimal, DECIMAL_ADVICE);
      const tolerance = toleranceIn(flags.tolerance ?? "0");
      return (row) => ({ kind, expected: read(row, expectedIn(row)), ...tolerance });
    }
    case "fields": {
      const typedBy = (name: string, own: Type | undefined): ((row: DataRow, cell: Value) => Value) => {
        const read = numberColumn(rows, name, flags.decimal, DECIMAL_ADVICE);
        return (row, cell) => expectedAs(own, cell, name, (part) => read(row, part));
      };
      const whole = typedBy(column, type);
      const parts = labels.map(
        (name) => [name, typedBy(name, fieldsOf(soleType(type))?.get(name)?.type)] as const,
      );
      const options = { ignoreCase: flags.ignoreCase, ...toleranceIn(flags.tolerance ?? "0") };
      return (row) => {
        const expected =
          parts.length === 0
            ? whole(row, expectedIn(row))
            : Object.fromEntries(
                parts
                  .filter(([name]) => row.find(name) !== undefined)
                  .map(([name, typed]) => [name, typed(row, row.optional(name) ?? null)]),
              );
        if (isList(expected) || isMap(expected)) return { kind, expected, ...options };
        throw new Error(`--fields needs a map or a list, but \`${column}\` is ${describe(expected)}`);
      };
    }
    case "function":
      if (!score) throw new UsageError(`there is no scorer ${flags.scorer}`);
      return (row) => ({ kind, score, expected: reference(row) });
    case "judge": {
      const rubric = flags.rubric === undefined ? undefined : readText(flags.rubric).trim();
      if (rubric === undefined && !rows.some((row) => row.find("rubric")))
        throw new UsageError("--scorer judge needs --rubric FILE, or a column called `rubric`");
      return (row) => ({
        kind,
        rubrics: [rubric ?? row.text("rubric")],
        scale: flags.scale,
        expected: reference(row),
      });
    }
    case "command": {
      const { command } = flags;
      if (!command) throw new UsageError("--scorer command needs --command");
      return (row) => ({
        kind,
        command,
        expected: reference(row),
        files: { "row.json": JSON.stringify(row.cells) },
      });
    }
  }
}

function toleranceIn(written: string): { absolute: number } | { relative: number } {
  const amount = numberIn(written.replace(/%$/, "")) ?? -1;
  if (amount < 0) throw new UsageError(`--tolerance must be such as 0.01 or 5%, but it is "${written}"`);
  return written.endsWith("%") ? { relative: amount / 100 } : { absolute: amount };
}
