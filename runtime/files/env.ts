import { lookUp } from "../core/index.js";
import { isInCurlyQuotes } from "./quotes.js";
import { mistakeAt, readText } from "./text.js";

export type Env = Readonly<Record<string, string | undefined>>;

// Node's `parseEnv` loses the variable after a line of whitespace or an indented comment, and neither it nor dotenv
// says which line it could not read, or whether a `$` stood in single quotes.

const BLANK_LINE = /[^\S\n]*(?:#.*)?(?:\n|$)/y;
const NAME = /[^\S\n]*(?:export[ \t]+)?([\p{L}\w.-]+)[ \t]*(=?)/uy;
const VALUE = /[ \t]*(?:'([^']*)'|"([^"\\]*(?:\\[^][^"\\]*)*)")|(?![ \t]*["'])(.*?)(?=[ \t]#|\n|$)/y;
const SPECIAL = /\\([$"\\nr])|\$(\w+)|\$\{(\w+)(?::?-((?:[^{}]|\{[^{}]*\})*))?\}/g;
const MAX_VALUE_LENGTH = 1_000_000;

/** Adds the variables of a `.env` file that `env` does not have yet. No message shows a value, which may be a key. */
export function readEnvFile(path: string, env: Record<string, string>): void {
  const text = readText(path, 1);
  const given = new Set(Object.keys(env));
  let position = 0;
  const take = (pattern: RegExp): (string | undefined)[] | undefined => {
    pattern.lastIndex = position;
    const found = pattern.exec(text) ?? undefined;
    position += found?.[0].length ?? 0;
    return found;
  };
  while (position < text.length) {
    if (take(BLANK_LINE)) continue;
    const start = position;
    const fail = (message: string): never => {
      throw mistakeAt(path, text, start, message);
    };
    const [, name, equals] = take(NAME) ?? [];
    // Docker's files name a variable to pass it on.
    if (name && !equals && take(BLANK_LINE)) continue;
    if (!name || !equals) return fail("expected NAME=VALUE, or a comment that starts with #");
    const [, single, double, bare = ""] = take(VALUE) ?? fail(`the quote of ${name} is never closed`);
    if (!take(BLANK_LINE)) fail(`there is text after the closing quote of ${name}`);
    if (isInCurlyQuotes(bare.trim())) fail(`${name} is in curly quotes. Use straight ones`);
    let remaining = MAX_VALUE_LENGTH;
    const variable = (other: string): string | undefined => {
      const value = lookUp(env, other);
      if ((remaining -= value?.length ?? 0) < 0)
        fail(`${name} expands to more than ${MAX_VALUE_LENGTH} characters`);
      return value;
    };
    if (!given.has(name))
      env[name] = single ?? expanded(double ?? bare.trim(), double !== undefined, variable);
  }
}

/** A `$word` that names no variable stays, since it is likely a part of a password. */
function expanded(text: string, isQuoted: boolean, variable: (name: string) => string | undefined): string {
  return text.replace(SPECIAL, (written, escaped?: string, word?: string, name = "", fallback = "") => {
    if (escaped) return isQuoted || escaped === "$" ? ({ n: "\n", r: "\r" }[escaped] ?? escaped) : written;
    return word ? (variable(word) ?? written) : variable(name) || expanded(fallback, isQuoted, variable);
  });
}
