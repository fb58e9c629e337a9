import { messageOf } from "../../../core/index.js";
import type { WorkflowVersion } from "../served.js";
import { Versions } from "../versions.js";
import type { RunsOptions } from "./index.js";
import { hasResult } from "./record.js";
import type { RunRegistry } from "./registry.js";
import type { Summary } from "./stopped.js";

/** Finding the unused versions reads every summary, so runs that end together share one search. */
const CLEANUP_DELAY_MS = 1000;

/** The program of each run: the one that it began with, or else the server's own of that name. */
export class RunPrograms {
  private readonly versions: Versions<WorkflowVersion>;
  private cleanup: NodeJS.Timeout | undefined;

  constructor(
    private readonly registry: RunRegistry,
    private readonly options: RunsOptions,
  ) {
    this.versions = new Versions(options.store, `${options.folder}.versions`, options.loadWorkflow);
  }

  /** For use once the registry is loaded. */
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
    const { registry, versions, options } = this;
    this.cleanup = undefined;
    if (versions.earlier.size === 0 || registry.hasUnreadable) return;
    // A run with failed items may run them again.
    const needed = new Set(
      registry.all.filter(({ status }) => status !== "done").map(({ version }) => version),
    );
    // Until a run's end is stored, a crash would leave it in need of its version.
    await registry.writes.settled();
    await versions
      .keepOnly(needed)
      .catch((error: unknown) =>
        options.log(`warning: an old program cannot be removed: ${messageOf(error)}`),
      );
  }
}
