import { hash } from "node:crypto";
import { posix } from "node:path";
import type { Workspace } from "../../sandbox/workspace.js";

/**
 * Saves under a name made of a readable part and a digest of the content, and returns the path. So the name is the same
 * in every run, and parallel branches never overwrite each other.
 */
export function saveAs(
  workspace: Workspace,
  { folder, name, extension }: { folder: string; name: string; extension: string },
  content: string | Uint8Array,
): string {
  const words = name.replace(/^https?:\/\/(www\.)?/, "").match(/[a-z\d]+/gi) ?? ["file"];
  const digest = hash("sha256", content).slice(0, 10);
  const path = posix.join(folder, `${words.join("-").slice(0, 60)}-${digest}.${extension}`);
  return workspace.write(path, content).path;
}
