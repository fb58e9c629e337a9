import { toJson, type Usage, type Value } from "../core/index.js";
import type { Warning } from "../journal/entries.js";
import { cost, counted } from "./figures.js";

export * from "./figures.js";

/** A model's text must not be able to drive the terminal. */
export function printable(text: string): string {
  return text.replace(/(?![\n\t])\p{Cc}/gu, (char) => (char === "\r" ? "" : "?"));
}

export function oneLine(text: string): string {
  return printable(text).replace(/\s+/g, " ");
}

/** A value for a person: text as it is, and all else as indented JSON. */
export function readable(value: Value): string {
  return typeof value === "string" ? value : toJson(value, { indent: 2, ensureAscii: false });
}

export function describeWarning({ step, message }: Warning): string {
  return `warning: ${step && `step ${step}: `}${message}`;
}

export function describeSpend(spend: Usage & { calls: number }): string {
  const tokens = spend.inputTokens + spend.outputTokens;
  return `${counted(spend.calls, "model call")}, ${counted(tokens, "token")}, ${cost(spend)}`;
}

/** A command as it can be pasted into a shell, which on Windows is PowerShell. */
export function commandLine(words: readonly string[]): string {
  const [plain, quote, escaped] =
    process.platform === "win32"
      ? [/^[\w:./\\-][\w+=:./\\#-]*$/, /['‘-‛]/g, "$&$&"]
      : [/^[\w@%+=:,./-][\w@%+=:,./#-]*$/, /'/g, "'\\''"];
  return words.map((word) => (plain.test(word) ? word : `'${word.replace(quote, escaped)}'`)).join(" ");
}
