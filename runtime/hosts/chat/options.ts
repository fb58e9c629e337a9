import type { Chatbot, DraftReplies, HandOver, Overrides, Method, ValueMap } from "../../core/index.js";
import type { Env } from "../../files/env.js";
import type { Spend } from "../../journal/history.js";
import type { Model } from "../../model/model.js";
import type { Mount } from "../../sandbox/mounts.js";
import type { Store } from "../../storage/store.js";
import type { OpenToolbox, ToolboxOptions } from "../../tools/toolbox.js";
import type { HostEvent } from "../run/options.js";
import type { Waiting } from "../suspension.js";

/** What the compiler puts into a bundle beside the chatbot. */
export interface ChatBundle {
  readonly bundleUrl?: string;
  /** The program's functions, MCP servers and KBs. All conversations share them. */
  readonly openShared?: OpenToolbox;
  /** The built-in tools. Each conversation has its own workspace. */
  readonly openToolbox?: OpenToolbox;
}

export interface ChatProgram {
  readonly chatbot: Chatbot;
  readonly bundle: ChatBundle;
}

export interface ChatOptions {
  /** Where the conversations are kept. This machine's folders, if absent. */
  readonly store?: Store;
  /** The chatbot's key in the store, and the local folder of its workspaces and indexes. */
  readonly folder: string;
  /** Any text that changes when the program does. */
  readonly program: string;
  /** The program that had this text. With it, a turn or a flow that is under way ends on the program that began it. */
  loadEarlier?(program: string): Promise<ChatProgram | undefined>;
  readonly env: Env;
  /** If absent, the script in `replies`, or else the models that `env` configures. */
  readonly model?: Model;
  /** A file of scripted replies. */
  readonly replies?: string;
  readonly method?: Method;
  readonly overrides?: Overrides;
  /** How long a turn may wait for its model, over all its calls. No limit, if absent. */
  readonly turnSeconds?: number;
  /** Only a chatbot that names `search_documents` sees them, and none can write to them. */
  readonly mounts?: readonly Mount[];
  readonly tools?: Pick<
    ToolboxOptions,
    "sandbox" | "sandboxConfig" | "allowedHosts" | "sourceFolder" | "secrets"
  > & {
    allowNetwork?: boolean;
  };
  /**
   * Delivers what a timer says, or a turn that has waited for approval. If it returns false, the replies wait for the sender's next message. Without it no
   * timer runs by itself, and the last one that is due acts when a message comes.
   */
  push?(sender: string, replies: readonly string[], isClosed: boolean): boolean | Promise<boolean>;
  /** A warning, or why a turn failed. Keys are masked. */
  notify?(message: string): void;
  /** A call has begun to wait for the operator. */
  onApproval?(call: WaitingCall): void;
  /** Called after a conversation may have moved on. */
  onTurn?(sender: string): void;
  /** A timer that was due at this time is about to act. */
  onTimer?(dueAt: number): void;
  /** False if the caller keeps the timers, by `dueAt` and `wake`. */
  readonly setsTimers?: boolean;
  onEvent?(event: HostEvent, sender: string): void;
  /** What posts to the webhook of `hand_over`. */
  readonly fetch?: typeof fetch;
  /** The clock, in milliseconds. */
  now?(): number;
}

/** A call that waits for the operator's yes. Nothing that the user writes can answer it. */
export interface WaitingCall {
  readonly sender: string;
  /** It names this one call, with these arguments. */
  readonly id: string;
  readonly prompt: string;
}

/** What a paused workflow waits for. */
export interface Pause {
  readonly waits: readonly Waiting[];
  readonly approvals: readonly WaitingCall[];
}

/** A workflow whose result a conversation waits for. */
export interface WaitingWorkflow extends Pause {
  /** Also its run id. */
  readonly id: string;
  readonly sender: string;
  readonly workflow: string;
  readonly arguments: ValueMap;
}

/** A conversation that a person has. */
export interface HandedOver extends HandOver {
  readonly sender: string;
  /** The id that the author's function and webhook are given. */
  readonly conversation: string;
  readonly user: string | null;
}

export interface SendOptions {
  /** A message whose id was seen lately gets the same replies again. */
  readonly id?: string;
  /** Who writes, if the caller has verified that. The conversation then takes nobody else's messages. */
  readonly user?: string;
  /** The last line of the history that the user saw, or null for none. If there is a later one, the message is refused. */
  readonly replyTo?: string | null;
  /** Each draft replaces the one before it. The last has no replies, and comes before the turn's own. */
  readonly onDraft?: (draft: Draft) => void;
}

/** The turn's replies so far, while a model writes the last. */
export interface Draft extends DraftReplies {
  /** The replies that were waiting, which come first. */
  readonly held: readonly string[];
}

export interface Reply {
  /** The message was not taken: it answers an earlier line, or was withdrawn. */
  readonly isStale?: true;
  /** Those that were waiting come first. After a failure, the last is an apology. */
  readonly replies: readonly string[];
  /** Why the turn failed. It is for the operator, not for the user. */
  readonly error?: string;
  /** The calls that the turn waits for. They are for the operator too. */
  readonly approvals?: readonly WaitingCall[];
  /** A policy has ended the conversation. */
  readonly isClosed: boolean;
  /** A person has been asked for. From their first reply, the chatbot says nothing until it is handed back. */
  readonly isHandedOver?: boolean;
  readonly spend: Spend;
  readonly runDir: string;
}
