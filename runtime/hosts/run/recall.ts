import { Interruption, type Effect } from "../../core/index.js";
import { isAnswer } from "../../journal/answers.js";
import { keyOf, type EffectEntry, type Subject } from "../../journal/entries.js";
import type { History } from "../../journal/history.js";
import type { Log } from "./log.js";
import { areConcurrent, listSteps } from "./positions.js";

/** Going on would mix the work of two programs. */
export class Diverged extends Interruption {}

/**
 * Answers a resumed run from its own journal. If the program, the inputs or a request has changed, nothing new is done
 * until every branch has gone as far as the journal takes it. What is left over then no longer holds.
 */
export class Recall {
  private readonly unused: Map<string, EffectEntry>;
  /** The hashes of the requests that found no result, by key. */
  private readonly missed = new Map<string, string>();
  /** The lines of the recorded answers that branches have come to, and not yet taken. */
  private readonly pendingAnswers = new Set<number>();
  private review: Promise<void> | undefined;

  constructor(
    private readonly history: History,
    private isChanged: boolean,
    private readonly log: Log,
    private readonly hooks: {
      idle: () => Promise<void>;
      setAside: (entries: readonly EffectEntry[]) => void;
      notify: (message: string) => void;
    },
  ) {
    this.unused = new Map([...history.effects].filter(([, { kind }]) => kind !== "toolbox"));
  }

  take(subject: Subject, kind: EffectEntry["kind"]): EffectEntry | undefined {
    const key = keyOf(subject);
    const entry = this.unused.get(key);
    // Of several branches that failed, another may be the first to say so this time.
    const holds = entry?.hash === subject.hash || (kind === "failure" && !this.isChanged);
    if (entry?.kind === kind && holds) return (this.unused.delete(key), entry);
    const begun = this.history.inDoubt.get(key);
    if (entry || (begun && begun.hash !== subject.hash)) this.isChanged = true;
    if (this.unused.size + this.history.inDoubt.size + this.history.questions.size > 0)
      this.missed.set(key, subject.hash);
    return undefined;
  }

  /** Whether the effect's recorded result is a person's answer, and something that came before it no longer holds. */
  async isOutdatedAnswer({ key, step, origin = () => step.id }: Effect): Promise<boolean> {
    const answer = this.isChanged ? this.peek(key) : undefined;
    if (!answer || !isAnswer(answer)) return false;
    // The other branches first show whether their work still holds, which may lie behind their own, earlier answers.
    this.pendingAnswers.add(answer.line);
    do await this.hooks.idle();
    while (Math.min(...this.pendingAnswers) < answer.line);
    this.pendingAnswers.delete(answer.line);
    for (const [other, entry] of this.unused) {
      if (entry.line >= answer.line) break;
      // A round of a loop may be waiting for its turn to start.
      if (this.missed.has(other) || !areConcurrent(step.id, entry.step, origin())) return true;
    }
    return false;
  }

  /** The entry at this key, if no effect has taken it yet. */
  peek(key: string): EffectEntry | undefined {
    return this.unused.get(key);
  }

  get isExact(): boolean {
    return !this.isChanged;
  }

  /** Comes before anything new is done or written. Throws `Diverged` if the run cannot go on. */
  async clear(): Promise<void> {
    // Answers that were given with the command are held back until it is clear that the run goes on.
    if (this.log.isHolding && !this.isChanged) await this.hooks.idle();
    if (!this.isChanged) this.log.release([]);
    else await (this.review ??= this.reviewWhenIdle());
  }

  private async reviewWhenIdle(): Promise<void> {
    do await this.hooks.idle();
    while (this.pendingAnswers.size > 0);
    this.setAsideTheRest();
  }

  private setAsideTheRest(): void {
    const isLeft = (subject: Subject): boolean => this.missed.get(keyOf(subject)) !== subject.hash;
    const stale = [...this.unused.values()];
    const begun = [...this.history.inDoubt.values()].filter(isLeft);
    const acted = [...stale.filter((entry) => entry.kind === "tool" && !entry.readOnly), ...begun];
    const news = `these recorded steps no longer hold, or come after one that does not: ${listSteps([...begun, ...stale])}`;
    if (acted.length > 0)
      throw new Diverged(
        `the program or its inputs have changed, and ${news}. Tools have already acted in ${listSteps(acted)}, so the run cannot go on from here. It is left as it was`,
      );
    const outdated = [...this.history.questions.values()].filter(
      (question) => isLeft(question) || question.line > (stale[0]?.line ?? Infinity),
    );
    for (const question of outdated) this.history.questions.delete(keyOf(question));
    const lines = [...stale, ...outdated].map(({ line }) => line);
    this.log.release(lines.length > 0 ? [{ kind: "withdrawal", reason: "changed", lines }] : []);
    this.unused.clear();
    this.hooks.setAside(stale);
    if (stale.length > 0)
      this.hooks.notify(
        `The program or its inputs have changed, and ${news}. Only the calls that are still the same are reused.`,
      );
  }
}
