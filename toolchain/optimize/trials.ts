import { rmSync } from "node:fs";
import { obtain } from "../../runtime/core/index.js";
import { UsageError } from "../../runtime/hosts/exit.js";
import { readRunIfAny } from "../../runtime/journal/reader.js";
import { localStore } from "../../runtime/storage/folder.js";
import { armsOf } from "../eval/arms.js";
import type { DataItem } from "../eval/data/index.js";
import { evaluate, findJob, type Trial } from "../eval/evaluation.js";
import type { Ending, Job } from "../eval/runner.js";
import type { Setting } from "../eval/setting.js";
import { loadProgram } from "../system/load.js";
import type { Ledger } from "./budget.js";
import { trialsOf, type Candidate } from "./candidate.js";
import { Replies } from "./replies.js";
import type { SearchSetting } from "./setting.js";
import { NOT_RECORDED, SideEffects } from "./side-effects.js";
import { Tracer, type Visit } from "./traces.js";

/** The command was interrupted, has spent its budget, or cannot reach a model. The runner's `halt` says which. */
export class Stopped extends Error {}

/** Shows the progress of one candidate's runs. */
export type Watcher = (total: number) => { add(trial: Trial): void; close(): void } | undefined;

/** Scores candidates with the evaluation's runner. Their journals are all the state that a search has. */
export class Trials {
  private readonly setting: SearchSetting;
  private readonly replies: Replies;
  private readonly sideEffects: SideEffects;
  private readonly built = new Map<Candidate, Promise<{ version: Setting; tracer: Tracer }>>();
  /** The items that `spexc eval` has run the original on. */
  private readonly evaluated = new Set<DataItem>();
  /** Those of judges, which are the same for equal results. */
  private readonly judged = new Set<string>();

  constructor(
    setting: SearchSetting,
    private readonly original: Candidate,
    private readonly ledger: Ledger,
    private readonly watch: Watcher,
  ) {
    this.replies = new Replies(setting);
    this.sideEffects = new SideEffects(setting);
    this.setting = { ...setting, formerHash: undefined, access: this.sideEffects.guard(setting.access) };
    setting.runner.cache = this.replies;
  }

  /** Takes the original's runs from `spexc eval`, with their replies and the results of their side effects. */
  async adoptEvaluation(items: readonly DataItem[]): Promise<void> {
    const [arm] = this.setting.arms;
    for (const item of items) {
      const job = arm && (await findJob(this.evaluation, arm, item));
      const history = job && (await readRunIfAny(localStore, job.runDir));
      if (!history) continue;
      // One that failed may have met an outage, so it is run again.
      if (history.end?.status === "done") this.evaluated.add(item);
      this.replies.adopt(history);
      this.sideEffects.adopt(history);
    }
  }

  async score(candidate: Candidate, items: readonly DataItem[]): Promise<Trial[]> {
    const missing = items.filter((item) => !candidate.trials.has(item));
    if (candidate === this.original) {
      await this.run(
        candidate,
        this.evaluation,
        missing.filter((item) => this.evaluated.has(item)),
      );
      await this.run(
        candidate,
        this.setting,
        missing.filter((item) => !this.evaluated.has(item)),
      );
      this.checkOriginal(missing);
    } else if (missing.length > 0) await this.run(candidate, (await this.build(candidate)).version, missing);
    return trialsOf(candidate, items);
  }

  async visitsIn(candidate: Candidate, { runDir }: Trial): Promise<Visit[]> {
    const { version, tracer } = await this.build(candidate);
    const history = await readRunIfAny(localStore, runDir);
    return history ? await tracer.visitsIn(version.workflow, history, version.env) : [];
  }

  /** For a run of the search itself, such as a reflection. */
  async settle(job: Job): Promise<Ending> {
    const ending = await this.setting.runner.settle(job);
    if (ending.status === "unfinished") throw new Stopped(ending.message);
    this.ledger.add(ending.usage, []);
    return ending;
  }

  private get evaluation(): Setting {
    return { ...this.setting, ...this.setting.evaluation };
  }

  private build(candidate: Candidate): Promise<{ version: Setting; tracer: Tracer }> {
    return obtain(this.built, candidate, async () => {
      const { setting } = this;
      const { program } = candidate;
      const tracer = new Tracer(program);
      const version = {
        ...setting,
        ...(await loadProgram(program, tracer.probes)),
        analysis: program.analysis,
      };
      return { version: { ...version, arms: armsOf(version, setting.arms[0]?.overrides ?? {}) }, tracer };
    });
  }

  private async run(candidate: Candidate, version: Setting, items: readonly DataItem[]): Promise<void> {
    if (items.length === 0) return;
    const { runner, signal, data, folder } = this.setting;
    const watcher = this.watch(items.length);
    const trials = await evaluate({ ...version, data: { ...data, items } }, (trial) =>
      watcher?.add(trial),
    ).finally(() => watcher?.close());
    if (runner.halt || signal.aborted) throw new Stopped();
    for (const [index, item] of items.entries()) {
      const [trial] = trials[index] ?? [];
      if (!trial) continue;
      candidate.trials.set(item, trial);
      const history = await readRunIfAny(localStore, trial.runDir);
      this.ledger.add(trial.usage, history ? this.replies.callsIn(history) : [], version.folder !== folder);
      const judgement = JSON.stringify([item.id, trial.result]);
      if (this.judged.size < this.judged.add(judgement).size) this.ledger.add(trial.judgeUsage, []);
    }
  }

  /** A candidate that cannot finish scores 0. If the original did, any candidate could seem to beat it. */
  private checkOriginal(items: readonly DataItem[]): void {
    const stuck = items.flatMap((item) => {
      const trial = this.original.trials.get(item);
      return trial && isStuck(trial) ? [{ item, trial }] : [];
    });
    const [first] = stuck;
    if (!first) return;
    // Their replies are kept, so to run them again costs nothing.
    for (const { trial } of stuck) rmSync(trial.runDir, { recursive: true, force: true });
    const [reason] = (first.trial.message ?? "").split("\n");
    const other = first.trial.status === "failed" ? " If the tool changes nothing, mark it `@readonly`." : "";
    throw new UsageError(
      `${first.item.place}: the search cannot run this item: ${reason}\nA search runs no side effect and asks no person. \`spexc eval\` does. Run it with the same files and flags for the data and the tools, and the search reuses its runs from ${this.evaluation.folder}.${other}`,
    );
  }
}

/** The run needed a side effect or a person. */
export function isStuck({ status, message }: Trial): boolean {
  return status === "unfinished" || message?.endsWith(NOT_RECORDED) === true;
}
