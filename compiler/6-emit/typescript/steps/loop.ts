import { atom, braces, statement, type Code, type Doc, type Statement } from "../code.js";
import type { Scope } from "../scope.js";

export function forOf(
  scope: Scope,
  emitParts: (inner: Scope) => [binding: Doc, iterations: Code, body: Statement[]],
): Statement {
  let label: string | undefined;
  const leave = (isInsideSwitch: boolean): Statement =>
    statement(isInsideSwitch ? `break ${(label ??= scope.file.identifiers.fresh("loop"))}` : "break");
  const [binding, iterations, body] = emitParts({
    ...enter(scope),
    break: leave,
    continue: statement("continue"),
  });
  return {
    doc: [
      label === undefined ? "" : `${label}: `,
      "for (const ",
      binding,
      " of ",
      iterations.doc,
      ") ",
      braces(body),
    ],
  };
}

export function enter(scope: Scope): Scope {
  const inner = { ...scope, loopDepth: scope.loopDepth + 1, isInsideSwitch: false };
  return { ...inner, run: atom(iterationName(inner)) };
}

export function iterationName({ file, loopDepth }: Scope): string {
  return file.identifiers.claim("round", `round ${loopDepth}`);
}
