import { HTTPException } from "hono/http-exception";
import type { Span } from "../../../compiler/1-parse/source.js";
import { pathFrom } from "../../../compiler/support/paths.js";
import { messageOf } from "../../../runtime/core/index.js";
import { loadEnv } from "../../../runtime/hosts/setup/environment.js";
import { instructionAt } from "./instructions.js";
import type { Journals, Reading } from "./journals.js";
import { keepLatest } from "./latest.js";
import type { LiveRun } from "./live.js";
import type { RunDetail, StepDetail } from "./protocol.js";
import { retrace, type Trace } from "./retrace.js";
import { rowsOf } from "./rows.js";
import type { OwnProgram, RunPrograms } from "./run-programs.js";
import { failedStepIn, statesOf } from "./states.js";
import { stepDetail } from "./steps.js";
import type { Summaries } from "./summaries.js";
import { namedValue, namedValues } from "./text.js";
import { watched } from "./watches.js";

/** A run that keeps growing is retraced only after this many times what the last tracing took. */
const BACKOFF = 4;
const TRACES_KEPT = 4;

const NO_PROGRAM =
  "This run has no copy of its program, and no file here builds to the same code. Its graph, its variables and the steps that made no call are unknown.";

/** What has been worked out about a run while it has had one program. */
interface Tracing {
  readonly hash: string;
  own?: OwnProgram;
  /** Of the journal that was last traced, or that no program was found for. */
  revision?: string;
  trace?: Trace;
  problem?: string;
  count: number;
  notBefore: number;
}

/** Combines a run's journal, the trace of its own program, and its live state if it runs in this process. */
export class Viewer {
  private readonly tracings = new Map<string, Tracing>();

  constructor(
    private readonly journals: Journals,
    private readonly summaries: Summaries,
    private readonly programs: RunPrograms,
    private readonly own: ReadonlyMap<string, LiveRun>,
  ) {}

  /** Null if it is still the `known` version. Tracing takes a while, so it begins only once the page has a version to show. */
  async detail(run: string, known: string | undefined): Promise<RunDetail | null> {
    const { summary, reading } = await this.summaries.of(run);
    const { history, revision } = reading;
    const { status } = summary;
    const live = this.own.get(run);
    const tracing = await this.tracingOf(run, reading);
    const { own, trace } = tracing;
    const isCurrent = tracing.revision === revision;
    if (known !== undefined && !isCurrent && performance.now() >= tracing.notBefore)
      void this.bringUpToDate(tracing, run, reading);
    const files = this.programs.filesFor(run, history, own);
    const isEdited = own && files[0] !== undefined && this.programs.isEdited(own, files[0]);
    const now = history.elapsed + (status === "running" ? Math.max(0, Date.now() - history.writtenAt) : 0);
    const version = [revision, status, tracing.count, live?.version, files, isEdited, Math.round(now)].join(
      " ",
    );
    if (version === known) return null;

    const situation = { status, history, now, trace, isCurrent, live };
    const { setup, end } = history;
    return {
      ...summary,
      milliseconds: now,
      version,
      revision,
      files,
      program: own?.shown,
      isEdited,
      isTracing: !isCurrent,
      unknown:
        tracing.problem ??
        (trace?.changed &&
          `The program does not make the recorded request at step ${trace.changed}, so the variables from there on are unknown.`),
      failedStep: failedStepIn(situation),
      isOwn: live?.isRunning === true,
      isScripted: setup.replies !== undefined,
      inputs: namedValues(setup.inputs),
      result: end?.result === undefined ? undefined : namedValue("Result", end.result),
      notices: live?.notices ?? [],
      rows: rowsOf(history, statesOf(situation)),
    };
  }

  async step(run: string, step: string): Promise<StepDetail> {
    const reading = await this.journals.read(run);
    const { own, trace } = await this.tracingOf(run, reading);
    const span = spanOf(step, trace);
    const text = span && instructionAt(span);
    return {
      ...stepDetail(reading.history, step, trace),
      instruction:
        own && span && text !== undefined
          ? { file: pathFrom(own.copy.root, span.file.path), text }
          : undefined,
      streaming: this.own.get(run)?.active.get(step)?.reply || undefined,
    };
  }

  /** Where a step is written in the run's program. Answers 409 unless its instruction there is still `was`. */
  async instructionOf(run: string, step: string, was: string): Promise<{ own: OwnProgram; span: Span }> {
    const reading = await this.journals.read(run, "current");
    const tracing = await this.tracingOf(run, reading);
    if (!tracing.trace) await this.bringUpToDate(tracing, run, reading);
    const [own, span] = [tracing.own, spanOf(step, tracing.trace)];
    if (own && span && instructionAt(span) === was) return { own, span };
    throw new HTTPException(409, {
      message: `The run has gone on with another program, in which step ${step} is not this one.`,
    });
  }

  private async tracingOf(run: string, { history }: Reading): Promise<Tracing> {
    const hash = history.setup.program;
    const known = this.tracings.get(run);
    const tracing: Tracing = known?.hash === hash ? known : { hash, count: 0, notBefore: 0 };
    keepLatest(this.tracings, run, tracing, TRACES_KEPT);
    const stored = tracing.own ? undefined : await this.programs.stored(run, history);
    tracing.own ??= stored;
    return tracing;
  }

  private async bringUpToDate(tracing: Tracing, run: string, { history, revision }: Reading): Promise<void> {
    let spent = 0;
    tracing.notBefore = Infinity;
    try {
      const own = (tracing.own ??= await this.programs.recognized(run, history));
      if (!own) throw new Error(NO_PROGRAM);
      const built = await watched(own.checked);
      const [file = ""] = this.programs.filesFor(run, history, own);
      const started = performance.now();
      tracing.trace = await retrace(
        built,
        history,
        loadEnv(this.programs.pathToday(own, file, own.copy.path), ""),
      );
      tracing.problem = undefined;
      spent = performance.now() - started;
    } catch (error) {
      [tracing.trace, tracing.problem] = [undefined, messageOf(error)];
    }
    Object.assign(tracing, {
      revision,
      count: tracing.count + 1,
      notBefore: performance.now() + BACKOFF * spent,
    });
  }
}

function spanOf(step: string, trace: Trace | undefined): Span | undefined {
  const written = trace?.visits.get(step)?.watch?.step;
  return written?.kind === "model" ? written.span : undefined;
}
