import { writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { EXIT } from "../../runtime/hosts/exit.js";
import { programCopyBeside } from "../../runtime/hosts/run-folders.js";
import { disk } from "../system/files.js";
import { recording, storedText } from "../system/program-copy.js";
import { placeBundle } from "../system/scratch.js";
import { heavyCommand, importFile } from "./import.js";
import { checkAnyEntry } from "./programs.js";
import { printDiagnostics } from "./report.js";

/** Builds the bundle in a temporary folder, and lets it take over this process. */
export async function runCommand(file: string, flags: readonly string[]): Promise<void> {
  if (flags.some((flag) => /^--temporal(=|$)/.test(flag))) return await heavyCommand("temporal")(file, flags);
  const { reader, files } = recording(disk);
  const program = checkAnyEntry(file, reader);
  if (!program) return void (process.exitCode = EXIT.failed);
  const { emitBundle } = await import("../../compiler/6-emit/index.js");
  const { text, diagnostics } = await emitBundle(program, "standalone");
  printDiagnostics(diagnostics, "pretty", process.stderr);
  if (text === undefined) return void (process.exitCode = EXIT.failed);

  const bundle = placeBundle("bundle", text);
  const copy = storedText({ path: program.path, root: program.root, ...files });
  if (copy !== undefined) writeFileSync(programCopyBeside(bundle), copy);
  process.argv = [process.execPath, bundle, "--source", file, ...flags];
  await importFile(pathToFileURL(bundle));
}
