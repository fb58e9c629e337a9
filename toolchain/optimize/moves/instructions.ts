import { join } from "node:path";
import { asText, type Workflow } from "../../../runtime/core/index.js";
import { shortHash } from "../../../runtime/journal/hash.js";
import { gapBetween } from "../../eval/report/paired.js";
import { withChange } from "../project.js";
import { race, totalOf } from "../race.js";
import type { Search, TracedRun } from "../search.js";
import { chance } from "../splits.js";
import type { TunedStep } from "../steps.js";
import { instructionIn, reflectionPrompt, reflectionSettings, reflectionWorkflow } from "./reflection.js";

const MAX_FAILURES = 12;
const MAX_SUCCESSES = 3;
/** A new instruction is first tried on so many of the failures, and must do better on them. */
const MAX_RETRIED = 6;
const MAX_MISSES = 2;

/** Has a model read a step's failed runs and rewrite its instruction, as GEPA does. */
export class InstructionMoves {
  private readonly workflow: Workflow;
  private readonly modelKey: string;
  /** The instructions that did not help, by step. A step leaves once it has too many. */
  private readonly misses = new Map<TunedStep, string[]>();

  constructor(private readonly search: Search) {
    const { setting, flags, project } = search;
    const settings = reflectionSettings(setting, flags);
    this.workflow = reflectionWorkflow(settings);
    this.modelKey = setting.secrets.mask(JSON.stringify([settings, setting.script]));
    for (const step of project.steps) if (!step.instruction.isShared) this.misses.set(step, []);
  }

  /** Returns whether another round could help. */
  async improve(): Promise<boolean> {
    for (const [step, misses] of this.misses)
      if (this.search.isPerfect || !(await this.rewrite(step, misses)) || misses.length >= MAX_MISSES)
        this.misses.delete(step);
    return this.misses.size > 0;
  }

  /** Returns false if there is nothing to learn from, or the model cannot do this. */
  private async rewrite(step: TunedStep, misses: string[]): Promise<boolean> {
    const { search } = this;
    const { best, ledger, setting, flags } = search;
    const order = ({ item }: TracedRun): number => chance(flags.seed ?? 0, `${misses.length} ${item.id}`);
    const runs = (await search.train())
      .filter(({ visits }) => visits.some((each) => each.step === step.index))
      .toSorted((a, b) => order(a) - order(b));
    const failures = runs.filter(({ trial }) => trial.score < 1).slice(0, MAX_FAILURES);
    const successes = runs.filter(({ trial }) => trial.score === 1).slice(0, MAX_SUCCESSES);
    if (failures.length === 0) return false;
    if (!ledger.covers([best], search.splits.validation, 2)) return !(search.isLimited = true);

    const prompt = setting.secrets.mask(reflectionPrompt(search, step, [...failures, ...successes], misses));
    const runId = `reflection-${shortHash(this.modelKey + prompt)}`;
    const runDir = join(setting.folder, "runs", runId);
    const job = { workflow: this.workflow, program: "reflection", inputs: { prompt }, runId, runDir };
    const ending = await search.trials.settle(job);
    const title = `a new instruction in ${step.label}`;
    const current = best.changes.get(step)?.instruction ?? step.instruction.text;
    const read =
      ending.status === "done" ? instructionIn(asText(ending.result), current) : { refusal: ending.message };
    if ("refusal" in read) return search.refuse(title, read.refusal) ?? false;

    const candidate = search.propose(title, withChange(best.changes, step, read));
    const retried = failures.slice(0, MAX_RETRIED).map(({ item }) => item);
    if (candidate) await search.score(candidate, retried, "failed training");
    const mends = candidate && gapBetween(totalOf(candidate, retried), totalOf(best, retried)) > 0;
    if (!mends || !search.choose(await race(search, [candidate]))) misses.push(read.instruction);
    return true;
  }
}
