import { labelOf } from "../../3-ir/label.js";
import type { Block, Step } from "../../3-ir/step.js";
import { statement, type Doc, type Statement } from "./code.js";
import type { Forward } from "./declarations.js";
import type { ModuleFile } from "./file.js";
import { beginStep, endStep, enterBlock } from "./labels.js";
import { probe } from "./probes.js";
import type { Scope } from "./scope.js";
import { emitStep } from "./steps/index.js";
import { typeText } from "./types.js";

export function emitBlock(outer: Scope, block: Block): Statement[] {
  const { scope, statements } = enterBlock(outer, block);
  const { file, declarations } = scope;
  const steps = declarations.stepsOf(block).flatMap((step) => {
    const forwards = declarations.forwardsOf(step).map((forward) => declare(file, forward));
    const mark = markOf(scope, step);
    return [
      ...forwards,
      ...probe(scope, step),
      ...beginStep(scope, step),
      ...emitStep({ ...scope, owner: step }, step).map((each) => ({ ...each, doc: [mark, each.doc] })),
      ...endStep(scope, step),
    ];
  });
  return [...statements, ...steps];
}

function declare(file: ModuleFile, { variable, needsAssertion }: Forward): Statement {
  const name = file.identifiers.of(variable) + (needsAssertion ? "!" : "");
  const type = file.analysis.types.of(variable);
  return statement(
    `let ${name}: `,
    variable.role === "prompt" ? file.runtimeType("TextPrompt") : typeText(file, type),
  );
}

/** A block that the step may or may not enter. */
export function emitBranch(scope: Scope, step: Step, body: Block): Statement[] {
  return [...probe(scope, step, body), ...emitBlock(scope, body)];
}

/** A failure is traced to its step through the source map, which knows the step by this label. */
export function markOf({ file }: Scope, step: Step): Doc {
  return file.mark({ span: step.span, label: labelOf(step) });
}
