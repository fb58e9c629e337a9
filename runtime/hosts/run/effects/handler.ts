import type { Effect, EffectContext, EffectKind, EffectResult } from "../../../core/index.js";
import type { Setup, Subject } from "../../../journal/entries.js";
import type { RunFiles } from "../../files/run-files.js";
import type { Account, Batching } from "../budget.js";
import type { Clock } from "../clock.js";
import type { Drain } from "../drain.js";
import type { UnhandledFailures } from "../failures.js";
import type { Log } from "../log.js";
import type { Loops } from "../loops.js";
import type { RunOptions } from "../options.js";
import type { Recall } from "../recall.js";
import type { Redaction } from "../redaction.js";
import type { Replay } from "../replay.js";
import type { Reporter } from "../reporter.js";
import type { Scheduler } from "../scheduler.js";
import type { Suspensions } from "../suspensions.js";

/** Performs the effects of one kind. */
export interface Handler<K extends EffectKind> {
  perform(call: Call<K>): Promise<EffectResult<K>>;
}

export interface Call<K extends EffectKind = EffectKind> {
  readonly effect: Effect<K>;
  /** Identifies the effect in the journal. */
  readonly subject: Subject;
  readonly context: EffectContext;
  readonly batch?: Batching;
}

/** What the handlers of one run share. */
export interface RunState {
  readonly options: RunOptions;
  readonly setup: Setup;
  readonly log: Log;
  readonly clock: Clock;
  readonly redaction: Redaction;
  readonly recall: Recall;
  readonly replay: Replay;
  readonly scheduler: Scheduler;
  readonly drain: Drain;
  readonly account: Account;
  readonly suspensions: Suspensions;
  readonly failures: UnhandledFailures;
  readonly reporter: Reporter;
  /** Absent in a program that has no file values. */
  readonly files?: RunFiles;
  /** Absent in a bundle whose program has no `for_each`. */
  readonly loops?: Loops;
}
