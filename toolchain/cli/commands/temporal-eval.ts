import { loadEnv } from "../../../runtime/hosts/setup/environment.js";
import { withCluster } from "../../../runtime/hosts/temporal/runs/cluster.js";
import { runOnTemporal } from "../../../runtime/hosts/temporal/runs/index.js";
import { readLink } from "../../../runtime/hosts/temporal/runs/link.js";
import type { EvalFlags } from "../../eval/flags.js";
import { runEvaluations, withPlans } from "./eval.js";

/** `spexc eval --temporal`. */
export default function evalCommand(
  target: string | undefined,
  paths: readonly string[],
  flags: EvalFlags & { temporal: string },
): Promise<void> {
  return withPlans(target, paths, flags, (plans) =>
    withCluster(flags, loadEnv(plans[0]?.file ?? "", ""), (connect) =>
      runEvaluations(plans, flags, async (workflow, options) => {
        // An item that was left with the workers has no journal here.
        const resume = options.resume || (await readLink(options.runDir)) !== undefined;
        return await runOnTemporal(workflow, { ...options, resume }, connect, () => {});
      }),
    ),
  );
}
