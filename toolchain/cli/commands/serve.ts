import { messageOf, resolve as resolveIn } from "../../../runtime/core/index.js";
import type { Env } from "../../../runtime/files/env.js";
import { stopOnSignals } from "../../../runtime/hosts/cli/signals.js";
import { EXIT } from "../../../runtime/hosts/exit.js";
import { checkModels } from "../../../runtime/hosts/run/preflight.js";
import { environmentOf } from "../../../runtime/hosts/run/variables.js";
import { serve, serveMcp } from "../../../runtime/hosts/server/index.js";
import { waitingForLeases } from "../../../runtime/hosts/server/ownership.js";
import type { Log, RunSettings, ServedWorkflow } from "../../../runtime/hosts/server/served.js";
import { singleServer } from "../../../runtime/hosts/server/single.js";
import { servedModel } from "../../../runtime/model/served.js";
import { FolderStore, localStore } from "../../../runtime/storage/folder.js";
import { openStore } from "../../../runtime/storage/open.js";
import type { Store } from "../../../runtime/storage/store.js";
import type { ServeFlags } from "../flags/serve.js";
import { runService } from "../service.js";
import { loadServer } from "../serving/options.js";

export default function serveCommand(paths: readonly string[], flags: ServeFlags): Promise<void> {
  return runService(async (env, log) => {
    const options = await loadServer(paths, flags, { env, log, openStore: () => storeIn(flags, env, log) });
    if (!options) return EXIT.failed;
    if (flags.replies === undefined)
      for (const each of options.workflows.values()) warnIfUnready(each, options.settings, log);
    const stop = stopOnSignals(() => log("Stopping."));
    await (flags.mcp ? serveMcp(options, stop) : serve(options, singleServer(options, stop), stop.signal));
    return EXIT.done;
  });
}

async function storeIn({ store: location }: ServeFlags, env: Env, log: Log): Promise<Store> {
  if (location === undefined) return localStore;
  const store = await openStore(location, { env });
  return store instanceof FolderStore ? store : waitingForLeases(store, log);
}

/** The other programs can still be served, and a key may be put in `.env` later. */
function warnIfUnready(served: ServedWorkflow, { overrides, budget = {} }: RunSettings, log: Log): void {
  try {
    const given = served.env("");
    const needs = resolveIn(served.workflow.definition.needs ?? {}, environmentOf(given));
    checkModels(needs, servedModel(given), overrides ?? {}, budget);
  } catch (error) {
    log(`warning: runs of ${served.name} will fail: ${messageOf(error)}`, { program: served.name });
  }
}
