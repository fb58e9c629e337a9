import { isWithin, type EffectKind } from "../../core/index.js";
import { isAnswer } from "../../journal/answers.js";
import { keyOf, type EffectEntry, type Inherited, type Setup, type Subject } from "../../journal/entries.js";
import type { History } from "../../journal/history.js";
import { SideEffects } from "../../journal/side-effects.js";
import type { Call, RunState } from "./effects/handler.js";
import { SurvivedFailures } from "./failures.js";
import { hasSameMounts } from "./mounts.js";
import { areConcurrent, isSamePlace } from "./positions.js";
import { KeptResults } from "./retry/kept.js";
import { isOfKind, Samples, type EntryFor, type Sample } from "./samples.js";
import { SameRequests } from "./same-requests.js";
import { isSameProgram } from "./setup.js";

/** In place, a tool's result fits any state of the workspace, and has no files to restore. */
const IN_PLACE = { workspace: "", files: undefined, beside: undefined };

/** What a run may reuse: the results of the run that it replays, and those of its own that were withdrawn after a change. */
export class Replay {
  /** Those of the old run. A failure is no result, so a changed program tries the call again. */
  readonly failures: SurvivedFailures;
  /** The side effects of the old run that this one's journal does not list yet. */
  readonly inherited: readonly Inherited[];
  /** The steps in which this run has made a call or taken an answer of its own. */
  readonly newWork: Set<string>;
  /** The hashes of the requests that were made to fail as they did before. */
  readonly failedAgain = new Set<string>();
  /** The ids of the loops that have started. */
  readonly loops = new Set<string>();
  readonly isOffline: boolean;
  /** Present while the run does its failed items again. */
  readonly kept: KeptResults | undefined;
  private readonly oldCalls: readonly EffectEntry[];
  /** Whether the program is sure to reach the old run's calls in their order. */
  private readonly isExact: boolean;
  private areMountsSame: boolean | undefined;
  private readonly samples: Samples;
  private readonly same: SameRequests | undefined;
  private readonly source: Setup["replay"];
  private readonly usedLines: Set<number>;

  constructor(
    private readonly run: Pick<RunState, "options" | "setup" | "reporter">,
    own: History,
    readonly old: History | undefined,
  ) {
    const { setup, options } = run;
    const isOffline = (this.isOffline = options.offline === true);
    this.source = setup.replay;
    const isSame = old !== undefined && isSameProgram(old.setup, setup);
    const all = [...(old?.effects.values() ?? [])];
    const except = this.source?.except;
    const effects =
      globalThis.SPEXC_NO_CHILDREN || except === undefined
        ? all
        : all.filter(({ kind, step }) => kind === "model" && !isWithin(step, except));
    this.kept = globalThis.SPEXC_NO_FAILURES ? undefined : KeptResults.of(own);
    this.failures = new SurvivedFailures(
      this.kept?.failures ??
        effects.filter(({ step }) => (this.isByPosition ? this.covers(step) : isSame || isOffline)),
    );
    this.usedLines = new Set(
      own.entries.flatMap((entry) =>
        "reused" in entry && entry.reused && !entry.reused.isOwn ? [entry.reused.line] : [],
      ),
    );
    const listed = new Set(own.entries.flatMap((entry) => (entry.kind === "inherited" ? entry.from : [])));
    this.inherited = new SideEffects(old?.entries ?? []).inherited.filter(
      ({ from }) => !listed.has(from) && !this.usedLines.has(from),
    );
    this.newWork = new Set(
      [...own.effects.values()].flatMap((entry) => (isCall(entry) && !entry.reused ? entry.step : [])),
    );
    this.oldCalls = effects.filter(isCall);
    this.isExact = isSame || isOffline;
    this.samples = new Samples(isSame);
    if (!globalThis.SPEXC_NO_QUESTIONS) this.same = old && new SameRequests(old, setup);
    if (old && !this.isByPosition)
      this.samples.add(
        [...withoutAnswers([...old.reusable.values()]), ...effects].flatMap(
          (entry) => this.sampleOf(entry) ?? [],
        ),
      );
    this.addWithdrawn([...own.reusable.values()]);
  }

  get isActive(): boolean {
    return this.old !== undefined || this.kept !== undefined || !this.samples.isEmpty;
  }

  get oldRunDir(): string | undefined {
    return this.source?.runDir;
  }

  addWithdrawn(entries: readonly EffectEntry[]): void {
    this.samples.add(
      withoutAnswers(entries).map((entry) => ({ entry, runDir: this.run.options.runDir, isOwn: true })),
    );
  }

  /** For a tool call, the hash of the workspace must match too. */
  find<K extends EffectKind>(
    kind: K,
    wanted: Subject & { name?: string; workspace?: string },
  ): Sample<EntryFor<K>> | undefined {
    const entry = this.covers(wanted.step) ? this.old?.effects.get(keyOf(wanted)) : undefined;
    // A reply can be reused for a reworded prompt, but a tool's result only for the same request.
    const fits = entry?.kind === kind && (kind !== "tool" || entry.hash === wanted.hash);
    const sample =
      (entry && fits ? this.sampleOf(entry) : undefined) ??
      this.samples.find(
        kind === "tool" && this.source?.inPlace ? { ...wanted, ...IN_PLACE } : wanted,
        (each) =>
          globalThis.SPEXC_NO_QUESTIONS ||
          !isAnswer(each) ||
          (isSamePlace(wanted.step, each.step, this.loops) && !this.same?.isOfAnother(each, wanted.name)),
      );
    return sample && isOfKind(sample.entry, kind) ? { ...sample, entry: sample.entry } : undefined;
  }

  /** Returns the `reused` field of the new entry. */
  use(sample: Sample, { step, hash }: Subject): NonNullable<EffectEntry["reused"]> {
    if (sample.entry.hash !== hash)
      this.run.reporter.warn(step, "its request has changed, but its recorded result is used");
    this.samples.use(sample);
    if (!sample.isOwn) this.usedLines.add(sample.entry.line);
    return { line: sample.entry.line, isOwn: sample.isOwn || undefined };
  }

  /**
   * Whether a recorded answer is valid for the question of this step. What led up to it must be what led up to it before,
   * and no other branch may be doing again what it had done by then.
   */
  keepsAnswer({ entry }: Sample, { subject, context: { stepPattern } }: Call): boolean {
    const { newWork, usedLines, isExact } = this;
    if (newWork.size === 0 && isExact) return true;
    if ([...newWork].some((id) => !areConcurrent(subject.step, id, stepPattern))) return false;
    return this.oldCalls.every((call) => {
      const [isUsed, cameBefore] = [usedLines.has(call.line), call.line < entry.line];
      if (areConcurrent(entry.step, call.step, stepPattern))
        return isUsed || !cameBefore || newWork.size === 0;
      return isExact || isUsed === cameBefore;
    });
  }

  get hasSameMounts(): boolean {
    const { old, run } = this;
    if (globalThis.SPEXC_NO_TOOLS || !old || this.isOffline) return true;
    return (this.areMountsSame ??= hasSameMounts(run.setup, old, run.options));
  }

  private get isByPosition(): boolean {
    return this.source?.steps !== undefined;
  }

  private covers(step: string): boolean {
    return Number.parseInt(step, 10) <= (this.source?.steps ?? 0);
  }

  private sampleOf(entry: EffectEntry): Sample | undefined {
    if (!this.source || this.usedLines.has(entry.line)) return undefined;
    const { runDir, inPlace } = this.source;
    return {
      entry: entry.kind === "tool" && inPlace ? { ...entry, ...IN_PLACE } : entry,
      runDir,
      isOwn: false,
    };
  }
}

function isCall({ kind }: EffectEntry): boolean {
  return kind !== "failure" && kind !== "toolbox";
}

/** A withdrawn answer belongs to outdated work. */
function withoutAnswers(entries: readonly EffectEntry[]): EffectEntry[] {
  return entries.filter((entry) => !isAnswer(entry));
}
