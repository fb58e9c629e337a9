import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createRequire } from "node:module";
import { hostname } from "node:os";
import { dirname, join } from "node:path";
import type * as activitySdk from "@temporalio/activity";
import type * as workerSdk from "@temporalio/worker";
import type { Env } from "../../../files/env.js";
import type { Flags } from "../../cli/flags.js";
import { findPeer } from "../peers.js";
import { queueOf, WORKFLOW_QUEUE } from "../protocol.js";
import { connect, loadPeer } from "../sdk.js";
import { openStore } from "../store/open.js";
import { Activities, HEARTBEAT_MS } from "./activities.js";
import { WorkerProgram, type Program } from "./program.js";

export interface WorkerOptions {
  readonly address: string;
  readonly store?: string;
  readonly env: Env;
  /** Those that set up tools. */
  readonly flags: Flags;
  /** The maximum number of model calls and commands in flight, for each program. */
  readonly concurrency: number;
  readonly signal: AbortSignal;
  say(this: void, message: string): void;
}

/** An owner's activities are bounded by its runs, and a limit here could deadlock them. */
const OWNER_SLOTS = 100_000;

/** Serves programs until the signal. Its runs then move to other workers, once their calls in flight have ended. */
export async function serve(programs: readonly Program[], options: WorkerOptions): Promise<void> {
  const { address, env, flags, signal, say } = options;
  const { DefaultLogger, NativeConnection, Runtime, Worker } = loadPeer("@temporalio/worker");
  const { Client } = loadPeer("@temporalio/client");
  // These are the worker's own dependencies, wherever the package manager has put them.
  const besideWorker = createRequire(findPeer("@temporalio/worker") ?? "");
  const { Context }: typeof activitySdk = besideWorker("@temporalio/activity");
  const modules = join(dirname(besideWorker.resolve("@temporalio/workflow/package.json")), "../..");

  const store = await openStore(options.store, env);
  Runtime.install({
    shutdownSignals: [],
    logger: new DefaultLogger("WARN", ({ message, meta }) => {
      // Each queue has either workflows or activities, so this warning is expected.
      if (/^No \w+ registered/.test(message)) return;
      const { workflowId, error } = meta ?? {};
      say([workflowId, message, error instanceof Error && error.message].filter(Boolean).join(": "));
    }),
    telemetryOptions: { logging: { filter: { core: "ERROR", other: "ERROR" }, forward: {} } },
  });
  const { connection, namespace } = await connect(address, env, (given) => NativeConnection.connect(given));
  try {
    const client = new Client({ connection, namespace });
    const programsByQueue = new Map(
      programs.map((program) => [
        queueOf(program.workflow.definition.name, program.hash),
        new WorkerProgram(program, flags, store, client),
      ]),
    );
    const ownerQueue = `spexc-owner/${hostname()}/${randomUUID()}`;
    const activities = new Activities(ownerQueue, programsByQueue, () => Context.current(), say);
    const create = (taskQueue: string, own: Partial<workerSdk.WorkerOptions>): Promise<workerSdk.Worker> =>
      Worker.create({
        connection,
        namespace,
        taskQueue,
        shutdownGraceTime: "1 day",
        maxHeartbeatThrottleInterval: HEARTBEAT_MS,
        ...own,
      });
    const core = await Promise.all([
      create(ownerQueue, {
        activities: activities.forOwner(),
        maxConcurrentActivityTaskExecutions: OWNER_SLOTS,
      }),
      create(WORKFLOW_QUEUE, {
        workflowsPath: createRequire(import.meta.url).resolve("spexc/runtime/temporal-workflows"),
        stickyQueueScheduleToStartTimeout: "3s",
        bundlerOptions: {
          webpackConfigHook: (config) => ({
            ...config,
            resolve: { ...config.resolve, modules: [modules, ...(config.resolve?.modules ?? [])] },
          }),
        },
      }),
    ]);
    const programWorkers = await Promise.all(
      [...programsByQueue].map(([queue, program]) =>
        create(queue, {
          activities: activities.forProgram(program),
          maxConcurrentActivityTaskExecutions: options.concurrency,
        }),
      ),
    );

    const running = Promise.all([...core, ...programWorkers].map((worker) => worker.run()));
    const names = programs.map(({ workflow }) => workflow.definition.name).join(", ");
    say(`Serving ${names} on ${address}, with the store ${store.location}`);
    if (!signal.aborted) await Promise.race([running, once(signal, "abort")]);
    for (const worker of programWorkers) worker.shutdown();
    await activities.close();
    for (const worker of core) worker.shutdown();
    await running;
    await Promise.all([...programsByQueue.values()].map((program) => program.close()));
  } finally {
    // Closing fails while a failed worker still holds the connection, and that worker's failure is the one to report.
    await connection.close().catch(() => {});
  }
}
