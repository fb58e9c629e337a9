import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import type * as activitySdk from "@temporalio/activity";
import type * as clientSdk from "@temporalio/client";
import type * as workerSdk from "@temporalio/worker";
import type { Env } from "../../files/env.js";
import { shortHash } from "../../journal/hash.js";
import type { Store } from "../../storage/store.js";
import type { Child } from "../children/child.js";
import { Refused, Runs } from "./client.js";
import { findPeer } from "./peers.js";
import { WORKFLOW_QUEUE } from "./protocol.js";
import { connect, loadPeer } from "./sdk.js";

const HEARTBEAT_MS = 1000;
const BUNDLES = ".spexc/bundles";
/** Their events fit in one history. */
const CHILDREN_PER_ATTEMPT = 250;

/** One attempt at an activity. */
export interface Attempt {
  /** The workflow's id. */
  readonly id: string;
  /** No more calls may start: the worker is stopping, the attempt is stale, or the workflow is cancelled. */
  readonly signal: AbortSignal;
  /** The workflow is cancelled, so the calls in flight end too. */
  readonly deadline: AbortSignal;
  readonly runs: Runs;
  readonly startChild: (child: Child) => Promise<boolean>;
}

export interface TaskQueue {
  readonly name: string;
  /** The most activities at once. */
  readonly slots: number;
  /** Temporal tries one again if it throws anything but `Refused`. */
  readonly activities: Readonly<Record<string, (attempt: Attempt, ...args: never[]) => Promise<unknown>>>;
}

export interface WorkerOptions {
  readonly address: string;
  readonly env: Env;
  readonly store: Store;
  readonly signal: AbortSignal;
  readonly say: (message: string) => void;
  readonly onReady: () => void;
}

/** Serves the workflows and these queues until the signal, and then until the activities have returned. */
export async function runWorkers(queues: readonly TaskQueue[], options: WorkerOptions): Promise<void> {
  const { address, env, signal, say } = options;
  const { DefaultLogger, NativeConnection, Runtime, Worker } = loadPeer("@temporalio/worker");
  const { Client }: typeof clientSdk = besideWorker()("@temporalio/client");
  const logger = new DefaultLogger("WARN", ({ message, meta }) => {
    // Each queue has either workflows or activities, so this warning is expected.
    if (/^No \w+ registered/.test(message)) return;
    const { workflowId, error } = meta ?? {};
    say([workflowId, message, error instanceof Error && error.message].filter(Boolean).join(": "));
  });
  const logging = { filter: { core: "ERROR", other: "ERROR" }, forward: {} } as const;
  Runtime.install({ shutdownSignals: [], logger, telemetryOptions: { logging } });

  const { connection, namespace } = await connect(address, env, (given) => NativeConnection.connect(given));
  try {
    const runs = new Runs(new Client({ connection, namespace }));
    const create = (taskQueue: string, own: Partial<workerSdk.WorkerOptions>): Promise<workerSdk.Worker> =>
      Worker.create({ connection, namespace, taskQueue, ...own });
    const workflowBundle = { code: await workflowCode(options.store, logger) };
    const workers = await Promise.all([
      create(WORKFLOW_QUEUE, { workflowBundle, stickyQueueScheduleToStartTimeout: "2s" }),
      ...queues.map((queue) =>
        create(queue.name, {
          activities: activitiesOf(queue, runs, signal),
          maxConcurrentActivityTaskExecutions: queue.slots,
          maxHeartbeatThrottleInterval: HEARTBEAT_MS,
          // The activities stop by themselves, once their calls in flight have ended.
          shutdownGraceTime: "1 day",
        }),
      ),
    ]);
    const running = Promise.all(workers.map((worker) => worker.run()));
    options.onReady();
    try {
      if (!signal.aborted) await Promise.race([running, once(signal, "abort")]);
    } finally {
      for (const worker of workers) if (worker.getState() === "RUNNING") worker.shutdown();
    }
    await running;
  } finally {
    // Closing fails while a failed worker still holds the connection, and that worker's failure is the one to report.
    await connection.close().catch(() => {});
  }
}

function activitiesOf({ activities, slots }: TaskQueue, runs: Runs, stopping: AbortSignal): object {
  const { ApplicationFailure, Context }: typeof activitySdk = besideWorker()("@temporalio/activity");
  /** How many children each attempt has started. Those that wait for children leave half of the slots to them. */
  const parents = new Map<object, number>();

  async function attempt(action: TaskQueue["activities"][string], args: never[]): Promise<unknown> {
    const context = Context.current();
    const deadline = new AbortController();
    context.cancelled.catch(() => context.cancellationDetails?.cancelRequested && deadline.abort());
    const signal = AbortSignal.any([stopping, context.cancellationSignal]);
    const { workflowId: id = "", runId } = context.info.workflowExecution ?? {};
    const startChild = async (child: Child): Promise<boolean> => {
      const count = parents.get(context) ?? 0;
      if (count === 0 ? parents.size + 1 > slots / 2 : count === CHILDREN_PER_ATTEMPT) return false;
      parents.set(context, count + 1);
      const sent = runs.client.workflow.getHandle(id, runId).signal("child", child);
      return await sent.then(() => true).catch(() => false);
    };
    const heartbeat = setInterval(() => context.heartbeat(), HEARTBEAT_MS);
    try {
      await checkCurrent(runs, context.info.taskToken);
      const result = await action({ id, signal, deadline: deadline.signal, runs, startChild }, ...args);
      return context.cancellationSignal.aborted ? await context.cancelled : result;
    } catch (error) {
      if (!(error instanceof Refused)) throw error;
      throw ApplicationFailure.nonRetryable(error.message, error.isUsage ? "UsageError" : "Refused");
    } finally {
      clearInterval(heartbeat);
      parents.delete(context);
    }
  }
  return Object.fromEntries(
    Object.entries(activities).map(([type, action]) => [type, (...args: never[]) => attempt(action, args)]),
  );
}

/** A worker that was suspended may find a task that Temporal has given up since. It must not continue the run. */
async function checkCurrent({ client }: Runs, taskToken: Uint8Array): Promise<void> {
  // The SDK's own heartbeats give no answer to wait for. They report all else, such as a cancellation.
  await client.activity.heartbeat(taskToken).catch((error: unknown) => {
    if (error instanceof Error && error.name === "ActivityNotFoundError") throw error;
  });
}

/** A bundle must be made by the very SDK that runs it, so the first worker makes it, and the others load it. */
async function workflowCode(store: Store, logger: workerSdk.Logger): Promise<string> {
  const workflowsPath = createRequire(import.meta.url).resolve("spexc/runtime/temporal-workflows");
  const sdk = besideWorker().resolve("@temporalio/workflow/package.json");
  const hash = shortHash([workflowsPath, sdk].map((path) => readFileSync(path, "utf8")).join(""));
  const stored = await store.load(`${BUNDLES}/${hash}`);
  if (stored) return stored.toString();
  // Only spexc's own imports are sent to the worker's SDK. Each package's imports resolve as Node would resolve them.
  const rule = { include: dirname(workflowsPath), resolve: { modules: [join(sdk, "../../..")] } };
  const { code } = await loadPeer("@temporalio/worker").bundleWorkflowCode({
    workflowsPath,
    logger,
    webpackConfigHook: (config) => ({
      ...config,
      module: { ...config.module, rules: [...(config.module?.rules ?? []), rule] },
    }),
  });
  await store.create(`${BUNDLES}/${hash}`, code);
  // The workers of other versions have theirs in memory.
  for (const name of await store.list(BUNDLES)) if (name !== hash) await store.remove(`${BUNDLES}/${name}`);
  return code;
}

/** Finds the worker's own dependencies, wherever the package manager has put them. */
function besideWorker(): NodeJS.Require {
  return createRequire(findPeer("@temporalio/worker") ?? "");
}
