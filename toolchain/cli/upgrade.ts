import { printable } from "../../runtime/hosts/display.js";
import { EXIT } from "../../runtime/hosts/exit.js";
import { requestUpgrade } from "../../runtime/hosts/server/upgrades.js";
import { stableKey, type Store } from "../../runtime/storage/store.js";

interface Options {
  dataDir: string;
  dryRun?: boolean;
  json?: boolean;
}

/** Fails if any run or conversation stays behind, so that a deployment script can tell. */
export async function upgradeCommand(
  store: Store,
  ids: string[],
  { dataDir, dryRun, json }: Options,
): Promise<void> {
  const request = { ids: ids.length > 0 ? ids : undefined, isDryRun: dryRun };
  const upgrades = await requestUpgrade(store, stableKey(store, dataDir), request);
  const staying = upgrades.filter(({ reason }) => reason !== undefined).length;
  const moved = dryRun ? "can be upgraded" : "upgraded";
  if (json) console.log(JSON.stringify({ upgrades }));
  else
    for (const { kind, id, program, reason } of upgrades)
      console.log(
        printable(`${kind} ${id} of ${program}: ${reason === undefined ? moved : `stays: ${reason}`}`),
      );
  console.error(
    upgrades.length === 0
      ? "Nothing is on an earlier program."
      : `${upgrades.length - staying} of ${upgrades.length} ${moved}.`,
  );
  if (staying > 0) process.exitCode = EXIT.failed;
}
