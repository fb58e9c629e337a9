import { Interruption, type EffectKind } from "../../core/index.js";
import { isAnswer } from "../../journal/answers.js";
import { keyOf, type EffectEntry, type Entry, type Subject, type Withdrawal } from "../../journal/entries.js";
import { forkAround, type History } from "../../journal/history.js";
import type { Call, RunState } from "./effects/handler.js";
import { SurvivedFailures } from "./failures.js";
import type { Alignment } from "./pairing.js";
import { areConcurrent, listSteps } from "./positions.js";
import { isOfKind, type EntryFor } from "./samples.js";

/** Continuing would mix the work of two programs. */
export class Diverged extends Interruption {}

/**
 * Answers a resumed run from its own journal. If the program, the inputs or a request has changed, nothing new is done
 * until every branch has gone as far as the journal takes it. The entries that are left over then are outdated.
 */
export class Recall {
  /** Whether the setup or some request differs from the journal's. */
  isChanged: boolean;
  readonly failures: SurvivedFailures;
  /** What this process has withdrawn. Its line is before those of all new calls. */
  readonly withdrawals: (Withdrawal & { line: number })[] = [];
  onWithdrawal?: (withdrawal: Withdrawal & { line: number }) => void;
  /** The steps in which this process has begun to ask a model, a tool or a person, since a withdrawal may need them. */
  readonly called = new Set<string>();
  private readonly unused: Map<string, EffectEntry>;
  /** The hashes of the requests that found no result, by key. */
  readonly missed = new Map<string, string>();
  private reviewed: Promise<void> | undefined;

  constructor(
    readonly history: History,
    /** Whether the program, its inputs or its settings differ from the journal's. */
    readonly hasNewSetup: boolean,
    private readonly alignment: Alignment | undefined,
    private readonly sent: Withdrawal["sent"],
    private readonly run: Pick<RunState, "log" | "replay" | "scheduler" | "reporter">,
  ) {
    this.isChanged = hasNewSetup && alignment?.unmatched.length !== 0;
    this.failures = new SurvivedFailures(history.effects.values());
    this.unused = new Map([...history.effects].filter(([, { kind }]) => kind !== "toolbox"));
  }

  /** The effect's recorded entry, unless that is a person's answer and something that came before it is outdated. */
  async find<K extends EffectKind>({ effect, subject, context }: Call<K>): Promise<EntryFor<K> | undefined> {
    const answer = this.isChanged ? this.peek(effect.key) : undefined;
    if (!globalThis.SPEXC_NO_QUESTIONS && answer && isAnswer(answer)) {
      // The other branches first show whether their results are still valid, which may depend on their own, earlier answers.
      await this.run.scheduler.idle("recorded answer", answer.line);
      for (const [key, entry] of this.unused) {
        if (entry.line >= answer.line) break;
        // An iteration of a concurrent loop may not have started yet.
        if (this.missed.has(key) || !areConcurrent(subject.step, entry.step, context.stepPattern))
          return undefined;
      }
    }
    return this.take<K>(subject, effect.kind);
  }

  /** Each entry can be taken once. */
  take<K extends EffectKind>(subject: Subject, kind: K): EntryFor<K> | undefined {
    const key = keyOf(subject);
    const entry = this.unused.get(key);
    // Of several branches that failed, another may be the first to report it this time.
    const isValid = entry?.hash === subject.hash || (kind === "failure" && !this.isChanged);
    if (entry && isValid && isOfKind(entry, kind)) return (this.unused.delete(key), entry);
    const { unknownOutcomes, forks, questions, waits } = this.history;
    const begun = unknownOutcomes.get(key) ?? (globalThis.SPEXC_NO_CHILDREN ? undefined : forks.get(key));
    if (entry || (begun && begun.hash !== subject.hash)) this.isChanged = true;
    if (this.unused.size + unknownOutcomes.size + forks.size + questions.size + waits.size > 0)
      this.missed.set(key, subject.hash);
    return undefined;
  }

  /** The entry at this key, if no effect has taken it yet. */
  peek(key: string): EffectEntry | undefined {
    return this.unused.get(key);
  }

  /** The message, if an unchanged run has a recorded failure of a try around this step. */
  failureAround(step: string): string | undefined {
    return this.isChanged ? undefined : this.failures.around(step);
  }

  /** Withdraws outdated entries, before anything new is done or written. Throws `Diverged` if the run cannot continue. */
  async review(): Promise<void> {
    const { log, scheduler } = this.run;
    // Answers that were given with the command are held back until it is clear that the run continues.
    if (log.isHolding && !this.isChanged) await scheduler.idle("review");
    if (!this.isChanged) return log.release([]);
    const reviewed = (this.reviewed ??= scheduler.run(async () => {
      await scheduler.idle("review");
      this.withdrawUnused();
    }));
    await scheduler.blocked(() => reviewed);
  }

  private withdrawUnused(): void {
    const { log, replay, reporter } = this.run;
    const isUnreached = (subject: Subject): boolean => this.missed.get(keyOf(subject)) !== subject.hash;
    // A child that goes on judges its own questions and waits.
    const isOwn = (subject: Subject): boolean => {
      const fork = forkAround(this.history, subject);
      return !fork || isUnreached(fork);
    };
    const stale = globalThis.SPEXC_NO_CHILDREN
      ? [...this.unused.values()]
      : [...this.unused.values()].filter(isOwn);
    const begun = [...this.history.unknownOutcomes.values()].filter(isUnreached);
    const acted: (Entry & Subject)[] = [
      ...stale.filter((entry) => entry.kind === "tool" && !entry.readOnly),
      ...begun,
    ];
    const forks = globalThis.SPEXC_NO_CHILDREN ? [] : [...this.history.forks.values()].filter(isUnreached);
    // A child whose call is made again asks before it repeats a side effect. Nothing would know of those of the others.
    if (!globalThis.SPEXC_NO_CHILDREN)
      acted.push(
        ...stale.filter((entry) => entry.kind === "child" && entry.hasActed && isUnreached(entry)),
        ...forks.filter(({ stop }) => stop?.hasActed ?? true),
      );
    const finding = `these recorded steps are outdated, or follow one that is: ${listSteps([...begun, ...forks, ...stale])}`;
    // After an insertion the side effects are reused, but files that they wrote would be there too early.
    const isReusable =
      !globalThis.SPEXC_NO_TOOLS &&
      this.alignment?.isInsertion &&
      acted.every((entry) => entry.kind === "tool" && !entry.files);
    if (acted.length > 0 && !isReusable)
      throw new Diverged(
        `the program or its inputs have changed, and ${finding}. Tools have had side effects in ${listSteps(acted)}, so the run cannot continue. Its journal is unchanged`,
      );
    const { questions, waits } = this.history;
    const outdated = [...questions.values(), ...waits.values()].filter(
      (question) =>
        (globalThis.SPEXC_NO_CHILDREN || isOwn(question)) &&
        (isUnreached(question) || question.line > (stale[0]?.line ?? Infinity)),
    );
    for (const each of outdated) (each.kind === "question" ? questions : waits).delete(keyOf(each));
    const lines = [...stale, ...forks, ...outdated].map(({ line }) => line);
    const withdrawal = { kind: "withdrawal", reason: "changed", lines, sent: this.sent } as const;
    log.release(lines.length > 0 ? [withdrawal] : []);
    const placed = { ...withdrawal, line: this.history.entries.length };
    this.withdrawals.push(placed);
    this.onWithdrawal?.(placed);
    for (const entry of stale) this.unused.delete(keyOf(entry));
    replay.addWithdrawn(stale);
    if (stale.length > 0)
      reporter.emit({
        kind: "notice",
        message: `The program or its inputs have changed, and ${finding}. Only unchanged calls are reused.`,
      });
  }
}
