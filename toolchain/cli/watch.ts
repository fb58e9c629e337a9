import { dirname, resolve } from "node:path";
import { watch as watchPaths } from "chokidar";
import { isYamlPath } from "../../compiler/1-parse/sources.js";
import { isIgnoredPath } from "../../compiler/support/paths.js";
import { messageOf } from "../../runtime/core/index.js";
import { isFolder } from "../system/files.js";

/** An editor's save is several events, and one build should follow them all. */
const SETTLE_MS = 50;

/** Calls `rebuild` after each change, until the process is stopped. `rebuild` returns the paths that it read. */
export function watch(
  paths: readonly string[],
  touched: readonly string[],
  rebuild: () => Promise<readonly string[]>,
): Promise<never> {
  const trees = paths.filter(isFolder).map((path) => resolve(path));
  const files = new Set<string>();
  const folders = new Set<string>();
  const isInTree = (path: string): boolean =>
    trees.includes(path) || (path !== dirname(path) && !isIgnoredPath(path) && isInTree(dirname(path)));
  const isWatched = (path: string, isFile: boolean): boolean =>
    files.has(path) || folders.has(path) || (isInTree(path) && (!isFile || isYamlPath(path)));
  const watcher = watchPaths(trees, {
    ignoreInitial: true,
    ignored: (path, stats) => !isWatched(resolve(path), stats?.isFile() === true),
  });

  // A file is watched through its folder, so that one which is replaced, or does not exist yet, is seen too.
  const follow = (looked: readonly string[]): void => {
    for (const path of looked) {
      files.add(path);
      if (folders.has(dirname(path))) continue;
      folders.add(dirname(path));
      watcher.add(dirname(path));
    }
  };
  follow(touched);

  let building = Promise.resolve();
  let timer: NodeJS.Timeout | undefined;
  const build = (): void => {
    building = building
      .then(rebuild)
      .then(follow, (error: unknown) => console.error(`error: ${messageOf(error)}`));
  };
  watcher.on("all", (_event, path) => {
    if (!isYamlPath(path) && !files.has(resolve(path))) return;
    clearTimeout(timer);
    timer = setTimeout(build, SETTLE_MS);
  });
  watcher.on("ready", () => console.error("Watching for changes. Press Ctrl-C to stop."));
  return new Promise((_, reject) => watcher.on("error", reject));
}
