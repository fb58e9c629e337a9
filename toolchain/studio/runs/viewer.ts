import type { CheckedProgram } from "../../../compiler/project.js";
import { entriesOf, messageOf } from "../../../runtime/core/index.js";
import { loadEnv } from "../../../runtime/hosts/setup/environment.js";
import type { History } from "../../../runtime/journal/index.js";
import type { Journals } from "./journals.js";
import { keepLatest } from "./latest.js";
import type { LiveRun } from "./live.js";
import type { Programs } from "./programs.js";
import type { RunDetail, StepDetail } from "./protocol.js";
import { retrace, type Trace } from "./retrace.js";
import { rowsOf, type StepState } from "./rows.js";
import { stepDetail } from "./steps.js";
import { textOf } from "./text.js";
import { watched } from "./watches.js";

/** A run that keeps growing is retraced only after this many times what the last tracing took. */
const BACKOFF = 4;
const TRACES_KEPT = 4;

interface Tracing {
  history?: History;
  program?: CheckedProgram;
  trace?: Trace;
  problem?: string;
  count: number;
  notBefore: number;
}

/** Combines a run's journal, the trace of its program, and its live state if it runs in this process. */
export class Viewer {
  private readonly tracings = new Map<string, Tracing>();

  constructor(
    private readonly journals: Journals,
    private readonly programs: Programs,
    private readonly own: ReadonlyMap<string, LiveRun>,
  ) {}

  /** Null if it is still the `known` version. */
  async detail(
    run: string,
    chosen: string | undefined,
    known: string | undefined,
  ): Promise<RunDetail | null> {
    const { summary, reading } = await this.journals.summary(run);
    const { history } = reading;
    const live = this.own.get(run);
    const files = this.programs.named(summary.workflow, await this.journals.dirOf(run));
    const file = chosen ?? live?.file ?? files[0];
    const tracing = this.tracingOf(run, history, file);
    const isRunning = summary.status === "running";
    const isWorking = isRunning && summary.questions.length === 0 && !summary.waits?.length;
    const now = history.elapsed + (isWorking ? Math.max(0, Date.now() - history.writtenAt) : 0);
    const version = [
      reading.size,
      summary.status,
      tracing.count,
      live?.version,
      file,
      files.length,
      Math.round(now),
    ].join(" ");
    if (version === known) return null;

    const changed = tracing.trace?.changed;
    return {
      ...summary,
      milliseconds: now,
      version,
      files,
      file,
      mismatch:
        tracing.problem ?? (changed && `The program has changed since this run, from step ${changed} on.`),
      isOwn: live?.isRunning === true,
      isScripted: history.setup.replies !== undefined,
      inputs: entriesOf(history.setup.inputs).map(([name, value]) => ({
        name: String(name),
        text: textOf(value),
      })),
      result: history.end?.result === undefined ? undefined : textOf(history.end.result),
      notices: live?.notices ?? [],
      rows: rowsOf(history, statesOf(summary.status, history, now, tracing, live)),
    };
  }

  async step(run: string, step: string): Promise<StepDetail> {
    const { history } = await this.journals.read(run);
    return {
      ...stepDetail(history, step, this.tracings.get(run)?.trace),
      streaming: this.own.get(run)?.active.get(step)?.reply || undefined,
    };
  }

  /** Returns the last trace at once, and starts on a new one if that is out of date. */
  private tracingOf(run: string, history: History, file: string | undefined): Tracing {
    const tracing = this.tracings.get(run) ?? { count: 0, notBefore: 0 };
    keepLatest(this.tracings, run, tracing, TRACES_KEPT);
    if (file === undefined || performance.now() < tracing.notBefore) return tracing;
    tracing.notBefore = Infinity;
    void this.bringUpToDate(tracing, history, file);
    return tracing;
  }

  private async bringUpToDate(tracing: Tracing, history: History, file: string): Promise<void> {
    let spent = 0;
    try {
      const program = this.programs.checked(file);
      if (program === tracing.program && history === tracing.history) return;
      const built = await watched(program);
      const started = performance.now();
      const trace = await retrace(built, history, loadEnv(program.analysis.program.entry.file.path, ""));
      spent = performance.now() - started;
      Object.assign(tracing, { program, history, trace, problem: undefined, count: tracing.count + 1 });
    } catch (error) {
      const problem = messageOf(error);
      if (problem !== tracing.problem) tracing.count += 1;
      Object.assign(tracing, { program: undefined, trace: undefined, problem });
    } finally {
      tracing.notBefore = performance.now() + BACKOFF * spent;
    }
  }
}

function statesOf(
  status: string,
  history: History,
  now: number,
  tracing: Tracing,
  live: LiveRun | undefined,
): Map<string, StepState> {
  const states = new Map<string, StepState>();
  const { trace } = tracing;
  const isCurrent = tracing.history === history;
  // Only a `return` is reached with no probe of its own.
  for (const [id, { watch }] of trace?.reached ?? [])
    if (!trace?.frontier.has(id)) states.set(id, { status: "done", kind: watch?.step.kind ?? "return" });

  // Of several steps that a failure interrupted, the journal does not say which one failed.
  const frontier =
    trace && (isCurrent || status === "running") && status !== "done" ? [...trace.frontier.keys()] : [];
  const failed =
    status === "failed"
      ? (live?.failed ??
        (isCurrent ? trace?.failed : undefined) ??
        (frontier.length === 1 ? frontier[0] : undefined))
      : undefined;
  if (live?.isRunning) {
    for (const [id, { name, since }] of live.active)
      states.set(id, {
        status: "running",
        name,
        start: Math.max(0, now - (Date.now() - since)),
        end: now,
      });
  } else for (const id of frontier) states.set(id, { status: status === "running" ? "running" : "paused" });
  if (failed !== undefined) states.set(failed, { status: "failed" });
  for (const { step } of history.waiting) states.set(step, { status: "paused" });
  return states;
}
