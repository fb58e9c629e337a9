import type { Quoting } from "../../../runtime/core/index.js";
import type { Expression } from "../../3-ir/expression.js";

/** Replaces each placeholder while a script is parsed. To bash and to Python it is a letter. */
export const MARK = "\uA66E";

export type Slot = Escaping & { readonly value: Expression };

/** How a placeholder's value is escaped for its position. `escape` names a function of the runtime. */
export interface Escaping {
  readonly escape:
    | "shellWords"
    | "shellText"
    | "shellInteger"
    | "plainWord"
    | "pythonValue"
    | "pythonBase"
    | "pythonText"
    | "awkText"
    | "sedPattern"
    | "sedReplacement";
  /** The function's second argument. */
  readonly quoting?: string;
  /** For code inside a command, as in `python3 -c "..."`: the quotes around that code, innermost first. */
  readonly outer?: readonly Quoting[];
  /** It stands for a value in a word or a here-document that is JSON. */
  readonly isJson?: boolean;
  /** Describes the placeholder's position, if no escape is safe there. */
  readonly hazard?: string;
}

/** The shell command or Python code of a `tool` step. */
export interface Script {
  /** `null` follows each delimiter of a here-document that holds a placeholder. */
  readonly parts: readonly (string | Slot | null)[];
  readonly delimiters: readonly string[];
  /** It is typed into a terminal. */
  readonly isTyped: boolean;
}

/** A template as one text, with the offset of each placeholder's mark. */
export interface Marked {
  readonly text: string;
  readonly values: ReadonlyMap<number, Expression>;
}

export interface Replacement {
  readonly start: number;
  readonly end: number;
  readonly part: Script["parts"][number];
}

export function marked(parts: readonly (string | Expression)[]): Marked {
  const values = new Map<number, Expression>();
  let text = "";
  for (const part of parts) {
    if (typeof part !== "string") values.set(text.length, part);
    text += typeof part === "string" ? part : MARK;
  }
  return { text, values };
}

export function replaced(text: string, replacements: readonly Replacement[]): Script["parts"] {
  const sorted = replacements.toSorted((a, b) => a.start - b.start || a.end - b.end);
  return [
    ...sorted.flatMap(({ start, part }, index) => [text.slice(sorted[index - 1]?.end, start), part]),
    text.slice(sorted.at(-1)?.end),
  ];
}

export function unsafe(hazard: string): Pick<Escaping, "escape" | "hazard"> {
  return { escape: "plainWord", hazard };
}

export function followsBackslash(text: string, offset: number): boolean {
  let start = offset;
  while (text[start - 1] === "\\") start -= 1;
  return (offset - start) % 2 === 1;
}

/** Whether the text is a JSON list or map, in which the placeholder at this offset stands for a value. */
export function isJsonValueAt(text: string, offset: number): boolean {
  if (!/^\s*[[{]/.test(text)) return false;
  // A digit fits both inside and outside a string, and `[""]` fits only outside.
  const filled = `${text.slice(0, offset)}[""]${text.slice(offset + 1)}`.replaceAll(MARK, "0");
  try {
    JSON.parse(filled);
    return true;
  } catch {
    return false;
  }
}
