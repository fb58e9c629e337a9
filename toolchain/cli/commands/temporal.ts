/** `spexc worker`, and `spexc run --temporal`. */

import { main } from "../../../runtime/hosts/cli/index.js";
import { stopOnSignals } from "../../../runtime/hosts/cli/signals.js";
import { mountsIn } from "../../../runtime/hosts/cli/tool-setup.js";
import { EXIT, UsageError } from "../../../runtime/hosts/exit.js";
import { runOnTemporal } from "../../../runtime/hosts/temporal/client/index.js";
import { parseTemporalFlags } from "../../../runtime/hosts/temporal/flags.js";
import { serve } from "../../../runtime/hosts/temporal/worker/index.js";
import type { Program } from "../../../runtime/hosts/temporal/worker/program.js";
import { loadProgram } from "../../system/load.js";
import type { WorkerFlags } from "../flags/worker.js";
import { checkEntry, checkToRun } from "../programs.js";
import { runService, type Service } from "../service.js";
import type { TemporalCommands } from "../temporal.js";

export const runCommand: TemporalCommands["runCommand"] = async (file, args) => {
  const program = checkEntry(file);
  if (!program) return void (process.exitCode = EXIT.failed);
  const { workflow, bundle, hash } = await loadProgram(program);
  const flags = await parseTemporalFlags(["--source", file, ...args], workflow.definition.name);
  await main(workflow, bundle, {
    flags: () => flags,
    run: (_, options) =>
      runOnTemporal(workflow, { ...options, program: hash }, { address: flags.temporal, store: flags.store }),
  });
};

export const workerCommand: TemporalCommands["workerCommand"] = (paths, options) =>
  runService((service) => work(paths, options, service));

async function work(paths: readonly string[], options: WorkerFlags, { env, log }: Service): Promise<number> {
  const { temporal: address, store, concurrency, sandbox, image, mount, allowHost, allowNetwork } = options;
  const flags = { sandbox, image, mount, "allow-host": allowHost, "allow-network": allowNetwork };
  mountsIn(flags);
  const checked = checkToRun(paths);
  if (!checked) return EXIT.failed;
  for (const { path } of checked.chatbots) log(`${path} is a chatbot, which a worker does not serve.`);
  if (checked.programs.length === 0) throw new UsageError(`there is no workflow in ${paths.join(", ")}`);
  const programs: Program[] = [];
  for (const program of checked.programs)
    programs.push({ source: program.path, ...(await loadProgram(program)) });

  const { signal } = stopOnSignals(() => log("Stopping, once the calls in flight have ended."));
  await serve(programs, { address, store, env, flags, signal, say: log, concurrency });
  return EXIT.done;
}
