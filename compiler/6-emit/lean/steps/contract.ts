import type { ContractStep } from "../../../3-ir/step.js";
import { isFilePrecondition, operandsOf } from "../../../3-ir/walk.js";
import { emitCondition } from "../expressions.js";
import { readsOf, type Scope } from "../file.js";
import { applied, quoted, site } from "../text.js";

/** A file's own `requires` is proved by its callers, or checked on the inputs. Inside the file it is assumed. */
export function emitContract(scope: Scope, step: ContractStep): string[] {
  const [at, reads] = [site(step.span), readsOf(scope, operandsOf(step))];
  const condition = emitCondition(scope, step.condition);
  if (step.role === "ensures" || isFilePrecondition(step)) return [applied(".ensures", at, reads, condition)];
  return [applied(".requires", at, reads, quoted(`\`${step.text}\``), condition)];
}
