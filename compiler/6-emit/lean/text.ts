import type { Span } from "../../1-parse/source.js";

// Lean source is put together as text. All that comes from the author goes through `quoted`, `comment` or `Names`.

const UNPRINTABLE = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu;

/** A string literal. Lean has no lone surrogates, so those become U+FFFD. */
export function quoted(text: string): string {
  const escaped = text
    .replace(/\p{Cs}/gu, "\uFFFD")
    .replace(/["\\]/g, "\\$&")
    .replaceAll("\n", "\\n")
    .replace(UNPRINTABLE, (char) =>
      char.length > 1 ? char : `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`,
    );
  return `"${escaped}"`;
}

export function comment(text: string): string {
  return `-- ${text.replace(/[\s\p{C}]+/gu, " ").trim()}`;
}

export function list(items: readonly (string | number)[]): string {
  return `[${items.join(", ")}]`;
}

/** A function or constructor with its arguments. */
export function applied(head: string, ...operands: string[]): string {
  return [head, ...operands.map(enclosed)].join(" ");
}

/** The same, with each of the last arguments on lines of its own. */
export function stacked(opening: string, ...operands: string[]): string {
  return [opening, ...operands.map((operand) => indent(enclosed(operand)))].join("\n");
}

export function indent(text: string): string {
  return `  ${text.replaceAll("\n", "\n  ")}`;
}

export function site({ file, start }: Span): string {
  const { line, column } = file.positionAt(start);
  return `⟨${line}, ${column}⟩`;
}

/** The opening of a branch, to which its two blocks are applied. */
export function branchOn(span: Span, condition: string, reads: string = "⟨[], []⟩"): string {
  return applied(".branch", site(span), reads, condition);
}

function enclosed(term: string): string {
  return /^(["[⟨{]|[\w.«»]+$)/.test(term) ? term : `(${term})`;
}

/** Makes distinct names. Each follows a prefix and a dot, so none can be taken for a keyword. */
export class Names {
  private readonly taken = new Set<string>();
  private readonly counts = new Map<string, number>();

  fresh(wanted: string): string {
    const stem = wanted.replace(/\W/g, "_").replace(/^(?![A-Za-z])/, "x");
    for (;;) {
      const count = (this.counts.get(stem) ?? 0) + 1;
      this.counts.set(stem, count);
      const name = count === 1 ? stem : `${stem}_${count}`;
      if (this.taken.has(name)) continue;
      this.taken.add(name);
      return name;
    }
  }
}
