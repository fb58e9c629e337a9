import type { ReturnStep } from "../../../3-ir/step.js";
import { returning, type Statement } from "../code.js";
import { emit, fitsAsItIs, typeOf } from "../expressions.js";
import { leaveWith } from "../results.js";
import type { Scope } from "../scope.js";

export function emitReturn(scope: Scope, { value }: ReturnStep): Statement[] {
  const { file } = scope;
  const code = emit(file, value);
  const declared = file.workflow.returns?.type;
  const fits = declared && fitsAsItIs(file, value, declared);
  return [fits ? returning(code) : leaveWith(scope, code, typeOf(file, value))];
}
