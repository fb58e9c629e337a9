/**
 * A program as a server stores it: the files that it was compiled from, and its functions with their packages. A later
 * server compiles it again, since emitted code fits only the runtime of its own version of spexc.
 */

import type { FileReader } from "../../compiler/1-parse/sources.js";
import type { Assets } from "../../compiler/6-emit/index.js";
import { formatDiagnostics } from "../../compiler/diagnostics/formats/index.js";
import { check, type InputFile } from "../../compiler/project.js";
import { disk } from "./files.js";
import { loadBundle } from "./load.js";

interface Stored extends InputFile {
  readonly hash: string;
  readonly assets: Assets;
  /** What the compiler has read, by path. Bytes are in base64. */
  readonly texts: Record<string, string | undefined>;
  readonly bytes: Record<string, string | undefined>;
  readonly folders: Record<string, string[]>;
}

/** The program is checked again alone, so that no other file of its folder is stored. */
export function storedForm(
  { hash, assets }: Pick<Stored, "hash" | "assets">,
  { path, root }: InputFile,
): string {
  const stored: Stored = { hash, path, root, assets, texts: {}, bytes: {}, folders: {} };
  check([{ path, root }], {
    read: (file) => (stored.texts[file] = disk.read(file)),
    readBytes(file) {
      const bytes = disk.readBytes?.(file);
      stored.bytes[file] = bytes && Buffer.from(bytes).toString("base64");
      return bytes;
    },
    list: (folder) => (stored.folders[folder] = disk.list(folder)),
  });
  return JSON.stringify(stored);
}

export async function loadStored<Loaded extends object>(json: string): Promise<Loaded & { source: string }> {
  const { hash, path, root, assets, texts, bytes, folders }: Stored = JSON.parse(json);
  const reader: FileReader = {
    read: (file) => texts[file],
    readBytes: (file) => (bytes[file] === undefined ? undefined : Buffer.from(bytes[file], "base64")),
    list: (folder) => folders[folder] ?? [],
  };
  const { programs, chatbots, diagnostics } = check([{ path, root }], reader, { insist: true });
  const errors = diagnostics.filter(({ severity }) => severity === "error");
  const program = chatbots[0] ?? programs[0];
  if (!program || errors.length > 0)
    throw new Error(formatDiagnostics(errors, "pretty", { base: root, color: false }).trim());
  return { ...(await loadBundle<Loaded>(program, { assets })), hash, source: path };
}
