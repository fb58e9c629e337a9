/** What a server and a worker make of their programs and flags. */

import { holdsFiles } from "../../../compiler/3-ir/types.js";
import { METHODS } from "../../../runtime/core/index.js";
import type { Env } from "../../../runtime/files/env.js";
import { choiceFlag } from "../../../runtime/hosts/cli/flags.js";
import { optionsIn } from "../../../runtime/hosts/cli/run-flags.js";
import { mountsIn } from "../../../runtime/hosts/cli/tool-setup.js";
import { UsageError } from "../../../runtime/hosts/exit.js";
import { checkAccess, TOKEN_VARIABLE } from "../../../runtime/hosts/server/guard.js";
import type { ServerOptions } from "../../../runtime/hosts/server/index.js";
import { Metrics } from "../../../runtime/hosts/server/metrics.js";
import type {
  Log,
  RunSettings,
  ServedChatbot,
  ServedWorkflow,
} from "../../../runtime/hosts/server/served.js";
import { readTokens } from "../../../runtime/hosts/server/tokens.js";
import { readMapFile } from "../../../runtime/hosts/setup/data-file.js";
import { scriptNotice } from "../../../runtime/hosts/setup/model.js";
import { stableKey, type Store } from "../../../runtime/storage/store.js";
import { asBundleFlags, type RunFlags } from "../../system/run-flags.js";
import { loadChatbot, loadStoredChatbot, loadStoredWorkflow, loadWorkflow } from "../../system/served.js";
import type { ServeFlags } from "../flags/serve.js";
import { checkToRun } from "../programs.js";

export type WorkFlags = RunFlags & Pick<ServeFlags, "dataDir" | "method" | "turnTimeout">;
type WorkOptions = Omit<
  ServerOptions,
  "access" | "tokens" | "port" | "maxBodyBytes" | "maxRuns" | "maxQueued" | "maxTurns"
>;

/** Undefined if a program has errors, which have been printed. */
export async function loadServer(
  paths: readonly string[],
  flags: ServeFlags,
  { env, log, openStore }: { env: Env; log: Log; openStore: () => Promise<Store> },
): Promise<ServerOptions | undefined> {
  const access = { host: flags.host, token: env[TOKEN_VARIABLE], origins: flags.allowOrigin };
  if (!flags.mcp) checkAccess(access);
  const settings = await settingsIn(flags, log);
  const checked = checkToRun(paths, log);
  if (!checked) return undefined;
  const workflows = await Promise.all(checked.programs.map(loadWorkflow));
  const chatbots = flags.mcp ? [] : await Promise.all(checked.chatbots.map(loadChatbot));
  const names = namesOf([...workflows, ...chatbots]);
  if (names.length === 0)
    throw new UsageError(`there is no ${flags.mcp ? "workflow" : "program"} in ${paths.join(", ")}`);
  const tokens = flags.mcp ? [] : readTokens(env, flags.token ?? [], names);
  const takesFiles = checked.programs.some(({ analysis }) =>
    analysis.program.entry.parameters.some(({ type }) => holdsFiles(type)),
  );
  const maxBodyBytes = flags.maxBody ?? (takesFiles ? 64 : 1) * 2 ** 20;
  const work = workOptions(flags, { workflows, chatbots, settings, store: await openStore(), log });
  log(`Serving ${names.join(", ")}.`);
  return { ...flags, ...work, method: work.method, access, tokens, maxBodyBytes };
}

export function workOptions(
  flags: WorkFlags,
  parts: Pick<WorkOptions, "settings" | "store" | "log"> & {
    workflows: ServedWorkflow[];
    chatbots: ServedChatbot[];
  },
): WorkOptions {
  const workflows = new Map(parts.workflows.map((each) => [each.name, each]));
  return {
    ...parts,
    workflows,
    folder: stableKey(parts.store, flags.dataDir),
    method: choiceFlag(flags, "method", METHODS),
    turnTimeout: flags.turnTimeout,
    loadWorkflow: loadStoredWorkflow,
    loadChatbot: loadStoredChatbot,
    metrics: new Metrics(
      [...workflows.keys()],
      parts.chatbots.map(({ name }) => name),
    ),
  };
}

/** A mistake in these would fail every run, so it is found now. */
export async function settingsIn(flags: RunFlags, log: Log): Promise<RunSettings> {
  const { replies, mount: mounts, sandbox, allowNetwork, allowHost: allowedHosts } = flags;
  const { overrides, budget, concurrency } = await optionsIn(asBundleFlags(flags));
  mountsIn({ mount: mounts });
  if (replies !== undefined) {
    await readMapFile(replies);
    log(scriptNotice(replies));
  }
  return { overrides, budget, concurrency, replies, sandbox, allowNetwork, allowedHosts, mounts };
}

function namesOf(programs: readonly { name: string; source: string }[]): string[] {
  const sources = new Map<string, string>();
  for (const { name, source } of programs) {
    const other = sources.get(name);
    if (other) throw new UsageError(`${other} and ${source} are both called ${name}. Rename one`);
    sources.set(name, source);
  }
  return [...sources.keys()];
}
