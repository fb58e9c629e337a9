import type { FileReader } from "../../compiler/1-parse/sources.js";
import { hasErrors } from "../../compiler/diagnostics/diagnostic.js";
import { check, type CheckedChatbot, type CheckedProgram, type CheckResult } from "../../compiler/project.js";
import type { Start } from "../../runtime/core/index.js";
import { UsageError } from "../../runtime/hosts/exit.js";
import type { Log } from "../../runtime/hosts/server/served.js";
import { disk, inputsAt, isFolder } from "../system/files.js";
import { logDiagnostics, printDiagnostics } from "./report.js";

/** The one program of a command whose own output goes to standard output. */
export function checkAnyEntry(
  file: string,
  reader?: FileReader,
): CheckedProgram | CheckedChatbot | undefined {
  if (isFolder(file)) throw new UsageError(`${file} is a folder, and this command takes one program`);
  const checked = checkToRun([file], undefined, reader);
  return checked?.chatbots[0] ?? checked?.programs[0];
}

export function checkEntry(file: string): CheckedProgram | undefined {
  const checked = checkAnyEntry(file);
  if (checked && "chatbot" in checked)
    throw new UsageError(`${file} is a chatbot, and this command takes a workflow`);
  return checked;
}

/** One file that is named alone must be a program. Among several, as from a hook or a shell's `*`, other YAML is ignored. */
export function checkPaths(paths: readonly string[], start?: Start): CheckResult {
  return check(inputsAt(paths), disk, { insist: paths.length === 1 && !paths.some(isFolder), start });
}

/**
 * Checks what a command is to run, and reports on standard error, or in a service's log unless that is a terminal.
 * Undefined if there are errors. Only a folder may hold other YAML.
 */
export function checkToRun(
  paths: readonly string[],
  log?: Log,
  reader: FileReader = disk,
): CheckResult | undefined {
  const checked = check(inputsAt(paths), reader, { insist: !paths.some(isFolder) });
  if (log && !process.stderr.isTTY) logDiagnostics(checked.diagnostics, log);
  else printDiagnostics(checked.diagnostics, "pretty", process.stderr);
  return hasErrors(checked.diagnostics) ? undefined : checked;
}
