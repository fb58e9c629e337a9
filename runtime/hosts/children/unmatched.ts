import { join } from "node:path";
import type { Workflow } from "../../core/index.js";
import type { History } from "../../journal/history.js";
import { readRunIfAny } from "../../journal/reader.js";
import { localStore } from "../../storage/folder.js";
import { align } from "../run/alignment.js";
import type { Recorded } from "../run/pairing.js";
import { workflowOf } from "./advance.js";
import { dryRunOf, isSameResult, rerun, type Surroundings } from "./rerun.js";

/**
 * The requests in the journals of a run's children that the program does not make, and the calls that have ended and
 * would give another result. A call's hash says nothing of either.
 */
export async function unmatchedInChildren(
  around: Surroundings,
  workflow: Workflow,
  history: History,
): Promise<Recorded[]> {
  const { store = localStore, runDir } = around.options;
  const found = new Map<string, readonly Recorded[]>();
  const alignRun = (program: Workflow, own: History, folder: string): ReturnType<typeof align> =>
    align({
      ...dryRunOf(around, program, own),
      async onRequest(_effect, { child }, entry) {
        if (!child || (entry?.kind !== "child" && entry?.kind !== "fork")) return;
        const childDir = join(folder, entry.folder);
        const recorded = !found.has(childDir) && (await readRunIfAny(store, childDir));
        if (!recorded) return;
        const module = workflowOf(around, (host) => child.run(host));
        const { unmatched } = await alignRun(module, recorded, childDir);
        const isOutdated =
          unmatched.length === 0 &&
          entry.kind === "child" &&
          !isSameResult(await rerun(around, childDir, child), entry.result);
        found.set(
          childDir,
          isOutdated ? [{ step: entry.step, turn: entry.turn, hash: entry.hash, entry }] : unmatched,
        );
      },
    });
  await alignRun(workflow, history, runDir);
  return [...found.values()].flat();
}
