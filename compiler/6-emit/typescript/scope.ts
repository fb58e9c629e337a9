import type { Step } from "../../3-ir/step.js";
import type { Type } from "../../3-ir/types.js";
import type { Code, Statement } from "./code.js";
import type { Declarations } from "./declarations.js";
import type { ModuleFile } from "./file.js";

/** Where in a function statements are being emitted. */
export interface Scope {
  readonly file: ModuleFile;
  readonly declarations: Declarations;
  /** The position that step ids are relative to: the file's `run`, or a loop's iteration. */
  readonly run: Code;
  /** The names of the positions of the loops around this place. */
  readonly loops: readonly string[];
  /** In a program with an unguarded flow. */
  readonly labels?: Code;
  /** The step whose statements or blocks these are. */
  readonly owner?: Step;
  /** Adds a step's output to that of its block. */
  readonly collect?: Sink;
  /** Takes the value that an iteration passes to `collect`. */
  readonly yield?: Sink;
  readonly break?: (isInsideSwitch: boolean) => Statement;
  readonly continue?: Statement;
  /** Here a plain `break` would leave the `switch` rather than the loop. */
  readonly isInsideSwitch?: boolean;
}

export type Sink = (value: Code, type: Type) => Statement;
