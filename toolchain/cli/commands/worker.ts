import { stopOnSignals } from "../../../runtime/hosts/cli/signals.js";
import { mountsIn } from "../../../runtime/hosts/cli/tool-setup.js";
import { EXIT, UsageError } from "../../../runtime/hosts/exit.js";
import { serve } from "../../../runtime/hosts/temporal/worker/index.js";
import { loadProgram } from "../../system/load.js";
import { asBundleFlags, type RunFlags } from "../../system/run-flags.js";
import { checkToRun } from "../programs.js";
import { runService } from "../service.js";

interface WorkerFlags extends RunFlags {
  readonly temporal: string;
  readonly store?: string;
  readonly concurrency: number;
}

export default function workerCommand(paths: readonly string[], options: WorkerFlags): Promise<void> {
  const { temporal: address, store, concurrency } = options;
  const flags = asBundleFlags(options);
  return runService(async (env, log) => {
    mountsIn(flags);
    const checked = checkToRun(paths);
    if (!checked) return EXIT.failed;
    for (const { path } of checked.chatbots) log(`${path} is a chatbot, which a worker does not serve.`);
    if (checked.programs.length === 0) throw new UsageError(`there is no workflow in ${paths.join(", ")}`);
    const programs = await Promise.all(
      checked.programs.map(async (program) => ({ source: program.path, ...(await loadProgram(program)) })),
    );
    const { signal } = stopOnSignals(() => log("Stopping, once the calls in flight have ended."));
    await serve(programs, { address, store, env, flags, signal, say: log, concurrency });
    return EXIT.done;
  });
}
