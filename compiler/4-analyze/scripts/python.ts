import { parsePython, sourceOf, type SyntaxNode } from "../../1-parse/python.js";
import { followsBackslash, replaced, unsafe, type Escaping, type Marked, type Script } from "./script.js";

const RUNS_TEXT = /^(?:exec|eval|os\.system|os\.popen)\s*\(|\bshell\s*=\s*True/;

export function pythonScript({ text, values }: Marked): Script {
  const tree = parsePython(text);
  const slots = [...values].map(([start, value]) => ({
    start,
    end: start + 1,
    part: { value, ...slotAt(tree.resolveInner(start, 1), start, text) },
  }));
  return { parts: replaced(text, slots), delimiters: [], isTyped: false };
}

/** For Python code inside a shell command. */
export function pythonSlotAt(text: string, offset: number): Escaping {
  return slotAt(parsePython(text).resolveInner(offset, 1), offset, text);
}

function slotAt(node: SyntaxNode, offset: number, text: string): Escaping {
  const path: SyntaxNode[] = [];
  for (let each: SyntaxNode | null = node; each; each = each.parent) path.push(each);
  if (node.name === "Comment") return { escape: "shellText", quoting: "comment" };
  if (path.some(({ name }) => name === "FormatReplacement"))
    return unsafe("between the braces of an f-string");
  const string = path.find(({ name }) => name === "String" || name === "FormatString");
  if (!string) {
    if (node.name !== "VariableName" || node.to - node.from > 1) return unsafe("in a name");
    if (node.parent?.name === "ExpressionStatement") return unsafe("as a whole statement");
    return { escape: /^[ \t]*\*\*/.test(text.slice(offset + 1)) ? "pythonBase" : "pythonValue" };
  }
  if (followsBackslash(text, offset)) return unsafe("after a backslash");
  if (path.some((each) => each.name === "CallExpression" && RUNS_TEXT.test(sourceOf(each, text))))
    return unsafe("in text that Python runs as code");
  return { escape: "pythonText", quoting: /^\w*(?:'''|"""|'|")/.exec(sourceOf(string, text))?.[0] };
}
