import type { ValueMap } from "../../runtime/core/index.js";
import type { DecimalMark } from "../../runtime/tables/numbers.js";
import type { RunFlags } from "../system/run-flags.js";

export const MODES = ["workflow", "cot", "react"] as const;
export type Mode = (typeof MODES)[number];

export const SCORERS = ["exact", "choice", "numeric", "boxed", "fields", "judge", "command"] as const;

/** The flags that only some scorers take. Without `--scorer`, the first one that is given picks its first scorer. */
export const SCORER_OPTIONS = [
  ["fields", ["fields"]],
  ["ignoreCase", ["exact", "fields"]],
  ["tolerance", ["numeric", "fields"]],
  ["rubric", ["judge"]],
  ["scale", ["judge"]],
  ["command", ["command"]],
] as const;

export const FLOOR_EXAMPLES = "a score above 0, such as 0.9 or 90%";

/** One evaluation. */
export interface Plan {
  readonly file: string;
  readonly paths: readonly string[];
  readonly flags: EvalFlags;
}

export interface EvalFlags extends RunFlags {
  /** One of `SCORERS`, or the path of a module. */
  readonly scorer?: string;
  readonly fields?: boolean;
  readonly expected?: string;
  readonly input?: readonly string[];
  readonly id?: string;
  readonly decimal?: DecimalMark;
  readonly ignoreCase?: boolean;
  readonly tolerance?: string;
  readonly rubric?: string;
  readonly scale?: number;
  readonly command?: string;
  readonly reader?: string;
  readonly field?: string;
  readonly judgeModel?: string;
  readonly scorerMount?: string[];
  readonly param?: string[];
  /** What a settings file has in place of `param`. Its paths start at `folder`. */
  readonly fixed?: { readonly inputs: ValueMap; readonly folder: string };
  readonly where?: readonly string[];
  readonly limit?: number;
  readonly mode?: readonly Mode[];
  readonly model?: readonly string[];
  readonly concurrency?: number;
  readonly temporal?: string;
  readonly store?: string;
  readonly batch?: boolean;
  readonly wait?: boolean;
  readonly out?: string;
  readonly json?: boolean;
  readonly retryFailed?: boolean;
  readonly repeatTools?: boolean;
  readonly failUnder?: number;
  readonly baseline?: string;
  readonly updateBaseline?: boolean;
  readonly markdown?: string;
  readonly junit?: string;
}

export function isScorerFile(scorer: string): boolean {
  return /\.[cm]?[jt]s$/.test(scorer);
}

/** A floor of 0 is refused, since nothing could miss it. */
export function floorIn(written: string): number | undefined {
  const [, figure, percent] = /^(\d*\.?\d+) ?(%)?$/.exec(written.trim()) ?? [];
  const floor = Number(figure) / (percent ? 100 : 1);
  return floor > 0 && floor <= 1 ? floor : undefined;
}
