import { ExpressionSyntaxError, type Range } from "../../../1-parse/tokens.js";

export interface Word extends Range {
  readonly kind: "string" | "symbol" | "word" | "end";
  /** For a string, the text between the quotes. There are no escapes. */
  readonly text: string;
}

/** A quote opens a string only where a word would start, so `don't` is a word. */
const WORD =
  /r?"([^"]*)"|r?'([^']*)'|([“”][^“”"]*[“”"]|‘(?:[^’]|’(?=\p{L}))*’|「[^」]*」|`[^`]*`)|([=!<>]=?|&&|\|\||[(),，≤≥≠＜＞])|([^\s"“”=!<>(),，≤≥≠＜＞]+)|\S/gu;
const SPELLINGS: Readonly<Record<string, string>> = {
  "，": ",",
  "≤": "<=",
  "≥": ">=",
  "≠": "!=",
  "＜": "<",
  "＞": ">",
};

export function splitIntoWords(text: string): Word[] {
  return Array.from(
    text.matchAll(WORD),
    ({ 0: written, 1: double, 2: single, 3: other, 4: symbol, 5: word, index }) => {
      const range = { start: index, end: index + written.length };
      const quoted = double ?? single ?? other?.slice(1, -1);
      if (quoted !== undefined) return { kind: "string", text: quoted, ...range };
      if (symbol !== undefined) return { kind: "symbol", text: SPELLINGS[symbol] ?? symbol, ...range };
      if (word !== undefined && !word.startsWith("'")) return { kind: "word", text: word, ...range };
      throw new ExpressionSyntaxError("this quote is never closed", range);
    },
  );
}
