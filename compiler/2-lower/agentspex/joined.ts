import type { Syntax } from "../../1-parse/expression.js";

/** The operators of an expression, and what stands between them. Brackets are passed over. */
export function termsOf(syntax: Syntax): { operators: string[]; leaves: Syntax[] } {
  const operators: string[] = [];
  const leaves: Syntax[] = [];
  const visit = (part: Syntax): void => {
    if (part.kind === "group") return visit(part.inner);
    if (part.kind !== "binary" && part.kind !== "unary") return void leaves.push(part);
    operators.push(part.operator);
    (part.kind === "binary" ? [part.left, part.right] : [part.operand]).forEach(visit);
  };
  visit(syntax);
  return { operators, leaves };
}

const TIGHT = /^\(?x(?:[-/]x)+\)?$/;
const RANGE = /^\(?x(?:\s*[-/]\s*x|\s+and\s+x)+\)?$/;

/** Whether it is written as a date, a path or an id is: `{{a}}-{{b}}`, `{{a}}/2` or `{{a}}/{{b}} - {{c}}/{{d}}`. */
export function isJoined(syntax: Syntax, text: string): boolean {
  if (syntax.kind !== "binary" && syntax.kind !== "group") return false;
  const { leaves } = termsOf(syntax);
  const slots = leaves.filter(({ kind }) => kind === "slot").length;
  if (slots === 0 || leaves.some(({ kind }) => kind !== "slot" && kind !== "number")) return false;
  const starts = [syntax.start, ...leaves.map(({ end }) => end)];
  const shape = starts.map((start, index) => text.slice(start, leaves[index]?.start ?? syntax.end)).join("x");
  return TIGHT.test(shape) || (slots === leaves.length && RANGE.test(shape) && /x[-/]x/.test(shape));
}
