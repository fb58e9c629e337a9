import { stopOnSignals } from "../../../runtime/hosts/cli/signals.js";
import { EXIT, UsageError } from "../../../runtime/hosts/exit.js";
import { serveMetrics } from "../../../runtime/hosts/server/replicas/worker-metrics.js";
import { RunActivities } from "../../../runtime/hosts/temporal/runs/activities.js";
import { openSharedStore } from "../../../runtime/hosts/temporal/runs/cluster.js";
import { Programs } from "../../../runtime/hosts/temporal/runs/programs.js";
import { queueOf } from "../../../runtime/hosts/temporal/runs/stored-run.js";
import { runWorkers, type TaskQueue } from "../../../runtime/hosts/temporal/worker.js";
import type { LoadedProgram } from "../../system/load.js";
import { asBundleFlags } from "../../system/run-flags.js";
import { loadChatbot, loadWorkflow } from "../../system/served.js";
import { loadStored } from "../../system/stored-program.js";
import { checkToRun } from "../programs.js";
import { runService } from "../service.js";
import { settingsIn, workOptions, type WorkFlags } from "../serving/options.js";
import { serverQueues } from "../serving/temporal.js";

interface WorkerFlags extends WorkFlags {
  readonly image?: string;
  readonly metrics?: { host: string; port: number };
  readonly temporal: string;
  readonly store?: string;
  readonly concurrency: number;
}

export default function workerCommand(paths: readonly string[], options: WorkerFlags): Promise<void> {
  const { temporal: address, concurrency, ...rest } = options;
  const flags = asBundleFlags(options);
  return runService(async (env, say) => {
    const settings = {
      ...(await settingsIn(rest, say)),
      image: options.image,
    };
    const checked = checkToRun(paths, say);
    if (!checked) return EXIT.failed;
    if (checked.programs.length + checked.chatbots.length === 0)
      throw new UsageError(`there is no program in ${paths.join(", ")}`);

    const store = await openSharedStore(options.store, env);
    const queues = new Map<string, TaskQueue>();
    const workflows = await Promise.all(checked.programs.map(loadWorkflow));
    const chatbots = await Promise.all(checked.chatbots.map(loadChatbot));
    const programs = new Programs(store, workflows, loadStored<LoadedProgram>, concurrency);
    await programs.open();
    for (const program of workflows) {
      const { name } = program.workflow.definition;
      const { advance, advanceChild, deliver } = new RunActivities(program, { store, programs, flags, say });
      queues.set(name, {
        name: queueOf(name),
        slots: concurrency,
        activities: { advance, advanceChild, deliver },
      });
    }

    const stop = stopOnSignals(() => say("Stopping, once the calls in flight have ended."));
    const work = workOptions(options, { workflows, chatbots, settings, store, log: say });
    const served = await serverQueues({ ...work, maxTurns: Infinity, slots: concurrency }, stop);
    const closeMetrics = options.metrics && (await serveMetrics(work.metrics, options.metrics, env, say));
    const names = [...queues.keys(), ...chatbots.map(({ name }) => name)].join(", ");
    const onReady = (): void => say(`Serving ${names} on ${address}, with the store ${store.location}`);
    try {
      await runWorkers([...queues.values(), ...served.queues], {
        address,
        env,
        store,
        signal: stop.signal,
        say,
        onReady,
      });
    } finally {
      closeMetrics?.();
      await served.close();
    }
    return EXIT.done;
  });
}
