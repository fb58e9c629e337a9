import { join } from "node:path";
import type { Workflow } from "../../core/index.js";
import type { History } from "../../journal/history.js";
import { readRunIfAny } from "../../journal/reader.js";
import { localStore } from "../../storage/folder.js";
import { align } from "../run/alignment.js";
import type { Recorded } from "../run/pairing.js";
import { workflowOf } from "./advance.js";
import { dryRunOf, type Surroundings } from "./rerun.js";

/** The requests in the journals of a run's children that the program does not make. A call's hash says nothing of them. */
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
        found.set(childDir, (await alignRun(module, recorded, childDir)).unmatched);
      },
    });
  await alignRun(workflow, history, runDir);
  return [...found.values()].flat();
}
