import { fixed, varying, type FilePart, type Part, type TextPart } from "./messages.js";

/** An instruction or a system prompt. A plain string is one varying part. */
export type Prompt<P extends Part = Part> = string | readonly P[];

/** A system prompt cannot hold a file. */
export type TextPrompt = Prompt<TextPart>;

type Printable = string | number | bigint;

/** Tags a template literal, and keeps its written text apart from the values in it. */
export function prompt(written: TemplateStringsArray, ...values: Printable[]): TextPart[];
export function prompt(written: TemplateStringsArray, ...values: (Printable | FilePart)[]): Part[];
export function prompt(written: TemplateStringsArray, ...values: (Printable | FilePart)[]): Part[] {
  const parts: Part[] = [];
  for (const [index, text] of written.entries()) {
    const value = values[index];
    if (text !== "") parts.push(fixed(text));
    if (value !== undefined) parts.push(typeof value === "object" ? value : varying(String(value)));
  }
  return parts;
}

export function promptParts<P extends Part>(given: Prompt<P>): readonly (P | TextPart)[] {
  return typeof given === "string" ? [varying(given)] : given;
}

export function promptText(given: TextPrompt): string {
  return promptParts(given)
    .map(({ text }) => text)
    .join("");
}
