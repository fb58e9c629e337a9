import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, rmSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import type { Definition } from "../../../core/index.js";
import type { Env } from "../../../files/env.js";
import type { Setup } from "../../../journal/entries.js";
import type { History } from "../../../journal/history.js";
import { JournalError } from "../../../journal/lines.js";
import { JOURNAL, readRunIfAny } from "../../../journal/reader.js";
import { Snapshots } from "../../../journal/snapshots.js";
import { keyFilesIn } from "../../../sandbox/key-files.js";
import { localStore } from "../../../storage/folder.js";
import type { Store } from "../../../storage/store.js";
import { UsageError } from "../../exit.js";
import { newRunId, RUNS, TIME_IN_ID } from "../../run-folders.js";
import { loadFiles } from "../../files/load.js";
import type { RunOptions } from "../../run/index.js";
import { setupFor } from "../../run/setup.js";
import { copyRun, journalAt, type Place } from "./copy.js";
import { LINK, type WorkflowLink } from "./link.js";

/** The caller's run folder. It has no journal while the run may go on by itself, so that a stale one is never resumed. */
export class LocalCopy {
  private readonly here: Place;
  private readonly there: Place;

  constructor(
    private readonly runDir: string,
    public link: WorkflowLink,
    store: Store,
  ) {
    this.here = { store: localStore, runDir };
    this.there = { store, runDir: link.run };
  }

  /** For a new run, or one that began on this machine. */
  static async create(
    runDir: string,
    store: Store,
    workflow: string,
    { workspace, privatePaths }: { workspace?: string; privatePaths: readonly string[] },
  ): Promise<LocalCopy> {
    const history = await readRunIfAny(localStore, runDir);
    if (history?.setup.workspace !== undefined || history?.setup.replay)
      throw new UsageError(
        `the run in ${runDir} depends on a folder of this machine, so it cannot move to Temporal`,
      );
    const isNamedById = resolve(runDir) === resolve(RUNS, basename(runDir)) && TIME_IN_ID.test(runDir);
    const run = isNamedById ? basename(runDir) : newRunId(workflow) + randomBytes(4).toString("hex");
    const folder = workspace ?? join(runDir, "workspace");
    const isGiven = existsSync(folder) && !history?.files.length;
    const hidden = [...privatePaths, ...(workspace === undefined ? [] : keyFilesIn(workspace))];
    const files = isGiven ? await new Snapshots(folder, runDir, [], hidden).scan() : [];
    const unreadable = files.find(([, state]) => state === "file:unreadable");
    if (unreadable)
      throw new UsageError(`cannot read ${join(folder, unreadable[0])}, so it cannot go to a worker`);
    return new LocalCopy(runDir, { run, workspace, files, applied: history?.files.length ?? 0 }, store);
  }

  /** Keeps the content of the inputs' files, and returns the setup that holds them. */
  async keepFiles(
    definition: Definition,
    options: RunOptions,
    history: History | undefined,
    notify: (message: string) => void,
  ): Promise<Setup> {
    const chosen = setupFor(definition, options, history?.setup);
    // A worker's journal has none of this machine's paths.
    const { paths = history?.setup.paths, proofs = history?.setup.proofs } = this.link;
    const own = history && { setup: { ...history.setup, paths, proofs }, entries: [] };
    const opened = await (await loadFiles(definition))?.openFiles(definition, options, chosen, own);
    if (!opened) return chosen;
    opened.notices.forEach(notify);
    await opened.store();
    await this.save({ paths: opened.setup.paths, proofs: opened.setup.proofs });
    return opened.setup;
  }

  /** Uploads what the store lacks, such as files and answers, and removes the local journal. */
  async upload(): Promise<void> {
    await copyRun(this.here, this.there);
    await this.removeJournal();
  }

  /** Fetches the run, and applies its changes to the local workspace. Undefined if no worker has begun it. */
  async download(env: Env): Promise<History | undefined> {
    const lead = await this.lead();
    if (lead < 0) await copyRun(this.there, this.here);
    const history = await readRunIfAny(localStore, this.runDir, env);
    if (!history) return undefined;
    const folder = this.link.workspace ?? join(this.runDir, "workspace");
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    const given = new Map(this.link.files);
    // If the run continued locally, the local workspace already has all the changes in the journal.
    const changes = history.files
      .map((each, index) => (index === 0 ? each.filter(([path, state]) => given.get(path) !== state) : each))
      .slice(lead > 0 ? history.files.length : this.link.applied)
      .flat();
    if (!(await new Snapshots(folder, this.runDir).restore(changes)))
      throw new Error(`${this.there.store.location} lacks some files of the run's workspace`);
    await this.save({ applied: history.files.length });
    return history;
  }

  removeJournal(): Promise<void> {
    return localStore.remove(join(this.runDir, JOURNAL));
  }

  /** Removes the folder of a run that never began. */
  discard(): void {
    for (const name of [LINK, "files"]) rmSync(join(this.runDir, name), { recursive: true, force: true });
    if (readdirSync(this.runDir).length === 0) rmSync(this.runDir, { recursive: true });
  }

  async save(changes: Partial<WorkflowLink>): Promise<void> {
    this.link = { ...this.link, ...changes };
    await localStore.put(join(this.runDir, LINK), JSON.stringify(this.link));
  }

  /** Positive if the run has gone on here since it left Temporal, and negative if it has gone on there. */
  async lead(): Promise<number> {
    const [own, stored] = await Promise.all([journalAt(this.here), journalAt(this.there)]);
    if (own.subarray(0, stored.length).equals(stored.subarray(0, own.length)))
      return own.length - stored.length;
    throw new JournalError(
      `the run has continued both in ${this.runDir} and on Temporal. To use Temporal's copy, remove ${join(this.runDir, JOURNAL)}`,
    );
  }
}
