/** `spexc/eval`: the types of a reader, which turns a data set's rows into items, and of a function that scores. */

import type { Value, ValueMap } from "../../runtime/core/index.js";

export interface Reader {
  /** Returning undefined skips the row. What it throws is reported with the row's place, before any call. */
  readonly read: (row: Row) => Item | undefined;
  /** An item's line in the predictions file. `result` is undefined if the item has none. */
  prediction?(about: { id: string; model: string; result: Value | undefined }): ValueMap;
}

/** Columns are found whatever their case, and whether they have spaces, hyphens or underscores. */
export interface Row {
  /** Undefined if the column is absent, or its cell is empty or null. */
  optional(column: string): Value | undefined;
  /** This and the rest throw where `optional` would return undefined. */
  value(column: string): Value;
  text(column: string): string;
  /** A list, or text that holds one. */
  list(column: string): readonly Value[];
}

export interface Item {
  /** Its number, if absent. */
  readonly id?: string;
  /** All that the workflow and the baselines see of the item. */
  readonly inputs: ValueMap;
  readonly scorer: Scorer;
  /** The Docker image in which its tools and its scorer's command run. */
  readonly image?: string;
  /** A folder of the workspace for bulky files. It survives a crash, is never copied, and is deleted when the run is done. */
  readonly scratch?: string;
}

export type Scorer =
  | ExactScorer
  | ChoiceScorer
  | NumericScorer
  | BoxedScorer
  | FieldsScorer
  | FunctionScorer
  | JudgeScorer
  | CommandScorer;

export interface ExactScorer {
  readonly kind: "exact";
  /** A list is the right answer itself, or holds the accepted ones. */
  readonly expected: Value;
  readonly ignoreCase?: boolean;
  /** The expected answer is the cell of a table, so its text may stand for a number or a boolean. */
  readonly untyped?: boolean;
}

export interface ChoiceScorer {
  readonly kind: "choice";
  /** The letters of all the right options, as in `B` or `A, C`. */
  readonly expected: string;
}

/** A result is right if it is within either tolerance. */
export interface NumericScorer {
  readonly kind: "numeric";
  readonly expected: number;
  readonly absolute?: number;
  /** A share of `expected`, as in 0.05. */
  readonly relative?: number;
}

export interface BoxedScorer {
  readonly kind: "boxed";
  /** A list holds the accepted answers. */
  readonly expected: string | readonly string[];
}

/** Scores each field that `expected` has, and lists in any order. The tolerances are for numbers other than integers. */
export interface FieldsScorer extends Pick<NumericScorer, "absolute" | "relative"> {
  readonly kind: "fields";
  readonly expected: ValueMap | readonly Value[];
  readonly ignoreCase?: boolean;
}

export interface FunctionScorer {
  readonly kind: "function";
  readonly score: ScoreFunction;
  readonly expected?: Value;
}

/** If it throws, the item fails. */
export type ScoreFunction<Result = Value, Expected = Value | undefined> = (item: {
  readonly result: Result;
  readonly expected: Expected;
  readonly inputs: ValueMap;
  readonly row: Row;
}) => Score | Promise<Score>;

/** Each number is from 0 to 1. */
export type Score =
  | boolean
  | number
  | {
      readonly score: boolean | number;
      /** What is wrong, in words. */
      readonly feedback?: string;
      readonly fields?: Readonly<Record<string, boolean | number>>;
    };

export interface JudgeScorer {
  readonly kind: "judge";
  /** A model marks the result once for each, and the score is the mean. */
  readonly rubrics: readonly string[];
  /** Marks go from 1 to this. Without it they are pass or fail. */
  readonly scale?: number;
  /** A reference answer for the judge. */
  readonly expected?: Value;
}

export interface CommandScorer {
  readonly kind: "command";
  /** Runs in a copy of the item's workspace. The result is right if it exits with 0. */
  readonly command: string;
  /** Texts to put in `/workspace/eval`, by file name. */
  readonly files?: Readonly<Record<string, string>>;
  readonly expected?: Value;
}
