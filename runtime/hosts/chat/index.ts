/** Holds a chatbot's conversations in a folder. It knows no terminal, and never exits. */

import { join } from "node:path";
import pLimit from "p-limit";
import {
  DEFAULT_REPLIES,
  hasOwnModel,
  messageOf,
  resolve,
  type BackgroundCall,
  type Chatbot,
  type ChatEvent,
  type ChatState,
} from "../../core/index.js";
import type { Env } from "../../files/env.js";
import { isRun } from "../../journal/reader.js";
import { Secrets } from "../../journal/secrets.js";
import type { Model } from "../../model/model.js";
import { servedModel } from "../../model/served.js";
import { localStore } from "../../storage/folder.js";
import type { Store } from "../../storage/store.js";
import { UsageError } from "../exit.js";
import { KeyedQueue } from "../keyed-queue.js";
import { runWorkflow, type Outcome } from "../run/index.js";
import type { GivenAnswer, RunOptions } from "../run/options.js";
import { checkModels, preflight } from "../run/preflight.js";
import { environmentOf } from "../run/variables.js";
import { readScript } from "../setup/model.js";
import { Stopper } from "../stopper.js";
import { byAsking } from "../suspension.js";
import { Timers } from "../timers.js";
import { EventRefused, type SentEvent } from "../waits/inbox.js";
import { sendEvent } from "../waits/send.js";
import { advanceWorkflows, approvalsOf, awaitedBy, dueTimesOf, workflowsOf } from "./background.js";
import { Conversation, type TurnJob } from "./conversation.js";
import { withDeadline } from "./deadline.js";
import { draftsFor } from "./drafts.js";
import { MAX_MESSAGE_LENGTH } from "./lines.js";
import type {
  ChatBundle,
  ChatOptions,
  HandedOver,
  Reply,
  SendOptions,
  WaitingCall,
  WaitingWorkflow,
} from "./options.js";
import { ChatPrograms, type Version } from "./programs.js";
import { memoryFolder, withServices } from "./services.js";
import { ConversationStore, type Awaitable } from "./store.js";

export type * from "./options.js";

const CHAT_LIMITS = { messageLength: MAX_MESSAGE_LENGTH, senderLength: 256, queuedMessages: 20 } as const;
const REMEMBERED_IDS = 20;
const APPROVAL_SECONDS = 24 * 3600;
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
      this.withConversation(store, async (conversation) => {
        const own = await conversation.answer(message, options, this.now());
        // A result comes after the message, which was not written in answer to it.
        if (own.isStale || conversation.background.length === 0) return own;
        await this.advance(store, conversation);
        const held = await conversation.held();
        await held.release();
        return { ...own, replies: [...own.replies, ...held.replies] };
      }),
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
        await this.advance(store, conversation);
        await deliver(sender, conversation, this.options);
      });
    });
  }

  /** When the conversation's next timer is due, once what is queued for it has been done. */
  dueAt(sender: string): Promise<number | undefined> {
    return this.enqueue(sender, async (store) => {
      const at = Math.min(...(await dueTimesOf(store, await this.conversationIn(store))));
      return at < Infinity ? at : undefined;
    });
  }

  /** The calls that wait for the operator, in all conversations. */
  async approvals(): Promise<WaitingCall[]> {
    return await this.collect("approvals", undefined, async (sender) => {
      const store = this.storeOf(sender);
      return await approvalsOf(store, await this.conversationIn(store));
    });
  }

  /** The workflows whose results conversations wait for. */
  async workflows(conversation?: string): Promise<WaitingWorkflow[]> {
    return await this.collect("workflows", conversation, async (sender) =>
      workflowsOf(this.storeOf(sender), (await this.stateOf(sender))?.background ?? []),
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
    await this.enqueue(sender, (store) =>
      this.withConversation(store, async () => {
        await store.notePause(id, undefined);
        if (this.options.setsTimers !== false) await this.timers.set(sender, this.now());
        await sendEvent(this.store, store.workflowDirOf(id), event, () => this.now());
      }),
    );
    await this.wake(sender);
  }

  /** Gives the operator's answer, continues the turn, and offers its replies to `push`. Returns why it failed, if it did. */
  answer(
    { sender, id }: Pick<WaitingCall, "sender" | "id">,
    text: "yes" | "no",
    receiver: Pick<ChatOptions, "push"> = this.options,
  ): Promise<string | undefined> {
    const resume = async (conversation: Conversation): Promise<string | undefined> => {
      const store = this.storeOf(sender);
      const isMeant = ({ approvals }: Pick<Conversation, "approvals">): boolean =>
        approvals.some((each) => each.id === id);
      const workflow = (await workflowsOf(store, conversation.background)).find(isMeant);
      if (!workflow && !isMeant(conversation)) throw new UsageError(`no call ${id} waits for approval`);
      if (workflow) await store.notePause(workflow.id, undefined);
      const outcome = workflow ? undefined : await conversation.resume();
      await this.advance(store, conversation, { id, text });
      await deliver(sender, conversation, receiver);
      if (outcome?.status !== "failed") return undefined;
      this.notify(`error: ${outcome.message}`);
      await receiver.push?.(sender, [conversation.translated(DEFAULT_REPLIES.failed)], false);
      return outcome.message;
    };
    return this.enqueue(sender, (store) => this.withConversation(store, resume, { id, text }));
  }

  /** The conversations that are with a person, or wait for one. */
  async handOvers(conversation?: string): Promise<HandedOver[]> {
    return await this.collect("hand-overs", conversation, async (sender) => {
      const { handOver, user = null } = (await this.stateOf(sender)) ?? {};
      return handOver ? [{ conversation: this.storeOf(sender).id, sender, user, ...handOver }] : [];
    });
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

  stateOf(sender: string): Promise<ChatState | undefined> {
    return this.storeOf(sender).stateBefore(Infinity);
  }

  /** For reading. Only the holder of its lease may write. */
  storeOf(sender: string): ConversationStore {
    const { say } = this.chatbot.definition.approvals ?? {};
    return new ConversationStore(this.store, this.options.folder, sender, this.secrets, say);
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
        await this.advance(store, conversation);
        await deliver(sender, conversation, this.options);
      });
    });
  }

  /** What `read` finds in the conversations that await this, or in `only` one of them. */
  private async collect<T>(
    awaited: Awaitable,
    only: string | undefined,
    read: (sender: string) => Promise<readonly T[]>,
  ): Promise<T[]> {
    const senders = await ConversationStore.sendersWith(awaited, this.store, this.options.folder, only);
    return (await pLimit(32).map(senders, read)).flat();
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
      const [began, waited] = [this.now(), await awaitedBy(store, conversation)];
      const value = await action(conversation);
      const waits = await awaitedBy(store, conversation);
      for (const awaited of ["hand-overs", "approvals", "workflows"] as const)
        if (waited[awaited] || waits[awaited]) await store.note(awaited, waits[awaited]);
      const { timeout = APPROVAL_SECONDS } = this.chatbot.definition.approvals ?? {};
      for (const call of await approvalsOf(store, conversation))
        if (await store.setDeadline(call, this.now() + timeout * 1000)) this.options.onApproval?.(call);
      // A timer that was due already has failed. One that fell due meanwhile has not been tried.
      const dueAt = Math.min(
        ...(await dueTimesOf(store, conversation)).map((at) =>
          at > began ? at : this.now() + TIMER_RETRY_MS,
        ),
      );
      if (dueAt < Infinity && this.options.setsTimers !== false) await this.timers.set(store.sender, dueAt);
      return value;
    } finally {
      await store.removeLocalCopy().finally(() => lease.release());
      this.options.onTurn?.(store.sender);
    }
  }

  private async run(
    store: ConversationStore,
    { number, event, before, resume, isOutdated, replayed, begunBy, onDraft }: TurnJob,
    answer: GivenAnswer | undefined,
  ): Promise<Outcome> {
    const { id } = event;
    const { options } = this;
    const handled = [...(before?.handled ?? []), ...(id === undefined ? [] : [[id, number]])];
    const version = await this.programs.versionAt(store, { begunBy, before });
    const { hash, chatbot } = version;
    const { watchDraft, watchReply } = onDraft ? draftsFor(onDraft, this.secrets) : {};
    const turn = chatbot.turn({
      watchDraft,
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
      ...this.runOptions(store, version, number, answer),
      runDir: store.runDirOf(number),
      resume,
      watchReply,
      replay: replayed && { runDir: replayed.runDir, inPlace: true },
      runId: store.id,
      inputs: {
        ...(chatbot.definition.hasDates && !resume && { now: new Date(this.now()).toString() }),
        ...event,
      },
    });
  }

  private advance(store: ConversationStore, conversation: Conversation, answer?: GivenAnswer): Promise<void> {
    const run = async ({ id }: BackgroundCall): Promise<Outcome> => {
      const { before } = conversation.position;
      const version = await this.programs.versionAt(store, { before });
      const runDir = store.workflowDirOf(id);
      const resume = await isRun(this.store, runDir);
      const outcome = await runWorkflow(version.chatbot.call(store.id, id), {
        ...this.runOptions(store, version, id, answer),
        runDir,
        resume,
        runId: id,
        inputs: resume ? {} : { state: JSON.parse(JSON.stringify(before?.state)) },
        time: { now: () => this.now(), sleep: async () => false },
      });
      if (outcome.status === "failed") this.notify(`error: ${outcome.message} (in ${runDir})`);
      return outcome;
    };
    return advanceWorkflows(store, conversation, run, this.now());
  }

  /** What the runs of turns and of workflows have in common. `run` is the number of the one, or the id of the other. */
  private runOptions(
    store: ConversationStore,
    { hash, chatbot, tools }: Version,
    run: number | string,
    answer: GivenAnswer | undefined,
  ): Omit<RunOptions, "runDir" | "runId" | "inputs"> {
    const { options } = this;
    const { turnSeconds } = typeof run === "number" ? options : {};
    return {
      store: this.store,
      program: hash,
      overrides: options.overrides,
      replies: options.replies,
      workspace: store.workspace,
      signal: this.stopper.signal,
      deadline: this.stopper.deadline,
      env: () => options.env,
      openModel: () => (turnSeconds ? withDeadline(this.model, turnSeconds) : this.model),
      openTools: (_, workspace, __, { tmp }) =>
        withServices(tools.open(workspace, tmp), chatbot.definition, this.store, options),
      // Nobody is there to allow a repeated side effect, so none is repeated.
      wait: byAsking(async (question) => {
        const { about } = question;
        if (about !== "approval")
          return about === "doubt" ? "unknown" : about === "repeat" ? "skip" : undefined;
        const id = store.idOf(run, question);
        if (answer?.id === id) return answer.text;
        return (await store.isOverdue([{ id }], this.now())) ? "no" : undefined;
      }),
      onEvent: (happened) => {
        if (happened.kind === "warning") this.notify(`warning: ${happened.message}`);
        options.onEvent?.(happened, store.sender);
      },
    };
  }

  private now(): number {
    return this.options.now?.() ?? Date.now();
  }

  private notify(message: string): void {
    this.options.notify?.(this.secrets.mask(message));
  }
}

/** After a hand-over it is the person who is waited for, so the user's messages do not put off the time-out. */
function restartsTimers({ message, silence }: ChatEvent, { handOver }: ChatState): boolean {
  return (handOver ? message : silence) === undefined;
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
