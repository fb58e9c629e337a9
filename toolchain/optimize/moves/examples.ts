import { resolve } from "node:path";
import { EXPECTED } from "../../../compiler/3-ir/prompt.js";
import { pathFrom } from "../../../compiler/support/paths.js";
import {
  asMap,
  DEFAULTS,
  estimateTextTokens,
  fieldOrNull,
  identityOf,
  mapFiles,
  obtain,
  type Value,
} from "../../../runtime/core/index.js";
import { counted } from "../../../runtime/hosts/display.js";
import { keyOfFile } from "../../../runtime/hosts/files/source.js";
import { withChange, type Changes } from "../project.js";
import { race } from "../race.js";
import type { Search, TracedRun } from "../search.js";
import type { TunedStep } from "../steps.js";
import type { Visit } from "../traces.js";
import { guessedLinks, labelFor, linksOf, type Observation } from "./labels.js";
import { select, type Example, type Selection } from "./selection.js";

const MAX_EXAMPLES = 24;
const MAX_TOKENS = 8000;
/** A run scored well if it has this share of the highest score. */
const WELL = 0.9;

type Proposal = readonly [changes: Changes, how: string];

/** One way to fill the steps. */
interface Plan extends Pick<Selection, "prefers"> {
  /** Of the most examples that a step may have. */
  readonly share: number;
  /**
   * `labels` leaves out the steps that have none, since a run can be right in spite of an inner step. `traces` has the
   * model's own right replies, which may show its working. `both` takes labels where there are any.
   */
  readonly from: "labels" | "traces" | "both";
}

/** From the most promising. */
const FIRST_PLANS: readonly Plan[] = [
  { share: 1, prefers: "mistakes", from: "both" },
  { share: 1, prefers: "typical", from: "labels" },
  { share: 1 / 2, prefers: "typical", from: "both" },
  { share: 1 / 2, prefers: "mistakes", from: "labels" },
  { share: 1 / 4, prefers: "typical", from: "both" },
  { share: 1 / 2, prefers: "any", from: "traces" },
];
const ORDERS = { mistakes: "hard rows", typical: "typical rows", any: "its own replies" };
const MAX_ADDED = 4;

/** The examples that a step could have, by item. */
interface Pool {
  readonly labels: Map<string, readonly Example[]>;
  readonly traces: Map<string, readonly Example[]>;
  readonly seen: Observation[];
}

/** Gives tasks examples: a row's own answer where the step's reply is scored, and otherwise the steps of runs that scored well. */
export class ExampleMoves {
  private readonly pools = new Map<TunedStep, Pool>();
  private readonly fitting = new Map<string, boolean>();
  private round = 0;

  constructor(private readonly search: Search) {
    for (const step of search.project.steps)
      if (step.examples) this.pools.set(step, { labels: new Map(), traces: new Map(), seen: [] });
  }

  async improve(): Promise<boolean> {
    const { search } = this;
    if (this.pools.size === 0) return false;
    const runs = await this.learn();
    this.round += 1;
    const proposals = this.round === 1 ? this.firstProposals() : this.refinements(runs);
    const challengers = proposals.flatMap(
      ([changes, how]) => search.propose(`${this.titleOf(changes)} (${how})`, changes) ?? [],
    );
    return challengers.length > 0 && search.choose(await race(search, challengers));
  }

  /** Examples for a model that is too weak for the step without them. */
  async teaching(step: TunedStep): Promise<Example[]> {
    if (!this.pools.has(step)) return [];
    await this.learn();
    return this.chosenFor(step, { share: 1 / 2, prefers: "typical", from: "both" });
  }

  private firstProposals(): Proposal[] {
    const steps = [...this.pools.keys()];
    // Where the right replies are the labels, they would only leave out the hard rows.
    const hasOwnWording = [...this.pools.values()].some(({ labels, traces }) =>
      [...labels].some(([item, [label]]) =>
        traces.get(item)?.some(({ row }) => identityOf(row) !== identityOf(label?.row ?? null)),
      ),
    );
    return FIRST_PLANS.filter(({ from }) => from !== "traces" || hasOwnWording).map((plan) => [
      steps.reduce((changes, step) => {
        const examples = this.chosenFor(step, plan);
        return examples.length > 0 ? withChange(changes, step, { examples }) : changes;
      }, this.search.best.changes),
      ORDERS[plan.prefers],
    ]);
  }

  /** Each changes one step, so that the steps before it are not paid for. */
  private refinements(runs: readonly TracedRun[]): Proposal[] {
    const { changes } = this.search.best;
    const wrong = new Set(runs.flatMap(({ item, trial }) => (trial.score < 1 ? item.id : [])));
    return [...this.pools].flatMap(([step, { labels }]) => {
      const own = changes.get(step)?.examples ?? [];
      const mistakes = [...labels].flatMap(([item, examples]) => (wrong.has(item) ? examples : []));
      const count = Math.min(MAX_ADDED, this.most - own.length);
      const added = select(mistakes, { ...this.limitsOf(step, own), count, prefers: "typical" });
      const examples =
        added.length > 0
          ? [...own, ...added]
          : this.chosenFor(step, { share: 1, prefers: "mistakes", from: "both" });
      const how = added.length > 0 ? "with its mistakes" : "drawn again";
      return examples.length > 0 ? [[withChange(changes, step, { examples }), how] as const] : [];
    });
  }

  private chosenFor(step: TunedStep, { share, prefers, from }: Plan): Example[] {
    const { labels = new Map(), traces = new Map() } = this.pools.get(step) ?? {};
    const hasLabels = [...this.pools.values()].some((pool) => pool.labels.size > 0);
    const sources = { labels: hasLabels ? labels : traces, traces, both: new Map([...traces, ...labels]) };
    const all: Example[] = [...sources[from].values()].flat();
    const pool = [...new Map(all.map((each) => [identityOf(each.row), each])).values()];
    const count = Math.ceil(share * Math.min(this.most, pool.length));
    return select(pool, { ...this.limitsOf(step, []), count, prefers });
  }

  private get most(): number {
    return this.search.flags.maxExamples ?? MAX_EXAMPLES;
  }

  private limitsOf(
    step: TunedStep,
    kept: readonly Pick<Example, "row">[],
  ): Omit<Selection, "count" | "prefers"> {
    const { best, flags, setting } = this.search;
    const tokensEach = estimateTextTokens(best.changes.get(step)?.instruction ?? step.instruction.text);
    const window = setting.runner.model.contextWindow(step.model ?? DEFAULTS.model);
    const rows = [...kept.map(({ row }) => row), ...step.step.examples.map(({ value }) => value)];
    const used = rows.length * tokensEach + estimateTextTokens(identityOf(rows));
    const seed = (flags.seed ?? 0) + this.round / 10;
    return { seed, tokensEach, maxTokens: Math.min(MAX_TOKENS, window / 2) - used };
  }

  /** Adds the best candidate's training runs to the pools. */
  private async learn(): Promise<TracedRun[]> {
    const { setting, project } = this.search;
    const runs = await this.search.train();
    const top = Math.max(...runs.map(({ trial }) => trial.score));
    for (const [step, { labels, traces, seen }] of this.pools) {
      const visited = runs.map((run) => {
        const visits = run.visits.filter((each) => each.step === step.index);
        return { ...run, visits, only: visits.length === 1 ? visits[0] : undefined };
      });
      for (const { trial, only } of visited)
        if (trial.result !== undefined && only?.reply !== undefined)
          seen.push({ reply: only.reply, answer: fieldOrNull(trial.result, ...setting.field) });
      const isUnseen = seen.length === 0 && step === project.steps.at(-1);
      const links = isUnseen ? guessedLinks(step, runs[0]?.item.scorer.expected) : linksOf(step, seen);
      for (const run of visited) {
        const { item, trial, visits, only } = run;
        const { expected } = item.scorer;
        const label =
          links && only && expected !== undefined ? labelFor(step, links, expected, only.reply) : undefined;
        const labelled = only ? this.exampleOf(step, run, only, label) : [];
        const isGood = trial.score > 0 && trial.score >= WELL * top;
        const traced = isGood ? visits.flatMap((visit) => this.exampleOf(step, run, visit, visit.reply)) : [];
        if (labelled.length > 0) labels.set(item.id, labelled);
        if (traced.length > 0) traces.set(item.id, traced);
      }
    }
    return runs;
  }

  /** None if it holds a secret, the author has it already, or the checker refuses it. */
  private exampleOf(
    step: TunedStep,
    { item, trial }: TracedRun,
    { inputs }: Visit,
    reply: Value | undefined,
  ): Example[] {
    const { project, setting } = this.search;
    if (reply === undefined) return [];
    const named = mapFiles(inputs, (file): Value => {
      const source = item.sources?.get(keyOfFile(file));
      return typeof source === "string" ? pathFrom(project.folderOfExamples(step), resolve(source)) : file;
    });
    const row = { ...asMap(named), [EXPECTED]: reply };
    const example = { item: item.id, row, isMistake: trial.score < 1 };
    const fits = obtain(
      this.fitting,
      identityOf([step.index, row]),
      () =>
        !setting.secrets.areIn(row) &&
        !step.step.examples.some(({ value }) => identityOf(value) === identityOf(row)) &&
        !("refusal" in project.versionWith(withChange(new Map(), step, { examples: [example] }))),
    );
    return fits ? [example] : [];
  }

  private titleOf(changes: Changes): string {
    const parts = [...changes].flatMap(([step, { examples = [] }]) =>
      examples.length === 0 || examples === this.search.best.changes.get(step)?.examples
        ? []
        : `${counted(examples.length, "example")} in ${step.label}`,
    );
    return parts.join(", ");
  }
}
