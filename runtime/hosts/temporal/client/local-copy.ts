import { existsSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import type { Env } from "../../../files/env.js";
import type { FileChanges } from "../../../journal/entries.js";
import type { History } from "../../../journal/history.js";
import { isRun, JOURNAL, readRun } from "../../../journal/reader.js";
import { Snapshots } from "../../../journal/snapshots.js";
import { keyFilesIn } from "../../../sandbox/key-files.js";
import { localStore } from "../../../storage/folder.js";
import { UsageError } from "../../exit.js";
import { newRunId, RUNS, TIME_IN_ID } from "../../run-folders.js";
import { Mirror } from "../store/mirror.js";
import { within, type BlobStore } from "../../../storage/store.js";

const TICKET = "temporal.json";

/** What ties a run folder to a workflow. */
interface Ticket {
  readonly run: string;
  /** The folder of `--workspace-dir`. */
  readonly workspace?: string;
  /** What the workspace held at first. */
  readonly files: FileChanges;
  /** How many of the journal's changes the workspace here has had. */
  readonly applied: number;
}

export async function hasTicket(runDir: string): Promise<boolean> {
  return (await localStore.stat(join(runDir, TICKET))) !== undefined;
}

/** The caller's run folder. It has a journal only while the run is at rest, so that no stale one is ever resumed. */
export class LocalCopy {
  private mirror: Mirror;

  private constructor(
    private readonly runDir: string,
    private ticket: Ticket,
    private readonly store: BlobStore,
  ) {
    this.mirror = new Mirror(within(store, ticket.run), runDir);
  }

  /** For a new run, or one that began on this machine. */
  static async create(
    runDir: string,
    store: BlobStore,
    workflow: string,
    { workspace, privatePaths }: { workspace?: string; privatePaths?: readonly string[] },
  ): Promise<LocalCopy> {
    const history = (await isRun(localStore, runDir)) ? await readRun(localStore, runDir) : undefined;
    if (history?.setup.workspace !== undefined || history?.setup.replay)
      throw new UsageError(
        `the run in ${runDir} depends on a folder of this machine, so it cannot move to Temporal`,
      );
    const isNamedById = resolve(runDir) === resolve(RUNS, basename(runDir)) && TIME_IN_ID.test(runDir);
    const run = isNamedById ? basename(runDir) : newRunId(workflow);
    const folder = workspace ?? join(runDir, "workspace");
    const isGiven = existsSync(folder) && !history?.files.length;
    const hidden = [...(privatePaths ?? []), ...(workspace === undefined ? [] : keyFilesIn(workspace))];
    const files = isGiven ? await new Snapshots(folder, runDir, [], hidden).scan() : [];
    const unreadable = files.find(([, state]) => state === "file:unreadable");
    if (unreadable)
      throw new UsageError(`cannot read ${join(folder, unreadable[0])}, so it cannot go to a worker`);
    const copy = new LocalCopy(runDir, { run, workspace, files, applied: 0 }, store);
    await copy.mirror.pushFiles(JSON.stringify(files));
    await copy.save(history?.files.length ?? 0);
    return copy;
  }

  /** Undefined if the run has not been on Temporal. */
  static async open(runDir: string, store: BlobStore): Promise<LocalCopy | undefined> {
    const ticket = await localStore.load(join(runDir, TICKET));
    return ticket && new LocalCopy(runDir, JSON.parse(ticket.toString()), store);
  }

  get run(): string {
    return this.ticket.run;
  }

  get files(): FileChanges {
    return this.ticket.files;
  }

  get workspace(): string | undefined {
    return this.ticket.workspace;
  }

  /** Gives the store what was added here, such as answers. */
  async handOver(): Promise<void> {
    await this.mirror.push();
    await localStore.remove(join(this.runDir, JOURNAL));
    this.mirror = new Mirror(within(this.store, this.run), this.runDir);
  }

  /** Fetches the journal, and makes the run's changes in the workspace here. Nothing if no worker ever began the run. */
  async takeBack(env: Env): Promise<History | undefined> {
    // What is in a journal here has been done to the workspace here, if the run went on locally.
    const isAhead = await this.mirror.pull();
    if (!(await isRun(localStore, this.runDir))) return undefined;
    const history = await readRun(localStore, this.runDir, env);
    const folder = this.ticket.workspace ?? join(this.runDir, "workspace");
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    const given = new Map(this.ticket.files);
    const changes = history.files
      .map((each, index) => (index === 0 ? each.filter(([path, state]) => given.get(path) !== state) : each))
      .slice(isAhead ? history.files.length : this.ticket.applied)
      .flat();
    const snapshots = new Snapshots(folder, this.runDir, []);
    if (!snapshots.canRestore(changes, this.runDir))
      throw new Error(`${this.store.location} lacks some files of the run's workspace`);
    await snapshots.restore(changes, this.runDir);
    await this.save(history.files.length);
    return history;
  }

  /** Leaves no trace of a run that never began. */
  discard(): void {
    for (const name of [TICKET, "files"]) rmSync(join(this.runDir, name), { recursive: true, force: true });
    if (readdirSync(this.runDir).length === 0) rmSync(this.runDir, { recursive: true });
  }

  private async save(applied: number): Promise<void> {
    this.ticket = { ...this.ticket, applied };
    await localStore.put(join(this.runDir, TICKET), JSON.stringify(this.ticket));
  }
}
