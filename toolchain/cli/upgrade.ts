import { resolve } from "node:path";
import { printable } from "../../runtime/hosts/display.js";
import { EXIT } from "../../runtime/hosts/exit.js";
import { requestUpgrade } from "../../runtime/hosts/server/upgrades.js";
import { localStore } from "../../runtime/storage/folder.js";

interface Options {
  dataDir: string;
  dryRun?: boolean;
  json?: boolean;
}

/** Fails if any run or conversation stays behind, so that a deployment script can tell. */
export async function upgradeCommand(ids: string[], { dataDir, dryRun, json }: Options): Promise<number> {
  const request = { ids: ids.length > 0 ? ids : undefined, isDryRun: dryRun };
  const upgrades = await requestUpgrade(localStore, resolve(dataDir), request);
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
  return staying > 0 ? EXIT.failed : EXIT.done;
}
