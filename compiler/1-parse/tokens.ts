import { STRING_LITERAL } from "../../runtime/core/index.js";
import type { Slot } from "./template.js";

export interface Range {
  readonly start: number;
  readonly end: number;
}

export type Token = Range & { readonly text: string } & (
    | { readonly kind: "number" | "string" | "name" | "symbol" | "end" }
    | { readonly kind: "slot"; readonly slot: Slot }
  );

export class ExpressionSyntaxError extends Error {
  constructor(
    message: string,
    readonly range: Range,
  ) {
    super(message);
  }
}

/** It covers the last character, so that an error at the end has something to underline. */
export function endToken(length: number): Token & { kind: "end" } {
  return { kind: "end", text: "", start: Math.max(0, length - 1), end: length };
}

export function unexpected(token: Range & { kind: string; text: string }): ExpressionSyntaxError {
  const message = token.kind === "end" ? "it ends too early" : `\`${token.text}\` is not expected here`;
  return new ExpressionSyntaxError(message, token);
}

const PATTERNS = [
  ["string", new RegExp(`r?(?:${STRING_LITERAL.source})`, "y")],
  ["number", /(?:\d+(?:\.\d+)?|\.\d+)(?:[eE][+-]?\d+)?(?![\p{L}\p{N}_])/uy],
  ["name", /[\p{L}_][\p{L}\p{M}\p{N}_]*/uy],
  ["symbol", /\*\*|\/\/|[=!<>]=|[-+*/%<>()[\]{},:.=]/y],
] as const;

/** A placeholder outside a string literal is one token. Its value is never parsed as syntax. */
export function tokenize(text: string, slots: readonly Slot[]): Token[] {
  const slotAt = new Map(slots.map((slot) => [slot.start, slot]));
  const tokens: Token[] = [];
  for (let start = 0; start < text.length;) {
    if (/\s/.test(text.charAt(start))) {
      start += 1;
      continue;
    }
    const slot = slotAt.get(start);
    const token: Token = slot
      ? { kind: "slot", slot, start, end: slot.end, text: text.slice(start, slot.end) }
      : readToken(text, start);
    tokens.push(token);
    start = token.end;
  }
  return tokens;
}

function readToken(text: string, start: number): Token {
  for (const [kind, pattern] of PATTERNS) {
    pattern.lastIndex = start;
    const [found] = pattern.exec(text) ?? [];
    if (found) return { kind, text: found, start, end: start + found.length };
  }
  const [rest = ""] = /^\S{1,20}/.exec(text.slice(start)) ?? [];
  const message = /^['"]/.test(rest) ? "this quote is never closed" : `\`${rest}\` is not expected here`;
  throw new ExpressionSyntaxError(message, { start, end: start + rest.length });
}
