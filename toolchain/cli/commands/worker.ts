import { stopOnSignals } from "../../../runtime/hosts/cli/signals.js";
import { mountsIn } from "../../../runtime/hosts/cli/tool-setup.js";
import { EXIT, UsageError } from "../../../runtime/hosts/exit.js";
import { RunActivities } from "../../../runtime/hosts/temporal/runs/activities.js";
import { openSharedStore } from "../../../runtime/hosts/temporal/runs/cluster.js";
import { Programs } from "../../../runtime/hosts/temporal/runs/programs.js";
import { queueOf } from "../../../runtime/hosts/temporal/runs/stored-run.js";
import { runWorkers, type TaskQueue } from "../../../runtime/hosts/temporal/worker.js";
import { loadProgram, type LoadedProgram } from "../../system/load.js";
import { asBundleFlags, type RunFlags } from "../../system/run-flags.js";
import { loadStored, storedForm } from "../../system/stored-program.js";
import { checkToRun } from "../programs.js";
import { runService } from "../service.js";

interface WorkerFlags extends RunFlags {
  readonly temporal: string;
  readonly store?: string;
  readonly concurrency: number;
}

export default function workerCommand(paths: readonly string[], options: WorkerFlags): Promise<void> {
  const { temporal: address, concurrency } = options;
  const flags = asBundleFlags(options);
  return runService(async (env, say) => {
    mountsIn(flags);
    const checked = checkToRun(paths);
    if (!checked) return EXIT.failed;
    for (const { path } of checked.chatbots) say(`${path} is a chatbot, which a worker does not serve.`);
    if (checked.programs.length === 0) throw new UsageError(`there is no workflow in ${paths.join(", ")}`);

    const store = await openSharedStore(options.store, env);
    const programs = new Programs(store, loadStored<LoadedProgram>, concurrency);
    const queues = new Map<string, TaskQueue>();
    for (const each of checked.programs) {
      const program = { ...(await loadProgram(each)), source: each.path };
      await programs.publish(program, storedForm(program, each));
      const { name } = program.workflow.definition;
      const { advance, advanceChild, deliver } = new RunActivities(program, { store, programs, flags, say });
      queues.set(name, {
        name: queueOf(name),
        slots: concurrency,
        activities: { advance, advanceChild, deliver },
      });
    }

    const { signal } = stopOnSignals(() => say("Stopping, once the calls in flight have ended."));
    const names = [...queues.keys()].join(", ");
    const onReady = (): void => say(`Serving ${names} on ${address}, with the store ${store.location}`);
    await runWorkers([...queues.values()], { address, env, store, signal, say, onReady });
    return EXIT.done;
  });
}
