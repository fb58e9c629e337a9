import { dirname, join } from "node:path";
import { messageOf, resolve, DEFAULT_REPLIES, type Method } from "../../../core/index.js";
import type { Env } from "../../../files/env.js";
import { Secrets } from "../../../journal/secrets.js";
import { parseMounts } from "../../../sandbox/mounts.js";
import type { Store } from "../../../storage/store.js";
import {
  Chat,
  type ChatOptions,
  type ChatProgram,
  type Reply,
  type SendOptions,
  type WaitingCall,
} from "../../chat/index.js";
import type { LiveHistory } from "../../chat/lines.js";
import { UsageError } from "../../exit.js";
import { eraseConversation, eraseIdleConversations } from "../../retention/conversations.js";
import { environmentOf } from "../../run/variables.js";
import { privatePathsOf } from "../../setup/private-paths.js";
import type { ReceivedMessage } from "../connectors/connector.js";
import { isService, postTo, type Service } from "../connectors/index.js";
import { Problem } from "../http.js";
import type { Metrics } from "../metrics.js";
import { chatFolderOf, foldersOf, type Log, type RunSettings, type ServedChatbot } from "../served.js";
import type { Upgrade, UpgradeRequest } from "../upgrades.js";
import { Versions } from "../../versions.js";
import { HistoryFeed, type FeedRequest, type SharedDrafts } from "./feed.js";
import { Inbox, type InboxMessage } from "./inbox.js";
import { PinnedConversations } from "./versions.js";

/** The delays before a reply that a service has refused is posted again. */
const RETRY_MS = [1000, 5000];
/** So that a person has an answer or an apology within a minute. */
const TURN_SECONDS = 45;

export interface BotOptions {
  readonly store: Store;
  readonly folder: string;
  /** Loads what an earlier server stored of a chatbot. */
  readonly loadChatbot: (stored: string) => Promise<ChatProgram>;
  readonly settings: RunSettings;
  readonly method?: Method;
  readonly maxTurns: number;
  /** In seconds. */
  readonly turnTimeout?: number;
  /** Other processes use the folder at the same time, and Temporal keeps the timers. */
  readonly isShared?: boolean;
  readonly metrics?: Metrics;
  readonly log: Log;
}

/** A chat whose turns are taken by workers. */
export type Forwarding = Chat & SharedDrafts & { receive(message: InboxMessage): Promise<void> };

/** Shows a timer's replies to a user who is connected. */
export type Listener = (replies: readonly string[]) => void;

/**
 * A chatbot on the server. A sender's name starts with its channel, so that no caller can write in another channel's
 * conversation. For a chat service, the rest of the name says where replies go.
 */
export class Bot {
  private readonly listeners = new Map<string, Set<Listener>>();
  private readonly secrets: Secrets;
  private readonly inbox: Inbox;
  readonly folder: string;
  private readonly feed: HistoryFeed;
  private readonly pinned: PinnedConversations;
  private turns = 0;
  private isClosing = false;

  private constructor(
    readonly name: string,
    /** With what `config.yml` says about Slack and Facebook, under the variables that the connectors read. */
    readonly env: Env,
    readonly chat: Chat | Forwarding,
    versions: Versions<ChatProgram>,
    private readonly options: BotOptions,
  ) {
    const warnUnlessClosing = (error: unknown): void => void (this.isClosing || this.warn(error));
    this.pinned = new PinnedConversations(chat, versions, warnUnlessClosing);
    this.feed = new HistoryFeed(chat, warnUnlessClosing);
    this.secrets = new Secrets(env, chat.chatbot.definition.keys);
    this.folder = options.folder;
    const folder = join(options.folder, "inbox");
    this.inbox = new Inbox(options.store, folder, (stored) => this.answer(stored), this.warn);
  }

  /** Throws if a key, a variable or a function is missing. */
  static async open(
    served: ServedChatbot,
    server: BotOptions,
    forwarding?: (options: ChatOptions) => Forwarding,
  ): Promise<Bot> {
    const { name, chatbot, bundle, source } = served;
    const {
      replies,
      overrides,
      sandbox,
      allowNetwork = false,
      allowedHosts,
      image,
      mounts = [],
    } = server.settings;
    const folder = chatFolderOf(server.folder, name);
    const env = served.env("");
    const versions = new Versions(
      server.store,
      join(folder, "versions"),
      server.loadChatbot,
      server.isShared,
    );
    const options: ChatOptions = {
      store: server.store,
      folder,
      program: served.hash,
      loadEarlier: (hash) => versions.get(hash),
      onTurn(sender) {
        bot.pinned.afterTurn(sender);
        bot.feed.notify(sender);
      },
      onEvent(event, sender) {
        if (event.kind === "spend" && event.usage) server.metrics?.modelCalled(name, event.usage);
        if (event.kind !== "text") bot.feed.notify(sender);
      },
      onTimer: (dueAt) => server.metrics?.timerFired(name, dueAt),
      setsTimers: !server.isShared,
      turnSeconds: server.turnTimeout ?? Math.max(TURN_SECONDS, chatbot.definition.modelTimeout ?? 0),
      env,
      replies,
      overrides,
      method: server.method,
      mounts: parseMounts(mounts),
      tools: {
        sandbox,
        allowNetwork,
        allowedHosts,
        sandboxConfig: image === undefined ? undefined : { image },
        sourceFolder: dirname(source),
        secrets: privatePathsOf(source, ...foldersOf(server.store, server.folder)),
      },
      push: (sender, texts) => bot.push(sender, texts),
      notify(message) {
        const [level = ""] = /^(warning|error): /.exec(message) ?? [];
        server.log(`${level}in a turn of ${name}`, { program: name, detail: message.slice(level.length) });
      },
      onApproval: ({ id }) => server.log(`${name}: the call ${id} waits for approval`, { program: name }),
    };
    const chat =
      forwarding?.(options) ??
      (await Chat.open(chatbot, bundle, options).catch((cause: unknown) => {
        throw new Error(`${name}: ${messageOf(cause)}`, { cause });
      }));
    await versions.open([served]);
    const bot: Bot = new Bot(name, withConnectors(served, env), chat, versions, { ...server, folder });
    return bot;
  }

  /** Resumes the messages and timers that an earlier server left. */
  async recover(): Promise<void> {
    await this.inbox.recover();
    await this.chat.watchTimers();
    this.pinned.find();
  }

  /** Moves conversations to the server's own program, where that is safe. */
  upgrade(request: UpgradeRequest): Promise<Upgrade[]> {
    // Workers with an earlier program may have begun flows since this replica started.
    if (this.options.isShared) this.pinned.find();
    return this.pinned.upgrade(this.name, request);
  }

  async send(sender: string, message: string, options?: SendOptions): Promise<Reply> {
    this.checkRoom();
    this.turns += 1;
    const onDraft: SendOptions["onDraft"] = (draft) => {
      this.feed.setDraft(sender, draft.replies);
      options?.onDraft?.(draft);
    };
    return await this.take(sender, message, { ...options, onDraft }).finally(() => (this.turns -= 1));
  }

  withdraw(sender: string, id: string): Promise<boolean> {
    return this.chat.withdraw(sender, id);
  }

  history(sender: string, request: FeedRequest): Promise<LiveHistory> {
    return this.feed.next(sender, request);
  }

  approvals(): Promise<WaitingCall[]> {
    return this.chat.operator.approvals();
  }

  /** The user gets the turn's replies as those of a timer. */
  async approve(id: string, text: "yes" | "no"): Promise<void> {
    const call = (await this.approvals()).find((each) => each.id === id);
    if (!call) throw new Problem(404, `no call ${id} waits for approval`);
    const failure = await this.chat.operator.answer(call, text).catch((error: unknown) => {
      throw error instanceof UsageError ? new Problem(404, error.message) : error;
    });
    if (failure !== undefined) throw new Problem(500, "the turn failed. The server's log says why");
  }

  /** Throws if the conversation belongs to a verified user other than this one. */
  async checkUser(sender: string, user: string | null): Promise<void> {
    const owner = await this.chat.storeOf(sender).owner();
    if (owner !== undefined && owner !== user) throw new Problem(403, "the conversation is another user's");
  }

  /** False if there is no such conversation. */
  async erase(sender: string): Promise<boolean> {
    const isErased = await eraseConversation(this.options.store, this.options.folder, sender);
    if (isErased) this.afterErasing(sender);
    return isErased;
  }

  async eraseIdle(before: number): Promise<void> {
    const { store, folder } = this.options;
    for (const sender of await eraseIdleConversations(store, folder, before)) this.afterErasing(sender);
  }

  async knows(sender: string): Promise<boolean> {
    return (await this.chat.stateOf(sender)) !== undefined;
  }

  get listened(): string[] {
    return [...this.listeners.keys()];
  }

  /** The listener first receives the undelivered replies. Returns a function that unsubscribes. */
  listen(sender: string, listener: Listener): () => void {
    const listeners = (this.listeners.get(sender) ?? new Set()).add(listener);
    this.listeners.set(sender, listeners);
    this.chat.wake(sender).catch(this.warn);
    return () => void (listeners.delete(listener) && listeners.size === 0 && this.listeners.delete(sender));
  }

  /** Each place has its own conversation, so that what was said in private is not repeated in a channel. */
  async receive(service: Service, { id, text, channel, thread = "", user }: ReceivedMessage): Promise<void> {
    this.checkRoom();
    await this.queue({ sender: [service, channel, thread, user].join("/"), id, text: text || "/init" });
  }

  queue(message: InboxMessage): Promise<void> {
    return "receive" in this.chat ? this.chat.receive(message) : this.inbox.add(message);
  }

  async close(deadline?: AbortSignal): Promise<void> {
    this.isClosing = true;
    await this.chat.close(deadline);
    await this.inbox.queue.settled();
  }

  private async take(sender: string, message: string, options?: SendOptions): Promise<Reply> {
    const { name: program } = this;
    const beganAt = Date.now();
    const reply = await this.chat.send(sender, message, options).catch((error: unknown) => {
      throw error instanceof UsageError ? new Problem(422, error.message) : error;
    });
    const status = reply.error === undefined ? "done" : "failed";
    this.options.metrics?.turnEnded(program, status, beganAt);
    // The rest of its folder's name is the sender's.
    const run = reply.runDir.replace(/^.*-(?=[\da-f]{20}\b)/, "");
    const line = status === "done" ? `A turn of ${program} is done` : `error: a turn of ${program} failed`;
    this.options.log(line, { run, program, status, usage: reply.spend });
    return reply;
  }

  /** Returns the message if it must be kept: its turn was stopped, or the service refused the replies. */
  async answer(stored: InboxMessage): Promise<InboxMessage | undefined> {
    const { sender, id, text } = stored;
    // These replies were retried already, and the sender's next message must not wait for those delays again.
    if (stored.replies) return (await this.post(sender, stored.replies, [])) ? undefined : stored;
    // The service has verified who wrote.
    const [service, ...place] = sender.split("/");
    const user = `${service}/${place.at(-1)}`;
    const { replies, error } = await this.take(sender, text, { id, user }).catch((error: unknown) => {
      if (!this.isClosing) this.warn(error);
      return {
        error,
        replies: [error instanceof Problem ? `Sorry: ${error.message}.` : DEFAULT_REPLIES.failed],
      };
    });
    if (this.isClosing && error !== undefined) return stored;
    return (await this.post(sender, replies)) ? undefined : { ...stored, replies };
  }

  private async push(sender: string, replies: readonly string[]): Promise<boolean> {
    const listeners = [...(this.listeners.get(sender) ?? [])];
    for (const listener of listeners) listener(replies);
    return listeners.length > 0 || (await this.post(sender, replies));
  }

  /** Returns false if the sender is not in a chat service, or if the service refused the replies. */
  private async post(
    sender: string,
    replies: readonly string[],
    retryMs: readonly number[] = RETRY_MS,
  ): Promise<boolean> {
    const [service, channel = "", thread] = sender.split("/");
    if (!isService(service)) return false;
    const pauses = [...retryMs];
    const pauseAfter = (error: unknown): number | undefined => {
      this.warn(error);
      return this.isClosing ? undefined : pauses.shift();
    };
    const place = { channel, parent: thread || undefined };
    return await postTo(service, this.env, place, replies.join("\n\n"), pauseAfter).then(
      () => true,
      () => false,
    );
  }

  private afterErasing(sender: string): void {
    this.pinned.afterTurn(sender);
    this.feed.notify(sender);
  }

  private checkRoom(): void {
    const { maxTurns } = this.options;
    if (this.turns + this.inbox.queue.size >= maxTurns)
      throw new Problem(429, `the chatbot is busy: it takes ${maxTurns} messages at a time`);
  }

  private readonly warn = (error: unknown): void =>
    this.options.log(`warning: ${this.name}: ${this.secrets.mask(messageOf(error))}`, { program: this.name });
}

function withConnectors({ chatbot }: ServedChatbot, env: Env): Env {
  const { slack, facebook } = resolve(chatbot.definition.connectors ?? {}, environmentOf(env));
  const configured = {
    SLACK_SIGNING_SECRET: slack?.["signing_secret"],
    SLACK_BOT_TOKEN: slack?.["bot_token"],
    "slack.incoming_webhook": slack?.["incoming_webhook"],
    FACEBOOK_VERIFY_TOKEN: facebook?.["verify_token"],
    FACEBOOK_APP_SECRET: facebook?.["secret"],
    FACEBOOK_PAGE_ACCESS_TOKEN: facebook?.["page_access_token"],
  };
  return { ...env, ...Object.fromEntries(Object.entries(configured).filter(([, value]) => value)) };
}
