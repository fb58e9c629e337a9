import { main } from "../../../runtime/hosts/cli/index.js";
import { EXIT } from "../../../runtime/hosts/exit.js";
import { withCluster } from "../../../runtime/hosts/temporal/runs/cluster.js";
import { parseTemporalFlags } from "../../../runtime/hosts/temporal/runs/flags.js";
import { runOnTemporal } from "../../../runtime/hosts/temporal/runs/index.js";
import { loadProgram } from "../../system/load.js";
import { checkEntry } from "../programs.js";

/** `spexc run --temporal`. */
export default async function temporalCommand(file: string, args: readonly string[]): Promise<void> {
  const program = checkEntry(file);
  if (!program) return void (process.exitCode = EXIT.failed);
  const { workflow, bundle, hash } = await loadProgram(program);
  const flags = await parseTemporalFlags(["--source", file, ...args], workflow.definition.name);
  await main(workflow, bundle, {
    // The commands that are printed name the store without its password.
    flags: () => ({
      ...flags,
      store: flags.store?.replace(/(?<=:\/\/[^:/@]*):.*(?=@)|\bpassword=[^&]*&?/g, ""),
    }),
    run: (_, options) =>
      withCluster(flags, options.env(options.runId), (connect) =>
        runOnTemporal(workflow, { ...options, program: hash }, connect),
      ),
  });
}
