import { proxyActivities, type ActivityInterfaceFor } from "@temporalio/workflow";
import type { Activities } from "../protocol.js";

/** A run's own failure is a result, so only a lost worker or store leads to another attempt. */
export function activitiesOn<Served = Activities>(taskQueue: string): ActivityInterfaceFor<Served> {
  return proxyActivities<Served>({
    taskQueue,
    // Programs have their own time limits.
    startToCloseTimeout: "365 days",
    heartbeatTimeout: "10s",
    // With a limit on attempts, a long outage would end the workflow, and its timer with it.
    retry: { maximumInterval: "1 minute" },
    cancellationType: "WAIT_CANCELLATION_COMPLETED",
  });
}
