/** Holds a chatbot's conversations in a folder. It knows no terminal, and never exits. */

import { join } from "node:path";
import pLimit from "p-limit";
import { messageOf, type Chatbot, type ChatState } from "../../core/index.js";
import { UsageError } from "../exit.js";
import { readScript } from "../setup/model.js";
import { dueTimesOf } from "./background.js";
import { Conversations } from "./conversations.js";
import { MAX_MESSAGE_LENGTH } from "./lines.js";
import { Operator } from "./operator.js";
import type { ChatBundle, ChatOptions, Reply, SendOptions } from "./options.js";
import { ChatRuns } from "./runs.js";
import { ConversationStore } from "./store.js";

export type * from "./options.js";

const CHAT_LIMITS = { messageLength: MAX_MESSAGE_LENGTH, senderLength: 256, queuedMessages: 20 } as const;

export class Chat {
  readonly operator: Operator;
  protected readonly conversations: Conversations;
  protected readonly runs: ChatRuns;
  private closed: Promise<void> | undefined;

  protected constructor(
    readonly chatbot: Chatbot,
    bundle: ChatBundle,
    options: ChatOptions,
  ) {
    this.runs = new ChatRuns({ chatbot, bundle }, options);
    this.conversations = new Conversations(this.runs);
    this.operator = new Operator(this.conversations);
  }

  /** Throws if a key, a variable or a function is missing, before any user has to find out. */
  static async open(chatbot: Chatbot, bundle: ChatBundle, options: ChatOptions): Promise<Chat> {
    const model =
      options.model ?? (options.replies === undefined ? undefined : await readScript(options.replies));
    const chat = new Chat(chatbot, bundle, { ...options, model });
    await chat.runs.checkReady();
    return chat;
  }

  /** From now on, applies each timer when it is due, for one sender or for all. */
  async watchTimers(only?: string): Promise<void> {
    const { store, options, stopper } = this.runs;
    const { timers } = this.conversations;
    // spexc 0.1.0 kept a key, with no time, for each sender that had a timer running.
    const former = await ConversationStore.sendersWith("timers", store, options.folder);
    await pLimit(32).map(former, (sender) => timers.set(sender, this.runs.now()));
    await store.remove(join(options.folder, "timers"));
    timers.watch({
      fire: async (sender) => {
        if (sender !== (only ?? sender)) return false;
        await this.wake(sender);
        return !stopper.signal.aborted;
      },
      onError: (error) => void (stopper.signal.aborted || this.runs.notify(`error: ${messageOf(error)}`)),
    });
  }

  /** A sender's messages are answered one at a time, in order. */
  async send(sender: string, message: string, options: SendOptions = {}): Promise<Reply> {
    if (sender === "" || sender.length > CHAT_LIMITS.senderLength)
      throw new UsageError(`a sender's name has 1 to ${CHAT_LIMITS.senderLength} characters`);
    if (options.user === "") throw new UsageError("a user's name cannot be empty");
    if (message.length > CHAT_LIMITS.messageLength)
      throw new UsageError(`a message has at most ${CHAT_LIMITS.messageLength} characters`);
    if (this.conversations.queues.sizeOf(sender) >= CHAT_LIMITS.queuedMessages)
      throw new UsageError(`${CHAT_LIMITS.queuedMessages} messages of this sender are waiting already`);
    const reply = await this.conversations.enqueue(sender, (store) =>
      this.conversations.withLease(store, async (conversation) => {
        const own = await conversation.answer(message, options, this.runs.now());
        // A result comes after the message, which was not written in answer to it.
        if (own.isStale || conversation.background.length === 0) return own;
        await this.conversations.advance(store, conversation);
        const held = await conversation.held();
        await held.release();
        return { ...own, replies: [...own.replies, ...held.replies] };
      }),
    );
    if (reply.error !== undefined) this.runs.notify(`error: ${reply.error} (in ${reply.runDir})`);
    return reply;
  }

  /** Settles a message whose response was lost: true if it was not taken and never will be, false if it was taken. */
  withdraw(sender: string, id: string): Promise<boolean> {
    return this.conversations.enqueue(sender, (store) =>
      this.conversations.withLease(store, (conversation) => conversation.withdraw(id)),
    );
  }

  /** Applies the timer that is due, if any, and offers the waiting replies to `push`. */
  wake(sender: string): Promise<void> {
    return this.conversations.wake(sender);
  }

  /** When the conversation's next timer is due, once what is queued for it has been done. */
  dueAt(sender: string): Promise<number | undefined> {
    return this.conversations.enqueue(sender, async (store) => {
      const at = Math.min(...(await dueTimesOf(store, await this.conversations.load(store))));
      return at < Infinity ? at : undefined;
    });
  }

  stateOf(sender: string): Promise<ChatState | undefined> {
    return this.storeOf(sender).stateBefore(Infinity);
  }

  /** For reading. Only the holder of its lease may write. */
  storeOf(sender: string): ConversationStore {
    return this.conversations.storeOf(sender);
  }

  senders(): Promise<string[]> {
    return ConversationStore.senders(this.runs.store, this.runs.options.folder);
  }

  /** The hash of the program that would take the conversation's next turn, unless that is the current one. */
  earlierVersionOf(sender: string): Promise<string | undefined> {
    return this.conversations.enqueue(sender, async (store) => {
      const version = await this.runs.programs.versionAt(
        store,
        (await this.conversations.load(store)).position,
      );
      return version === this.runs.programs.current ? undefined : version.hash;
    });
  }

  /** Has the current program take the conversation's next turn. Returns why it cannot, if it cannot. */
  upgrade(sender: string, isDryRun?: boolean): Promise<string | undefined> {
    return this.conversations.enqueue(sender, async (store) => {
      const { position } = await this.conversations.load(store);
      const reason = this.runs.programs.obstacleTo(position);
      if (reason === undefined && position.before && !isDryRun)
        await store.noteUpgrade(position.before, this.runs.options.program);
      return reason;
    });
  }

  /** Stops the functions of an earlier program that no conversation is on. */
  retire(program: string): Promise<void> {
    return this.runs.programs.retire(program);
  }

  /** Running turns are stopped, and continue when their senders next write. Their calls may finish until the deadline. */
  close(deadline?: AbortSignal): Promise<void> {
    return (this.closed ??= (async () => {
      this.runs.stopper.stop(deadline);
      await this.conversations.timers.close();
      await this.conversations.queues.settled();
      await this.runs.programs.close();
    })());
  }
}
