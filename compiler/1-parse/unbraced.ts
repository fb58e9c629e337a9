/** A word of a text that may be a variable whose braces were forgotten. */
export interface Mention {
  readonly name: string;
  /** Includes the braces or `$` around it, if any. */
  readonly start: number;
  readonly end: number;
  /** It is written as code: `{name}`, `$name`, or with a `_` or a capital inside. */
  readonly isCode: boolean;
}

const NAME = String.raw`[\p{L}_][\p{L}\p{N}_]*`;
const PATH = String.raw`${NAME}(?:\.${NAME})*`;
/** Placeholders, and words that are part of a path, a command or a label, are matched only so that they are skipped. */
const WORD = new RegExp(
  [
    String.raw`\{\{[^{}]*\}\}|\$\{[^{}]*\}|\\[nt]`,
    String.raw`(?<![\p{L}\p{N}_}\]\\])\{(${PATH})\}`,
    String.raw`\$(${NAME})(?![$\p{L}\p{N}_])`,
    String.raw`(?<![-/\\.<@{\p{L}\p{N}_])(${NAME})(?![\p{L}\p{N}_]|[-/.]\p{L}|["'*\x60]*[ \t]*[:=]|\()`,
  ].join("|"),
  "gu",
);

export function mentionsIn(text: string): Mention[] {
  return [...text.matchAll(WORD)].flatMap(({ 0: written, 1: braced, 2: dollar, 3: bare, index }) => {
    const name = braced ?? dollar ?? bare;
    if (name === undefined) return [];
    const isCode = bare === undefined || /_|\p{Ll}\p{Lu}/u.test(name);
    return { name, start: index, end: index + written.length, isCode };
  });
}
