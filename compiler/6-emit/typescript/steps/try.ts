import type { TryStep } from "../../../3-ir/step.js";
import { atom, awaited, braces, call, method, statement, type Statement } from "../code.js";
import { assign } from "../results.js";
import type { Scope } from "../scope.js";
import { emitBlock, emitBranch } from "../statements.js";

export function emitTry(scope: Scope, step: TryStep): Statement[] {
  const { file, run } = scope;
  const body = emitBlock(scope, step.body);
  const thrown = file.identifiers.claim("thrown", "thrown");
  const message = awaited(
    step.isForTimeout
      ? call(file.runtime("recoverFromTimeout"), run, step.id, atom(thrown))
      : method(run, "recover", step.id, atom(thrown)),
  );
  const isRead =
    file.analysis.liveness.isLiveAtStart(step.handler, step.error) ||
    scope.declarations.keywordFor(step.handler, step.error) === "let";
  const handler = [
    isRead ? assign(scope, step.handler, step.error, message) : statement(message.doc),
    ...emitBranch(scope, step, step.handler),
  ];
  return [{ doc: ["try ", braces(body), ` catch (${thrown}) `, braces(handler)] }];
}
