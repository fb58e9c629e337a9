import { existsSync, lstatSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { CODE_TOOLS, hasCode, type ToolRequest } from "../../core/index.js";
import type { Setup } from "../../journal/entries.js";
import type { History } from "../../journal/history.js";
import { pathBelow, realPathOf } from "../../sandbox/mounts.js";
import { Paths } from "../../sandbox/paths.js";
import { UsageError } from "../exit.js";
import { localDirIn, workspaceOf } from "./folder.js";
import type { RunOptions } from "./options.js";

const MAX_PATH_LENGTH = 4096;

/** Throws unless tools would find the files that the run expects, and could put no others in their place. */
export function checkMounts(setup: Setup, replayed: Setup | undefined, options: RunOptions): void {
  const { mounts = [] } = setup;
  for (const { source, name } of mounts)
    if (!existsSync(source) || realPathOf(source) !== source)
      throw new UsageError(
        `the run's mount ${source} no longer exists there. Set its new path with --mount PATH:${name}`,
      );
  // A journal may come from anyone, so a new run takes no access from it.
  for (const { source, name, isWritable } of replayed?.mounts ?? [])
    if (!mounts.some((each) => each.name === name))
      throw new UsageError(
        `the replayed run had --mount ${source}:${name}${isWritable ? ":rw" : ""}. Pass it again, or add --offline`,
      );

  // Code could swap a folder that it can write for a link, and the next command would be shown where that leads.
  const workspace = {
    source: realPathOf(workspaceOf(localDirIn(options), setup)),
    name: "",
    isWritable: true,
  };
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

/** Whether a call of a built-in tool could write to a mount outside the run's folder. Code and patches can name any file. */
export function mayWriteToMount(
  { name, arguments: given }: ToolRequest,
  setup: Setup,
  options: RunOptions,
): boolean {
  const localDir = localDirIn(options);
  const { mounts = [] } = setup;
  const outer = mounts.filter(
    ({ isWritable, source }) => isWritable && pathBelow(realPathOf(localDir), source) === undefined,
  );
  if (outer.length === 0) return false;
  if ([...CODE_TOOLS, "apply_patch"].includes(name)) return true;
  const paths = new Paths(realPathOf(workspaceOf(localDir, setup)), mounts, []);
  const leadsToMount = (path: string, followsLast: boolean): boolean => {
    try {
      const { base } = paths.place(path, { followsLast });
      return outer.some(({ source }) => source === base);
    } catch {
      // The tool refuses such a path too.
      return false;
    }
  };
  // A write follows a link at the end of its path, and a removal does not.
  return Object.values(given)
    .filter((value): value is string => typeof value === "string" && value.length <= MAX_PATH_LENGTH)
    .some((path) => leadsToMount(path, true) || leadsToMount(path, false));
}

/**
 * Whether the mounts are as the replayed run had them. A run keeps no copy of a mount, so this checks for changes
 * by time: since that run began, or since it ended if it could write there itself.
 */
export function hasSameMounts(
  { mounts = [] }: Setup,
  old: History,
  { privatePaths = [] }: RunOptions,
): boolean {
  const { mounts: before = [] } = old.setup;
  const skipped = new Set(privatePaths.map(realPathOf));
  const hasChanged = (path: string, since: number): boolean => {
    if (skipped.has(path)) return false;
    try {
      const stats = lstatSync(path);
      if (Math.floor(stats.ctimeMs) > since) return true;
      return stats.isDirectory() && readdirSync(path).some((name) => hasChanged(join(path, name), since));
    } catch (error) {
      // Tools cannot read such a folder either.
      return !hasCode(error, "EACCES", "EPERM");
    }
  };
  return mounts.every(({ name, source }) => {
    const mount = before.find((each) => each.name === name && each.source === source);
    return mount && !hasChanged(source, mount.isWritable ? old.writtenAt : Date.parse(old.date));
  });
}
