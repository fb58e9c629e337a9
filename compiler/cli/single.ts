import { UsageError } from "../../runtime/hosts/exit.js";
import { hasErrors } from "../diagnostics/diagnostic.js";
import { check, type CheckedProgram } from "../project.js";
import { disk, inputsAt, isFolder } from "./files.js";
import { printDiagnostics } from "./report.js";

/** Checks one entry file for a command whose own output goes to standard output. Nothing if it has errors. */
export function checkEntry(file: string): CheckedProgram | undefined {
  if (isFolder(file)) throw new UsageError(`${file} is a folder, and this command takes one program`);
  const { programs, diagnostics } = check(inputsAt([file]), disk, { insist: true });
  printDiagnostics(diagnostics, "pretty", process.stderr);
  return hasErrors(diagnostics) ? undefined : programs[0];
}
