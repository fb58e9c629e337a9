/** `spexc eval --temporal`: each item of the workflow is a run on the workers. Baselines and scorers stay here. */

import type { Workflow } from "../../runtime/core/index.js";
import { UsageError } from "../../runtime/hosts/exit.js";
import type { Outcome, RunOptions } from "../../runtime/hosts/run/index.js";
import type { DataSet } from "./data/index.js";
import type { EvalFlags } from "./flags.js";

export type RunElsewhere = (workflow: Workflow, options: RunOptions) => Promise<Outcome>;

export function checkForTemporal(flags: EvalFlags, { items }: DataSet): void {
  if (flags.temporal === undefined) {
    if (flags.store !== undefined) throw new UsageError("--store is for --temporal");
    return;
  }
  if ((flags.budgetUsd ?? flags.budgetTokens ?? flags.budgetCalls) !== undefined)
    throw new UsageError("workers share no budget. With --temporal, limit each item with `config.budget`");
  if (flags.batch) throw new UsageError("workers share no batch, so --batch cannot be used with --temporal");
  if (flags.mount) throw new UsageError("tools run on the workers, so --mount is a flag of `spexc worker`");
  if (items.some(({ image, scratch }) => image ?? scratch))
    throw new UsageError("an item with an image or a scratch folder of its own cannot run on Temporal");
}
