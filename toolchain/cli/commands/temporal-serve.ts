import { stopOnSignals } from "../../../runtime/hosts/cli/signals.js";
import { EXIT } from "../../../runtime/hosts/exit.js";
import { serve } from "../../../runtime/hosts/server/index.js";
import { replica } from "../../../runtime/hosts/server/replicas/replica.js";
import { Runs } from "../../../runtime/hosts/temporal/client.js";
import { openSharedStore } from "../../../runtime/hosts/temporal/runs/cluster.js";
import type { ServeFlags } from "../flags/serve.js";
import { runService } from "../service.js";
import { loadServer } from "../serving/options.js";
import { TaskNames } from "../serving/task-names.js";
import { starterOn } from "../serving/temporal.js";

export default function replicaCommand(
  paths: readonly string[],
  flags: ServeFlags & { temporal: string },
): Promise<void> {
  return runService(async (env, log) => {
    const options = await loadServer(paths, flags, {
      env,
      log,
      openStore: () => openSharedStore(flags.store, env),
    });
    if (!options) return EXIT.failed;
    const { store, folder } = options;
    const names = await TaskNames.open(store, folder);
    const runs = await Runs.connect(flags.temporal, env);
    log(
      `A replica of ${names.server}, in ${folder} of ${store.location}. Its runs and turns need \`spexc worker\`.`,
    );
    const { signal } = stopOnSignals(() => log("Stopping."));
    await serve(
      options,
      replica(
        options,
        starterOn(() => runs, names),
      ),
      signal,
    ).finally(() => runs.close());
    return EXIT.done;
  });
}
