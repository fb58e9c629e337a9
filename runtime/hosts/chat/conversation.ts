import {
  DEFAULT_REPLIES,
  inUsersLanguage,
  isWithPerson,
  type BackgroundCall,
  type ChatEvent,
  type DraftReplies,
  type FinishedCall,
} from "../../core/index.js";
import { NO_SPEND } from "../../journal/history.js";
import { UsageError } from "../exit.js";
import type { Outcome } from "../run/index.js";
import { lastLineId } from "./history.js";
import type { Reply, SendOptions, WaitingCall } from "./options.js";
import type { Position } from "./programs.js";
import { storedResult, type ConversationStore, type StoredResult, type StoredTurn } from "./store.js";

export interface TurnJob extends Position {
  readonly number: number;
  readonly event: ChatEvent;
  readonly resume: boolean;
  readonly isOutdated: boolean;
  /** The unfinished turn that this one replays. */
  readonly replayed: StoredTurn | undefined;
  readonly onDraft?: (draft: DraftReplies) => void;
}

/** A conversation whose lease this process holds. */
export class Conversation {
  private latest: StoredTurn | undefined;
  private before: StoredResult | undefined;
  /** Whether a turn between those two has acted, and was not replayed. */
  private isOutdated = false;

  constructor(
    private readonly store: ConversationStore,
    private readonly run: (job: TurnJob) => Promise<Outcome>,
  ) {}

  /** Reads the latest turn, and the latest result. */
  async load(): Promise<this> {
    this.latest = undefined;
    let later: StoredTurn | undefined;
    for await (const turn of this.store.turns()) {
      if (later && !later.isReplay && !turn.result && turn.hasActed) this.isOutdated = true;
      later = turn;
      this.latest ??= turn;
      this.before = turn.result;
      if (turn.result) break;
    }
    return this;
  }

  /** When the next timer is due, in milliseconds. */
  get dueAt(): number | undefined {
    const { before } = this;
    return before?.wakeAfter == null || this.approvals.length > 0
      ? undefined
      : before.heardAt + before.wakeAfter * 1000;
  }

  /** Until they are answered, it takes no other turn. */
  get approvals(): readonly WaitingCall[] {
    return this.latest?.approvals ?? [];
  }

  get position(): Position {
    return { before: this.before, begunBy: this.latest?.isOpen ? this.latest.program : undefined };
  }

  get isClosed(): boolean {
    return this.before?.isClosed === true;
  }

  get background(): readonly BackgroundCall[] {
    return this.before?.state.background ?? [];
  }

  /** No person has written in it, and no turn is unfinished. */
  get isFree(): boolean {
    return !isWithPerson(this.before?.state.handOver) && !this.latest?.isOpen;
  }

  /** For a line of the host's own. */
  translated(line: string): string {
    return inUsersLanguage(line, this.before?.state);
  }

  /** Its replies are held. */
  async takeResult(finished: FinishedCall): Promise<void> {
    await this.store.markUndelivered(this.nextNumber);
    await this.begin({ finished });
  }

  get isHandedOver(): boolean {
    return this.before?.state.handOver !== undefined;
  }

  async answer(message: string, { id, user, replyTo, onDraft }: SendOptions, now: number): Promise<Reply> {
    const owner = this.before?.state.user ?? this.latest?.event.user;
    if (owner !== undefined && owner !== user) throw new UsageError("the conversation is another user's");
    const open = this.latest?.isOpen ? this.latest : undefined;
    // A client that got no answer sends its message again, and must not have it acted on twice.
    const isAgain = open?.event.message === message && open.event.id === id;
    const finished = open && (await this.finish(open));
    if (finished && (finished.status !== "done" || isAgain)) return await this.replyTo(finished, !isAgain);
    const [, number] = this.before?.handled.find(([known]) => known === id) ?? [];
    if (number !== undefined) {
      const runDir = this.store.runDirOf(number);
      const { result } = (await this.store.turn(number)) ?? {};
      if (!result) throw new Error(`${runDir} has lost its result`);
      const { isHandedOver } = this;
      return { replies: result.replies, isClosed: result.isClosed, isHandedOver, spend: NO_SPEND, runDir };
    }
    await this.applyTimer(now);
    if (await this.isStale({ id, replyTo }))
      return {
        replies: [],
        isStale: true,
        isClosed: this.isClosed,
        spend: NO_SPEND,
        runDir: this.store.folder,
      };
    const { replies: held } = await this.held();
    const event = {
      message,
      ...(id !== undefined && { id }),
      ...(user !== undefined && { user }),
      // A client that names the last line has read it in the history.
      ...(held.length > 0 && replyTo === undefined && { isEarly: true }),
    };
    return await this.replyTo(await this.begin(event, onDraft && ((draft) => onDraft({ ...draft, held }))));
  }

  /** Ensures that a message with this id is never taken, unless it was taken lately. Returns whether it is withdrawn. */
  async withdraw(id: string): Promise<boolean> {
    if (this.before?.handled.some(([known]) => known === id)) return false;
    for await (const { event, result } of this.store.turns()) {
      if (event.id === id) return false;
      if (result) break;
    }
    await this.store.markWithdrawn(id);
    return true;
  }

  /** What the person does who has the conversation. Its replies are held. */
  async relay(event: Pick<ChatEvent, "personSays" | "handsBack" | "id">): Promise<void> {
    await this.resume();
    if (this.before?.handled.some(([known]) => known === event.id)) return;
    if (!this.isHandedOver || this.latest?.isOpen)
      throw new UsageError("the conversation is not handed over");
    await this.store.markUndelivered(this.nextNumber);
    const { status, message } = await this.begin(event);
    if (status !== "done") throw new Error(message);
  }

  /** Its replies are held for whoever can deliver them. */
  async wake(now: number): Promise<void> {
    if (this.approvals.length > 0 && !(await this.store.isOverdue(this.approvals, now))) return;
    const finished = await this.resume();
    if (!finished || finished.status === "done") await this.applyTimer(now);
  }

  /** Continues the open turn, if there is one. Its replies are held too. */
  async resume(): Promise<Outcome | undefined> {
    return this.latest?.isOpen ? await this.finish(this.latest) : undefined;
  }

  /** The undelivered replies. They stay undelivered until `release` is called. */
  async held(): Promise<{ replies: string[]; release(): Promise<void> }> {
    const { store } = this;
    const numbers = await store.undelivered();
    const turns = await Promise.all(
      numbers.map(async (number) => ({ number, ...(await store.turn(number)) })),
    );
    return {
      replies: turns.flatMap(({ result }) => result?.replies ?? []),
      async release() {
        for (const { number, isOpen } of turns) if (!isOpen) await store.markDelivered(number);
      },
    };
  }

  private async isStale({ id, replyTo }: SendOptions): Promise<boolean> {
    if (id !== undefined && (await this.store.isWithdrawn(id))) return true;
    return replyTo !== undefined && replyTo !== (await lastLineId(this.store));
  }

  private async applyTimer(now: number): Promise<void> {
    const { before, dueAt = Infinity } = this;
    if (!before || now < dueAt) return;
    await this.store.markUndelivered(this.nextNumber);
    await this.begin({ silence: (now - before.heardAt) / 1000 });
  }

  private get nextNumber(): number {
    return (this.latest?.number ?? 0) + 1;
  }

  private begin(event: ChatEvent, onDraft?: TurnJob["onDraft"]): Promise<Outcome> {
    const isOutdated = this.isOutdated || (!this.latest?.result && this.latest?.hasActed === true);
    return this.take({
      number: this.nextNumber,
      event,
      resume: false,
      isOutdated,
      replayed: undefined,
      onDraft,
    });
  }

  /** Resumes the turn. If its journal does not fit a changed program, a new turn replays it, which repeats no side effect. */
  private async finish(open: StoredTurn): Promise<Outcome> {
    const { store, isOutdated } = this;
    const { number, event } = open;
    await store.markUndelivered(number);
    const replayed = open.isReplay ? await store.turn(number - 1) : undefined;
    const resumed = await this.take({
      number,
      event,
      resume: true,
      isOutdated,
      replayed,
      begunBy: open.program,
    });
    if (resumed.isResumable) return resumed;
    await store.markDelivered(number);
    await store.markUndelivered(number + 1);
    return await this.take({ number: number + 1, event, resume: false, isOutdated, replayed: open });
  }

  private async take(job: Omit<TurnJob, "before">): Promise<Outcome> {
    const outcome = await this.run({ ...job, before: this.before });
    if (outcome.status === "done") {
      const result = (this.before = storedResult(outcome.recordedResult));
      this.latest = { ...job, runDir: this.store.runDirOf(job.number), result, isOpen: false };
      this.isOutdated = false;
    } else await this.load();
    return outcome;
  }

  private async replyTo({ status, message, spend }: Outcome, isUnread: boolean = false): Promise<Reply> {
    const { number, result, runDir } = this.latest ?? { runDir: this.store.folder };
    if (result && number) await this.store.markDelivered(number);
    const held = await this.held();
    await held.release();
    const { approvals } = this;
    if (status === "paused" && approvals.length > 0) {
      const notice = isUnread ? DEFAULT_REPLIES.stillWaiting : this.store.approvalNotice;
      return {
        replies: [...held.replies, this.translated(notice)],
        approvals,
        isClosed: false,
        spend,
        runDir,
      };
    }
    const own = status === "done" ? (result?.replies ?? []) : [this.translated(DEFAULT_REPLIES.failed)];
    return {
      replies: [...held.replies, ...own],
      error: message ?? result?.error ?? undefined,
      isClosed: result?.isClosed === true,
      isHandedOver: this.isHandedOver,
      spend,
      runDir,
    };
  }
}
