import { join } from "node:path";
import { asText, filesIn, type Workflow } from "../../../runtime/core/index.js";
import { keyOfFile } from "../../../runtime/hosts/files/source.js";
import { shortHash } from "../../../runtime/journal/hash.js";
import { gapBetween } from "../../eval/report/paired.js";
import type { Ending } from "../../eval/runner.js";
import { totalScoreOf } from "../candidate.js";
import { withChange } from "../project.js";
import { race } from "../race.js";
import type { Search, TracedRun } from "../search.js";
import { chance } from "../splits.js";
import type { TunedStep } from "../steps.js";
import {
  asTemplate,
  reflectionCost,
  reflectionPrompt,
  reflectionSettings,
  reflectionWorkflow,
  writtenIn,
} from "./reflection.js";

/** How many runs a reflection reads. It is shown their documents too, which are long. */
const SHOWN = { text: { failures: 12, successes: 3 }, documents: { failures: 4, successes: 1 } };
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
    const { best, ledger, flags, setting } = search;
    const order = ({ item }: TracedRun): number => chance(flags.seed ?? 0, `${misses.length} ${item.id}`);
    const runs = (await search.train())
      .filter(({ visits }) => visits.some((each) => each.step === step.index))
      .toSorted((a, b) => order(a) - order(b));
    const most = SHOWN[step.step.attach.length > 0 ? "documents" : "text"];
    const failures = runs.filter(({ trial }) => trial.score < 1).slice(0, most.failures);
    const successes = runs.filter(({ trial }) => trial.score === 1).slice(0, most.successes);
    if (failures.length === 0) return false;
    const shown = [...failures, ...successes];
    const prompt = setting.secrets.mask(reflectionPrompt(search, step, shown, misses));
    const retried = failures.slice(0, MAX_RETRIED).map(({ item }) => item);
    const planned = [reflectionCost(setting, flags, prompt), ...retried.map(() => ledger.costOfTrial(best))];
    if (!ledger.covers([best], search.splits.validation, 2, planned)) {
      search.isLimited = true;
      return false;
    }

    const title = `a new instruction in ${step.label}`;
    const reply = await this.reflect(step, shown, prompt);
    const written = reply.status === "done" ? writtenIn(asText(reply.result)) : undefined;
    if (written === undefined) {
      search.refuse(
        title,
        `the reflection model gave none in ${reply.runDir}, and is not asked again. --reflection-model names another`,
      );
      this.misses.clear();
      return false;
    }

    const read = asTemplate(written, best.changes.get(step)?.instruction ?? step.instruction.text);
    const candidate =
      "refusal" in read
        ? search.refuse(title, read.refusal)
        : search.propose(title, withChange(best.changes, step, read));
    if (candidate) await search.score(candidate, retried, "failed training");
    const mends = candidate && gapBetween(totalScoreOf(candidate, retried), totalScoreOf(best, retried)) > 0;
    if (!mends || !search.choose(await race(search, [candidate]))) misses.push(written);
    return true;
  }

  private async reflect(
    step: TunedStep,
    runs: readonly TracedRun[],
    prompt: string,
  ): Promise<Ending & { runDir: string }> {
    const { setting, trials } = this.search;
    const sources = new Map(runs.flatMap(({ item }) => [...(item.sources ?? [])]));
    const given = runs.flatMap(({ visits }) => visits.filter((each) => each.step === step.index).slice(0, 1));
    const attached = step.step.attach.length > 0 ? filesIn(given.map(({ inputs }) => inputs)) : [];
    const files = [...new Map(attached.map((file) => [keyOfFile(file), file]))].flatMap(([key, file]) =>
      sources.has(key) ? [file] : [],
    );
    const inputs = { prompt, ...(files.length > 0 && { files }) };
    const runId = `reflection-${shortHash(this.modelKey + JSON.stringify(inputs))}`;
    const runDir = join(setting.folder, "runs", runId);
    const job = { workflow: this.workflow, program: "reflection", inputs, sources, runId, runDir };
    return { ...(await trials.settle(job)), runDir };
  }
}
