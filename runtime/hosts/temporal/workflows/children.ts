import { CancellationScope, executeChild, workflowInfo } from "@temporalio/workflow";
import type { Child } from "../../children/child.js";
import type { Job } from "../protocol.js";
import { activitiesOn } from "./activities.js";

/** An `isolated` call, until it ends or suspends. */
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

  start(job: Job, child: Child): void {
    const { workflowId: run, continueAsNewSuggested } = workflowInfo();
    // A workflow cannot follow its children once it has continued as new.
    if (continueAsNewSuggested || this.running.has(child.id) || this.ended.has(child.id)) return;
    const scope = new CancellationScope();
    const ended = scope
      .run(() => executeChild(spexcChild, { workflowId: `${run}/${child.id}`, args: [job, child] }))
      .catch((error: unknown) => scope.consideredCancelled || (this.failure = error))
      .finally(() => (this.running.delete(child.id), this.ended.add(child.id)));
    this.running.set(child.id, { scope, ended });
  }

  /** Cancels all but these, and waits until they have ended. */
  async keepOnly(kept: readonly Child[]): Promise<void> {
    const others = [...this.running].filter(([id]) => !kept.some((child) => child.id === id));
    await Promise.all(others.map(([, { scope, ended }]) => (scope.cancel(), ended)));
  }
}
