import type { InputStep } from "../../../3-ir/step.js";
import { awaited, method, options, type Statement } from "../code.js";
import { emitAs, emitOptional } from "../expressions.js";
import { deliver } from "../results.js";
import type { Scope } from "../scope.js";
import { commonOptions } from "./options.js";

export function emitInput(scope: Scope, step: InputStep): Statement[] {
  const { file, run } = scope;
  const settings = options({
    ...commonOptions(scope, step),
    default: emitOptional(file, "value", step.default),
  });
  const answer = method(run, "input", step.id, emitAs(file, "text", step.prompt), settings);
  return deliver(scope, step, awaited(answer));
}
