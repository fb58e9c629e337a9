import type { InputStep } from "../../../3-ir/step.js";
import { awaited, call, method, options, type Statement } from "../code.js";
import { emitAs, emitChecked, emitOptional } from "../expressions.js";
import { deliver } from "../results.js";
import type { Scope } from "../scope.js";
import { messageOptions } from "./wait.js";

export function emitInput(scope: Scope, step: InputStep): Statement[] {
  const { file, run } = scope;
  const { id, output, default: fallback } = step;
  const settings = options({
    ...messageOptions(scope, step),
    default:
      fallback && output
        ? emitChecked(file, fallback, output.type, "the default")
        : emitOptional(file, "value", fallback),
  });
  const prompt = emitAs(file, "text", step.prompt);
  const answer =
    output || step.limit
      ? call(file.runtime("askPerson"), run, id, prompt, settings)
      : method(run, "input", id, prompt, settings);
  return deliver(scope, step, awaited(answer));
}
