import type { Variable } from "../../3-ir/expression.js";
import { labelOf } from "../../3-ir/label.js";
import type { Block, Step } from "../../3-ir/step.js";
import { statement, type Doc, type Statement } from "./code.js";
import type { ModuleFile } from "./file.js";
import { probe } from "./probes.js";
import type { Scope } from "./scope.js";
import { emitStep } from "./steps/index.js";
import { typeText } from "./types.js";

export function emitBlock(scope: Scope, block: Block): Statement[] {
  const { file, declarations } = scope;
  return declarations.stepsOf(block).flatMap((step) => {
    const forwards = declarations
      .forwardsOf(step)
      .map(({ variable, needsAssertion }) =>
        statement(
          `let ${file.identifiers.of(variable)}${needsAssertion ? "!" : ""}: ${declaredType(file, variable)}`,
        ),
      );
    const mark = markOf(scope, step);
    return [
      ...forwards,
      ...probe(scope, step),
      ...emitStep(scope, step).map((each) => ({ ...each, doc: [mark, each.doc] })),
    ];
  });
}

function declaredType(file: ModuleFile, variable: Variable): string {
  return variable.role === "prompt"
    ? file.runtimeType("TextPrompt")
    : typeText(file, file.analysis.types.of(variable));
}

/** A block that the step may or may not enter. */
export function emitBranch(scope: Scope, step: Step, body: Block): Statement[] {
  return [...probe(scope, step, body), ...emitBlock(scope, body)];
}

/** A failure is traced to its step through the source map, which knows the step by this label. */
export function markOf({ file }: Scope, step: Step): Doc {
  return file.mark({ span: step.span, label: labelOf(step) });
}
