import type { DecimalMark } from "../../runtime/tables/numbers.js";
import type { RunFlags } from "../system/run-flags.js";

export const MODES = ["workflow", "cot", "react"] as const;
export type Mode = (typeof MODES)[number];

export const SCORERS = ["exact", "choice", "numeric", "boxed", "judge", "command"] as const;

export interface EvalFlags extends RunFlags {
  readonly scorer?: (typeof SCORERS)[number];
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
}
