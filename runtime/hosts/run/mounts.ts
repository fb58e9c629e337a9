import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Setup } from "../../journal/entries.js";
import { pathBelow, realPathOf } from "../../sandbox/mounts.js";
import { UsageError } from "../exit.js";
import { workspaceOf } from "./folder.js";
import type { RunOptions } from "./options.js";

/** Throws unless tools would find the files that the run expects, and could put no others in their place. */
export function checkMounts(setup: Setup, replayed: Setup | undefined, options: RunOptions): void {
  const { mounts = [] } = setup;
  for (const { source, name } of mounts)
    if (!existsSync(source) || realPathOf(source) !== source)
      throw new UsageError(
        `the run's mount ${source} has gone or moved. Give its place with --mount PATH:${name}`,
      );
  // A journal may come from anyone, so a new run takes no access from it.
  for (const { source, name, isWritable } of replayed?.mounts ?? [])
    if (!mounts.some((each) => each.name === name))
      throw new UsageError(
        `the replayed run had --mount ${source}:${name}${isWritable ? ":rw" : ""}. Give it again, or add --offline`,
      );

  // Code could swap a folder that it can write for a link, and the next command would be shown where that leads.
  const workspace = { source: realPathOf(workspaceOf(options.runDir, setup)), name: "", isWritable: true };
  const places = [workspace, ...mounts];
  const hidden = (options.privatePaths ?? []).map(realPathOf);
  for (const outer of places.filter(({ isWritable }) => isWritable))
    for (const { source, name } of places) {
      const isFixed =
        (source === join(workspace.source, name) && outer === workspace) ||
        hidden.some((path) => pathBelow(outer.source, path) && pathBelow(path, source) !== undefined);
      if (pathBelow(outer.source, source) && !isFixed)
        throw new UsageError(
          `${source} is inside ${outer.source}, where tools could replace it. Mount only one of them, or make the outer one read-only`,
        );
    }
}
