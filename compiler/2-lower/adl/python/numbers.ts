import type { Value, ValueMap } from "../../../../runtime/core/index.js";
import { childrenOf, descendantsOf, sourceOf, type SyntaxNode } from "../../../1-parse/python.js";

/** Operators that text has too count only beside a number. */
const ORDER_OR_ARITHMETIC = /^(?:[<>]=?|[-/]=?|\/\/|\*\*?)$/;
const OTHERS = /^(?:[=!]=|\+=?)$/;

/** The schema of a parameter with no annotation that its function compares or computes with. */
export function schemaOfUse(
  name: string,
  body: SyntaxNode | null,
  text: string,
  valueOf: (node: SyntaxNode) => Value | undefined,
): ValueMap | undefined {
  const uses = (body ? descendantsOf(body, (each) => each.name === "VariableName") : []).filter(
    (node) => sourceOf(node, text) === name,
  );
  // One that is set again, or has its methods called, may have been text at first.
  if (uses.some(({ nextSibling }) => /^[=.]$/.test(sourceOf(nextSibling, text)))) return undefined;
  const operations = uses.flatMap((use) => {
    const [left, sign, right] = childrenOf(use.parent);
    const other = left?.from === use.from ? right : left;
    const isBinary = /^(?:BinaryExpression|UpdateStatement)$/.test(use.parent?.name ?? "");
    return isBinary && other ? [{ operator: sourceOf(sign, text), other: valueOf(other) }] : [];
  });
  const numeric = operations.filter(({ operator }) => ORDER_OR_ARITHMETIC.test(operator));
  const all = [...numeric, ...operations.filter(({ operator }) => OTHERS.test(operator))];
  if (all.some(({ other }) => typeof other === "string")) return undefined;
  if (all.some(({ other }) => typeof other === "number")) return { type: "number" };
  return numeric.length > 0 ? { anyOf: [{ type: "number" }, { type: "string" }] } : undefined;
}
