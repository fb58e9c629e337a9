import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

/** Changes when anything that goes into the compiler or the runtime does. */
export function fingerprint() {
  const sources = ["build", "compiler", "toolchain", "runtime"].flatMap((folder) =>
    readdirSync(folder, { recursive: true }).map((path) => join(folder, path)),
  );
  const hash = createHash("sha256");
  for (const path of [
    "build.mjs",
    "package.json",
    "package-lock.json",
    ...sources.filter((each) => /(\.\w+|Dockerfile)$/.test(each)).toSorted(),
  ])
    hash.update(path.replaceAll("\\", "/")).update(readFileSync(path));
  return hash.digest("hex");
}
