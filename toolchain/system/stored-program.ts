/**
 * A program as a server stores it: the files that it was compiled from, and its functions with their packages. A later
 * server compiles it again, since emitted code fits only the runtime of its own version of spexc.
 */

import type { Assets } from "../../compiler/6-emit/index.js";
import { formatDiagnostics } from "../../compiler/diagnostics/formats/index.js";
import { check, type InputFile } from "../../compiler/project.js";
import { disk } from "./files.js";
import { loadBundle } from "./load.js";
import { readerOf, recording, type ProgramCopy } from "./program-copy.js";

interface Stored extends ProgramCopy {
  readonly hash: string;
  readonly assets: Assets;
}

/** The program is checked again alone, so that no other file of its folder is stored. */
export function storedForm(
  { hash, assets }: Pick<Stored, "hash" | "assets">,
  { path, root }: InputFile,
): string {
  const { reader, files } = recording(disk);
  check([{ path, root }], reader);
  return JSON.stringify({ hash, path, root, assets, ...files } satisfies Stored);
}

export async function loadStored<Loaded extends object>(json: string): Promise<Loaded & { source: string }> {
  const { hash, path, root, assets, ...files }: Stored = JSON.parse(json);
  const { programs, chatbots, diagnostics } = check([{ path, root }], readerOf(files), { insist: true });
  const errors = diagnostics.filter(({ severity }) => severity === "error");
  const program = chatbots[0] ?? programs[0];
  if (!program || errors.length > 0)
    throw new Error(formatDiagnostics(errors, "pretty", { base: root, color: false }).trim());
  return { ...(await loadBundle<Loaded>(program, { assets })), hash, source: path };
}
