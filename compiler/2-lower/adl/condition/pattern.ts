import { lookUp, messageOf } from "../../../../runtime/core/index.js";

/** A class, an escape, a comment, a named group or a backreference, a count, or one character. */
const PIECE =
  /\[\^?\]?(?:\\[^]|[^\]\\])*\]|\\(?:x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8}|[^])|\(\?#[^)]*\)|\(\?P<|\(\?P=\w+\)|\{\d*,?\d*\}|[^]/gu;
const SYNTAX = /[$()*+./?[\\\]^{|}]/;

/** Python's `re.match` as a JavaScript pattern, or the end of a sentence that says why it cannot be one. */
export function translatePattern(python: string): { source: string; flags: string } | string {
  const [prefix = "", letters = ""] = /^\(\?([aimsux]+)\)/.exec(python) ?? [];
  const translator = new Translator(letters);
  const pieces = python.slice(prefix.length).match(PIECE) ?? [];
  const kept = letters.includes("x") ? withoutLayout(pieces) : pieces;
  const body = kept.map((piece) => translator.piece(piece)).join("");
  const flags = `${letters.includes("i") ? "i" : ""}${letters.includes("s") ? "s" : ""}u`;
  try {
    // Compiled alone first, since wrapping it in a group could hide unbalanced brackets.
    const { source } = new RegExp(body, flags);
    return { source: kept.includes("|") ? `^(?:${source})` : source.replace(/^\^?/, "^"), flags };
  } catch (error) {
    return `the pattern is not one that spexc can use (${messageOf(error).replace(/^.*: /s, "").toLowerCase()})`;
  }
}

function withoutLayout(pieces: readonly string[]): string[] {
  let isComment = false;
  return pieces.filter((piece) => {
    isComment = piece === "#" || (isComment && piece !== "\n");
    return !isComment && !/^\s$/.test(piece);
  });
}

/** Python's classes hold all of Unicode's letters and digits, and its `$` also matches before a final line break. */
class Translator {
  private readonly word: string;
  private readonly escapes: Readonly<Record<string, string>>;
  private readonly outsideClasses: Readonly<Record<string, string>>;

  constructor(letters: string) {
    const isAscii = letters.includes("a");
    this.word = isAscii ? "\\w" : "\\p{L}\\p{N}_";
    this.escapes = { "\\a": "\\x07", ...(!isAscii && { "\\d": "\\p{Nd}", "\\D": "\\P{Nd}" }) };
    const word = `[${this.word}]`;
    const boundary = `(?<=${word})(?!${word})|(?<!${word})(?=${word})`;
    this.outsideClasses = {
      "\\w": word,
      "\\W": `[^${this.word}]`,
      "\\b": `(?:${boundary})`,
      "\\B": `(?!${boundary})`,
      "\\A": "^",
      "\\Z": "$",
      "^": letters.includes("m") ? "(?<![^\\n])" : "^",
      $: letters.includes("m") ? "(?![^\\n])" : "(?=\\n?$)",
      "(?P<": "(?<",
      "{}": "\\{\\}",
      "{": "\\{",
      "}": "\\}",
      "]": "\\]",
    };
  }

  piece(written: string): string {
    if (written.length > 1 && written.startsWith("[")) return this.class(written);
    if (written.startsWith("(?#")) return "";
    if (written.startsWith("(?P=")) return `\\k<${written.slice(4, -1)}>`;
    if (written.startsWith("{,")) return `{0${written.slice(1)}`;
    return lookUp(this.outsideClasses, written) ?? this.escape(written);
  }

  private class(written: string): string {
    const isNegated = written.startsWith("[^");
    const pieces: string[] =
      written.slice(isNegated ? 2 : 1, -1).match(/\\(?:x..|u.{4}|U.{8}|[^])|[^]/gu) ?? [];
    const isSet = (piece: string = ""): boolean => /^\\[dDsSwW]$/.test(piece);
    const members = pieces
      .map((piece, index) => {
        const isLoneDash = piece === "-" && (isSet(pieces[index - 1]) || isSet(pieces[index + 1]));
        if (isLoneDash || piece === "\\-") return "\\-";
        if (piece === "]" || piece === "^") return `\\${piece}`;
        return piece === "\\W" ? "" : piece === "\\w" ? this.word : this.escape(piece);
      })
      .join("");
    // A class cannot hold the complement of several properties.
    if (!pieces.includes("\\W")) return `[${isNegated ? "^" : ""}${members}]`;
    return isNegated ? `(?:(?![${members}])[${this.word}])` : `(?:[${members}]|[^${this.word}])`;
  }

  /** JavaScript refuses a backslash before a character that needs none. */
  private escape(written: string): string {
    if (!written.startsWith("\\") || written.length === 1) return written;
    if (/^\\U./.test(written)) return `\\u{${written.slice(2)}}`;
    const rest = written.slice(1);
    return lookUp(this.escapes, written) ?? (/^[\dA-Za-z]/.test(rest) || SYNTAX.test(rest) ? written : rest);
  }
}
