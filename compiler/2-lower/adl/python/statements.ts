import { parsePython, type SyntaxNode } from "../../../1-parse/python.js";

/** A statement at the top of a file. Its nodes count from the start of its own text. */
export interface Statement {
  readonly script: SyntaxNode;
  readonly text: string;
  readonly offset: number;
}

/** One that is never closed still matches, or each quote in it would start another search. */
const STRING = String.raw`("""|''')(?:\\[^]|[^\\])*?(?:\1|\\?(?![^]))|(["'])(?:\\[^]|[^\\\n])*?(?:\2|\\?$)`;
const START = String.raw`^(?!(?:else|elif|except|finally)\b)[@\p{L}_]`;
const TOKEN = new RegExp(String.raw`${STRING}|#.*|\\\n.?|[()[\]{}]|(${START})`, "gmu");

/** The parser rejects some valid Python, and may then skip what follows, so each statement is parsed alone. */
export function statementsIn(text: string): Statement[] {
  const offsets = [0];
  let depth = 0;
  let isDecorated = false;
  for (const { 0: mark, 3: start, index } of text.matchAll(TOKEN)) {
    if ("([{".includes(mark)) depth += 1;
    else if (")]}".includes(mark)) depth = Math.max(0, depth - 1);
    if (start === undefined || depth > 0) continue;
    if (!isDecorated && index > 0) offsets.push(index);
    isDecorated = start === "@";
  }
  return offsets.map((offset, position) => {
    const own = text.slice(offset, offsets[position + 1]);
    return { script: parsePython(own), text: own, offset };
  });
}
