/** Holds a chatbot's conversations in a folder. It knows no terminal, and never exits. */

import { join } from "node:path";
import pLimit from "p-limit";
import {
  DEFAULT_REPLIES,
  hasOwnModel,
  messageOf,
  resolve,
  type Chatbot,
  type ChatEvent,
  type ChatState,
} from "../../core/index.js";
import type { Env } from "../../files/env.js";
import { Secrets } from "../../journal/secrets.js";
import type { Model } from "../../model/model.js";
import { servedModel } from "../../model/served.js";
import { localStore } from "../../storage/folder.js";
import type { Store } from "../../storage/store.js";
import { UsageError } from "../exit.js";
import { KeyedQueue } from "../keyed-queue.js";
import { runWorkflow, type Outcome } from "../run/index.js";
import type { GivenAnswer } from "../run/options.js";
import { checkModels, preflight } from "../run/preflight.js";
import { environmentOf } from "../run/variables.js";
import { readScript } from "../setup/model.js";
import { Stopper } from "../stopper.js";
import { byAsking } from "../suspension.js";
import { Timers } from "../timers.js";
import { Conversation, type TurnJob } from "./conversation.js";
import { withDeadline } from "./deadline.js";
import { MAX_MESSAGE_LENGTH } from "./lines.js";
import type { ChatBundle, ChatOptions, HandedOver, Reply, SendOptions, WaitingCall } from "./options.js";
import { ChatPrograms } from "./programs.js";
import { memoryFolder, withServices } from "./services.js";
import { ConversationStore } from "./store.js";

export type * from "./options.js";

const CHAT_LIMITS = { messageLength: MAX_MESSAGE_LENGTH, senderLength: 256, queuedMessages: 20 } as const;
const REMEMBERED_IDS = 20;
const TIMER_RETRY_MS = 60_000;

export class Chat {
  private readonly queues = new KeyedQueue();
  private readonly timers: Timers;
  private readonly stopper = new Stopper();
  private readonly store: Store;
  private readonly secrets: Secrets;
  private readonly model: Model;
  private readonly programs: ChatPrograms;
  private closed: Promise<void> | undefined;

  protected constructor(
    readonly chatbot: Chatbot,
    bundle: ChatBundle,
    private readonly options: ChatOptions,
  ) {
    const { keys, modelTimeout } = chatbot.definition;
    const env: Env = { TIMEOUT: modelTimeout?.toString(), ...options.env };
    this.store = options.store ?? localStore;
    this.timers = new Timers(this.store, join(options.folder, ".timers"), () => this.now());
    this.secrets = new Secrets(env, keys);
    this.model = options.model ?? servedModel(env);
    this.programs = new ChatPrograms({ chatbot, bundle }, options, (message) => this.notify(message));
  }

  /** Throws if a key, a variable or a function is missing, before any user has to find out. */
  static async open(chatbot: Chatbot, bundle: ChatBundle, options: ChatOptions): Promise<Chat> {
    const model =
      options.model ?? (options.replies === undefined ? undefined : await readScript(options.replies));
    const chat = new Chat(chatbot, bundle, { ...options, model });
    const { definition } = chatbot;
    const variables = environmentOf(options.env);
    const needs = preflight({ ...definition, goal: "" }, {}, variables);
    const ofWorkflows = Object.values(definition.functions ?? {}).flatMap((each) =>
      each.kind === "workflow" && hasOwnModel(each.workflow, variables)
        ? resolve(each.workflow.definition.needs ?? {}, variables)
        : [],
    );
    for (const each of [needs, ...ofWorkflows]) checkModels(each, chat.model, options.overrides ?? {}, {});
    await chat.programs.current.tools.checkReady(needs.tools ?? []);
    return chat;
  }

  /** From now on, applies each timer when it is due, for one sender or for all. */
  async watchTimers(only?: string): Promise<void> {
    const { store, options } = this;
    // spexc 0.1.0 kept a key, with no time, for each sender that had a timer running.
    const former = await ConversationStore.sendersWith("timers", store, options.folder);
    await pLimit(32).map(former, (sender) => this.timers.set(sender, this.now()));
    await store.remove(join(options.folder, "timers"));
    this.timers.watch({
      fire: async (sender) => {
        if (sender !== (only ?? sender)) return false;
        await this.wake(sender);
        return !this.stopper.signal.aborted;
      },
      onError: (error) => void (this.stopper.signal.aborted || this.notify(`error: ${messageOf(error)}`)),
    });
  }

  /** A sender's messages are answered one at a time, in order. */
  async send(sender: string, message: string, options: SendOptions = {}): Promise<Reply> {
    if (sender === "" || sender.length > CHAT_LIMITS.senderLength)
      throw new UsageError(`a sender's name has 1 to ${CHAT_LIMITS.senderLength} characters`);
    if (options.user === "") throw new UsageError("a user's name cannot be empty");
    if (message.length > CHAT_LIMITS.messageLength)
      throw new UsageError(`a message has at most ${CHAT_LIMITS.messageLength} characters`);
    if (this.queues.sizeOf(sender) >= CHAT_LIMITS.queuedMessages)
      throw new UsageError(`${CHAT_LIMITS.queuedMessages} messages of this sender are waiting already`);
    const reply = await this.enqueue(sender, (store) =>
      this.withConversation(store, (conversation) => conversation.answer(message, options, this.now())),
    );
    if (reply.error !== undefined) this.notify(`error: ${reply.error} (in ${reply.runDir})`);
    return reply;
  }

  /** Settles a message whose response was lost: true if it was not taken and never will be, false if it was taken. */
  withdraw(sender: string, id: string): Promise<boolean> {
    return this.enqueue(sender, (store) =>
      this.withConversation(store, (conversation) => conversation.withdraw(id)),
    );
  }

  /** Applies the timer that is due, if any, and offers the waiting replies to `push`. */
  wake(sender: string): Promise<void> {
    return this.enqueue(sender, async (store) => {
      if (!(await store.exists())) return;
      await this.withConversation(store, async (conversation) => {
        const { dueAt = Infinity } = conversation;
        if (dueAt <= this.now()) this.options.onTimer?.(dueAt);
        await conversation.wake(this.now());
        await deliver(sender, conversation, this.options);
      });
    });
  }

  /** When the conversation's next timer is due, once what is queued for it has been done. */
  dueAt(sender: string): Promise<number | undefined> {
    return this.enqueue(sender, async (store) => (await this.conversationIn(store)).dueAt);
  }

  /** The calls that wait for the operator, in all conversations. */
  async approvals(): Promise<WaitingCall[]> {
    const senders = await ConversationStore.sendersWith("approvals", this.store, this.options.folder);
    const latest = await Promise.all(senders.map((sender) => this.storeOf(sender).turns().next()));
    return latest.flatMap((each) => (each.done ? [] : (each.value.approvals ?? [])));
  }

  /** Gives the operator's answer, continues the turn, and offers its replies to `push`. Returns why it failed, if it did. */
  answer(
    { sender, id }: Pick<WaitingCall, "sender" | "id">,
    text: "yes" | "no",
    receiver: Pick<ChatOptions, "push"> = this.options,
  ): Promise<string | undefined> {
    const resume = async (conversation: Conversation): Promise<string | undefined> => {
      if (!conversation.approvals.some((each) => each.id === id))
        throw new UsageError(`no call ${id} waits for approval`);
      const outcome = await conversation.resume();
      await deliver(sender, conversation, receiver);
      if (outcome?.status !== "failed") return undefined;
      this.notify(`error: ${outcome.message}`);
      await receiver.push?.(sender, [DEFAULT_REPLIES.failed], false);
      return outcome.message;
    };
    return this.enqueue(sender, (store) => this.withConversation(store, resume, { id, text }));
  }

  /** The conversations that are with a person, or wait for one. */
  async handOvers(): Promise<HandedOver[]> {
    const senders = await ConversationStore.sendersWith("hand-overs", this.store, this.options.folder);
    const found = await pLimit(32).map(senders, async (sender) => {
      const { handOver, user = null } = (await this.stateOf(sender)) ?? {};
      return handOver ? [{ conversation: this.storeOf(sender).id, sender, user, ...handOver }] : [];
    });
    return found.flat();
  }

  /** Says something as the person who has the conversation. It reaches the user as a timer's reply does. */
  async replyAsPerson(sender: string, text: string, { id }: Pick<SendOptions, "id"> = {}): Promise<void> {
    if (text.trim() === "" || text.length > CHAT_LIMITS.messageLength)
      throw new UsageError(`a reply has 1 to ${CHAT_LIMITS.messageLength} characters`);
    await this.relay(sender, { personSays: text, ...(id !== undefined && { id: `person/${id}` }) });
  }

  handBack(sender: string): Promise<void> {
    return this.relay(sender, { handsBack: true });
  }

  /** Erases what is remembered of a user. Their conversations lose it at their next turn. */
  forgetUser(user: string): Promise<void> {
    return this.store.remove(memoryFolder(this.options.folder, user));
  }

  async stateOf(sender: string): Promise<ChatState | undefined> {
    for await (const { result } of this.storeOf(sender).turns()) if (result) return result.state;
    return undefined;
  }

  /** For reading. Only the holder of its lease may write. */
  storeOf(sender: string): ConversationStore {
    return new ConversationStore(this.store, this.options.folder, sender, this.secrets);
  }

  senders(): Promise<string[]> {
    return ConversationStore.senders(this.store, this.options.folder);
  }

  /** The hash of the program that would take the conversation's next turn, unless that is the current one. */
  earlierVersionOf(sender: string): Promise<string | undefined> {
    return this.enqueue(sender, async (store) => {
      const version = await this.programs.versionAt(store, (await this.conversationIn(store)).position);
      return version === this.programs.current ? undefined : version.hash;
    });
  }

  /** Has the current program take the conversation's next turn. Returns why it cannot, if it cannot. */
  upgrade(sender: string, isDryRun?: boolean): Promise<string | undefined> {
    return this.enqueue(sender, async (store) => {
      const { position } = await this.conversationIn(store);
      const reason = this.programs.obstacleTo(position);
      if (reason === undefined && position.before && !isDryRun)
        await store.noteUpgrade(position.before, this.options.program);
      return reason;
    });
  }

  /** Stops the functions of an earlier program that no conversation is on. */
  retire(program: string): Promise<void> {
    return this.programs.retire(program);
  }

  /** Running turns are stopped, and continue when their senders next write. Their calls may finish until the deadline. */
  close(deadline?: AbortSignal): Promise<void> {
    return (this.closed ??= (async () => {
      this.stopper.stop(deadline);
      await this.timers.close();
      await this.queues.settled();
      await this.programs.close();
    })());
  }

  private relay(sender: string, event: ChatEvent): Promise<void> {
    return this.enqueue(sender, async (store) => {
      if (!(await store.exists())) throw new UsageError("the conversation is not handed over");
      await this.withConversation(store, async (conversation) => {
        await conversation.relay(event);
        await deliver(sender, conversation, this.options);
      });
    });
  }

  private conversationIn(store: ConversationStore, answer?: GivenAnswer): Promise<Conversation> {
    return new Conversation(store, (job) => this.run(store, job, answer)).load();
  }

  private enqueue<T>(sender: string, action: (store: ConversationStore) => Promise<T>): Promise<T> {
    return this.queues.add(sender, () => {
      if (this.stopper.signal.aborted) throw new Error("the chatbot is stopping");
      return action(this.storeOf(sender));
    });
  }

  /** Runs the action under the conversation's lease, and then sets its next timer. */
  protected async withConversation<T>(
    store: ConversationStore,
    action: (conversation: Conversation) => Promise<T>,
    answer?: GivenAnswer,
  ): Promise<T> {
    const lease = await store.lease();
    try {
      const conversation = await this.conversationIn(store, answer);
      const [began, waited, wasHandedOver] = [this.now(), conversation.approvals, conversation.isHandedOver];
      const value = await action(conversation);
      const { dueAt, approvals, isHandedOver } = conversation;
      if (wasHandedOver || isHandedOver) await store.note("hand-overs", isHandedOver);
      if (waited.length + approvals.length > 0) await store.note("approvals", approvals.length > 0);
      for (const call of approvals)
        if (!waited.some(({ id }) => id === call.id)) this.options.onApproval?.(call);
      // A timer that was due already has failed. One that fell due meanwhile has not been tried.
      if (dueAt !== undefined && this.options.setsTimers !== false)
        await this.timers.set(store.sender, dueAt > began ? dueAt : this.now() + TIMER_RETRY_MS);
      return value;
    } finally {
      await store.removeLocalCopy().finally(() => lease.release());
      this.options.onTurn?.(store.sender);
    }
  }

  private async run(
    store: ConversationStore,
    { number, event, before, resume, isOutdated, replayed, begunBy }: TurnJob,
    answer: GivenAnswer | undefined,
  ): Promise<Outcome> {
    const { id } = event;
    const { options } = this;
    const handled = [...(before?.handled ?? []), ...(id === undefined ? [] : [[id, number]])];
    const { hash, chatbot, tools } = await this.programs.versionAt(store, { begunBy, before });
    const turn = chatbot.turn({
      state: before?.state,
      isOutdated,
      earlierSideEffects: replayed?.sideEffects,
      conversation: store.id,
      method: options.method,
      remember: () => ({
        program: hash,
        handled: handled.slice(-REMEMBERED_IDS),
        heardAt: before && !restartsTimers(event, before.state) ? before.heardAt : this.now(),
      }),
    });
    return await runWorkflow(turn, {
      store: this.store,
      runDir: store.runDirOf(number),
      resume,
      replay: replayed && { runDir: replayed.runDir, inPlace: true },
      runId: store.id,
      program: hash,
      inputs: {
        ...(chatbot.definition.hasDates && !resume && { now: new Date(this.now()).toString() }),
        ...event,
      },
      overrides: options.overrides,
      replies: options.replies,
      workspace: store.workspace,
      signal: this.stopper.signal,
      deadline: this.stopper.deadline,
      env: () => options.env,
      openModel: () => (options.turnSeconds ? withDeadline(this.model, options.turnSeconds) : this.model),
      openTools: (_, workspace, __, { tmp }) =>
        withServices(tools.open(workspace, tmp), chatbot.definition, this.store, options),
      // Nobody is there to allow a repeated side effect, so none is repeated.
      wait: byAsking((question) => {
        const { about } = question;
        if (about === "approval")
          return answer?.id === store.idOf(number, question) ? answer.text : undefined;
        return about === "doubt" ? "unknown" : about === "repeat" ? "skip" : undefined;
      }),
      onEvent: (happened) => {
        if (happened.kind === "warning") this.notify(`warning: ${happened.message}`);
        options.onEvent?.(happened, store.sender);
      },
    });
  }

  private now(): number {
    return this.options.now?.() ?? Date.now();
  }

  private notify(message: string): void {
    this.options.notify?.(this.secrets.mask(message));
  }
}

/** After a hand-over it is the person who is waited for, so the user's messages do not put off the time-out. */
function restartsTimers({ message, personSays }: ChatEvent, { handOver }: ChatState): boolean {
  return (handOver ? personSays : message) !== undefined;
}

/** Replies that nobody takes wait for the sender's next message. */
async function deliver(
  sender: string,
  conversation: Conversation,
  receiver: Pick<ChatOptions, "push">,
): Promise<void> {
  const held = await conversation.held();
  if (held.replies.length === 0 || (await receiver.push?.(sender, held.replies, conversation.isClosed)))
    await held.release();
}
