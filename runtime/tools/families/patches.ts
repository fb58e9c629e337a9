import { messageOf } from "../../core/index.js";
import type { Workspace } from "../../sandbox/workspace.js";
import type { Family } from "../define.js";
import { applyHunks } from "../patches/apply.js";
import { parsePatch, type FilePatch } from "../patches/parse.js";
import { openText } from "../text-file.js";

/** What a patch does to one file, planned but not yet applied. */
interface Change {
  readonly path: string;
  /** The file whose content is replaced or deleted. */
  readonly old?: string;
  readonly detail: string;
  make(): void;
}

export const tools: Family = {
  apply_patch: {
    description:
      "Apply a patch file: a unified diff, or one with `*** Update File:` headers. Its paths start at /workspace. Lines are matched loosely, and if any hunk does not fit, no file changes.",
    parameters: {
      threshold: "How alike each line must be, from 0 to 1 (default 0.75)",
      dry_run: "Only report what would change",
      backup: "Keep each old file as NAME.bak (default true)",
    },
    run({ patch_path, threshold = 0.75, dry_run, backup = true }, { workspace }) {
      if (threshold <= 0 || threshold > 1) throw new Error("threshold must be above 0, and at most 1");
      const patches = merged(parsePatch(workspace.readText(patch_path)));
      const changes = patches.map((patch) => plan(workspace, patch, threshold));
      for (const change of dry_run ? [] : changes) {
        if (backup && change.old)
          workspace.write(freeName(workspace, `${change.old}.bak`), workspace.read(change.old));
        change.make();
      }
      return {
        patches_applied: patches.reduce((count, { hunks }) => count + Math.max(hunks.length, 1), 0),
        files_modified: changes.map(({ path }) => path),
        details: changes.map(({ path, detail }) => `${path}: ${detail}${dry_run ? " (dry run)" : ""}`),
      };
    },
  },
};

/** A model may repeat a file's header above each hunk. */
function merged(patches: readonly FilePatch[]): FilePatch[] {
  const byFile = new Map<string | undefined, FilePatch>();
  for (const patch of patches) {
    const key = patch.from ?? patch.to;
    const earlier = byFile.get(key);
    if (earlier && (earlier.from !== patch.from || earlier.to !== patch.to))
      throw new Error(`the patch does two different things to ${key}`);
    byFile.set(key, { ...patch, hunks: [...(earlier?.hunks ?? []), ...patch.hunks] });
  }
  return [...byFile.values()];
}

function plan(workspace: Workspace, { from, to, hunks }: FilePatch, threshold: number): Change {
  const [old, fresh] = [from, to].map((path) => path && workspace.resolve(path, { toWrite: true }));
  const file = old ? openText(workspace, old) : undefined;
  const path = fresh ?? old ?? "";
  if (fresh && fresh !== old && workspace.kindOf(fresh)) throw new Error(`${fresh} exists already`);
  try {
    const { text, notes } = applyHunks(file?.text ?? "", hunks, threshold);
    if (!file) return { path, detail: "created", make: () => void workspace.write(path, text) };
    if (!fresh && hunks.length > 0 && text !== "")
      throw new Error("deleting it would lose lines that the patch does not list");
    if (!fresh) return { path, old, detail: "deleted", make: () => void workspace.remove(from ?? path) };
    const make = (): void => {
      file.save(text);
      if (fresh !== old) workspace.move(file.path, fresh);
    };
    return { path, old, detail: notes.join("; "), make };
  } catch (error) {
    throw new Error(`${path}: ${messageOf(error)}`, { cause: error });
  }
}

function freeName(workspace: Workspace, name: string, tried: number = 0): string {
  const candidate = tried === 0 ? name : `${name}${tried + 1}`;
  return workspace.kindOf(candidate) ? freeName(workspace, name, tried + 1) : candidate;
}
