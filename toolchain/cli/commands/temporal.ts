import { main } from "../../../runtime/hosts/cli/index.js";
import { EXIT } from "../../../runtime/hosts/exit.js";
import { runOnTemporal } from "../../../runtime/hosts/temporal/client/index.js";
import { parseTemporalFlags } from "../../../runtime/hosts/temporal/flags.js";
import { loadProgram } from "../../system/load.js";
import { checkEntry } from "../programs.js";

/** `spexc run --temporal`. */
export default async function temporalCommand(file: string, args: readonly string[]): Promise<void> {
  const program = checkEntry(file);
  if (!program) return void (process.exitCode = EXIT.failed);
  const { workflow, bundle, hash } = await loadProgram(program);
  const flags = await parseTemporalFlags(["--source", file, ...args], workflow.definition.name);
  await main(workflow, bundle, {
    flags: () => flags,
    run: (_, options) =>
      runOnTemporal(workflow, { ...options, program: hash }, { address: flags.temporal, store: flags.store }),
  });
}
