import { counted, printable } from "../../runtime/hosts/display.js";
import { UsageError } from "../../runtime/hosts/exit.js";
import { ageIn } from "../../runtime/hosts/retention/age.js";
import { pruneRuns } from "../../runtime/hosts/retention/runs.js";
import { runsFolderOf } from "../../runtime/hosts/run-folders.js";
import { isRun } from "../../runtime/journal/reader.js";
import type { Store } from "../../runtime/storage/store.js";

interface Options {
  olderThan: string;
  status?: string;
  dryRun?: boolean;
  json?: boolean;
}

export async function pruneCommand(store: Store, given: string | undefined, options: Options): Promise<void> {
  const { status, dryRun, json } = options;
  const folder = given ?? runsFolderOf(store);
  if (await isRun(store, folder)) throw new UsageError(`${folder} is one run. Name the folder that holds it`);
  if (given !== undefined && (await store.list(folder)).length === 0)
    throw new UsageError(`there are no runs in ${folder}`);
  const olderThan = ageIn(options.olderThan, "--older-than");
  const statuses = status?.split(",").map((each) => each.trim());
  const runs = await pruneRuns(store, folder, { olderThan, statuses, dryRun });
  if (json) console.log(JSON.stringify({ runs }));
  else
    for (const run of runs)
      console.log(printable(`${run.runDir}: ${run.status}${run.reason ? `, and stays: ${run.reason}` : ""}`));
  const count = counted(runs.filter(({ reason }) => !reason).length, "run");
  console.error(dryRun ? `${count} would be removed.` : `Removed ${count}.`);
}
