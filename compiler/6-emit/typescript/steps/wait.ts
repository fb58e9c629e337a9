import type { InputStep, WaitStep } from "../../../3-ir/step.js";
import { awaited, call, options, type Code } from "../code.js";
import { emit, emitAs, emitOptional } from "../expressions.js";
import type { Scope } from "../scope.js";
import { schemaOf } from "../types.js";
import { commonOptions } from "./options.js";

const FUNCTIONS = { duration: "waitFor", moment: "waitUntil", event: "waitForEvent" } as const;

export function emitWait(scope: Scope, step: WaitStep): Code {
  const { file, run } = scope;
  const value = step.for === "event" ? emitAs(file, "text", step.value) : emit(file, step.value);
  return awaited(
    call(file.runtime(FUNCTIONS[step.for]), run, step.id, value, options(messageOptions(scope, step))),
  );
}

export function messageOptions(scope: Scope, step: WaitStep | InputStep): Record<string, Code | undefined> {
  const { file } = scope;
  return {
    ...commonOptions(scope, step),
    output: step.output && schemaOf(file, step.output.type),
    timeout: emitOptional(file, "value", step.limit),
  };
}
