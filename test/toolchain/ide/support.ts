import { posix } from "node:path";
import { lineOf, textOf } from "../../../compiler/1-parse/source.js";
import { applyEdits, Workspace } from "../../../toolchain/ide/index.js";

const ROOT = "/project";
export const CURSOR = "‸";
export const HEAD = "name: test\ngoal: Pass\nconfig: { enabled_tools: [] }\n";

/** A project in memory. One file may hold a `‸`, which is where the cursor is. */
export function editing(files: Record<string, string> | string) {
  const written = Object.entries(typeof files === "string" ? { "main.yaml": files } : files);
  const texts = new Map(written.map(([name, text]) => [posix.join(ROOT, name), text.replace(CURSOR, "")]));
  const reader = {
    read: (path) => texts.get(path),
    list: (folder) => {
      const below = [...texts.keys()].filter((path) => path.startsWith(`${folder}/`));
      const names: string[] = below.map((path) => path.slice(folder.length + 1).split("/")[0]);
      return [...new Set(names)].toSorted().map((name) => posix.join(folder, name));
    },
  };
  const neighbours = [...texts.keys()].filter((path) => path.endsWith(".yaml"));
  const workspace = new Workspace(
    reader,
    neighbours.map((path) => ({ path, root: ROOT })),
  );
  const [name, text] = written.find(([, each]) => each.includes(CURSOR)) ?? written[0];
  const place = { path: posix.join(ROOT, name), offset: text.indexOf(CURSOR) };
  return {
    workspace,
    place,
    /** The texts of the files that the edits change, by their names. */
    after: (edits) =>
      Object.fromEntries(
        [...applyEdits(edits)].map(([path, edited]) => [posix.relative(ROOT, path), edited]),
      ),
  };
}

/** As in `main.yaml:7 sets draft`. */
export function shown(occurrences) {
  return occurrences.map(
    ({ span, role }) => `${posix.relative(ROOT, span.file.path)}:${lineOf(span)} ${role} ${textOf(span)}`,
  );
}
