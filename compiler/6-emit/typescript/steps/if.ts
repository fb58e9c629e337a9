import type { IfStep } from "../../../3-ir/step.js";
import { braces, type Statement } from "../code.js";
import { emitAs } from "../expressions.js";
import { withOutputs } from "../outputs.js";
import type { Scope } from "../scope.js";
import { emitBranch } from "../statements.js";

export function emitIf(scope: Scope, step: IfStep): Statement[] {
  return withOutputs(scope, step, (collect) => {
    const condition = emitAs(scope.file, "truth", step.condition);
    const [whenTrue, whenFalse] = [
      emitBranch({ ...scope, collect }, step, step.whenTrue),
      emitBranch({ ...scope, collect }, step, step.whenFalse),
    ];
    return {
      doc: [
        "if (",
        condition.doc,
        ") ",
        braces(whenTrue),
        whenFalse.length > 0 ? [" else ", braces(whenFalse)] : "",
      ],
    };
  });
}
