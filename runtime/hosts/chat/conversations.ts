/** Gives access to a chatbot's conversations: in order, under their leases, and with their timers kept. */

import { join } from "node:path";
import type { ChatbotDefinition } from "../../core/index.js";
import { KeyedQueue } from "../keyed-queue.js";
import type { GivenAnswer } from "../run/options.js";
import { Timers } from "../timers.js";
import { advanceWorkflows, approvalsOf, awaitedBy, dueTimesOf } from "./background.js";
import { Conversation } from "./conversation.js";
import type { ChatOptions } from "./options.js";
import type { ChatRuns } from "./runs.js";
import { ConversationStore } from "./store.js";

const APPROVAL_SECONDS = 24 * 3600;
const TIMER_RETRY_MS = 60_000;

export class Conversations {
  readonly queues = new KeyedQueue();
  readonly timers: Timers;
  private readonly approvals: ChatbotDefinition["approvals"];

  constructor(readonly runs: ChatRuns) {
    this.timers = new Timers(runs.store, join(runs.options.folder, ".timers"), () => runs.now());
    this.approvals = runs.programs.current.chatbot.definition.approvals;
  }

  storeOf(sender: string): ConversationStore {
    const { store, options, secrets } = this.runs;
    return new ConversationStore(store, options.folder, sender, secrets, this.approvals?.say);
  }

  load(store: ConversationStore, answer?: GivenAnswer): Promise<Conversation> {
    return new Conversation(store, (job) => this.runs.turn(store, job, answer)).load();
  }

  enqueue<T>(sender: string, action: (store: ConversationStore) => Promise<T>): Promise<T> {
    return this.queues.add(sender, () => {
      if (this.runs.stopper.signal.aborted) throw new Error("the chatbot is stopping");
      return action(this.storeOf(sender));
    });
  }

  /** Runs the action under the conversation's lease, and then sets its next timer. */
  async withLease<T>(
    store: ConversationStore,
    action: (conversation: Conversation) => Promise<T>,
    answer?: GivenAnswer,
  ): Promise<T> {
    const { runs } = this;
    const { options } = runs;
    const lease = await store.lease();
    try {
      const conversation = await this.load(store, answer);
      const [began, waited] = [runs.now(), await awaitedBy(store, conversation)];
      const value = await action(conversation);
      const waits = await awaitedBy(store, conversation);
      for (const awaited of ["hand-overs", "approvals", "workflows"] as const)
        if (waited[awaited] || waits[awaited]) await store.note(awaited, waits[awaited]);
      const { timeout = APPROVAL_SECONDS } = this.approvals ?? {};
      for (const call of await approvalsOf(store, conversation))
        if (await store.setDeadline(call, runs.now() + timeout * 1000)) options.onApproval?.(call);
      // A timer that was due already has failed. One that fell due meanwhile has not been tried.
      const dueAt = Math.min(
        ...(await dueTimesOf(store, conversation)).map((at) =>
          at > began ? at : runs.now() + TIMER_RETRY_MS,
        ),
      );
      if (dueAt < Infinity) await this.setTimer(store.sender, dueAt);
      return value;
    } finally {
      await store.removeLocalCopy().finally(() => lease.release());
      options.onTurn?.(store.sender);
    }
  }

  async setTimer(sender: string, at: number): Promise<void> {
    if (this.runs.options.setsTimers !== false) await this.timers.set(sender, at);
  }

  /** Lets the conversation's workflows go on, and gives it their results. */
  advance(store: ConversationStore, conversation: Conversation, answer?: GivenAnswer): Promise<void> {
    const { runs } = this;
    return advanceWorkflows(
      store,
      conversation,
      ({ id }) => runs.workflow(store, id, conversation.position.before, answer),
      runs.now(),
    );
  }

  /** Advances, and offers the waiting replies to `push`. Those that nobody takes wait for the sender's next message. */
  async deliver(
    store: ConversationStore,
    conversation: Conversation,
    answer?: GivenAnswer,
    receiver: Pick<ChatOptions, "push"> = this.runs.options,
  ): Promise<void> {
    await this.advance(store, conversation, answer);
    const held = await conversation.held();
    if (
      held.replies.length === 0 ||
      (await receiver.push?.(store.sender, held.replies, conversation.isClosed))
    )
      await held.release();
  }

  /** Applies the timer that is due, if any, and delivers. */
  wake(sender: string): Promise<void> {
    const { runs } = this;
    return this.enqueue(sender, async (store) => {
      if (!(await store.exists())) return;
      await this.withLease(store, async (conversation) => {
        const { dueAt = Infinity } = conversation;
        if (dueAt <= runs.now()) runs.options.onTimer?.(dueAt);
        await conversation.wake(runs.now());
        await this.deliver(store, conversation);
      });
    });
  }
}
