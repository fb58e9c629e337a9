import { messageOf } from "../../../core/index.js";
import type { WorkflowVersion } from "../served.js";
import { Versions } from "../../versions.js";
import { hasResult } from "./record.js";
import type { RunnerOptions } from "./runner.js";
import type { Summary } from "./stopped.js";

/** Finding the unused versions reads every summary, so runs that end together share one search. */
const CLEANUP_DELAY_MS = 1000;

/** The program of each run: the one that it began with, or else the server's own of that name. */
export class RunPrograms {
  private readonly versions: Versions<WorkflowVersion>;
  private cleanup: NodeJS.Timeout | undefined;

  constructor(
    /** The versions that runs may go on with, if that is known. */
    private readonly needed: () => Promise<ReadonlySet<string | undefined> | undefined>,
    private readonly options: RunnerOptions,
  ) {
    this.versions = new Versions(
      options.store,
      `${options.folder}.versions`,
      options.loadWorkflow,
      options.isShared,
    );
  }

  /** For use once the runs are known. */
  async open(): Promise<void> {
    await this.versions.open([...this.options.workflows.values()]);
    await this.removeUnused();
  }

  has({ workflow, version = "" }: Summary): boolean {
    return this.options.workflows.has(workflow) || this.versions.earlier.has(version);
  }

  /** Whether the run can go on, and would not do so on the server's own program. */
  isOutdated(run: Summary): boolean {
    const current = this.options.workflows.get(run.workflow);
    return !hasResult(run) && (!current || run.version !== current.hash);
  }

  async of({ workflow, version }: Summary): Promise<WorkflowVersion> {
    const current = this.options.workflows.get(workflow);
    const earlier = await this.versions.get(version);
    // Keys and settings are no part of a version, and a deployment may have moved the folder that has them.
    if (earlier) return current ? { ...earlier, source: current.source, env: current.env } : earlier;
    if (!current) throw new Error(`the server does not have the workflow ${workflow}`);
    return current;
  }

  /** Called when a run may have stopped needing its version. */
  release(): void {
    if (this.versions.earlier.size > 0)
      this.cleanup ??= setTimeout(() => void this.removeUnused(), CLEANUP_DELAY_MS).unref();
  }

  close(): void {
    clearTimeout(this.cleanup);
  }

  private async removeUnused(): Promise<void> {
    const { versions, options } = this;
    this.cleanup = undefined;
    try {
      const needed = versions.areAnyIdle && (await this.needed());
      if (needed) await versions.keepOnly(needed);
    } catch (error) {
      options.log(`warning: an old program cannot be removed: ${messageOf(error)}`);
    }
  }
}
