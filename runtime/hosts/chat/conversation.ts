import { STOCK_REPLIES, type ChatEvent } from "../../core/index.js";
import { NO_SPEND } from "../../journal/history.js";
import { isRun } from "../run-folders.js";
import type { Outcome } from "../run/index.js";
import type { Reply } from "./options.js";
import { storedResult, type Store, type StoredResult, type StoredTurn } from "./store.js";

export interface TurnJob {
  readonly store: Store;
  readonly number: number;
  readonly event: ChatEvent;
  readonly before: StoredResult | undefined;
  readonly resume: boolean;
  readonly isOutdated: boolean;
}

/** A conversation whose lock this process holds. */
export class Conversation {
  private latest: StoredTurn | undefined;
  private before: StoredResult | undefined;
  /** Whether a turn between those two has acted. */
  private isOutdated = false;

  constructor(
    private readonly store: Store,
    private readonly run: (job: TurnJob) => Promise<Outcome>,
  ) {
    this.read();
  }

  /** When the next timer is due, in milliseconds. */
  get dueAt(): number | undefined {
    const { before } = this;
    return before?.wakeAfter == null ? undefined : before.heardAt + before.wakeAfter * 1000;
  }

  get isClosed(): boolean {
    return this.before?.isClosed === true;
  }

  async answer(message: string, id: string | undefined, now: number): Promise<Reply> {
    const open = this.latest?.isOpen ? this.latest : undefined;
    // A client that got no answer sends its message again, and must not have it acted on twice.
    const isAgain = open?.event.message === message && open.event.id === id;
    const finished = open && (await this.finish(open));
    if (finished && (finished.status === "done" ? isAgain : finished.isResumable))
      return this.replyTo(finished);
    const earlier = this.before?.handled.find(([known]) => known === id);
    if (earlier) {
      const { runDir, result } = this.store.turn(earlier[1]);
      return { replies: result?.replies ?? [], isClosed: result?.isClosed === true, spend: NO_SPEND, runDir };
    }
    await this.applyTimer(now);
    return this.replyTo(await this.begin({ message, ...(id !== undefined && { id }) }));
  }

  /** Its replies are held for whoever can deliver them. */
  async wake(now: number): Promise<void> {
    const finished = this.latest?.isOpen ? await this.finish(this.latest) : undefined;
    if (!finished || finished.status === "done") await this.applyTimer(now);
  }

  /** The replies that nobody has been given. They stay so until `release` is called. */
  held(): { replies: string[]; release(): void } {
    const { store } = this;
    const turns = store
      .held()
      .map((number) => ({ number, ...(isRun(store.runDirOf(number)) && store.turn(number)) }));
    return {
      replies: turns.flatMap(({ result }) => result?.replies ?? []),
      release: () => turns.forEach(({ number, isOpen }) => isOpen || store.release(number)),
    };
  }

  private async applyTimer(now: number): Promise<void> {
    const { before, dueAt = Infinity } = this;
    if (!before || now < dueAt) return;
    this.store.holdReplies(this.nextNumber);
    await this.begin({ silence: (now - before.heardAt) / 1000 });
  }

  private get nextNumber(): number {
    return (this.latest?.number ?? 0) + 1;
  }

  private begin(event: ChatEvent): Promise<Outcome> {
    return this.take({
      number: this.nextNumber,
      event,
      resume: false,
      isOutdated: this.isOutdated || (!this.latest?.result && this.latest?.hasActed === true),
    });
  }

  private finish({ number, event }: StoredTurn): Promise<Outcome> {
    this.store.holdReplies(number);
    return this.take({ number, event, resume: true, isOutdated: this.isOutdated });
  }

  private async take(job: Omit<TurnJob, "store" | "before">): Promise<Outcome> {
    const outcome = await this.run({ ...job, store: this.store, before: this.before });
    if (outcome.status === "done") {
      const result = (this.before = storedResult(outcome.recordedResult));
      this.latest = { ...job, runDir: this.store.runDirOf(job.number), result, isOpen: false };
      this.isOutdated = false;
    } else this.read();
    return outcome;
  }

  private replyTo({ status, message, spend }: Outcome): Reply {
    const { number, result, runDir } = this.latest ?? { runDir: this.store.folder };
    if (result && number) this.store.release(number);
    const held = this.held();
    held.release();
    const own = status === "done" ? (result?.replies ?? []) : [STOCK_REPLIES.failed];
    return {
      replies: [...held.replies, ...own],
      error: message ?? result?.error ?? undefined,
      isClosed: result?.isClosed === true,
      spend,
      runDir,
    };
  }

  private read(): void {
    this.latest = undefined;
    for (const turn of this.store.turns()) {
      if (this.latest && !turn.result && turn.hasActed) this.isOutdated = true;
      this.latest ??= turn;
      this.before = turn.result;
      if (turn.result) return;
    }
  }
}
