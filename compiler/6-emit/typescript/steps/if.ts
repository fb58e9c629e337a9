import type { Block, IfStep } from "../../../3-ir/step.js";
import { ifChain, type Statement } from "../code.js";
import { emitAs } from "../expressions.js";
import { withOutputs } from "../outputs.js";
import type { Scope } from "../scope.js";
import { emitBranch } from "../statements.js";

export function emitIf(scope: Scope, step: IfStep): Statement[] {
  return withOutputs(scope, step, (collect) => {
    const condition = emitAs(scope.file, "truth", step.condition);
    const branch = (body: Block): Statement[] => emitBranch({ ...scope, collect }, step, body);
    return ifChain([[condition, branch(step.whenTrue)]], branch(step.whenFalse));
  });
}
