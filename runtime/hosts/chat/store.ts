import { hash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { ChatEvent, TurnResult, Value } from "../../core/index.js";
import { namesIn } from "../../files/folders.js";
import { readRun } from "../../journal/reader.js";
import { withoutDigests } from "../../journal/references.js";
import type { Secrets } from "../../journal/secrets.js";
import { isRun, safeName } from "../run-folders.js";

const UNDELIVERED = "undelivered";

/** What the host adds to the result of a turn. */
export interface StoredResult extends TurnResult {
  /** When the user's last message was answered, in milliseconds. */
  heardAt: number;
  /** The ids of the latest messages, by which a second delivery of one is known. */
  handled: (readonly [id: string, turn: number])[];
}

export interface StoredTurn {
  readonly number: number;
  readonly runDir: string;
  readonly event: ChatEvent;
  /** Absent unless it was finished. */
  readonly result?: StoredResult;
  /** It was stopped from outside, or it failed after a function had acted, so it has to be finished. */
  readonly isOpen: boolean;
  readonly hasActed?: boolean;
}

/** The state keeps its masks' digests, so that a function can be given what an earlier one returned. */
export function storedResult(recorded: Value | undefined): StoredResult {
  // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- Only this host writes these runs.
  const result = recorded as unknown as StoredResult;
  return { ...result, replies: withoutDigests(result.replies) };
}

/** One conversation on the disk: a run for each turn, whose result holds the state that the next one starts from. */
export class Store {
  readonly id: string;
  readonly folder: string;

  constructor(
    private readonly root: string,
    readonly sender: string,
    private readonly secrets: Secrets,
  ) {
    // The hash keeps apart names that differ only in what a file system ignores.
    this.id = `${safeName(sender).slice(0, 40)}-${hash("sha256", JSON.stringify(sender)).slice(0, 20)}`;
    this.folder = join(root, "conversations", this.id);
  }

  /** The senders whose conversations have a timer running. */
  static waking(root: string): string[] {
    return namesIn(join(root, "timers")).flatMap((name) => senderIn(join(root, "timers", name)) ?? []);
  }

  static latestSender(root: string): string | undefined {
    const newestFirst = namesIn(join(root, "conversations"))
      .filter((name) => !name.startsWith("."))
      .map((name) => join(root, "conversations", name))
      .map((folder) => ({ folder, changed: statSync(folder).mtimeMs }))
      .toSorted((a, b) => b.changed - a.changed);
    for (const { folder } of newestFirst) {
      const sender = senderIn(join(folder, "sender"));
      if (sender !== undefined) return sender;
    }
    return undefined;
  }

  get exists(): boolean {
    return senderIn(join(this.folder, "sender")) !== undefined;
  }

  get workspace(): string {
    return join(this.folder, "workspace");
  }

  create(): void {
    this.writeSender(join(this.folder, "sender"));
  }

  runDirOf(number: number): string {
    return join(this.folder, String(number).padStart(6, "0"));
  }

  /** The turns, newest first. Each is read when it is reached. */
  *turns(): Generator<StoredTurn> {
    const numbers = namesIn(this.folder).map(Number).filter(Number.isInteger);
    let isAnyOpen = false;
    for (const number of numbers.toSorted((a, b) => b - a)) {
      if (!isRun(this.runDirOf(number))) continue;
      const turn = this.turn(number, isAnyOpen);
      isAnyOpen ||= turn.isOpen;
      yield turn;
    }
  }

  /** A secret that format 1 masked in a result is filled in only for a turn that began with it, and must be finished. */
  turn(number: number, fillsSecrets: boolean = false): StoredTurn {
    const runDir = this.runDirOf(number);
    const { env } = this.secrets;
    const written = readRun(runDir);
    const marks = (written.setup.marks ?? []).filter(
      (name) => fillsSecrets || written.end?.status !== "done" || !this.secrets.has(name),
    );
    const { setup, end, effects, inDoubt } =
      marks.length > 0
        ? readRun(runDir, Object.fromEntries(marks.map((name) => [name, env[name]])))
        : written;
    const hasActed =
      inDoubt.size > 0 || [...effects.values()].some((entry) => entry.kind === "tool" && !entry.readOnly);
    const result = end?.status === "done" && end.result ? storedResult(end.result) : undefined;
    if (end?.status === "done" && !result) throw new Error(`${runDir} has lost its result`);
    const isOpen = end === undefined || end.status === "interrupted" || (end.status === "failed" && hasActed);
    return { number, runDir, event: setup.inputs, result, isOpen, hasActed };
  }

  /** Says that nobody has a turn's replies yet, before it runs. */
  holdReplies(number: number): void {
    mkdirSync(join(this.folder, UNDELIVERED), { recursive: true });
    writeFileSync(join(this.folder, UNDELIVERED, String(number)), "");
  }

  /** The turns whose replies nobody has, oldest first. */
  held(): number[] {
    const folder = join(this.folder, UNDELIVERED);
    return namesIn(folder)
      .map(Number)
      .toSorted((a, b) => a - b);
  }

  release(number: number): void {
    rmSync(join(this.folder, UNDELIVERED, String(number)), { force: true });
  }

  /** Lets a process that starts later find this conversation without reading all. */
  noteTimer(isRunning: boolean): void {
    const path = join(this.root, "timers", this.id);
    if (isRunning) this.writeSender(path);
    else rmSync(path, { force: true });
  }

  private writeSender(path: string): void {
    if (senderIn(path) !== undefined) return;
    mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
    writeFileSync(path, JSON.stringify(this.sender), { mode: 0o600 });
  }
}

/** A file that a crash left empty names nobody, and is written again. */
function senderIn(path: string): string | undefined {
  const text = existsSync(path) && readFileSync(path, "utf8");
  return text ? JSON.parse(text) : undefined;
}
