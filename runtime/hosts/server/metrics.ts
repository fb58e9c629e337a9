import { AggregatorRegistry, Counter, Gauge, Histogram, Registry } from "prom-client";
import type { Usage } from "../../core/index.js";
import { wakeTimeOf } from "../suspension.js";
import { isFinished, STATUSES, type RunRecord } from "./runs/record.js";
import type { Summary } from "./runs/stopped.js";
import type { Scope } from "./served.js";

export const METRICS_TYPE = Registry.PROMETHEUS_CONTENT_TYPE;

const SHORT = [0.01, 0.05, 0.25, 1, 2.5, 5, 10, 30, 60, 300];
const LONG = [0.1, 0.5, 2.5, 10, 30, 60, 300, 1800, 3 * 3600, 86_400, 7 * 86_400, 30 * 86_400];

/** What this process has done, for Prometheus. Each series is of one program, and no label's value comes from a caller. */
export class Metrics {
  private readonly registry = new Registry();
  private readonly runs = new Gauge(this.describe("runs", "The stored runs", "status"));
  private readonly ended = new Counter(this.describe("runs_ended_total", "Runs that have ended", "status"));
  private readonly waits = new Counter(
    this.describe("run_waits_total", "Pauses of runs, by what for", "for"),
  );
  private readonly queueTime = this.histogram("run_queue_seconds", "Time in the queue", SHORT);
  private readonly duration = this.histogram("run_duration_seconds", "From a run's start to its end", LONG);
  private readonly calls = new Counter(this.describe("model_calls_total", "Answered calls of models"));
  private readonly tokens = new Counter(this.describe("model_tokens_total", "Tokens of those calls", "kind"));
  private readonly dollars = new Counter(
    this.describe("model_dollars_total", "Their cost, where it is known"),
  );
  private readonly lag = this.histogram("timer_lag_seconds", "How late timers and schedules fired", SHORT);
  private readonly turns = new Counter(this.describe("chat_turns_total", "Messages to chatbots", "status"));
  private readonly turnTime = this.histogram("chat_turn_seconds", "From a message to its replies", SHORT);

  /** A series that exists from the start has a rate at its first change. */
  constructor(
    private readonly workflows: readonly string[],
    chatbots: readonly string[],
  ) {
    for (const program of workflows)
      for (const status of STATUSES) if (isFinished({ status })) this.ended.inc({ program, status }, 0);
    for (const program of chatbots)
      for (const status of ["done", "failed"]) this.turns.inc({ program, status }, 0);
    for (const program of [...workflows, ...chatbots])
      this.addUsage(program, 0, { inputTokens: 0, outputTokens: 0 });
  }

  runDequeued({ workflow: program }: Summary, queuedAt: number): void {
    this.queueTime.observe({ program }, secondsSince(queuedAt));
  }

  /** It has paused or ended. */
  runStopped(run: RunRecord): void {
    const { workflow: program, status } = run;
    if (status === "paused") {
      const reason = run.questions.length > 0 ? "answer" : run.spentLimit ? "budget" : run.waits?.[0]?.for;
      return this.waits.inc({ program, for: reason ?? "resume" });
    }
    this.ended.inc({ program, status });
    this.duration.observe({ program }, secondsSince(Date.parse(run.createdAt)));
  }

  /** A paused run is about to be queued, by an event or a time. */
  runWoken({ workflow, waits = [] }: RunRecord): void {
    const due = Date.parse(wakeTimeOf(waits) ?? "");
    if (due <= Date.now()) this.timerFired(workflow, due);
  }

  timerFired(program: string, dueAt: number): void {
    this.lag.observe({ program }, secondsSince(dueAt));
  }

  modelCalled(program: string, usage: Usage): void {
    this.addUsage(program, 1, usage);
  }

  turnEnded(program: string, status: "done" | "failed", beganAt: number): void {
    this.turns.inc({ program, status });
    this.turnTime.observe({ program }, secondsSince(beganAt));
  }

  /** In Prometheus's text format. Without `runs`, it has only what this process has counted. */
  async text(runs?: readonly Summary[], scope?: Scope): Promise<string> {
    this.runs.reset();
    const { workflows } = this;
    if (runs)
      for (const program of workflows) for (const status of STATUSES) this.runs.set({ program, status }, 0);
    for (const { workflow: program, status } of runs ?? []) this.runs.inc({ program, status });
    const visible = (await this.registry.getMetricsAsJSON()).map((metric) => ({
      ...metric,
      values: metric.values.filter(({ labels }) => scope?.has(String(labels["program"])) ?? true),
    }));
    return await AggregatorRegistry.aggregate([visible]).metrics();
  }

  private addUsage(program: string, calls: number, usage: Usage): void {
    this.calls.inc({ program }, calls);
    this.tokens.inc({ program, kind: "input" }, usage.inputTokens);
    this.tokens.inc({ program, kind: "output" }, usage.outputTokens);
    this.dollars.inc({ program }, usage.usd ?? 0);
  }

  private histogram(name: string, help: string, buckets: number[]): Histogram {
    return new Histogram({ ...this.describe(name, help), buckets });
  }

  private describe(
    name: string,
    help: string,
    ...labels: string[]
  ): { name: string; help: string; labelNames: string[]; registers: Registry[] } {
    return { name: `spexc_${name}`, help, labelNames: ["program", ...labels], registers: [this.registry] };
  }
}

function secondsSince(time: number): number {
  return Math.max(0, Date.now() - time) / 1000;
}
