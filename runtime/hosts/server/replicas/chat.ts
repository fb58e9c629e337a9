/** A replica reads conversations itself, and has a worker make each change to one. */

import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { lookUp } from "../../../core/index.js";
import type { Store } from "../../../storage/store.js";
import type { Conversations } from "../../chat/conversations.js";
import {
  Chat,
  type ChatOptions,
  type ChatProgram,
  type Draft,
  type Reply,
  type SendOptions,
  type WaitingCall,
} from "../../chat/index.js";
import { Operator } from "../../chat/operator.js";
import type { SentEvent } from "../../waits/inbox.js";
import type { Bot } from "../chat/bot.js";
import type { InboxMessage } from "../chat/inbox.js";
import { StoredDraft } from "./drafts.js";
import type { Advance } from "./run-worker.js";
import { Deferred, type Call, type Progress, type Task, type Tasks } from "./tasks.js";

const TIMER_RETRY_MS = 60_000;
const OF_OPERATOR = ["answer", "replyAsPerson", "handBack", "takeEvent"] as const;

type Forward = <T>(
  sender: string,
  method: "send" | "withdraw" | "upgrade" | "wake" | (typeof OF_OPERATOR)[number],
  ...args: unknown[]
) => Promise<T>;

class RemoteOperator extends Operator {
  constructor(
    conversations: Conversations,
    private readonly forward: Forward,
  ) {
    super(conversations);
  }

  override answer(call: Pick<WaitingCall, "sender" | "id">, text: "yes" | "no"): Promise<string | undefined> {
    return this.forward(call.sender, "answer", call, text);
  }

  override replyAsPerson(
    sender: string,
    text: string,
    { id = randomUUID() }: Pick<SendOptions, "id"> = {},
  ): Promise<void> {
    return this.forward(sender, "replyAsPerson", sender, text, { id });
  }

  override handBack(sender: string): Promise<void> {
    return this.forward(sender, "handBack", sender);
  }

  override takeEvent(sender: string, id: string, event: SentEvent): Promise<void> {
    return this.forward(sender, "takeEvent", sender, id, { ...event, key: event.key ?? randomUUID() });
  }
}

export class RemoteChat extends Chat {
  private readonly forward: Forward = (sender, ...call) => this.tasks.ask(this.taskOf(sender), ...call);
  override readonly operator: Operator = new RemoteOperator(this.conversations, this.forward);
  /** Of each conversation that has a listener here, when it was last looked at. */
  private stamps = new Map<string, unknown>();

  constructor(
    { chatbot, bundle }: ChatProgram,
    private readonly own: ChatOptions,
    private readonly tasks: Tasks,
    /** The senders that are connected to this replica. */
    private readonly listened: () => readonly string[],
  ) {
    super(chatbot, bundle, own);
  }

  taskOf(sender: string): Task {
    return ["chat", this.chatbot.definition.name, this.storeOf(sender).id];
  }

  /** With an id, a message that a worker takes again after a crash is answered once. */
  override send(sender: string, message: string, options: SendOptions = {}): Promise<Reply> {
    const { id = randomUUID(), user, replyTo, onDraft } = options;
    const reply = this.forward<Reply>(sender, "send", sender, message, { id, user, replyTo });
    return onDraft ? this.storedDraft(sender).follow(id, reply, onDraft) : reply;
  }

  draftOf(sender: string): Promise<Draft | undefined> {
    return this.storedDraft(sender).read();
  }

  override withdraw(sender: string, id: string): Promise<boolean> {
    return this.forward(sender, "withdraw", sender, id);
  }

  override upgrade(sender: string, isDryRun?: boolean): Promise<string | undefined> {
    return this.forward(sender, "upgrade", sender, isDryRun);
  }

  override async wake(sender: string): Promise<void> {
    if (!(await this.storeOf(sender).exists())) return;
    if (!this.listened().includes(sender)) return await this.forward(sender, "wake", sender);
    const replies = await this.tasks.ask<string[]>(this.taskOf(sender), "collect", sender);
    if (replies.length > 0) await this.own.push?.(sender, replies, false);
  }

  /** Temporal keeps the timers. */
  override async watchTimers(): Promise<void> {}

  /** Stores a message from a chat service, whose replies the worker posts. */
  receive(message: InboxMessage): Promise<void> {
    return this.tasks.tell(this.taskOf(message.sender), { method: "receive", args: [message] });
  }

  /** Fetches what timers and operators have said to the connected senders since the last call. */
  async fetchReplies(onError: (error: unknown) => void): Promise<void> {
    const [before, stamps] = [this.stamps, new Map<string, unknown>()];
    for (const sender of this.listened()) {
      const store = this.storeOf(sender);
      stamps.set(sender, await store.stamp());
      if (stamps.get(sender) !== before.get(sender) && (await store.undelivered()).length > 0)
        this.wake(sender).catch(onError);
    }
    this.stamps = stamps;
  }

  private storedDraft(sender: string): StoredDraft {
    return new StoredDraft(this.runs.store, this.storeOf(sender).folder);
  }
}

/** A worker's part: makes the calls that replicas have stored for a conversation, and applies its timer. */
export async function advanceConversation(
  bot: Bot,
  task: Task,
  { signal, withLease }: Advance,
  store: Store,
  tasks: Tasks,
): Promise<Progress> {
  const { chat } = bot;
  const folder = join(bot.folder, "conversations", task[2] ?? "");
  const collect = async (sender: string): Promise<string[]> => {
    const replies: string[] = [];
    const stop = bot.listen(sender, (texts) => replies.push(...texts));
    // This waits for the delivery that `listen` has queued.
    await chat.dueAt(sender).finally(stop);
    return replies;
  };
  const receive = async (message: InboxMessage): Promise<void> => {
    // A service may deliver a message twice, and its replies must be posted once.
    const receipt = join(folder, "received", encodeURIComponent(message.id).replaceAll(".", "%2E"));
    if (!message.replies && (await store.stat(receipt))) return;
    const rest = await bot.answer(message);
    if (!rest || rest.replies) await store.put(receipt, "");
    if (rest) throw new Deferred({ method: "receive", args: [rest] });
  };
  const send = (sender: string, message: string, options: SendOptions): Promise<Reply> =>
    new StoredDraft(store, folder).write(options.id, (onDraft) =>
      chat.send(sender, message, { ...options, onDraft }),
    );
  const handle = async (call: Call): Promise<unknown> => {
    const { method, args } = call;
    const owner = OF_OPERATOR.some((each) => each === method) ? chat.operator : chat;
    const action = lookUp<unknown>({ collect, receive, send }, method) ?? Reflect.get(owner, method);
    const result: unknown = await Reflect.apply(action, owner, args);
    // The turn may have been cut short, and the next worker finishes it.
    if (signal.aborted && method === "send") throw new Deferred(call);
    return result;
  };

  // The timer of a conversation that has been erased must leave no trace of it.
  if (!(await store.stat(join(folder, "sender"))) && !(await tasks.hasCalls(task))) return { status: "done" };
  return await withLease(folder, async () => {
    await tasks.answer(task, signal, handle);
    if (signal.aborted) return { status: "interrupted" };
    const sender: string | undefined =
      JSON.parse(String((await store.load(join(folder, "sender"))) ?? "null")) ?? undefined;
    let dueAt = sender === undefined ? undefined : await chat.dueAt(sender);
    if (sender !== undefined && dueAt !== undefined && dueAt <= Date.now()) {
      await chat.wake(sender);
      if (signal.aborted) return { status: "interrupted" };
      const next = await chat.dueAt(sender);
      dueAt = next === dueAt ? Date.now() + TIMER_RETRY_MS : next;
    }
    return dueAt === undefined ? { status: "done" } : { status: "waiting", wakeAt: dueAt };
  });
}
