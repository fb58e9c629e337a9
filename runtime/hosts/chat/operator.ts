/** What the people and systems behind a chatbot do in its conversations. */

import pLimit from "p-limit";
import { DEFAULT_REPLIES, type ChatEvent } from "../../core/index.js";
import { UsageError } from "../exit.js";
import { EventRefused, type SentEvent } from "../waits/inbox.js";
import { sendEvent } from "../waits/send.js";
import { approvalsOf, workflowsOf } from "./background.js";
import type { Conversation } from "./conversation.js";
import type { Conversations } from "./conversations.js";
import { MAX_MESSAGE_LENGTH } from "./lines.js";
import type { ChatOptions, HandedOver, SendOptions, WaitingCall, WaitingWorkflow } from "./options.js";
import { memoryFolder } from "./services.js";
import { ConversationStore, type Awaitable } from "./store.js";

export class Operator {
  constructor(private readonly conversations: Conversations) {}

  /** The calls that wait for approval, in all conversations. */
  approvals(): Promise<WaitingCall[]> {
    return this.collect("approvals", undefined, async (store) =>
      approvalsOf(store, await this.conversations.load(store)),
    );
  }

  /** Answers such a call, continues the turn, and offers its replies to `push`. Returns why it failed, if it did. */
  answer(
    { sender, id }: Pick<WaitingCall, "sender" | "id">,
    text: "yes" | "no",
    receiver: Pick<ChatOptions, "push"> = this.conversations.runs.options,
  ): Promise<string | undefined> {
    const { conversations } = this;
    const resume = async (conversation: Conversation): Promise<string | undefined> => {
      const store = conversations.storeOf(sender);
      const isMeant = ({ approvals }: Pick<Conversation, "approvals">): boolean =>
        approvals.some((each) => each.id === id);
      const workflow = (await workflowsOf(store, conversation.background)).find(isMeant);
      if (!workflow && !isMeant(conversation)) throw new UsageError(`no call ${id} waits for approval`);
      if (workflow) await store.notePause(workflow.id, undefined);
      const outcome = workflow ? undefined : await conversation.resume();
      await conversations.deliver(store, conversation, { id, text }, receiver);
      if (outcome?.status !== "failed") return undefined;
      conversations.runs.notify(`error: ${outcome.message}`);
      await receiver.push?.(sender, [conversation.translated(DEFAULT_REPLIES.failed)], false);
      return outcome.message;
    };
    return conversations.enqueue(sender, (store) => conversations.withLease(store, resume, { id, text }));
  }

  /** The workflows whose results conversations wait for. */
  workflows(conversation?: string): Promise<WaitingWorkflow[]> {
    return this.collect("workflows", conversation, async (store) =>
      workflowsOf(store, (await store.stateBefore(Infinity))?.background ?? []),
    );
  }

  /** Stores an event for one of those workflows, lets it go on, and offers any replies to `push`. */
  async sendEvent(id: string, event: SentEvent): Promise<void> {
    const [conversation] = id.split(/(?:\.\d+)+$/);
    const { sender } = (await this.workflows(conversation)).find((each) => each.id === id) ?? {};
    if (sender === undefined) throw new EventRefused(`no conversation waits for a workflow ${id}`, "unknown");
    await this.takeEvent(sender, id, event);
  }

  /** As `sendEvent`, once the conversation is known. */
  async takeEvent(sender: string, id: string, event: SentEvent): Promise<void> {
    const { conversations } = this;
    const { runs } = conversations;
    await conversations.enqueue(sender, (store) =>
      conversations.withLease(store, async () => {
        await store.notePause(id, undefined);
        await conversations.setTimer(sender, runs.now());
        await sendEvent(runs.store, store.workflowDirOf(id), event, () => runs.now());
      }),
    );
    await conversations.wake(sender);
  }

  /** The conversations that are with a person, or wait for one. */
  handOvers(conversation?: string): Promise<HandedOver[]> {
    return this.collect("hand-overs", conversation, async (store) => {
      const { handOver, user = null } = (await store.stateBefore(Infinity)) ?? {};
      return handOver ? [{ conversation: store.id, sender: store.sender, user, ...handOver }] : [];
    });
  }

  /** Says something as the person who has the conversation. It reaches the user as a timer's reply does. */
  async replyAsPerson(sender: string, text: string, { id }: Pick<SendOptions, "id"> = {}): Promise<void> {
    if (text.trim() === "" || text.length > MAX_MESSAGE_LENGTH)
      throw new UsageError(`a reply has 1 to ${MAX_MESSAGE_LENGTH} characters`);
    await this.relay(sender, { personSays: text, ...(id !== undefined && { id: `person/${id}` }) });
  }

  handBack(sender: string): Promise<void> {
    return this.relay(sender, { handsBack: true });
  }

  /** Erases what is remembered of a user. Their conversations lose it at their next turn. */
  forgetUser(user: string): Promise<void> {
    const { store, options } = this.conversations.runs;
    return store.remove(memoryFolder(options.folder, user));
  }

  private relay(sender: string, event: ChatEvent): Promise<void> {
    const { conversations } = this;
    return conversations.enqueue(sender, async (store) => {
      if (!(await store.exists())) throw new UsageError("the conversation is not handed over");
      await conversations.withLease(store, async (conversation) => {
        await conversation.relay(event);
        await conversations.deliver(store, conversation);
      });
    });
  }

  /** What `read` finds in the conversations that await this, or in `only` one of them. */
  private async collect<T>(
    awaited: Awaitable,
    only: string | undefined,
    read: (store: ConversationStore) => Promise<readonly T[]>,
  ): Promise<T[]> {
    const { conversations } = this;
    const { store, options } = conversations.runs;
    const senders = await ConversationStore.sendersWith(awaited, store, options.folder, only);
    return (await pLimit(32).map(senders, (sender) => read(conversations.storeOf(sender)))).flat();
  }
}
