import { isVerbatim } from "../../../3-ir/origins.js";
import type { SwitchStep } from "../../../3-ir/step.js";
import { alwaysLeaves } from "../../../3-ir/walk.js";
import { braces, quoted, statement, type Statement } from "../code.js";
import { emit } from "../expressions.js";
import { withOutputs } from "../outputs.js";
import type { Scope } from "../scope.js";
import { emitBranch } from "../statements.js";

export function emitSwitch(scope: Scope, step: SwitchStep): Statement[] {
  const { file } = scope;
  return withOutputs(scope, step, (collect) => {
    const inner: Scope = { ...scope, collect, isInsideSwitch: true };
    const selected = file.helper(
      isVerbatim(file.pathTyping.of(step.subject)) ? "caseOfText" : "caseOf",
      emit(file, step.subject),
      ...step.cases.map(({ name }) => name),
    );
    const cases = step.cases.map(({ name, body }): Statement => {
      const ending = body.some(alwaysLeaves) ? [] : [statement("break")];
      return { doc: [`case ${quoted(name)}: `, braces([...emitBranch(inner, step, body), ...ending])] };
    });
    const otherwise = emitBranch(inner, step, step.otherwise);
    if (otherwise.length > 0) cases.push({ doc: ["default: ", braces(otherwise)] });
    return { doc: ["switch (", selected.doc, ") ", braces(cases)] };
  });
}
