import { dirname, join } from "node:path";
import { JOURNAL } from "../../journal/reader.js";
import { RUNS } from "../run-folders.js";

/** The files of variables that a program is run with. The first takes precedence. */
export function envFilesOf(program: string = ""): string[] {
  return [...new Set([program.replace(/(\.\w+)?$/, ".env"), ".env"])];
}

/** The keys and journals that tools must not see, which a mount or a workspace around them would otherwise show. */
export function privatePathsOf(program: string | undefined, ...runFolders: (string | undefined)[]): string[] {
  const runs = runFolders.flatMap((folder) => (folder ? [folder, join(folder, JOURNAL)] : []));
  return [...envFilesOf(program), dirname(RUNS), ...runs];
}
