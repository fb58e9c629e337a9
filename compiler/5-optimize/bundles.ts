import type { Span } from "../1-parse/source.js";
import { literal, read, type Expression, type Variable } from "../3-ir/expression.js";
import { implicitAssign, type Step } from "../3-ir/step.js";

/** One value that carries these variables from one loop to the next. */
export function bundleOf(variables: readonly Variable[], span: Span): Expression {
  const [only] = variables;
  if (only && variables.length === 1) return read(only, span);
  return {
    kind: "map",
    span,
    entries: variables.map((variable, index) => ({
      key: literal(keyOf(variable, index), span),
      value: read(variable, span),
    })),
  };
}

/** Sets the variables again from their bundle. */
export function unpack(bundle: Variable, variables: readonly Variable[], span: Span): Step[] {
  return variables.map((variable, index) =>
    implicitAssign(
      variable,
      variables.length === 1
        ? read(bundle, span)
        : { kind: "field", of: read(bundle, span), name: keyOf(variable, index), isLenient: false, span },
    ),
  );
}

/** Only the author's names are guaranteed to be distinct. */
function keyOf({ name, role }: Variable, index: number): string {
  return role === "named" && /^[A-Za-z]/.test(name) ? name : `_${name}_${index}`;
}
