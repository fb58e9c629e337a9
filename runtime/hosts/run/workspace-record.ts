import pLimit from "p-limit";
import { Interruption, messageOf, OUTPUTS } from "../../core/index.js";
import type { FileChanges } from "../../journal/entries.js";
import type { History } from "../../journal/history.js";
import type { Snapshots } from "../../journal/snapshots.js";
import type { Log } from "./log.js";
import type { Replay } from "./replay.js";

export interface WorkspaceParts {
  readonly snapshots: Snapshots;
  readonly history: History;
  readonly replay: Replay;
  readonly log: Log;
}

/** Keeps the journal's account of the workspace in step with the disk. */
export class WorkspaceRecord {
  private baseline: Promise<void> | undefined;
  /** After a resume, the disk may hold the work of a call that was cut short. */
  private mayBeBehind = false;
  /** The changes to the workspace form one chain, in the order of their lines. */
  private readonly queue = pLimit(1);

  constructor(private readonly parts: WorkspaceParts) {}

  get isBusy(): boolean {
    return this.queue.activeCount > 0;
  }

  /** What has changed by the end of a call. */
  async changesAfter(isReadOnly: boolean): Promise<FileChanges> {
    const files = isReadOnly && !this.mayBeBehind ? [] : await this.parts.snapshots.scan();
    this.mayBeBehind = false;
    return files;
  }

  /** Learns what the workspace holds before this process's first tool call. */
  takeBaseline(): Promise<void> {
    const { history, replay, snapshots, log } = this.parts;
    return (this.baseline ??= this.inTurn(async () => {
      const isFirst = history.files.length === 0;
      if (!isFirst && !replay.old) return void (this.mayBeBehind = true);
      const found = await snapshots.scan();
      const isBare = isFirst && found.every(([path]) => path === OUTPUTS);
      if (isBare) await this.inherit(replay.old?.files[0] ?? []);
      if (isFirst || found.length > 0)
        log.append({ kind: "files", files: isFirst ? snapshots.files : found });
    }));
  }

  /** A replay in an empty workspace starts from the files that the old run was given. */
  private async inherit(files: FileChanges): Promise<void> {
    const { snapshots, replay } = this.parts;
    if (replay.oldRunDir && snapshots.canRestore(files, replay.oldRunDir))
      await snapshots.restore(files, replay.oldRunDir);
  }

  /** A full disk is not the workflow's failure to handle. */
  inTurn<T>(action: () => Promise<T>): Promise<T> {
    return this.queue(action).catch((error: unknown) => {
      throw error instanceof Interruption
        ? error
        : new Interruption(`cannot record the workspace: ${messageOf(error)}`, { cause: error });
    });
  }
}
