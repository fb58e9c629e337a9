import type { Variable } from "../../../3-ir/expression.js";
import { atom, braces, statement, type Code, type Doc, type Statement } from "../code.js";
import { camelCase } from "../identifiers.js";
import type { Scope } from "../scope.js";

export function forOf(
  scope: Scope,
  variable: Variable | undefined,
  emitParts: (inner: Scope) => [binding: Doc, iterations: Code, body: Statement[]],
): Statement {
  let label: string | undefined;
  const leave = (isInsideSwitch: boolean): Statement =>
    statement(isInsideSwitch ? `break ${(label ??= scope.file.identifiers.fresh("loop"))}` : "break");
  const [binding, iterations, body] = emitParts({
    ...enter(scope, variable),
    break: leave,
    continue: statement("continue"),
  });
  const head = ["for (const ", binding, " of ", iterations.doc, ") "];
  return { doc: [label === undefined ? "" : `${label}: `, head, braces(body)] };
}

/** The scope of a loop's body. Its position is `iteration` if that name is free, and else is named after the loop. */
export function enter(scope: Scope, variable?: Variable): Scope {
  const { identifiers } = scope.file;
  const own = camelCase(`${variable?.name ?? (scope.loops.length > 0 ? "inner" : "this")} iteration`);
  const isFree = (name: string): boolean =>
    !scope.loops.includes(name) && identifiers.claim(name, `position ${name}`) === name;
  const name = ["iteration", own].find(isFree) ?? identifiers.fresh(own);
  return { ...scope, run: atom(name), loops: [...scope.loops, name], isInsideSwitch: false };
}
