import { readFileSync, statSync } from "node:fs";
import { UsageError } from "../../runtime/hosts/exit.js";

/** A flag that is taken for a switch, as in `--junit x.yaml`, must not cost the user that file. */
export function checkReplaceable(flag: string, path: string, start: string): void {
  const found = statSync(path, { throwIfNoEntry: false });
  if (found && !(found.isFile() && (found.size === 0 || readFileSync(path, "utf8").startsWith(start))))
    throw new UsageError(
      `${flag} names the file to write, and ${path} is not such a report. It is left as it is`,
    );
}
