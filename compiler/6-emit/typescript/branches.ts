import { isVerbatim } from "../../3-ir/origins.js";
import type { Block, IfStep, Step, SwitchStep, TryStep } from "../../3-ir/step.js";
import { alwaysLeaves } from "../../3-ir/walk.js";
import { atom, awaited, braces, method, quoted, statement, string, type Statement } from "./code.js";
import { emit, emitAs, pathTypeOf } from "./expressions.js";
import { withOutputs } from "./outputs.js";
import { probe } from "./probes.js";
import { assign } from "./results.js";
import type { Scope } from "./scope.js";
import { emitBlock } from "./statements.js";

export function emitIf(scope: Scope, step: IfStep): Statement[] {
  return withOutputs(scope, step, (collect) => {
    const condition = emitAs(scope.file, "truth", step.condition);
    const [whenTrue, whenFalse] = [
      emitWay({ ...scope, collect }, step, step.whenTrue),
      emitWay({ ...scope, collect }, step, step.whenFalse),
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
      isVerbatim(pathTypeOf(file, step.subject)) ? "caseOfText" : "caseOf",
      emit(file, step.subject),
      ...step.cases.map(({ name }) => string(name)),
    );
    const cases = step.cases.map(({ name, body }): Statement => {
      const ending = body.some(alwaysLeaves) ? [] : [statement("break")];
      return { doc: [`case ${quoted(name)}: `, braces([...emitWay(inner, step, body), ...ending])] };
    });
    const otherwise = emitWay(inner, step, step.otherwise);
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
    ...emitWay(scope, step, step.handler),
  ];
  return [{ doc: ["try ", braces(body), ` catch (${thrown}) `, braces(handler)] }];
}

function emitWay(scope: Scope, step: Step, body: Block): Statement[] {
  return [...probe(scope, step, body), ...emitBlock(scope, body)];
}
