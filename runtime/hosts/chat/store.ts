import { hash } from "node:crypto";
import { join } from "node:path";
import {
  DEFAULT_REPLIES,
  type ChatEvent,
  type ChatState,
  type FinishedCall,
  type TurnResult,
  type Value,
} from "../../core/index.js";
import { keyOf, type Question } from "../../journal/entries.js";
import { isRun, JOURNAL, readRun } from "../../journal/reader.js";
import { withoutDigests } from "../../journal/references.js";
import type { Secrets } from "../../journal/secrets.js";
import { hasActed, SideEffects } from "../../journal/side-effects.js";
import { leaseRun } from "../../journal/writer.js";
import { localStore } from "../../storage/folder.js";
import { localDirOf, type Lease, type Store } from "../../storage/store.js";
import { safeName } from "../run-folders.js";
import type { Outcome } from "../run/index.js";
import type { Pause, WaitingCall } from "./options.js";

const SENDER = "sender";
const DEADLINES = "deadlines";
const PAUSES = "pauses";
const UPGRADE = "upgrade";
const UNDELIVERED = "undelivered";
const WITHDRAWN = "withdrawn";

/** What a conversation may wait for, beside its sender. */
export const AWAITABLE = ["timers", "approvals", "hand-overs", "workflows"] as const;
export type Awaitable = (typeof AWAITABLE)[number];

/** What the host adds to the result of a turn. */
export interface StoredResult extends TurnResult {
  /** When the user's last message was answered, in milliseconds. */
  heardAt: number;
  /** The ids of the latest messages, by which a second delivery of one is known. */
  handled: (readonly [id: string, turn: number])[];
  /** The hash of the program that took the turn. */
  program?: string;
}

export interface StoredTurn {
  readonly number: number;
  readonly runDir: string;
  readonly event: ChatEvent;
  /** The hash of the program that last worked on it. */
  readonly program?: string;
  /** Absent while it runs, and after a crash. */
  readonly status?: Outcome["status"];
  /** Absent unless it was finished. */
  readonly result?: StoredResult;
  /** It was stopped from outside, waits for approval, or failed after a function had acted, so it has to be finished. */
  readonly isOpen: boolean;
  /** The calls that it has paused for. */
  readonly approvals?: readonly WaitingCall[];
  readonly hasActed?: boolean;
  /** It replays the turn before it. */
  readonly isReplay?: boolean;
  /** If it is open, the tool of each side effect that it, or a turn that it replays, has had. */
  readonly sideEffects?: readonly string[];
}

/** The state keeps its masks' digests, so that a function can be given what an earlier one returned. */
export function storedResult(recorded: Value | undefined): StoredResult {
  // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- Only this host writes these runs.
  const result = recorded as unknown as StoredResult;
  return { ...result, replies: withoutDigests(result.replies) };
}

/** One stored conversation: a run for each turn, whose result holds the state that the next one starts from. */
export class ConversationStore {
  readonly id: string;
  readonly folder: string;

  constructor(
    private readonly store: Store,
    private readonly root: string,
    readonly sender: string,
    private readonly secrets: Secrets,
    /** What the user is told while a turn waits for the operator. */
    readonly approvalNotice: string = DEFAULT_REPLIES.needsApproval,
  ) {
    // The hash keeps apart names that differ only in what a file system ignores.
    this.id = `${safeName(sender).slice(0, 40)}-${hash("sha256", JSON.stringify(sender)).slice(0, 20)}`;
    this.folder = join(root, "conversations", this.id);
  }

  /** `only` is the id of a conversation. */
  static async sendersWith(awaited: Awaitable, store: Store, root: string, only?: string): Promise<string[]> {
    const names = (await store.list(join(root, awaited))).filter((name) => name === (only ?? name));
    const senders = await Promise.all(names.map((name) => senderIn(store, join(root, awaited, name))));
    return senders.filter((sender) => sender !== undefined);
  }

  static async senders(store: Store, root: string): Promise<string[]> {
    const senders = [];
    for (const name of await store.list(join(root, "conversations")))
      senders.push(await senderIn(store, join(root, "conversations", name, SENDER)));
    return senders.filter((sender) => sender !== undefined);
  }

  /** The sender of the conversation that had the latest turn. */
  static async latestSender(store: Store, root: string): Promise<string | undefined> {
    let latest: { sender: string; at: number } | undefined;
    for (const name of await store.list(join(root, "conversations"))) {
      const folder = join(root, "conversations", name);
      const sender = await senderIn(store, join(folder, SENDER));
      if (sender === undefined) continue;
      const at = (await changedAt(store, folder)) ?? 0;
      if (at > (latest?.at ?? 0)) latest = { sender, at };
    }
    return latest?.sender;
  }

  get workspace(): string {
    return localDirOf(this.store, join(this.folder, "workspace"));
  }

  async exists(): Promise<boolean> {
    return (await senderIn(this.store, join(this.folder, SENDER))) !== undefined;
  }

  /** Takes the conversation's lease, and creates the conversation if it is new. */
  async lease(): Promise<Lease> {
    const lease = await leaseRun(this.store, this.folder);
    try {
      await this.writeSender(join(this.folder, SENDER));
      return lease;
    } catch (error) {
      await lease.release();
      throw error;
    }
  }

  /** When its last turn wrote anything, or else when it was made. */
  changedAt(): Promise<number | undefined> {
    return changedAt(this.store, this.folder);
  }

  /** The verified user whose conversation it is, if it has one. */
  async owner(): Promise<string | undefined> {
    for await (const { event, result } of this.turns())
      if (result || event.user !== undefined) return result?.state.user ?? event.user;
    return undefined;
  }

  /** The state that the turn with this number starts from. */
  async stateBefore(number: number): Promise<ChatState | undefined> {
    for await (const turn of this.turns()) if (turn.result && turn.number < number) return turn.result.state;
    return undefined;
  }

  isLeased(): Promise<boolean> {
    return this.store.isLeased(this.folder);
  }

  /** Changes when a turn begins or writes anything. It reads no journal. */
  async stamp(): Promise<string> {
    const [number = 0] = await numbersIn(this.store, this.folder);
    return JSON.stringify([number, await this.store.stat(join(this.runDirOf(number), JOURNAL))]);
  }

  runDirOf(number: number): string {
    return runDirOf(this.folder, number);
  }

  /** The turns, newest first. Each is read when it is reached. */
  async *turns(): AsyncGenerator<StoredTurn> {
    let isAnyOpen = false;
    for (const number of await numbersIn(this.store, this.folder)) {
      const turn = await this.turn(number, isAnyOpen);
      if (!turn) continue;
      isAnyOpen ||= turn.isOpen;
      yield turn;
    }
  }

  /**
   * Undefined if the turn never began. A secret that format 1 masked in a result is filled in only for a turn that began
   * with it, and must be finished.
   */
  async turn(number: number, fillsSecrets: boolean = false): Promise<StoredTurn | undefined> {
    const runDir = this.runDirOf(number);
    if (!(await isRun(this.store, runDir))) return undefined;
    const { env } = this.secrets;
    const written = await readRun(this.store, runDir);
    const marks = (written.setup.marks ?? []).filter(
      (name) => fillsSecrets || written.end?.status !== "done" || !this.secrets.has(name),
    );
    const history =
      marks.length > 0
        ? await readRun(this.store, runDir, Object.fromEntries(marks.map((name) => [name, env[name]])))
        : written;
    const { setup, end, entries, waiting } = history;
    const isReplay = setup.replay !== undefined;
    const acted = isReplay || hasActed(history);
    const result = end?.status === "done" && end.result ? storedResult(end.result) : undefined;
    if (end?.status === "done" && !result) throw new Error(`${runDir} has lost its result`);
    const isOpen =
      end === undefined ||
      end.status === "interrupted" ||
      end.status === "paused" ||
      (end.status === "failed" && acted);
    const approvals = this.approvalsIn(number, isOpen ? waiting : []);
    const sideEffects = isOpen ? new SideEffects(entries).inherited.flatMap(({ tool }) => tool ?? []) : [];
    return {
      number,
      runDir,
      event: setup.inputs,
      program: setup.program,
      status: end?.status,
      result,
      isOpen,
      approvals,
      hasActed: acted,
      isReplay,
      sideEffects,
    };
  }

  /** `run` is a turn's number, or a workflow's id. */
  approvalsIn(run: number | string, questions: readonly Question[]): WaitingCall[] {
    return questions
      .filter(({ about }) => about === "approval")
      .map((question) => ({
        sender: this.sender,
        id: this.idOf(run, question),
        prompt: this.secrets.mask(question.prompt),
      }));
  }

  /** Fixes when a call that waits for approval is declined. Returns false if that is fixed already. */
  async setDeadline({ id }: WaitingCall, at: number): Promise<boolean> {
    const key = join(this.folder, DEADLINES, id);
    if (await this.store.load(key)) return false;
    await this.store.put(key, String(at));
    return true;
  }

  async deadlineOf({ id }: Pick<WaitingCall, "id">): Promise<number> {
    return Number((await this.store.load(join(this.folder, DEADLINES, id))) ?? Infinity);
  }

  async isOverdue(calls: readonly Pick<WaitingCall, "id">[], now: number): Promise<boolean> {
    return (await Promise.all(calls.map((call) => this.deadlineOf(call)))).some((at) => at <= now);
  }

  workflowDirOf(id: string): string {
    return join(this.folder, "workflows", id);
  }

  /** Undefined unless the workflow has ended. */
  async resultOf(id: string): Promise<FinishedCall | undefined> {
    const runDir = this.workflowDirOf(id);
    const end = (await isRun(this.store, runDir)) ? (await readRun(this.store, runDir)).end : undefined;
    // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- Only this host writes these runs.
    return end?.status === "done" ? (end.result as FinishedCall) : undefined;
  }

  /** Undefined if the workflow may be able to go on. */
  async pauseOf(id: string): Promise<Pause | undefined> {
    const bytes = await this.store.load(join(this.folder, PAUSES, id));
    return bytes && JSON.parse(bytes.toString());
  }

  notePause(id: string, pause: Pause | undefined): Promise<void> {
    const key = join(this.folder, PAUSES, id);
    return pause ? this.store.put(key, JSON.stringify(pause)) : this.store.remove(key);
  }

  idOf(run: number | string, question: Question): string {
    return hash("sha256", [this.id, run, keyOf(question), question.hash].join(" ")).slice(0, 16);
  }

  /** Called before a turn runs, if nobody is waiting for its replies. */
  markUndelivered(number: number): Promise<void> {
    return this.store.put(join(this.folder, UNDELIVERED, String(number)), "");
  }

  /** The turns whose replies have not been delivered, oldest first. */
  async undelivered(): Promise<number[]> {
    return (await numbersIn(this.store, join(this.folder, UNDELIVERED))).toReversed();
  }

  markDelivered(number: number): Promise<void> {
    return this.store.remove(join(this.folder, UNDELIVERED, String(number)));
  }

  markWithdrawn(messageId: string): Promise<void> {
    return this.store.put(join(this.folder, WITHDRAWN, hash("sha256", messageId)), "");
  }

  async isWithdrawn(messageId: string): Promise<boolean> {
    return (await this.store.stat(join(this.folder, WITHDRAWN, hash("sha256", messageId)))) !== undefined;
  }

  /** Has the turn after this result taken by another program. */
  noteUpgrade({ state }: StoredResult, program: string): Promise<void> {
    return this.store.put(join(this.folder, UPGRADE), JSON.stringify([state.turns, program]));
  }

  async upgradeFrom({ state }: StoredResult): Promise<string | undefined> {
    const [turns, program] = JSON.parse(String((await this.store.load(join(this.folder, UPGRADE))) ?? "[]"));
    return turns === state.turns ? program : undefined;
  }

  /** Lets a process that starts later find this conversation without reading all. */
  note(awaited: Awaitable, isWaiting: boolean): Promise<void> {
    const key = join(this.root, awaited, this.id);
    return isWaiting ? this.writeSender(key) : this.store.remove(key);
  }

  /** With a shared store, each turn restores its files, and a copy that stayed would outlast the conversation's erasure. */
  async removeLocalCopy(): Promise<void> {
    if (this.store.localFolder !== undefined) await localStore.remove(localDirOf(this.store, this.folder));
  }

  private async writeSender(key: string): Promise<void> {
    if ((await senderIn(this.store, key)) === undefined)
      await this.store.put(key, JSON.stringify(this.sender));
  }
}

function runDirOf(folder: string, number: number): string {
  return join(folder, String(number).padStart(6, "0"));
}

async function changedAt(store: Store, folder: string): Promise<number | undefined> {
  const [number = 0] = await numbersIn(store, folder);
  const journal = await store.stat(join(runDirOf(folder, number), JOURNAL));
  return (journal ?? (await store.stat(join(folder, SENDER))))?.modifiedAt;
}

/** The names below a key that are numbers, highest first. */
async function numbersIn(store: Store, key: string): Promise<number[]> {
  const numbers = (await store.list(key)).map(Number).filter(Number.isInteger);
  return numbers.toSorted((a, b) => b - a);
}

/** A crash of spexc 0.1.0 could leave the file empty. It then names nobody, and is written again. */
async function senderIn(store: Store, key: string): Promise<string | undefined> {
  const bytes = await store.load(key);
  return bytes?.length ? JSON.parse(bytes.toString()) : undefined;
}
