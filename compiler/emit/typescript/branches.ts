import type { IfStep, SwitchStep, TryStep } from "../../ir/step.js";
import { alwaysLeaves } from "../../ir/walk.js";
import { atom, awaited, braces, method, quoted, statement, string, type Statement } from "./code.js";
import { emit, emitAs } from "./expressions.js";
import { withOutputs } from "./outputs.js";
import { assign } from "./results.js";
import type { Scope } from "./scope.js";
import { emitBlock } from "./statements.js";

export function emitIf(scope: Scope, step: IfStep): Statement[] {
  return withOutputs(scope, step, (collect) => {
    const condition = emitAs(scope.file, "truth", step.condition);
    const [whenTrue, whenFalse] = [
      emitBlock({ ...scope, collect }, step.whenTrue),
      emitBlock({ ...scope, collect }, step.whenFalse),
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

export function emitSwitch(scope: Scope, step: SwitchStep): Statement[] {
  const { file } = scope;
  return withOutputs(scope, step, (collect) => {
    const inner: Scope = { ...scope, collect, isInsideSwitch: true };
    const selected = file.helper(
      "caseOf",
      emit(file, step.subject),
      ...step.cases.map(({ name }) => string(name)),
    );
    const cases = step.cases.map(({ name, body }): Statement => {
      const ending = body.some(alwaysLeaves) ? [] : [statement("break")];
      return { doc: [`case ${quoted(name)}: `, braces([...emitBlock(inner, body), ...ending])] };
    });
    const otherwise = emitBlock(inner, step.otherwise);
    return {
      doc: [
        "switch (",
        selected.doc,
        ") ",
        braces(otherwise.length > 0 ? [...cases, { doc: ["default: ", braces(otherwise)] }] : cases),
      ],
    };
  });
}

export function emitTry(scope: Scope, step: TryStep): Statement[] {
  const { file, run } = scope;
  const body = emitBlock(scope, step.body);
  const thrown = file.identifiers.claim("thrown", "thrown");
  const message = awaited(method(run, "recover", string(step.id), atom(thrown)));
  const isRead =
    file.analysis.liveness.isLiveAtStart(step.handler, step.error) ||
    scope.declarations.keywordFor(step.handler, step.error) === "let";
  const handler = [
    isRead ? assign(scope, step.handler, step.error, message) : statement(message.doc),
    ...emitBlock(scope, step.handler),
  ];
  return [{ doc: ["try ", braces(body), ` catch (${thrown}) `, braces(handler)] }];
}
