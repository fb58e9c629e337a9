import type { ReturnStep } from "../../../3-ir/step.js";
import { ANY } from "../../../3-ir/types.js";
import { returning, type Statement } from "../code.js";
import { emitChecked } from "../expressions.js";
import type { Scope } from "../scope.js";

export function emitReturn({ file }: Scope, { value }: ReturnStep): Statement[] {
  return [returning(emitChecked(file, value, file.workflow.returns?.type ?? ANY, "the result"))];
}
