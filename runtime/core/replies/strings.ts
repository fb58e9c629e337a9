import { ValueError } from "../values/value.js";

const ESCAPE = /\\(u[\da-fA-F]{4}|[^])/g;
const CONTROLS: Readonly<Record<string, string>> = { b: "\b", f: "\f", n: "\n", r: "\r", t: "\t" };

/** Valid escapes that more likely begin a LaTeX command or a part of a Windows path, as in `\frac` and `C:\temp`. */
const FALSE_ESCAPE =
  /\\(?:[bfr][a-z]|t(?:imes|heta|ext\w{0,4}\{|au\b|o |frac|ilde|riangle)|n(?:abla|eq\b|otin\b))|\b[C-E]:\\[nt][a-z]\w{0,40}(?:\\|\.\w|$)/;

/**
 * The text of a quoted string. A backslash that JSON does not allow, as in `\alpha`, is kept. Where that leaves
 * it open whether other backslashes are escapes, the string is ambiguous, and this throws.
 */
export function decodeString(body: string, quote: string): string {
  if (!body.includes("\\")) return body;
  const seen = { stray: false, escape: false, backslash: false };
  const text = body.replace(ESCAPE, (written, code: string) => {
    if (code === '"' || quote.startsWith(code)) return code;
    const isValid = code.length > 1 || "\\/bfnrt".includes(code);
    seen.backslash ||= code === "\\";
    seen.stray ||= !isValid;
    // Python and JavaScript have escapes that JSON lacks.
    seen.escape ||= isValid || code === "'" || quote !== '"';
    if (!isValid) return written;
    return code.length > 1
      ? String.fromCharCode(Number.parseInt(code.slice(1), 16))
      : (CONTROLS[code] ?? code);
  });
  if (seen.stray ? seen.escape : !seen.backslash && FALSE_ESCAPE.test(body))
    throw new ValueError(
      String.raw`a backslash in a string has two readings. Write a backslash as \\, and a control character in the form \u000c`,
    );
  return text;
}
