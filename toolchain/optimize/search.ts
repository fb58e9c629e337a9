import { cost, counted, describeSpend, oneLine } from "../../runtime/hosts/display.js";
import { UsageError } from "../../runtime/hosts/exit.js";
import type { DataItem } from "../eval/data/index.js";
import type { Trial } from "../eval/evaluation.js";
import { percent, shortened } from "../eval/report/summary.js";
import { Ledger } from "./budget.js";
import { totalScoreOf, trialsOf, type Candidate } from "./candidate.js";
import type { OptimizeFlags } from "./flags.js";
import type { Changes, Project } from "./project.js";
import type { SearchSetting } from "./setting.js";
import type { Splits } from "./splits.js";
import type { Visit } from "./traces.js";
import { Trials, type Watcher } from "./trials.js";

/** Fewer runs than this give nothing to learn from. */
const FEWEST_RUNS = 3;
const MAX_CAUSE_LENGTH = 200;

/** A run on a training item, with what its steps did. */
export interface TracedRun {
  readonly item: DataItem;
  readonly trial: Trial;
  readonly visits: readonly Visit[];
}

export interface Progress {
  readonly say: (line: string) => void;
  readonly watch: Watcher;
}

/** What the moves of a search share. They have no way to the test items. */
export class Search {
  readonly original: Candidate;
  best: Candidate;
  readonly candidates: Candidate[];
  readonly refused: { title: string; reason: string }[] = [];
  /** The budget has kept something from being tried. */
  isLimited = false;
  readonly splits: Omit<Splits, "test">;
  readonly ledger: Ledger;
  readonly trials: Trials;
  private readonly tried = new Set<string>([JSON.stringify([])]);

  constructor(
    readonly setting: SearchSetting,
    readonly project: Project,
    readonly flags: OptimizeFlags,
    { train, validation, test }: Splits,
    private readonly progress: Progress,
  ) {
    this.original = { ...project.original, number: 0, title: "the original", trials: new Map() };
    this.best = this.original;
    this.candidates = [this.original];
    this.splits = { train, validation };
    this.ledger = new Ledger(setting.runner.account.budget, this.original, test.length);
    this.trials = new Trials(setting, this.original, this.ledger, progress.watch);
  }

  /** No candidate could score more on the validation items. */
  get isPerfect(): boolean {
    return totalScoreOf(this.best, this.splits.validation) === this.splits.validation.length;
  }

  /** Runs the original on the training items, and throws if nothing could come of the search. */
  async begin(): Promise<void> {
    const { original, ledger, splits } = this;
    await this.trials.score(original, splits.train.slice(0, 1));
    const trials = (await this.train()).map(({ trial }) => trial);
    if (trials.length < FEWEST_RUNS) {
      const each = ledger.costOfTrial(original);
      throw new UsageError(
        `the budget is too small. A run takes about ${counted(Math.round(each.calls), "model call")} (${cost(each)}), and the search needs some tens of runs, and two for each test item`,
      );
    }
    const unscored = trials.find(({ status, result }) => status === "failed" && result !== undefined);
    if (unscored && trials.every(({ score }) => score === 0))
      throw new UsageError(`a result of the original is there, but ${unscored.message}`);
  }

  /** The best candidate's runs on the training items that are not among its examples. They take at most a third of the budget. */
  async train(): Promise<TracedRun[]> {
    const { best, ledger, trials } = this;
    const shown = new Set(
      [...best.changes.values()].flatMap(({ examples = [] }) => examples.map(({ item }) => item)),
    );
    const unseen = this.splits.train.filter(({ id }) => !shown.has(id));
    const count =
      unseen.findLastIndex((_, index) => ledger.covers([best], unseen.slice(0, index + 1), 3)) + 1;
    const items = unseen.filter((item, index) => index < count || best.trials.has(item));
    this.isLimited ||= items.length < unseen.length;
    await this.score(best, items, "training");
    const runs: TracedRun[] = [];
    for (const item of items)
      for (const trial of trialsOf(best, [item]))
        runs.push({ item, trial, visits: await trials.visitsIn(best, trial) });
    return runs;
  }

  /** Nothing if it has been tried already, or the checker refuses it. */
  propose(title: string, changes: Changes): Candidate | undefined {
    const version = this.project.versionWith(changes);
    if ("refusal" in version) return this.refuse(title, version.refusal);
    const text = JSON.stringify([...version.files].toSorted(([a], [b]) => (a < b ? -1 : 1)));
    if (this.tried.size === this.tried.add(text).size) return undefined;
    const candidate = {
      ...version,
      number: this.candidates.length,
      parent: this.best.number,
      title,
      trials: new Map(),
    };
    this.candidates.push(candidate);
    return candidate;
  }

  refuse(title: string, reason: string): undefined {
    this.refused.push({ title, reason });
    this.progress.say(`Refused ${title}: ${reason}`);
  }

  /** Returns whether it is another than before. */
  choose(candidate: Candidate): boolean {
    if (candidate === this.best) return false;
    this.best = candidate;
    this.progress.say(`#${candidate.number} is the best so far.`);
    return true;
  }

  validate(candidate: Candidate, items: readonly DataItem[]): Promise<void> {
    return this.score(candidate, items, "validation");
  }

  async score(candidate: Candidate, items: readonly DataItem[], split: string): Promise<void> {
    if (items.every((item) => candidate.trials.has(item))) return;
    const failed = (await this.trials.score(candidate, items)).filter(({ status }) => status !== "scored");
    const score = `${percent(totalScoreOf(candidate, items) / items.length)} on ${counted(items.length, `${split} item`)}`;
    this.progress.say(
      `#${candidate.number} ${candidate.title}: ${score} [${describeSpend(this.ledger.spend)}]`,
    );
    const cause = shortened(oneLine(failed[0]?.message ?? ""), MAX_CAUSE_LENGTH);
    if (failed.length > 0) this.progress.say(`   ${failed.length} failed, such as: ${cause}`);
  }
}
