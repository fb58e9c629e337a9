import { CancellationScope, executeChild, workflowInfo } from "@temporalio/workflow";
import type { Child } from "../../children/child.js";
import { MAX_CHILDREN, type Job } from "../protocol.js";
import { activitiesOn } from "./activities.js";

/** An `isolated` call, until it ends or suspends. Its parent holds no activity meanwhile. */
export async function spexcChild(job: Job, child: Child): Promise<void> {
  while ((await activitiesOn(job.queue).advanceChild(child)) === "interrupted");
}

/** The child workflows of a run. */
export class Children {
  private readonly running = new Map<string, { scope: CancellationScope; ended: Promise<unknown> }>();
  /** Those that have ended since the run last began to advance, and so may be listed once more. */
  readonly ended = new Set<string>();
  /** No worker could run a child. */
  failure: unknown;

  get areIdle(): boolean {
    return this.running.size === 0;
  }

  /** Starts those that the run waits for, and cancels the others. */
  match(job: Job, listed: readonly Child[]): void {
    const { workflowId: run, continueAsNewSuggested } = workflowInfo();
    const ids = new Set(listed.map(({ id }) => id));
    for (const [id, { scope }] of this.running) if (!ids.has(id) && ids.size < MAX_CHILDREN) scope.cancel();
    // A workflow cannot follow its children once it has continued as new.
    if (continueAsNewSuggested) return;
    for (const child of listed.filter(({ id }) => !this.running.has(id) && !this.ended.has(id))) {
      const scope = new CancellationScope();
      const ended = scope
        .run(() => executeChild(spexcChild, { workflowId: `${run}/${child.id}`, args: [job, child] }))
        .catch((error: unknown) => scope.consideredCancelled || (this.failure = error))
        .finally(() => (this.running.delete(child.id), this.ended.add(child.id)));
      this.running.set(child.id, { scope, ended });
    }
  }

  async cancel(): Promise<void> {
    await Promise.all([...this.running.values()].map(({ scope, ended }) => (scope.cancel(), ended)));
  }
}
