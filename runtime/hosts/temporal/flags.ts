import { parseArgs } from "node:util";
import { isRun } from "../../journal/reader.js";
import { localStore } from "../../storage/folder.js";
import { parseFlags, type Flags } from "../cli/flags.js";
import { UsageError } from "../exit.js";
import { latestRun } from "../run-folders.js";
import { isOnTemporal } from "./client/local-copy.js";

const OWN = { temporal: { type: "string" }, store: { type: "string" } } as const;
const WORKERS = ["sandbox", "image", "mount", "allow-host", "allow-network"] as const;
const LOCAL = ["replay", "replay-steps", "offline"] as const;

/** They are kept with the other flags, so that the printed resume command repeats them. */
export type TemporalFlags = Flags & { readonly temporal: string; readonly store?: string };

/** The flags of `spexc run --temporal`. */
export async function parseTemporalFlags(args: readonly string[], workflow: string): Promise<TemporalFlags> {
  const { values, tokens } = parseArgs({ args: [...args], options: OWN, strict: false, tokens: true });
  const taken = tokens.flatMap((token) =>
    token.kind === "option" && Object.hasOwn(OWN, token.name)
      ? [token.index, ...(token.inlineValue ? [] : [token.index + 1])]
      : [],
  );
  const valueOf = (name: keyof typeof OWN, example: string): string => {
    const value = values[name];
    if (typeof value === "string" && /^[^-]/.test(value)) return value;
    throw new UsageError(`--${name} needs a value, such as ${example}`);
  };
  const own = {
    temporal: valueOf("temporal", "localhost:7233"),
    ...("store" in values && { store: valueOf("store", "s3://bucket/spexc") }),
  };
  const flags = parseFlags(args.filter((_, index) => !taken.includes(index)));
  for (const name of WORKERS)
    if (flags[name] !== undefined)
      throw new UsageError(`tools run on the workers, so --${name} is a flag of \`spexc worker\``);
  for (const name of LOCAL)
    if (flags[name] !== undefined)
      throw new UsageError(`--${name} works on this machine alone, so it cannot go with --temporal`);
  if (!flags.resume || flags["run-dir"] !== undefined) return { ...flags, ...own };
  // A run that is in progress on Temporal has no local journal.
  const latest = await latestRun(
    localStore,
    workflow,
    async (store, runDir) => (await isOnTemporal(runDir)) || (await isRun(store, runDir)),
  );
  return { ...flags, ...own, "run-dir": latest };
}
