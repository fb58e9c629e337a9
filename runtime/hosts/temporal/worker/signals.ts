import { setTimeout as sleep } from "node:timers/promises";
import type { Client } from "@temporalio/client";
import { KeyedQueue } from "../../keyed-queue.js";
import { childIdOf, NAMES, type Dispatch } from "../protocol.js";
import { isNotFound } from "../sdk.js";

/** How long an owner keeps a run without hearing from its workflow. */
export const MAX_OUTAGE_MS = 5 * 60_000;

/** Sends an owner's signals to its workflow and to that workflow's children. */
export class WorkflowSignals {
  /** The children that are known to have started, and so need not be reached through their parent. */
  private readonly started = new Set<string>();
  private readonly queue = new KeyedQueue();

  constructor(
    private readonly client: Client,
    private readonly run: string,
    private readonly lease: string,
    private readonly onFailure: (error: unknown) => void,
  ) {}

  /** Signals about one subject arrive in their order. */
  send(subject: string, dispatch: Dispatch): void {
    void this.queue.add(subject, () => this.route(dispatch).catch(this.onFailure));
  }

  noteStarted(branch: string | undefined): void {
    if (branch !== undefined) this.started.add(branch);
  }

  async flush(): Promise<void> {
    await this.queue.settled();
  }

  private async route(dispatch: Dispatch): Promise<void> {
    const { branch, ...inner } = dispatch;
    if (branch !== undefined && this.started.has(branch)) {
      if (dispatch.kind === "close") this.started.delete(branch);
      try {
        return await this.signal(childIdOf(this.run, branch), inner);
      } catch (error) {
        if (!isNotFound(error)) throw error;
        this.started.delete(branch);
      }
    }
    await this.signal(this.run, dispatch);
  }

  private async signal(workflow: string, dispatch: Dispatch): Promise<void> {
    for (const until = Date.now() + MAX_OUTAGE_MS; ; await sleep(1000)) {
      try {
        return await this.client.workflow.getHandle(workflow).signal(NAMES.dispatch, this.lease, dispatch);
      } catch (error) {
        if (isNotFound(error) || Date.now() > until) throw error;
      }
    }
  }
}
