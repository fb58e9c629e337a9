import { loadEnv } from "../../../runtime/hosts/setup/environment.js";
import { withCluster } from "../../../runtime/hosts/temporal/runs/cluster.js";
import { runOnTemporal } from "../../../runtime/hosts/temporal/runs/index.js";
import { readLink } from "../../../runtime/hosts/temporal/runs/link.js";
import { runMain } from "../../../runtime/hosts/cli/process.js";
import type { EvalFlags } from "../../eval/flags.js";
import { runEval } from "./eval.js";

/** `spexc eval --temporal`. */
export default function evalCommand(
  file: string,
  paths: readonly string[],
  flags: EvalFlags & { temporal: string },
): Promise<void> {
  return runMain(() =>
    withCluster(flags, loadEnv(file, ""), (connect) =>
      runEval(file, paths, flags, async (workflow, options) => {
        // An item that was left with the workers has no journal here.
        const resume = options.resume || (await readLink(options.runDir)) !== undefined;
        return await runOnTemporal(workflow, { ...options, resume }, connect, () => {});
      }),
    ),
  );
}
