/** Wakes an application's runs. Any number of processes may do so at once. */

import { basename, dirname, join, sep } from "node:path";
import { hasCode, type Workflow } from "../../core/index.js";
import { shortHash } from "../../journal/hash.js";
import type { History } from "../../journal/history.js";
import { readRunIfAny } from "../../journal/reader.js";
import { stableKey, withoutLeases, type Store } from "../../storage/store.js";
import { runsFolderOf } from "../run-folders.js";
import { obstacleIn } from "../run/obstacle.js";
import { waitsIn } from "../run/suspensions.js";
import { mayBeOver, wakeTimeOf } from "../suspension.js";
import { Timers } from "../timers.js";
import type { Launch } from "./launch.js";

type Resume<Program> = (
  workflow: Program,
  options: Pick<Launch, "store" | "runDir" | "onOpen">,
) => Promise<{ status: string }>;

/** Timers are beside their runs. This key, in the default folder of runs, lists the other folders that have some. */
const FOLDERS = ".folders";

/** Lets `resumeDue` find a run wherever it is, and also if this process dies before it calls the result. */
export async function keepFindable(store: Store, runDir: string): Promise<() => Promise<void>> {
  const [folder, home] = [dirname(runDir), stableKey(store, runsFolderOf(store))];
  const key = join(home, FOLDERS, shortHash(folder));
  if (folder !== home && !(await store.stat(key)))
    await store.put(key, folder).catch((error: unknown) => {
      // An application that cannot write to its current folder names the runs' folder to `resumeDue`.
      if (!hasCode(error, "EACCES", "EPERM", "EROFS", "ENOENT")) throw error;
    });
  return await Timers.beside(store, runDir).setUntilStopped(basename(runDir));
}

/** The folders with runs that may wait: this one and those below it, or else all. */
export async function foldersToWake(store: Store, given?: string): Promise<string[]> {
  const home = runsFolderOf(store);
  const top = stableKey(store, join(given ?? home));
  const folders = new Set([top]);
  for (const name of await store.list(join(home, FOLDERS))) {
    const folder = String((await store.load(join(home, FOLDERS, name))) ?? top);
    if (given === undefined || top === "." || folder.startsWith(join(top, sep))) folders.add(folder);
  }
  return [...folders];
}

/** Resumes a run whose timer has fired, if it is due. Returns whether the timer is done with. */
export async function wake<Program extends Workflow>(
  workflows: readonly Program[],
  { store, folder, id }: { store: Store; folder: string; id: string },
  resume: Resume<Program>,
): Promise<boolean> {
  const runDir = join(folder, id);
  if (await store.isLeased(runDir)) return false;
  const history = await readRunIfAny(store, runDir);
  if (!history) return true;
  if (!isDue(history)) {
    // Its process may have died before it set this timer.
    const due = wakeTimeOf(waitsIn(history));
    if (due) await Timers.ofRuns(store, folder).set(id, Date.parse(due));
    return true;
  }
  const { workflow: name, program } = history.setup;
  const builds = workflows.filter(({ definition }) => definition.name === name);
  const workflow = builds.find(({ definition }) => definition.version === program) ?? builds[0];
  const lease = workflow && (await store.lease(runDir));
  if (!lease) return false;
  try {
    // Another process may have taken the run to its end meanwhile.
    if ((await readRunIfAny(store, runDir))?.entries.length !== history.entries.length) return false;
    const { status } = await resume(workflow, {
      store: withoutLeases(store),
      runDir,
      // A step that is done again would discard the events and answers after it, with nobody there to see it.
      async onOpen(prepared) {
        const reason = await obstacleIn(workflow, prepared);
        if (reason !== undefined)
          throw new Error(
            `the run in ${runDir} began on another build of ${name}, or with other settings, and ${reason}. ` +
              "Give `resumeDue` that build too, or `resume` the run to do the changed steps again",
          );
      },
    });
    return status !== "interrupted";
  } finally {
    await lease.release();
  }
}

/** Whether a wait may be over, or its last process was stopped or has died. */
function isDue(history: History): boolean {
  return !history.end || history.end.status === "interrupted" || waitsIn(history).some(mayBeOver);
}
