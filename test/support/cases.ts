import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** A case is a folder with a `workflow.yaml`, and a `case.json` of what to expect. */
export function casesIn(group) {
  const root = join(import.meta.dirname, "../cases", group);
  return readdirSync(root).map((name) => ({
    name,
    folder: join(root, name),
    ...JSON.parse(readFileSync(join(root, name, "case.json"), "utf8")),
  }));
}
