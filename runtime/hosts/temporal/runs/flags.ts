import { isRun } from "../../../journal/reader.js";
import { localStore } from "../../../storage/folder.js";
import { FLAGS, parseWith, type Flags } from "../../cli/flags.js";
import { UsageError } from "../../exit.js";
import { latestRun } from "../../run-folders.js";
import { readLink } from "./link.js";

const OWN = { temporal: { type: "string" } } as const;
const WORKERS = ["sandbox", "image", "mount", "allow-host", "allow-network"] as const;
const LOCAL = ["replay", "replay-steps", "offline", "no-wait"] as const;

/** They are kept with the other flags, so that the printed resume command repeats them. */
export type TemporalFlags = Flags & { readonly temporal: string };

/** The flags of `spexc run --temporal`. */
export async function parseTemporalFlags(args: readonly string[], workflow: string): Promise<TemporalFlags> {
  const { temporal, ...flags } = parseWith({ ...FLAGS, ...OWN }, args);
  if (!temporal) throw new UsageError("--temporal needs a value, such as localhost:7233");
  if (flags.store === "") throw new UsageError("--store needs a value, such as s3://bucket/spexc");
  for (const name of WORKERS)
    if (flags[name] !== undefined)
      throw new UsageError(`tools run on the workers, so --${name} is a flag of \`spexc worker\``);
  for (const name of LOCAL)
    if (flags[name] !== undefined)
      throw new UsageError(`--${name} works only on this machine, so it cannot be used with --temporal`);
  if (!flags.resume || flags["run-dir"] !== undefined) return { ...flags, temporal };
  // A run that is in progress on Temporal has no local journal.
  const latest = await latestRun(
    localStore,
    workflow,
    async (store, runDir) => (await readLink(runDir)) !== undefined || (await isRun(store, runDir)),
  );
  return { ...flags, temporal, "run-dir": latest };
}
