// The places in a `sed` or `awk` program where a value can be escaped.

import { followsBackslash, type Escaping } from "./script.js";

/** An optional address, and then `d`, `p` or a substitution that runs and writes nothing. */
const SED_COMMAND =
  /\s*(?:\/(?<address>(?:\\.|[^\\/\n])*)\/|\d+|\$)?(?:[dp]|s(?<delimiter>[/|#,@])(?<pattern>(?:\\.|(?!\k<delimiter>)[^\\\n])*)\k<delimiter>(?<replacement>(?:\\.|(?!\k<delimiter>)[^\\\n])*)\k<delimiter>[giIp\d]*) *(?:[;\n]|$)/dgy;

/** A program up to a place inside a string. A regular expression or a comment could hold a stray quote. */
const IN_AWK_STRING = /^(?:[^"/#]|"(?:\\.|[^"\\])*")*"(?:\\.|[^"\\])*$/;
/** What reads a string again, as a command, a format or a regular expression. */
const AWK_REREADS = /system|printf|sub|match|split|[FR]S|~|(?<!\|)\|(?!\|)/;

export function sedSlotAt(code: string, offset: number): Escaping | undefined {
  if (followsBackslash(code, offset)) return undefined;
  for (const { groups, indices } of code.matchAll(SED_COMMAND)) {
    for (const [part, [start, end] = [0, 0]] of Object.entries(indices?.groups ?? {})) {
      if (offset < start || offset >= end) continue;
      const quoting = part === "address" ? "/" : groups?.delimiter;
      if (part === "replacement") return { escape: "sedReplacement", quoting };
      const isInBrackets = /\[[^\]]*$|\{[^}]*$/.test(code.slice(start, offset));
      return isInBrackets ? undefined : { escape: "sedPattern", quoting };
    }
  }
  return undefined;
}

export function awkSlotAt(code: string, offset: number): Escaping | undefined {
  return IN_AWK_STRING.test(code.slice(0, offset)) && !AWK_REREADS.test(code)
    ? { escape: "awkText" }
    : undefined;
}
