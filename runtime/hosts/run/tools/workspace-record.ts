import pLimit from "p-limit";
import { Interruption, messageOf, OUTPUTS } from "../../../core/index.js";
import type { Draft, FileChanges, Footprint, Subject } from "../../../journal/entries.js";
import { RepeatFinder } from "../../../journal/repeats.js";
import type { Snapshots } from "../../../journal/snapshots.js";
import type { Touched } from "../../../sandbox/workspace.js";
import type { RunState } from "../effects/handler.js";
import { needsRewind, rewind } from "../retry/workspace.js";
import { IdempotencyKeys } from "./idempotency.js";

/** Journals what tool calls do, in the workspace and outside it. */
export class WorkspaceRecord {
  readonly sideEffects: RepeatFinder;
  readonly keys: IdempotencyKeys;
  /** The calls in flight that can write. */
  readonly writers = new Set<Subject>();
  /** The lines of kept calls whose files a retry has undone. It is complete once the baseline is taken. */
  readonly redone: Set<number>;
  private baseline: Promise<void> | undefined;
  /** After a resume, the disk may hold the work of an interrupted call. */
  private mayHaveUnrecordedChanges = false;
  /** The same, for a call of this process that was aborted. Only a call that can write reports its work. */
  private hasAbortedWriter = false;
  /** The last call that could write had only its own paths scanned, so edits by others may be missing from the record. */
  private isPartlyScanned = false;
  private readonly queue = pLimit(1);

  constructor(
    private readonly run: RunState,
    private readonly snapshots: Snapshots,
  ) {
    const { entries, date } = run.recall.history;
    this.redone = new Set(entries.flatMap((entry) => (entry.kind === "files" && entry.redone) || []));
    this.keys = new IdempotencyKeys(run.recall.history);
    this.sideEffects = new RepeatFinder(entries);
    this.sideEffects.follow({ kind: "session", date, setup: run.setup, line: 0 });
    run.recall.onWithdrawal = (withdrawal) => this.sideEffects.follow(withdrawal);
    for (const entry of run.replay.inherited) this.record(entry);
  }

  get hash(): string {
    return this.snapshots.hash;
  }

  /** As the journal has them, without the work of calls in flight. */
  async files(): Promise<FileChanges> {
    await this.takeBaseline();
    return await this.exclusively(async () => this.snapshots.files);
  }

  /** For deciding whether an earlier result still holds. */
  checkedHash(): string {
    if (!this.isPartlyScanned) return this.hash;
    const onDisk = this.snapshots.hashOnDisk();
    this.isPartlyScanned = onDisk !== this.hash;
    return onDisk;
  }

  /** A call has ended, whether or not its changes were recorded. */
  leave(call: Subject): void {
    if (this.writers.delete(call)) this.hasAbortedWriter = true;
  }

  /** Returns the entry's line. */
  record(draft: Draft): number {
    const line = this.run.log.append(draft);
    this.sideEffects.follow({ ...draft, line });
    this.keys.follow(draft);
    return line;
  }

  /** Actions run one at a time, so that the changes to the workspace form one chain, in the order of their lines. */
  exclusively<T>(action: () => Promise<T>): Promise<T> {
    return this.queue(action).catch((error: unknown) => {
      // A full disk is not the workflow's failure to handle.
      throw error instanceof Interruption
        ? error
        : new Interruption(`cannot record the workspace: ${messageOf(error)}`, { cause: error });
    });
  }

  /**
   * What has changed by the end of this call. If it knows what it has `touched`, edits elsewhere cannot have affected it,
   * and are left for the first call that can see them.
   */
  async changesBy(
    call: Subject,
    isReadOnly: boolean,
    touched?: readonly Touched[],
  ): Promise<Pick<Footprint, "workspace" | "files" | "beside">> {
    const workspace = this.hash;
    const beside = [...this.writers].filter((other) => other !== call).map(({ hash }) => hash);
    const isFull = this.mayHaveUnrecordedChanges || (!isReadOnly && (!touched || this.hasAbortedWriter));
    // What a reader sees of a call that is still writing is for that call to report.
    const own = isReadOnly && (beside.length > 0 || this.hasAbortedWriter) ? [] : (touched ?? []);
    if (isFull) this.mayHaveUnrecordedChanges = this.hasAbortedWriter = false;
    if (isFull || !isReadOnly) this.isPartlyScanned = !isFull;
    const files = await this.snapshots.scan(isFull ? undefined : own);
    this.writers.delete(call);
    return files.length > 0
      ? { workspace, files, beside: beside.length > 0 ? beside : undefined }
      : { workspace };
  }

  /** Makes recorded changes again. Returns false, with nothing changed, unless that run still has all the files. */
  async restore(files: FileChanges, runDir: string | undefined): Promise<boolean> {
    return runDir !== undefined && (await this.snapshots.restore(files, runDir));
  }

  /** Records what the workspace holds before this process's first tool call. */
  takeBaseline(): Promise<void> {
    const { recall, replay, log, reporter } = this.run;
    return (this.baseline ??= this.exclusively(async () => {
      const isFirst = recall.history.files.length === 0;
      if (!globalThis.SPEXC_NO_FAILURES && !isFirst && needsRewind(recall.history.entries)) {
        await log.sync();
        const entry = await rewind(recall.history.entries, this.snapshots, (text) => reporter.warn("", text));
        log.append(entry);
        for (const line of entry.redone ?? []) this.redone.add(line);
        return void (this.mayHaveUnrecordedChanges = true);
      }
      if (!isFirst && !replay.old) return void (this.mayHaveUnrecordedChanges = true);
      const found = await this.snapshots.scan();
      // A replay in an empty workspace starts from the files that the old run was given.
      if (isFirst && found.every(([path]) => path === OUTPUTS))
        await this.restore(replay.old?.files[0] ?? [], replay.oldRunDir);
      if (isFirst || found.length > 0)
        log.append({ kind: "files", files: isFirst ? this.snapshots.files : found });
    }));
  }
}
