import type { Contract, ContractStep } from "../../../3-ir/step.js";
import { lambda, method, statement, type Code, type Statement } from "../code.js";
import { emitAs } from "../expressions.js";
import type { ModuleFile } from "../file.js";
import type { Scope } from "../scope.js";

export function emitContractStep({ file, run }: Scope, step: ContractStep): Statement[] {
  const about = step.isAboutEffect ? method(run, "at", step.id) : undefined;
  return [emitContract(file, step.role, step, about)];
}

export function emitContract(
  file: ModuleFile,
  role: "requires" | "ensures",
  { condition, text, message }: Contract,
  about?: Code,
): Statement {
  const reason = message ? lambda([], emitAs(file, "text", message)) : text;
  return statement(file.helper(role, emitAs(file, "truth", condition), reason, about).doc);
}
