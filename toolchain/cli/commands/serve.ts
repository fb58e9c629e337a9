import { holdsFiles } from "../../../compiler/3-ir/types.js";
import { messageOf, METHODS, resolve as resolveIn } from "../../../runtime/core/index.js";
import type { Env } from "../../../runtime/files/env.js";
import { choiceFlag } from "../../../runtime/hosts/cli/flags.js";
import { optionsIn } from "../../../runtime/hosts/cli/run-flags.js";
import { stopOnSignals } from "../../../runtime/hosts/cli/signals.js";
import { mountsIn } from "../../../runtime/hosts/cli/tool-setup.js";
import { EXIT, UsageError } from "../../../runtime/hosts/exit.js";
import { checkModels } from "../../../runtime/hosts/run/preflight.js";
import { environmentOf } from "../../../runtime/hosts/run/variables.js";
import { checkAccess, TOKEN_VARIABLE } from "../../../runtime/hosts/server/guard.js";
import { serve, serveMcp } from "../../../runtime/hosts/server/index.js";
import { Metrics } from "../../../runtime/hosts/server/metrics.js";
import { waitingForLeases } from "../../../runtime/hosts/server/ownership.js";
import type { Log, RunSettings, ServedWorkflow } from "../../../runtime/hosts/server/served.js";
import { singleServer } from "../../../runtime/hosts/server/single.js";
import { readTokens } from "../../../runtime/hosts/server/tokens.js";
import { readMapFile } from "../../../runtime/hosts/setup/data-file.js";
import { scriptNotice } from "../../../runtime/hosts/setup/model.js";
import { servedModel } from "../../../runtime/model/served.js";
import { FolderStore, localStore } from "../../../runtime/storage/folder.js";
import { openStore } from "../../../runtime/storage/open.js";
import { stableKey, type Store } from "../../../runtime/storage/store.js";
import { asBundleFlags } from "../../system/run-flags.js";
import { loadChatbot, loadStoredChatbot, loadStoredWorkflow, loadWorkflow } from "../../system/served.js";
import type { ServeFlags } from "../flags/serve.js";
import { checkToRun } from "../programs.js";
import { runService } from "../service.js";

export default function serveCommand(paths: readonly string[], flags: ServeFlags): Promise<void> {
  return runService((env, log) => start(paths, flags, env, log));
}

async function start(paths: readonly string[], flags: ServeFlags, env: Env, log: Log): Promise<number> {
  const access = { host: flags.host, token: env[TOKEN_VARIABLE], origins: flags.allowOrigin };
  if (!flags.mcp) checkAccess(access);
  const settings = await settingsIn(flags);
  const method = choiceFlag(flags, "method", METHODS);

  const checked = checkToRun(paths);
  if (!checked) return EXIT.failed;
  const workflows = await Promise.all(checked.programs.map(loadWorkflow));
  const chatbots = flags.mcp ? [] : await Promise.all(checked.chatbots.map(loadChatbot));
  const names = [...byName([...workflows, ...chatbots]).keys()];
  if (names.length === 0)
    throw new UsageError(`there is no ${flags.mcp ? "workflow" : "program"} in ${paths.join(", ")}`);

  const tokens = flags.mcp ? [] : readTokens(env, flags.token ?? [], names);

  if (flags.replies !== undefined) log(scriptNotice(flags.replies));
  else for (const each of workflows) warnIfUnready(each, settings, log);
  log(`Serving ${names.join(", ")}.`);
  const store = await storeIn(flags, env, log);
  const options = {
    ...flags,
    store,
    folder: stableKey(store, flags.dataDir),
    workflows: byName(workflows),
    loadWorkflow: loadStoredWorkflow,
    loadChatbot: loadStoredChatbot,
    settings,
    log,
  };
  const takesFiles = checked.programs.some(({ analysis }) =>
    analysis.program.entry.parameters.some(({ type }) => holdsFiles(type)),
  );
  const maxBodyBytes = flags.maxBody ?? (takesFiles ? 64 : 1) * 2 ** 20;
  const stop = stopOnSignals(() => log("Stopping."));
  if (flags.mcp) await serveMcp(options, stop);
  else {
    const metrics = new Metrics(
      workflows.map(({ name }) => name),
      chatbots.map(({ name }) => name),
    );
    const server = { ...options, chatbots, method, access, tokens, metrics, maxBodyBytes };
    await serve(server, singleServer(server, stop), stop.signal);
  }
  return EXIT.done;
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

/** A mistake in these would fail every run, so it is found now. */
async function settingsIn(flags: ServeFlags): Promise<RunSettings> {
  const { replies, mount: mounts, sandbox, allowNetwork, allowHost: allowedHosts } = flags;
  const { overrides, budget, concurrency } = await optionsIn(asBundleFlags(flags));
  mountsIn({ mount: mounts });
  if (replies !== undefined) await readMapFile(replies);
  return { overrides, budget, concurrency, replies, sandbox, allowNetwork, allowedHosts, mounts };
}

function byName<Program extends { name: string; source: string }>(
  programs: readonly Program[],
): Map<string, Program> {
  const found = new Map<string, Program>();
  for (const program of programs) {
    const other = found.get(program.name);
    if (other)
      throw new UsageError(
        `${other.source} and ${program.source} are both called ${program.name}. Rename one`,
      );
    found.set(program.name, program);
  }
  return found;
}
