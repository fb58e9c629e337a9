import { proxyActivities, type ActivityOptions } from "@temporalio/workflow";
import type { OwnerActivities, Job, ProgramActivities, WorkerLease } from "../protocol.js";

/** The runtime has its own deadlines, so Temporal only needs to detect a worker that stops responding. */
const NO_TIMEOUT = "365 days";

/** A model's or a command's failure is a result here, so only a lost worker or store leads to another attempt. */
export function onAnyWorker({ queue }: Job, summary?: string): ProgramActivities {
  return proxyActivities<ProgramActivities>({
    taskQueue: queue,
    startToCloseTimeout: NO_TIMEOUT,
    heartbeatTimeout: "20s",
    retry: { maximumAttempts: 5 },
    summary,
  });
}

/** The owner makes each of these idempotent. They are cancelled if the owner is lost. */
export function onOwner({ home }: WorkerLease, options: Partial<ActivityOptions> = {}): OwnerActivities {
  return proxyActivities<OwnerActivities>({
    taskQueue: home,
    startToCloseTimeout: NO_TIMEOUT,
    heartbeatTimeout: "10s",
    retry: { maximumInterval: "1s" },
    ...options,
  });
}

/** An owner misses heartbeats while Temporal is down. It is lost only if it also fails to take the retry in this time. */
export const LEASE_OPTIONS = {
  scheduleToStartTimeout: "15s",
  cancellationType: "WAIT_CANCELLATION_COMPLETED",
} as const;
